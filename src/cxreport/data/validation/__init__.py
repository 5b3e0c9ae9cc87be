"""The checks that stand between ingestion and training."""
