# Each paper's own settings. It needs a GPU.
text:
  tokens: r2gen
  alphabetic_only: true
  mend_gaps: false
  complete_studies_only: true
