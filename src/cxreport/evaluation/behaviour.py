"""How drafts read, whatever their references say."""

import re
from collections.abc import Iterable, Sequence, Set

import numpy as np

from cxreport.evaluation.bootstrap import Tally
from cxreport.text import labeler
from cxreport.text.comparisons import compares
from cxreport.text.findings import ABNORMAL, Status
from cxreport.text.sentences import split_sentences

_WORD = re.compile(r"\w+")


def wording(text: str) -> str:
    """Equal for texts that differ only in letter case, spacing and punctuation."""
    return " ".join(_WORD.findall(text.lower()))


def distinct_reports(texts: Iterable[str]) -> int:
    return len({wording(text) for text in set(texts)})


def word_count(text: str) -> int:
    return len(_WORD.findall(text))


def tally(texts: Sequence[str], training: Set[str]) -> Tally:
    """`training` holds the wordings of the training reports. Without any, novelty is undefined."""
    habits = {text: _habits(text, training) for text in set(texts)}
    return Tally.means(**{habit: [habits[text][habit] for text in texts] for habit in habits[texts[0]]})


def _habits(text: str, training: Set[str]) -> dict[str, float]:
    sentences = split_sentences(text)
    return {
        "words": word_count(text),
        "empty": not sentences,
        "novel": wording(text) not in training if training else np.nan,
        "repeats": distinct_reports(sentences) < len(sentences),
        "contradicts": _contradicts_itself(text),
        "compares": any(map(compares, sentences)),
    }


def _contradicts_itself(text: str) -> bool:
    """A finding is both asserted and denied. "Left effusion. No right effusion." is sound."""
    claims = {(each.finding, each.status, each.side) for each in labeler.mentions(text)}
    return any(
        (finding, Status.ABSENT, denied_side) in claims
        for finding, status, side in claims
        if status == Status.PRESENT and finding in ABNORMAL
        for denied_side in (side, None, "bilateral")
    )
