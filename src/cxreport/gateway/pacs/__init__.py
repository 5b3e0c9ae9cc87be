"""The DICOM node: studies in from a PACS, and their results back."""
