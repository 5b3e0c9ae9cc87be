"""From an export on disk to a validated manifest and its stores."""
