"""Metrics, controls and the evaluation page."""
