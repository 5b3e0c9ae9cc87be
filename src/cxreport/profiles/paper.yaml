# Each paper's own settings. It needs a GPU.
text:
  tokens: r2gen
  alphabetic_only: true
  mend_gaps: false
  drop_comparisons: false
  complete_studies_only: true
encoder:
  grid: 7
models:
  vti:
    fit: &fit
      epochs: 100
      patience: 5
      batch: 32
      learning_rate: 3.0e-5
      schedule: constant
      weight_decay: 0
      rebalance: 1
      drop_lateral: 0
      drop_indication: 0
      encoder: densenet121.tv_in1k
      fine_tune: all
      encoder_learning_rate: 3.0e-5
    size: 512
    word_size: 200 # BioWordVec's width; name its file in word_vectors
    attention_size: 512
    dropout: 0.5
    cue_weight: 0
    feature_dropout: 0
    remind: false
    # The paper leaves these open.
    topic_size: 256
    layers: 2
    beta: 1
    cycle_epochs: 3
    averaged_samples: 10
    temperature: 0.9
    top_k: 30
  img_rnn: &resnet
    fit:
      <<: *fit
      learning_rate: 3.0e-4 # this paper names no optimiser
      encoder: resnet152.tv_in1k
    size: 900
    word_size: 900
    attention_size: 512
    feature_dropout: 0
    remind: false
    beam: 9
  img_attn: *resnet
  orthogonal:
    <<: *resnet
    entities: 1060
    pretraining_epochs: 10
    cue_weight: 0
