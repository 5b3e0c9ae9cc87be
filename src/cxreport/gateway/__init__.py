"""The front door, and the TorchServe behind it."""
