"""The encoder, one file per model, and decoding."""
