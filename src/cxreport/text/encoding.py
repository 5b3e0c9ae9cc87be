"""From a report to the words that a model learns, and from an indication to the words that it reads."""

from itertools import chain
from typing import NamedTuple

from cxreport.text.comparisons import compares
from cxreport.text.findings import Status
from cxreport.text.gaps import is_placeholder, mend, restore
from cxreport.text.labeler import mentions
from cxreport.text.priors import without_comparisons
from cxreport.text.sentences import split_sentences
from cxreport.text.settings import TextSettings
from cxreport.text.tokens import words_of
from cxreport.text.vocabulary import Vocabulary

FINDINGS, IMPRESSION = 1, 2


class Sentence(NamedTuple):
    section: int
    words: list[str]


def read_sentences(findings: str, impression: str, settings: TextSettings) -> list[Sentence]:
    """The sections that the settings ask for. A sentence with no word but placeholders is left out."""
    sentences = (
        Sentence(section, words_of(sentence, settings.tokens))
        for section, text in _sections(findings, impression, settings).items()
        for sentence in split_sentences(restore(text) if settings.mend_gaps else text)
    )
    worded = [
        sentence
        for sentence in sentences
        if any(word[0].isalpha() and not is_placeholder(word) for word in sentence.words)
    ]
    if not settings.drop_comparisons:
        return worded
    rewritten = without_comparisons([sentence.words for sentence in worded])
    return [Sentence(old.section, words) for old, new in zip(worded, rewritten, strict=True) for words in new]


def reference(findings: str, impression: str, settings: TextSettings) -> str:
    """What drafts are scored against: the sections as they were written."""
    findings, impression = _sections(findings, impression, settings).values()
    if findings and impression:
        return f"{findings.removesuffix('.')}. {impression}"
    return findings or impression


def training_sentences(
    sentences: list[Sentence], vocabulary: Vocabulary, settings: TextSettings
) -> list[Sentence]:
    """Mended and cut to length. A report that mending would empty keeps its unknown words."""
    mended = _mended(sentences, vocabulary, settings.max_words) if settings.mend_gaps else []
    kept = [Sentence(section, words[: settings.max_words]) for section, words in mended or sentences]
    # The impression sums a report up, so a long report loses its last findings first.
    findings = [sentence for sentence in kept if sentence.section == FINDINGS]
    impression = kept[len(findings) :]
    room = settings.max_sentences - min(len(impression), settings.max_sentences // 2)
    return [*findings[:room], *impression][: settings.max_sentences]


def learnable_words(sentences: list[Sentence], indication: str, settings: TextSettings) -> set[str]:
    """A study's candidates for the vocabulary."""
    words = set(chain(_indication_words(indication, settings), *(sentence.words for sentence in sentences)))
    return {
        word
        for word in words
        if (word.isalpha() or not settings.alphabetic_only)
        and not (settings.mend_gaps and is_placeholder(word))
    }


def encode_indication(text: str, vocabulary: Vocabulary, settings: TextSettings) -> list[int]:
    """Known words alone, so that a name gives the same ids as the mark that scrubbing leaves for it."""
    known = [word for word in _indication_words(text, settings) if word in vocabulary]
    return vocabulary.encode(known[: settings.max_words])


def _mended(sentences: list[Sentence], vocabulary: Vocabulary, max_words: int) -> list[Sentence]:
    """A sentence keeps its gaps where mending would add a finding or a comparison, or lose a finding."""
    mended = [mend(words, vocabulary.__contains__, max_words) for _, words in sentences]
    for place, (_, words) in enumerate(sentences):
        if mended[place] != words and _changes_meaning(words, mended[place], report=mended):
            mended[place] = words
    return [Sentence(old.section, words) for old, words in zip(sentences, mended, strict=True) if words]


def _changes_meaning(written: list[str], mended: list[str], report: list[list[str]]) -> bool:
    before, after = _stated(written), _stated(mended)
    adds_comparison = compares(" ".join(mended)) and not compares(" ".join(written))
    adds_finding = not after <= before
    loses_finding = not before <= after and not before <= _stated(*report)  # another sentence may state it
    return adds_comparison or adds_finding or loses_finding


def _stated(*sentences: list[str]) -> set[str]:
    text = ". ".join(map(" ".join, sentences))
    return {mention.finding for mention in mentions(text) if mention.status != Status.ABSENT}


def _indication_words(text: str, settings: TextSettings) -> list[str]:
    words = words_of(text, settings.tokens)
    return [word for word in words if word[0].isalnum() and not is_placeholder(word)]


def _sections(findings: str, impression: str, settings: TextSettings) -> dict[int, str]:
    return {FINDINGS: findings, IMPRESSION: impression if settings.sections == "both" else ""}
