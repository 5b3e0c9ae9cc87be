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

_RELATED = word_table("related")
_MOST_JOINED = 4  # findings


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
    kept = {sentence.source for sentence in sentences} - {None}
    served = {(sentence.section, claim) for sentence in sentences for claim in sentence.claims}
    reworded = sum(
        index not in kept and any((section, claim) in served for claim in claims_of(text).pairs)
        for index, (section, text) in enumerate(raw)
    )
    not_assessed = [finding for finding in ABNORMAL if finding not in decisions]
    return Checked(sentences, not_assessed, withheld=len(raw) - len(kept) - reworded, reworded=reworded)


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
        self._section = section
        self._raw = {index: text for index, (within, text) in enumerate(raw) if within == section}
        self._decisions = decisions
        self._views = views
        self._present, self._absent = _sayable(decisions)
        self._said: set[str] = set()

    def write_findings(self) -> list[CheckedSentence]:
        """In the raw text's order. Whatever is present is stated, and so is each of the 13 that is absent."""
        kept = self._keep(index for index, text in self._raw.items() if not claims_of(text).all_clear)
        others = {index: claims_of(text) for index, text in self._raw.items() if index not in kept}
        denied = {*ABNORMAL, *(finding for claims in others.values() for finding in claims.denied)}
        groups = phrasing.denial_groups(denied.intersection(self._absent) - self._said)
        body = []
        for index in self._raw:
            if index in kept:
                body.append(kept[index])
                continue
            claims = others[index]
            # A finding that the sentence wrongly denies is stated in its place.
            body += self._assert(finding for finding, _ in claims.pairs)
            body += self._deny(group for group in groups if set(group).intersection(claims.denied))
        sentences = self._assert(ABNORMAL) + body + self._deny(groups) + self._assert(OTHER_FINDINGS)
        return self._joined(sentences)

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
            else:
                sentences += self._assert(claim.finding for claim in its.asserted)
        # What is not in doubt leads, as in a radiologist's impression.
        sentences = sorted(self._assert(ABNORMAL) + sentences, key=self._surely_abnormal, reverse=True)
        if abnormal or any(claims[index].all_clear for index in kept):
            return sentences
        return sentences + self._assert(OTHER_FINDINGS) + self._sum_up()

    def _surely_abnormal(self, sentence: CheckedSentence) -> bool:
        return any(
            asserted and finding in ABNORMAL and not self._decisions[finding].doubtful
            for finding, asserted in sentence.claims
        )

    def _sum_up(self) -> list[CheckedSentence]:
        """An impression is often read alone, so it names what it denies and says that this is not all."""
        absent = [finding for finding in self._absent if finding in ABNORMAL]
        if not absent:
            return []
        names = phrasing.either([phrasing.name_of(finding) for finding in absent])
        text = f"No {names}; other disease is not excluded."
        return [self._sentence(text, ((finding, False) for finding in absent))]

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

    def _assert(self, findings: Iterable[str]) -> list[CheckedSentence]:
        """States those that are present, and not yet stated."""
        phrase = phrasing.assertion if self._section == "findings" else phrasing.headline
        sentences = []
        for finding in findings:
            if finding in self._present and finding not in self._said:
                self._said.add(finding)
                decision = self._decisions[finding]
                text = phrase(finding, decision.side, decision.doubtful)
                sentences.append(self._sentence(text, [(finding, True)]))
        return sentences

    def _deny(self, groups: Iterable[list[str]]) -> list[CheckedSentence]:
        """A sentence for each group that is not yet denied."""
        new = [group for group in groups if self._said.isdisjoint(group)]
        self._said.update(*new)
        return [
            self._sentence(phrasing.denial(group), ((finding, False) for finding in group)) for group in new
        ]

    def _joined(self, sentences: list[CheckedSentence]) -> list[CheckedSentence]:
        """Makes one sentence of short denials in a row."""
        joined = sentences[:1]
        for sentence in sentences[1:]:
            claims = joined[-1].claims + sentence.claims
            findings = [finding for finding, _ in claims]
            if (
                all(map(_only_denies, (joined[-1], sentence)))
                and len(findings) <= _MOST_JOINED
                and len(phrasing.denial_groups(findings)) == 1
            ):
                joined[-1] = self._sentence(phrasing.denial(findings), claims)
            else:
                joined.append(sentence)
        return joined

    def _sentence(
        self, text: str, claims: Iterable[tuple[str, bool]], source: int | None = None
    ) -> CheckedSentence:
        claims = tuple(claims)
        chances = ((self._decisions[finding].probability, asserted) for finding, asserted in claims)
        confidence = prod(chance if asserted else 1 - chance for chance, asserted in chances)
        return CheckedSentence(self._section, text, confidence, claims, source)


def _only_denies(sentence: CheckedSentence) -> bool:
    asserts = any(asserted for _, asserted in sentence.claims)
    return not asserts and sentence.text.startswith(("No ", "There is no "))


def _sayable(decisions: Mapping[str, Decision]) -> tuple[list[str], list[str]]:
    """The findings to assert, and those that may be denied without seeming to contradict them."""
    assessed = [finding for finding in ABNORMAL + OTHER_FINDINGS if finding in decisions]
    present = [finding for finding in assessed if decisions[finding].present]
    for pair in _RELATED["opposites"]:
        if all(finding in present for finding in pair):
            present.remove(min(pair, key=lambda finding: decisions[finding].probability))

    def deniable(finding: str) -> bool:
        kinds = _RELATED["implied_by"].get(finding, ())
        unassessed = any(kind in ABNORMAL and kind not in decisions for kind in kinds)
        overreaches = finding in _RELATED["umbrellas"] and unassessed
        return not (decisions[finding].present or overreaches or any(kind in present for kind in kinds))

    return present, list(filter(deniable, assessed))
