"""Report text: sections, scrubbing, sentences, vocabulary and findings."""
