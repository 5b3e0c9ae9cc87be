# The models that the pipeline trains, evaluates and offers to the gate.
candidates:
  - vti
  - orthogonal
data: {}
# The synthetic studies that stand in while data.path is empty.
phantoms: {}
limits:
  # The largest request, and the largest image file.
  request_megabytes: 256.0
  images_per_study: 16
  image_megapixels: 100.0
  report_characters: 20000
  indication_characters: 2000
pixels: {}
validation: {}
text: {}
encoder: {}
models: {}
train: {}
evaluate: {}
promote: {}
serve: {}
monitor: {}
