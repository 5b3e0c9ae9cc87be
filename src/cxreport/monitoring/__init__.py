"""The prediction log and drift."""
