"""Fits the input gate: `fitting` learns from the archive, from roughened `chests` and from `negatives`."""
