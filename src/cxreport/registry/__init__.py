"""Model versions, the promotion gate and packaging."""
