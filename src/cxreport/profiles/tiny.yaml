# Seconds, not quality: for tests. It downloads nothing.
text:
  min_patients: 1
encoder:
  name: test_resnet
  pretrained: false
  size: 96
phantoms:
  studies: 60
