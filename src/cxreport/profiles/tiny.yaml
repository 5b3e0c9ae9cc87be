# Seconds, not quality: for tests. It downloads nothing.
text:
  min_patients: 1
