"""How a signed report differs from its draft. Nothing more of it is kept."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from rapidfuzz.distance import Levenshtein

from cxreport.text.findings import ABNORMAL, Status
from cxreport.text.labeler import label
from cxreport.text.sections import parse_report
from cxreport.text.sentences import split_sentences
from cxreport.text.tokens import words_of


@dataclass(frozen=True)
class Content:
    """A report's findings and impression, without its headers, layout and "Not assessed" line."""

    words: list[str]
    findings: list[str]

    @classmethod
    def of(cls, text: str) -> Self:
        report = parse_report(text)
        sentences = [
            sentence
            for section in (report.findings, report.impression)
            for sentence in split_sentences(section)
            if not sentence.lower().startswith("not assessed: this draft")
        ]
        labels = label(" ".join(sentences))
        return cls(
            [word for sentence in sentences for word in words_of(sentence) if any(map(str.isalnum, word))],
            [finding for finding in ABNORMAL if labels.get(finding) in (Status.PRESENT, Status.UNCERTAIN)],
        )


@dataclass(frozen=True)
class Edits:
    edit_rate: float
    """Words inserted, deleted or replaced, as a share of the longer text."""
    added: list[str]
    removed: list[str]

    @classmethod
    def between(cls, wordings: Sequence[str], signed: Content) -> Self:
        """Measured from the nearest wording, since the reader may have started from a variant."""

        def distance(drafted: Content) -> float:
            return Levenshtein.normalized_distance(drafted.words, signed.words)

        drafted = min(map(Content.of, wordings), key=distance)
        return cls(
            round(distance(drafted), 4),
            added=[finding for finding in signed.findings if finding not in drafted.findings],
            removed=[finding for finding in drafted.findings if finding not in signed.findings],
        )
