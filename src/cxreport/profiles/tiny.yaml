# Seconds, not quality: for tests. It downloads nothing.
text:
  min_patients: 1
encoder:
  name: test_resnet
  pretrained: false
  size: 96
  precision: float32
screen:
  generated_images: 70
phantoms:
  studies: 240
models:
  vti: &small
    fit: {epochs: 3, batch: 8, learning_rate: 0.01}
    size: 32
    word_size: 32
    attention_size: 8
    sentence_words: 16
  orthogonal:
    <<: *small
    pretraining_epochs: 1
  img_rnn: *small
  img_attn: *small
monitor:
  fewest_studies: 5
evaluate:
  meteor: false
