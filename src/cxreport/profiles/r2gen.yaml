# The R2Gen benchmark's protocol. Give its split with --set data.split_file=annotation.json.
text:
  sections: findings
  tokens: r2gen
  mend_gaps: false
