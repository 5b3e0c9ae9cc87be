# The models that the pipeline trains, evaluates and offers to the gate.
candidates:
  - vti
  - orthogonal
data: {}
# The synthetic studies that stand in while data.path is empty.
phantoms:
  studies: 600
  seed: 0
limits:
  # The largest request, and the largest image file.
  request_megabytes: 256.0
  images_per_study: 16
  image_megapixels: 100.0
  report_characters: 20000
  indication_characters: 2000
pixels:
  # The side of the square picture that is stored, in pixels. The whole image is squashed to fit.
  size: 256
  # How DICOM becomes grey levels: presentation, percentile, equalised, or auto to suit the source.
  rendering: auto
validation: {}
text: {}
encoder: {}
models: {}
train: {}
evaluate: {}
promote: {}
serve: {}
monitor: {}
