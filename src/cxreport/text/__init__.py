"""Report text, from the archive's free text to the sentences of a draft. Every word list is in words/.

Reading an archive:
    sections     finds the findings, the impression and the indication, by their `headers`
    scrub/       takes identity out
    lexicon      knows the words of reports, for both of those and for the labeler

Preparing what a model learns:
    encoding     runs the steps below on one report, as `settings` says
    sentences    cuts text into sentences, and `tokens` cuts those into words
    priors       rewrites comparisons with earlier studies
    vocabulary   chooses the words that a model knows
    gaps         mends sentences with removed or unknown words

Understanding a sentence:
    labeler/     reads which of the `findings` it states or denies
    comparisons  tells whether it refers to an earlier study
    entities     lists the things that it speaks of
    claims       tells whether it says more than a classifier can back, with `plain` for its form

Writing one:
    phrasing     states or denies a finding in plain words
"""
