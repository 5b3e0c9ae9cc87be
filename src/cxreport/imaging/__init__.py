"""DICOM, PNG or JPEG in; one canonical radiograph out."""
