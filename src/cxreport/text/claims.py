"""What one sentence claims, and whether it says anything more than that."""

import re
from dataclasses import dataclass
from functools import lru_cache

from cxreport.text.findings import DISEASES, Side, Status
from cxreport.text.labeler import blanket_negatives, mentions
from cxreport.text.plain import is_plain

_REMAINDER = re.compile(r"\b(?:otherwise|other|remainder|remaining|elsewhere|rest of|additional)\b", re.I)
_TWO_VIEWS = re.compile(r"\b(?:lateral|views|radiographs)\b", re.I)


@dataclass(frozen=True, slots=True)
class Decision:
    """A classifier's verdict on one finding. It may be `present` at a `probability` well under a half."""

    present: bool
    probability: float
    side: Side | None = None

    @property
    def doubtful(self) -> bool:
        return self.probability < 0.5


@dataclass(frozen=True, slots=True)
class Assertion:
    finding: str
    side: Side | None
    doubtful: bool


@dataclass(frozen=True, slots=True)
class Claims:
    asserted: tuple[Assertion, ...]
    denied: tuple[str, ...]  # by name, or by a blanket such as "the lungs are clear"
    beyond: bool  # it says more (a size, a lobe, advice, a comparison), repeats itself, or is no sentence
    all_clear: bool  # it passes the whole chest, as "no acute disease" does, and so denies all of DISEASES
    needs_lateral: bool

    @property
    def pairs(self) -> tuple[tuple[str, bool], ...]:
        """Each finding, and whether it is asserted."""
        asserted = ((claim.finding, True) for claim in self.asserted)
        return (*asserted, *((finding, False) for finding in self.denied))


@lru_cache(maxsize=16_384)
def claims_of(sentence: str) -> Claims:
    """A sentence that claims nothing is always `beyond`."""
    named = mentions(sentence)
    # The labeler sees no blanket in "the lungs are otherwise clear", but a reader is reassured all the same.
    blankets = [blanket.findings for blanket in blanket_negatives(_REMAINDER.sub("", sentence))]
    all_clear = any({"Lung Opacity", "Pneumothorax"} <= blanket for blanket in blankets)
    asserted = [
        Assertion(mention.finding, mention.side, mention.status is Status.UNCERTAIN)
        for mention in named
        if mention.status is not Status.ABSENT
    ]
    denied = [mention.finding for mention in named if mention.status is Status.ABSENT]
    denied += DISEASES if all_clear else sorted(frozenset[str]().union(*blankets))
    denied = list(dict.fromkeys(denied))  # "no nodule or mass" denies one finding, and is no repeat
    said = [claim.finding for claim in asserted] + denied
    spellings = [(mention.finding, sentence[mention.start : mention.end].lower()) for mention in named]
    repeats = len(set(said)) < len(said) or len(set(spellings)) < len(spellings)
    return Claims(
        asserted=tuple(dict.fromkeys(asserted)),
        denied=tuple(denied),
        beyond=not said or repeats or not is_plain(sentence),
        all_clear=all_clear,
        needs_lateral=bool(_TWO_VIEWS.search(sentence)),
    )
