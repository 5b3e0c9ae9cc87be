"""Whether a model may become champion. The gate reads validation evidence, and nothing else."""

from collections.abc import Iterator, Sequence
from typing import Literal

import numpy as np
from pydantic import BaseModel

from cxreport.errors import CxreportError
from cxreport.evaluation import clinical
from cxreport.evaluation.behaviour import distinct_reports
from cxreport.evaluation.bootstrap import Estimate, Resampling, Samples
from cxreport.evaluation.clinical import MIN_POSITIVES, Labels
from cxreport.evaluation.evidence import Evidence
from cxreport.evaluation.settings import MIN_SHUFFLES
from cxreport.registry.settings import PromoteSettings
from cxreport.text.findings import FINDINGS


class Check(BaseModel, frozen=True):
    name: str
    outcome: Literal["passed", "failed", "undecidable"]
    reason: str


class Verdict(BaseModel, frozen=True):
    checks: list[Check]
    clinical_score: float
    """On the candidate's own validation studies."""

    @property
    def passed(self) -> bool:
        return not self.objections

    @property
    def objections(self) -> list[str]:
        return [check.reason for check in self.checks if check.outcome == "failed"]


def judge(candidate: Evidence, champion: Evidence | None, settings: PromoteSettings) -> Verdict:
    for evidence in filter(None, (candidate, champion)):
        if evidence.protocol.split != "validation":
            raise CxreportError(f"The gate reads validation only, not the {evidence.protocol.split} split.")
    checks = [*_against_controls(candidate, settings), _variety(candidate, settings)]
    if champion:
        checks += _against_champion(candidate, champion, settings)
    else:
        rare = _rare(candidate.labels["reference"], settings.critical_findings)
        checks += [_undecidable(finding, positives) for finding, positives in rare.items()]
    score = clinical.micro_f1(candidate.labels["reference"], candidate.labels["draft"])
    return Verdict(checks=checks, clinical_score=score)


def _against_controls(candidate: Evidence, settings: PromoteSettings) -> Iterator[Check]:
    for unit, count, needed in (
        ("validation patients", len(set(candidate.patients)), settings.min_patients),
        ("shuffles", len(candidate.labels["shuffled"]), MIN_SHUFFLES),
    ):
        if count < needed:
            yield _check(
                "evidence", False, f"Telling it from chance takes {needed} {unit}, and it has {count}."
            )
            return
    resampling = Resampling(candidate.patients)
    own, shuffled, *constants = (
        _samples(resampling, candidate.labels["reference"], candidate.labels[name])["micro_f1"]
        for name in ("draft", "shuffled", "constant", "constant_clinical")
    )
    constant = max(constants, key=lambda samples: samples[0])
    for name, opponent, control in (
        ("shuffled", "its own with the images shuffled", shuffled),
        ("constant", "that of the best constant report", constant),
    ):
        lead = Estimate.of(own - control)
        reason = (
            f"Its clinical score of {own[0]:.3f} {'beats' if lead.above_zero else 'does not beat'} "
            f"{opponent}, {control[0]:.3f}, beyond chance: the difference is {lead:+.3f}."
        )
        yield _check(name, lead.above_zero, reason)


def _variety(candidate: Evidence, settings: PromoteSettings) -> Check:
    distinct, needed = distinct_reports(candidate.drafts), settings.min_distinct_reports
    reason = (
        f"It {'writes' if distinct >= needed else 'has collapsed to'} {distinct:,} distinct "
        f"report{'' if distinct == 1 else 's'} for {len(candidate.drafts):,} studies; {needed} are needed."
    )
    return _check("variety", distinct >= needed, reason)


def _against_champion(candidate: Evidence, champion: Evidence, settings: PromoteSettings) -> Iterator[Check]:
    new, old = candidate.protocol, champion.protocol
    if (new.sections, new.tokens) != (old.sections, old.tokens):
        reason = (
            f"It cannot be compared with the champion: its protocol has sections '{new.sections}' and tokens "
            f"'{new.tokens}', and the champion's has '{old.sections}' and '{old.tokens}'."
        )
        yield _check("champion", False, reason)
        return
    # A study in both validation splits is one that neither model trained on.
    champion_drafts = dict(zip(champion.studies, champion.drafts, strict=True))
    shared = [row for row, study in enumerate(candidate.studies) if study in champion_drafts]
    patients = [candidate.patients[row] for row in shared]
    if len(set(patients)) < settings.min_patients:
        reason = (
            f"It cannot be compared with the champion: their validation splits share {len(set(patients))} "
            f"patients, and {settings.min_patients} are needed."
        )
        yield _check("champion", False, reason)
        return
    # Labelled afresh, so that one labeler and one set of references judge both, whatever has changed since.
    reference, ours, theirs = (
        new.labels(texts)
        for texts in (
            [candidate.references[row] for row in shared],
            [candidate.drafts[row] for row in shared],
            [champion_drafts[candidate.studies[row]] for row in shared],
        )
    )
    resampling = Resampling(patients)
    own, rival = _samples(resampling, reference, ours), _samples(resampling, reference, theirs)

    def no_worse(name: str, subject: str, metric: str, margin: float) -> Check:
        lead = Estimate.of(own[metric] - rival[metric])
        holds = round(lead.value, 9) >= -margin
        reason = (
            f"On {len(shared):,} shared studies its {subject} is {own[metric][0]:.3f} and the champion's "
            f"{rival[metric][0]:.3f}: the difference is {lead:+.3f}, "
            f"{'no worse' if holds else 'worse'} than the margin of {margin:g} allows."
        )
        return _check(name, holds, reason)

    yield no_worse("champion", "clinical score", "micro_f1", settings.margin)
    rare = _rare(reference, settings.critical_findings)
    for finding in settings.critical_findings:
        if finding in rare:
            yield _undecidable(finding, rare[finding])
        else:
            yield no_worse(finding, f"F1 for {finding}", f"{finding}/f1", settings.critical_margin)


def _samples(resampling: Resampling, reference: Labels, drafted: Labels) -> Samples:
    return resampling.samples(*clinical.tallies(reference, drafted))


def _rare(reference: Labels, findings: Sequence[str]) -> dict[str, int]:
    positives = dict(zip(FINDINGS, np.sum(reference, axis=0).tolist(), strict=True))
    return {finding: positives[finding] for finding in findings if positives[finding] < MIN_POSITIVES}


def _undecidable(finding: str, positives: int) -> Check:
    reason = f"{finding} is undecidable: it is in {positives} of the studies, and {MIN_POSITIVES} are needed."
    return Check(name=finding, outcome="undecidable", reason=reason)


def _check(name: str, holds: bool, reason: str) -> Check:
    return Check(name=name, outcome="passed" if holds else "failed", reason=reason)
