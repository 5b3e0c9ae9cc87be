"""Turns a model's raw text into the served draft, which says only what the classifier backs."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from math import prod

from cxreport.imaging.radiograph import View
from cxreport.inference.draft import Section
from cxreport.text import phrasing
from cxreport.text.claims import Claims, Decision, claims_of
from cxreport.text.findings import ABNORMAL, OTHER_FINDINGS
from cxreport.text.word_lists import word_table

NOTHING_FOUND = "No abnormality among the findings assessed."
NOTHING_ELSE_FOUND = "No other abnormality among the findings assessed."

_RELATED = word_table("related")


@dataclass(frozen=True, slots=True)
class CheckedSentence:
    section: Section
    text: str
    confidence: float  # the probability that all of its claims hold
    claims: tuple[tuple[str, bool], ...]  # each finding, and whether it is asserted
    source: int | None  # the index of the raw sentence, if this is that sentence word for word


@dataclass(frozen=True, slots=True)
class Checked:
    sentences: list[CheckedSentence]
    not_assessed: list[str]
    withheld: int  # raw sentences of which no claim is served
    reworded: int  # raw sentences of which some claim is served, in other words


def check(
    raw: Sequence[tuple[Section, str]], decisions: Mapping[str, Decision], views: Sequence[View]
) -> Checked:
    """`decisions` holds only the findings that the model was shown to detect."""
    findings, impression = (
        _SectionWriter(section, raw, decisions, views) for section in ("findings", "impression")
    )
    sentences = findings.write_findings() + impression.write_impression()
    kept = sum(sentence.source is not None for sentence in sentences)
    reworded = findings.reworded + impression.reworded
    not_assessed = [finding for finding in ABNORMAL if finding not in decisions]
    return Checked(sentences, not_assessed, withheld=len(raw) - kept - reworded, reworded=reworded)


def not_assessed_line(not_assessed: Sequence[str]) -> str:
    """Ends every report. It is so worded that the labeler reads no claim in it."""
    names = [phrasing.name_of(finding) for finding in not_assessed]
    rest = f"anything {'else ' if names else ''}that it does not name"
    return f"Not assessed: this draft does not evaluate for {phrasing.either([*names, rest])}."


class _SectionWriter:
    """Writes one section, and says each thing in it once."""

    def __init__(
        self,
        section: Section,
        raw: Sequence[tuple[Section, str]],
        decisions: Mapping[str, Decision],
        views: Sequence[View],
    ) -> None:
        self.reworded = 0
        self._section = section
        self._raw = {index: text for index, (within, text) in enumerate(raw) if within == section}
        self._decisions = decisions
        self._views = views
        self._present, self._absent = _sayable(decisions)
        self._said: set[str] = set()

    def write_findings(self) -> list[CheckedSentence]:
        kept = self._keep(self._raw)
        body: list[CheckedSentence] = []
        denied: list[str] = []  # what is left of a run of narrowed sentences makes one list
        for index, text in self._raw.items():
            if index in kept:
                stated, narrowed = [kept[index]], []
            else:
                claims = claims_of(text)
                self.reworded += self._has_news(claims.pairs)
                # A finding that the sentence wrongly denies is stated in its place.
                stated = self._assert(finding for finding, _ in claims.pairs)
                narrowed = self._unsaid(claims.denied, self._absent)
            if stated:
                body += self._deny(denied) + stated
                denied = []
            denied += narrowed
        body += self._deny(denied)
        sentences = self._assert(ABNORMAL) + body + self._assert(OTHER_FINDINGS)
        return sentences or self._deny(self._absent)

    def write_impression(self) -> list[CheckedSentence]:
        if not self._raw:
            return []
        claims = {index: claims_of(text) for index, text in self._raw.items()}
        abnormal = any(finding in ABNORMAL for finding in self._present)
        # Beside a positive finding nothing passes the chest. With none, one sentence sums up the negatives.
        kept = self._keep(
            index
            for index, its in claims.items()
            if (not its.all_clear if abnormal else its.all_clear or not its.denied)
        )
        sentences = []
        for index, its in claims.items():
            if index in kept:
                sentences.append(kept[index])
            elif stated := self._assert(claim.finding for claim in its.asserted):
                sentences += stated
                self.reworded += 1
        sentences = self._assert(ABNORMAL) + sentences
        if abnormal or any(claims[index].all_clear for index in kept):
            return sentences
        sentences += self._assert(OTHER_FINDINGS)
        if self._absent:
            self.reworded += any(not its.asserted and self._has_news(its.pairs) for its in claims.values())
            summary = NOTHING_ELSE_FOUND if sentences else NOTHING_FOUND
            sentences.append(self._sentence(summary, ((finding, False) for finding in self._absent)))
        return sentences

    def _keep(self, indices: Iterable[int]) -> dict[int, CheckedSentence]:
        """The sentences that can stand word for word. They get first call on each finding."""
        kept = {}
        for index in indices:
            claims = claims_of(self._raw[index])
            findings = {finding for finding, _ in claims.pairs}
            if self._backs(claims) and self._said.isdisjoint(findings):
                self._said |= findings
                kept[index] = self._sentence(self._raw[index], claims.pairs, index)
        return kept

    def _backs(self, claims: Claims) -> bool:
        return (
            not claims.beyond
            and (not claims.needs_lateral or "lateral" in self._views)
            and all(finding in self._absent for finding in claims.denied)
            and all(
                claim.finding in self._present
                and claim.side in (None, self._decisions[claim.finding].side)
                and claim.doubtful == self._decisions[claim.finding].doubtful
                for claim in claims.asserted
            )
        )

    def _has_news(self, pairs: Iterable[tuple[str, bool]]) -> bool:
        """Whether any of the claims is backed, and still to be made."""
        return any(
            finding in (self._present if asserted else self._absent) and finding not in self._said
            for finding, asserted in pairs
        )

    def _unsaid(self, findings: Iterable[str], among: list[str]) -> list[str]:
        """The caller goes on to say them."""
        new = [
            finding for finding in dict.fromkeys(findings) if finding in among and finding not in self._said
        ]
        self._said.update(new)
        return new

    def _assert(self, findings: Iterable[str]) -> list[CheckedSentence]:
        """States those that are present, and not yet stated."""
        phrase = phrasing.assertion if self._section == "findings" else phrasing.headline
        decided = ((finding, self._decisions[finding]) for finding in self._unsaid(findings, self._present))
        return [
            self._sentence(phrase(finding, decision.side, decision.doubtful), [(finding, True)])
            for finding, decision in decided
        ]

    def _deny(self, findings: list[str]) -> list[CheckedSentence]:
        return [
            self._sentence(phrasing.denial(group), ((finding, False) for finding in group))
            for group in phrasing.denial_groups(findings)
        ]

    def _sentence(
        self, text: str, claims: Iterable[tuple[str, bool]], source: int | None = None
    ) -> CheckedSentence:
        claims = tuple(claims)
        chances = ((self._decisions[finding].probability, asserted) for finding, asserted in claims)
        confidence = prod(chance if asserted else 1 - chance for chance, asserted in chances)
        return CheckedSentence(self._section, text, confidence, claims, source)


def _sayable(decisions: Mapping[str, Decision]) -> tuple[list[str], list[str]]:
    """The findings to assert, and those that may be denied without seeming to contradict them."""
    assessed = [finding for finding in ABNORMAL + OTHER_FINDINGS if finding in decisions]
    present = [finding for finding in assessed if decisions[finding].present]
    for pair in _RELATED["opposites"]:
        if all(finding in present for finding in pair):
            present.remove(min(pair, key=lambda finding: decisions[finding].probability))
    absent = [
        finding
        for finding in assessed
        if not decisions[finding].present
        and not any(kind in present for kind in _RELATED["implied_by"].get(finding, ()))
    ]
    return present, absent
