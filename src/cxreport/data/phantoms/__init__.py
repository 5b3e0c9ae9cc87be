"""Synthetic radiographs with drawn findings and matching reports. They show nobody."""
