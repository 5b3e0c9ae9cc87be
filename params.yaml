# The models that the pipeline trains, evaluates and offers to the gate.
candidates:
  - vti
  - orthogonal
  - grounded
data:
  # The folders of one or more exports. While there are none, synthetic phantoms stand in.
  path: []
  # An R2Gen annotation file. Only its studies are kept, with its splits and ids.
  split_file:
  # Unusual column names in a hospital's report table, such as {accession: Order Ref, report: Body}.
  columns: {}
  # The share of patients for validation, where the source has no splits of its own.
  validation_share: 0.15
  test_share: 0.15
  # The run stops if a larger share of the images, or of the reports, is lost to faults.
  max_rejected_share: 0.3
  # The run stops if an export has lost a larger share of its files since the last run.
  max_shrink: 0.25
  # Where ingest and encode do their work. The results do not depend on it.
  workers:
    # How many local processes share the work. Empty means one for each core.
    processes:
    # The address of a Dask scheduler, whose workers then do the work. They need the same paths.
    scheduler:
# The synthetic studies that stand in while data.path is empty.
phantoms:
  # How many synthetic studies stand in for the data while data.path is empty.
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
validation:
  # In each split.
  min_studies: 2
  # The share of studies that must have a frontal view, and the share that must have a report.
  min_usable_share: 0.5
  # In pixels, before resizing.
  min_image_side: 64
  # The share of images that may be tiny or nearly blank.
  max_odd_share: 0.05
text:
  # What is learnt and scored: findings and impression (both), or findings.
  sections: both
  # plain keeps commas and decimals, so drafts read well. r2gen is the benchmark's cleaning.
  tokens: plain
  # A word is known once this many training patients have it.
  min_patients: 3
  # Every word with a digit or a hyphen is unknown.
  alphabetic_only: false
  # Keeps XXXX, ___ and unknown words out of the training sentences. References are never changed.
  mend_gaps: true
  # Rewrites "stable effusion" as "effusion" in the training sentences. References are never changed.
  drop_comparisons: true
  # Keeps only studies with exactly two images, findings and an impression.
  complete_studies_only: false
  # For each training report.
  max_sentences: 14
  # For each training sentence, and for an indication.
  max_words: 36
encoder:
  # A timm model's name, or a folder that holds its config.json and model.safetensors.
  name: vit_small_patch14_dinov2.lvd142m
  # With false the weights are random, and nothing is downloaded.
  pretrained: true
  # The side of the encoder's input, in pixels.
  size: 224
  # A vision transformer is cut off after this many blocks. Its last ones add time, not radiology.
  transformer_blocks: 8
  # The most image regions along a side. A finer feature map is averaged down to this.
  grid: 8
  # auto computes in bfloat16 on hardware that has it, which is over twice as fast, and else in float32.
  precision: auto
# The input gate.
screen:
  # How many roughened chests and pictures of other things it is fitted on. Each is encoded once.
  generated_images: 500
  # The share of the archive's own unseen studies that is flagged as unfamiliar.
  unfamiliar_share: 0.015
  # A younger patient is refused, unless the training studies include many who are as young.
  adult_age: 18
# The finding classifier, which decides what a served draft may say.
classify:
  # The share of normal training studies to leave with no finding, as far as thresholds up to 0.5 can.
  normal_left_clean: 0.82
  # The probability from which a finding beyond CheXpert's, such as a tortuous aorta, is named.
  other_findings_threshold: 0.4
models:
  # Our own: the classifier's findings, in the archive's sentences.
  grounded:
    # A sentence is used once this many training patients' reports have it, word for word.
    min_patients: 3
    # The most sentences to compose from.
    sentences: 600
    # The ridge penalty. The higher it is, the less the wording depends on the image.
    penalty: 5.0
    # The length of the findings, against what a radiologist would be expected to write.
    length: 1.0
  # Variational topic inference.
  vti:
    # How it is trained.
    fit:
      # The most passes over the training studies.
      epochs: 9
      # Stop after this many epochs in which neither the held-out loss nor the clinical score improved.
      patience: 5
      # Studies in one update, over all devices together.
      batch: 16
      # At the start. The schedule may lower it.
      learning_rate: 0.004
      # cosine lowers the learning rate to zero over `epochs`.
      schedule: cosine
      # With 0 the optimiser is plain Adam, otherwise AdamW.
      weight_decay: 0.1
      # How much an abnormal study weighs in the loss, where a normal one weighs 1.
      rebalance: 1.0
      # How often a study is shown without its lateral view, so that the model works without one.
      drop_lateral: 0.2
      # The same for its indication.
      drop_indication: 0.3
      # An encoder for this model alone, in place of encoder.name.
      encoder: ''
      # How many of the encoder's last blocks learn too, or "all". It wants a GPU.
      fine_tune: 0
      # For the blocks of fine_tune.
      encoder_learning_rate: 3e-05
    # The width of every hidden layer.
    size: 128
    # The width of a word's embedding.
    word_size: 128
    # A word2vec file, text or .bin, to start the word embeddings from. Its width must be word_size.
    word_vectors: ''
    # The hidden width of visual attention, which only vti and img_attn have.
    attention_size: 32
    # In the Transformers, and before and after the decoder.
    dropout: 0.15
    # The share of the encoder's channels that is hidden, for each image in training.
    feature_dropout: 0.4
    # The decoder gets what it starts from again with every word.
    remind: true
    # The most sentences in a draft's findings.
    findings_sentences: 9
    # The most in its impression.
    impression_sentences: 3
    # The most words in a draft's sentence.
    sentence_words: 28
    # With top_k, it shapes the variants, and the samples behind vti's single best report.
    temperature: 0.7
    # A sampled word is one of this many likeliest.
    top_k: 10
    # The findings get one more sentence while that is likelier than this. Lower gives longer drafts.
    fill_threshold: 0.15
    # The weight of learning which findings a sentence states, ahead of its words. 0 leaves that step out.
    cue_weight: 3.0
    # A finding is stated if it is likelier than this. Lower catches more, with more false alarms.
    cue_threshold: 0.17
    # The width of z, a sentence's latent topic.
    topic_size: 32
    # In each of the two Transformers.
    layers: 1
    # L, the topics drawn for each sentence in the ELBO.
    training_samples: 1
    # The weight of the KL term at the top of a cycle.
    beta: 0.4
    # Beta rises from 0 over the first half of each cycle.
    cycle_epochs: 3.0
    # The topics drawn for each sentence of the single best report.
    averaged_samples: 24
  # Orthogonal sentence states.
  orthogonal:
    # How it is trained.
    fit:
      # The most passes over the training studies.
      epochs: 9
      # Stop after this many epochs in which neither the held-out loss nor the clinical score improved.
      patience: 5
      # Studies in one update, over all devices together.
      batch: 16
      # At the start. The schedule may lower it.
      learning_rate: 0.004
      # cosine lowers the learning rate to zero over `epochs`.
      schedule: cosine
      # With 0 the optimiser is plain Adam, otherwise AdamW.
      weight_decay: 0.1
      # How much an abnormal study weighs in the loss, where a normal one weighs 1.
      rebalance: 1.0
      # How often a study is shown without its lateral view, so that the model works without one.
      drop_lateral: 0.2
      # The same for its indication.
      drop_indication: 0.3
      # An encoder for this model alone, in place of encoder.name.
      encoder: ''
      # How many of the encoder's last blocks learn too, or "all". It wants a GPU.
      fine_tune: 0
      # For the blocks of fine_tune.
      encoder_learning_rate: 3e-05
    # The width of every hidden layer.
    size: 128
    # The width of a word's embedding.
    word_size: 128
    # A word2vec file, text or .bin, to start the word embeddings from. Its width must be word_size.
    word_vectors: ''
    # The hidden width of visual attention, which only vti and img_attn have.
    attention_size: 32
    # In the Transformers, and before and after the decoder.
    dropout: 0.15
    # The share of the encoder's channels that is hidden, for each image in training.
    feature_dropout: 0.4
    # The decoder gets what it starts from again with every word.
    remind: true
    # The most sentences in a draft's findings.
    findings_sentences: 9
    # The most in its impression.
    impression_sentences: 3
    # The most words in a draft's sentence.
    sentence_words: 28
    # With top_k, it shapes the variants, and the samples behind vti's single best report.
    temperature: 0.7
    # A sampled word is one of this many likeliest.
    top_k: 10
    # The findings get one more sentence while that is likelier than this. Lower gives longer drafts.
    fill_threshold: 0.25
    # The weight of learning which findings a sentence states, ahead of its words. 0 leaves that step out.
    cue_weight: 3.0
    # A finding is stated if it is likelier than this. Lower catches more, with more false alarms.
    cue_threshold: 0.17
    # IC, the informative content gate.
    content_selection: true
    # TC, the continuity and control gates.
    topical_continuity: true
    # O, which keeps each sentence's state orthogonal to the mean of the earlier ones.
    orthogonal_states: true
    # PT, on entity prediction. 0 turns it off.
    pretraining_epochs: 3
    # The most entity clusters.
    entities: 200
    # In the Transformer over the indication.
    layers: 1
    # The candidates for each sentence. Drafting takes time in proportion.
    beam: 16
  # A baseline: the whole report from the mean image.
  img_rnn:
    # How it is trained.
    fit:
      # The most passes over the training studies.
      epochs: 9
      # Stop after this many epochs in which neither the held-out loss nor the clinical score improved.
      patience: 5
      # Studies in one update, over all devices together.
      batch: 16
      # At the start. The schedule may lower it.
      learning_rate: 0.004
      # cosine lowers the learning rate to zero over `epochs`.
      schedule: cosine
      # With 0 the optimiser is plain Adam, otherwise AdamW.
      weight_decay: 0.1
      # How much an abnormal study weighs in the loss, where a normal one weighs 1.
      rebalance: 1.0
      # How often a study is shown without its lateral view, so that the model works without one.
      drop_lateral: 0.2
      # The same for its indication.
      drop_indication: 0.3
      # An encoder for this model alone, in place of encoder.name.
      encoder: ''
      # How many of the encoder's last blocks learn too, or "all". It wants a GPU.
      fine_tune: 0
      # For the blocks of fine_tune.
      encoder_learning_rate: 3e-05
    # The width of every hidden layer.
    size: 128
    # The width of a word's embedding.
    word_size: 128
    # A word2vec file, text or .bin, to start the word embeddings from. Its width must be word_size.
    word_vectors: ''
    # The hidden width of visual attention, which only vti and img_attn have.
    attention_size: 32
    # In the Transformers, and before and after the decoder.
    dropout: 0.15
    # The share of the encoder's channels that is hidden, for each image in training.
    feature_dropout: 0.4
    # The decoder gets what it starts from again with every word.
    remind: true
    # The most sentences in a draft's findings.
    findings_sentences: 9
    # The most in its impression.
    impression_sentences: 3
    # The most words in a draft's sentence.
    sentence_words: 28
    # With top_k, it shapes the variants, and the samples behind vti's single best report.
    temperature: 0.7
    # A sampled word is one of this many likeliest.
    top_k: 10
    # The reports that beam search follows at once.
    beam: 3
  # A baseline: the whole report, with attention over the images.
  img_attn:
    # How it is trained.
    fit:
      # The most passes over the training studies.
      epochs: 9
      # Stop after this many epochs in which neither the held-out loss nor the clinical score improved.
      patience: 5
      # Studies in one update, over all devices together.
      batch: 16
      # At the start. The schedule may lower it.
      learning_rate: 0.004
      # cosine lowers the learning rate to zero over `epochs`.
      schedule: cosine
      # With 0 the optimiser is plain Adam, otherwise AdamW.
      weight_decay: 0.1
      # How much an abnormal study weighs in the loss, where a normal one weighs 1.
      rebalance: 1.0
      # How often a study is shown without its lateral view, so that the model works without one.
      drop_lateral: 0.2
      # The same for its indication.
      drop_indication: 0.3
      # An encoder for this model alone, in place of encoder.name.
      encoder: ''
      # How many of the encoder's last blocks learn too, or "all". It wants a GPU.
      fine_tune: 0
      # For the blocks of fine_tune.
      encoder_learning_rate: 3e-05
    # The width of every hidden layer.
    size: 128
    # The width of a word's embedding.
    word_size: 128
    # A word2vec file, text or .bin, to start the word embeddings from. Its width must be word_size.
    word_vectors: ''
    # The hidden width of visual attention, which only vti and img_attn have.
    attention_size: 32
    # In the Transformers, and before and after the decoder.
    dropout: 0.15
    # The share of the encoder's channels that is hidden, for each image in training.
    feature_dropout: 0.4
    # The decoder gets what it starts from again with every word.
    remind: true
    # The most sentences in a draft's findings.
    findings_sentences: 9
    # The most in its impression.
    impression_sentences: 3
    # The most words in a draft's sentence.
    sentence_words: 28
    # With top_k, it shapes the variants, and the samples behind vti's single best report.
    temperature: 0.7
    # A sampled word is one of this many likeliest.
    top_k: 10
    # The reports that beam search follows at once.
    beam: 3
train:
  # Of the first weights, the batches and the noise.
  seed: 0
  # auto takes a GPU if there is one.
  accelerator: auto
  # GPUs, or CPU processes, on each node. More than one trains with DDP.
  devices: 1
  # Machines. With more than one, start the train stage on each.
  nodes: 1
  # auto is mixed precision on a GPU, and 32-true on a CPU.
  precision: auto
  # The least time between checkpoints, which are written at the end of an epoch.
  checkpoint_seconds: 30.0
evaluate:
  # Draft and score the test split. Turn it off while you tune, and on to report.
  test: true
  # Compute METEOR. It needs Java, and a few seconds to start.
  meteor: true
  # Count a hedged finding ("possible pneumonia") as present, in references and drafts alike.
  uncertain_is_present: true
  # How often the images are shuffled among the studies, for each model's own control.
  shuffles: 20
promote:
  # The fewest validation patients that the gate decides on, alone or shared with the champion.
  min_patients: 20
  # A model that writes fewer different reports on validation has collapsed.
  min_distinct_reports: 10
  # How far the clinical score may lie below the champion's.
  margin: 0.02
  # Each is compared with the champion on its own, where it has 20 positives.
  critical_findings:
    - Pneumothorax
    - Pleural Effusion
    - Edema
    - Consolidation
    - Lung Lesion
  # How far the F1 of a critical finding may lie below the champion's.
  critical_margin: 0.05
serve:
  # The address to listen on. Beyond loopback it needs TLS: a certificate here, or a proxy in front.
  host: 127.0.0.1
  port: 8080
  # A PEM file with the TLS certificate chain.
  certificate: ''
  # A PEM file with the certificate's key, unless the certificate file holds it.
  private_key: ''
  # True where only a proxy that provides TLS can reach the address.
  behind_tls_proxy: false
  # How long a draft's text waits for the signed report. 0 keeps none, and so turns feedback off.
  draft_retention_days: 14.0
  # Model processes. They share the cores equally, and each holds its own copy of the model.
  workers: 1
  # The most waiting studies that a worker takes at once. It waits only a millisecond for more.
  batch_size: 8
  # Past this or the next two, callers are told to come back. A lone study is always let in.
  studies_in_flight: 64
  megabytes_in_flight: 2048.0
  megapixels_in_flight: 1000.0
  # The node that takes studies from a PACS. It runs where there are peers.
  dicom:
    # Who may send, as AE@HOST:PORT. With no PORT, its results go to the first that has one.
    peers: []
    # The address to listen on. DICOM is not encrypted, so go beyond loopback only on a trusted network.
    host: 127.0.0.1
    port: 11112
    # A study is drafted once no new image of it has come for this long.
    quiet_seconds: 30.0
    # With this much waiting for its result to be delivered, more images are refused.
    spool_megabytes: 20000.0
    # How long after its result a study can take a late image, and a resent one is known.
    remember_days: 30.0
monitor:
  # The prediction log, as postgresql://USER@HOST/NAME. Empty means a SQLite file in the workspace.
  database: ''
  # How many of the latest drafts a check looks at.
  window: 200
  # With fewer drafts the status is too_little_data, and with fewer new studies no alert changes.
  fewest_studies: 50
  # With no draft for this long, the status is stale.
  stale_hours: 24.0
  # An answer that takes longer is slow. The share of slow answers is a signal.
  slow_seconds: 10.0
  # The chance that a check of unchanged traffic reports drift, over all signals and devices together.
  false_alarm_rate: 0.01
  # Alerts are posted to this URL. If it holds a secret, give it in CXREPORT_WEBHOOK instead.
  webhook: ''
  # With reference_until, a reviewed period of the site's own traffic, to compare with. UTC by default.
  reference_from:
  reference_until:
