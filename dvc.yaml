# The pipeline. `cxreport run`, `dvc repro` and the Prefect flows all follow this one graph.
# Each stage depends on work/code/STAGE, a hash of its installed code, which scan keeps current.
vars:
  - stage: PATH="$PATH:.cxreport/bin:.venv/bin" cxreport stage

stages:
  scan:
    cmd: ${stage} scan
    always_changed: true
    outs:
      # Patient-level outputs never go to a DVC remote. A site opts in by changing this one `false`.
      - work/scan: &patient_level { push: false }
      - work/code

  ingest:
    cmd: ${stage} ingest
    deps: [work/code/ingest, work/scan]
    params:
      - data.path
      - data.split_file
      - data.columns
      - data.validation_share
      - data.test_share
      - data.max_rejected_share
      - pixels
      - limits
    outs:
      - work/ingest: *patient_level

  validate:
    cmd: ${stage} validate
    deps: [work/code/validate, work/ingest]
    params: [validation, data.test_share]
    outs: [work/validate, reports/validation.html]

  drafted:
    cmd: ${stage} drafted
    always_changed: true # the prediction log is outside the graph
    deps: [work/ingest]
    outs:
      - work/drafted: *patient_level

  prepare:
    cmd: ${stage} prepare
    deps: [work/code/prepare, work/ingest, work/validate]
    params: [text]
    outs:
      - work/prepare: *patient_level

  encode:
    cmd: ${stage} encode
    deps: [work/code/encode, work/ingest, work/validate, work/scan/stores.json]
    params: [encoder]
    outs:
      - work/encode: *patient_level

  screen:
    cmd: ${stage} screen
    deps: [work/code/screen, work/ingest, work/encode]
    params: [screen]
    outs:
      - work/screen: *patient_level

  classify:
    cmd: ${stage} classify
    deps: [work/code/classify, work/ingest, work/prepare, work/encode]
    params: [classify]
    outs:
      - work/classify: *patient_level

  controls:
    cmd: ${stage} controls
    deps: [work/code/controls, work/ingest, work/drafted, work/prepare, work/encode]
    params: [text, evaluate.test, evaluate.uncertain_is_present]
    outs:
      - work/controls: *patient_level

  train:
    foreach: ${candidates}
    do:
      cmd: ${stage} train ${item}
      deps: [work/code/train, work/ingest, work/prepare, work/encode]
      params: [text, encoder, train, "models.${item}"]
      outs:
        - work/train/${item}: *patient_level
        - work/curves/${item}

  evaluate:
    foreach: ${candidates}
    do:
      cmd: ${stage} evaluate ${item}
      deps:
        - work/code/evaluate
        - work/ingest
        - work/prepare
        - work/encode
        - work/screen
        - work/classify
        - work/controls
        - work/train/${item}
      params: [text, evaluate.test, evaluate.shuffles, evaluate.uncertain_is_present]
      outs:
        - work/evaluate/${item}: *patient_level

  report:
    cmd: ${stage} report
    deps: [work/code/report, work/ingest, work/prepare, work/classify, work/controls, work/evaluate, work/curves]
    params: [candidates, evaluate, promote]
    outs:
      - reports/index.html
      - reports/scores.json
      - reports/scores.txt
      - reports/plots: { cache: false }
      - reports/drafts: *patient_level
      - reports/gallery.html: *patient_level
    metrics:
      - reports/metrics.json: { cache: false }
      - reports/protocol.json: { cache: false }

  package:
    foreach: ${candidates}
    do:
      cmd: ${stage} package ${item}
      deps:
        - work/code/package
        - work/ingest
        - work/encode
        - work/screen
        - work/classify
        - work/train/${item}
        - work/evaluate/${item}
      outs:
        - work/package/${item}: *patient_level

  promote:
    cmd: ${stage} promote
    always_changed: true # the registry is outside the graph, and promoting twice changes nothing
    deps: [work/package, work/evaluate]

plots:
  - reports/plots/findings: { template: bar_horizontal_sorted, x: f1, y: finding, title: F1 on validation }
  - reports/plots/lengths: { x: words, y: share, title: Report lengths on validation }
  - reports/plots/training: { x: step, title: Training }
