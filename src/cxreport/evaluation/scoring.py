"""Scores any systems that wrote a text for each of the same studies."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence, Set
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from cxreport import console
from cxreport.evaluation import behaviour, clinical, meteor, overlap
from cxreport.evaluation.bootstrap import Estimate, Resampling, Samples, Tally, estimates
from cxreport.evaluation.clinical import Labels
from cxreport.evaluation.protocol import Protocol
from cxreport.evaluation.scorecard import WORDS_PER_BIN, Scorecard, Scores, SystemScores
from cxreport.text.findings import FINDINGS

MIN_GROUP_PATIENTS = 10
"""A smaller subgroup is left out: its scores would be noise, and would come close to naming patients."""


@dataclass(frozen=True, eq=False)
class System:
    name: str
    texts: Sequence[str]
    opponents: Sequence[str] = ()
    """The systems that it is compared with. A control has none."""
    labels: Labels | None = None
    """For a shuffled control: the labels of all its shuffles, while `texts` is the first."""
    facts: Mapping[str, float] = field(default_factory=dict)
    """Figures to report with it that its texts do not show."""


@dataclass(frozen=True)
class Comparison:
    protocol: Protocol
    references: Sequence[str]
    patients: Sequence[str]
    systems: Sequence[System]
    traits: Mapping[str, Sequence[str | None]] = field(default_factory=dict)
    """What to break the scores down by, such as {"sex": ["F", "M", None]}."""

    def tallies(self, system: System) -> list[Tally]:
        """Of every metric that compares texts with their references, but METEOR."""
        references = [self._tokenised[text] for text in self.references]
        drafts = [self._tokenised[text] for text in system.texts]
        labels = self.protocol.labels(system.texts) if system.labels is None else system.labels
        return [
            *(metric(references, drafts) for metric in overlap.METRICS),
            *clinical.tallies(self.reference_labels, labels),
        ]

    def pairs(self, system: System) -> Iterator[meteor.Pair]:
        for reference, draft in zip(self.references, system.texts, strict=True):
            yield self._tokenised[reference].line, self._tokenised[draft].line

    @cached_property
    def reference_labels(self) -> Labels:
        return self.protocol.labels(self.references)

    @cached_property
    def _tokenised(self) -> dict[str, overlap.Tokenised]:
        texts = set(self.references).union(*(system.texts for system in self.systems))
        return {text: overlap.Tokenised.of(text, self.protocol.tokens) for text in texts}


def score(
    comparisons: Sequence[Comparison], training: Sequence[str] = (), with_meteor: bool = False
) -> list[Scorecard]:
    """Takes several comparisons, so that Java starts once. `training` holds the training reports."""
    systems = [(comparison, system) for comparison in comparisons for system in comparison.systems]
    pairs = [pair for comparison, system in systems for pair in comparison.pairs(system)]
    with ThreadPoolExecutor() as meanwhile:
        counting = meanwhile.submit(meteor.count, pairs) if with_meteor else None
        tallies = {
            system: comparison.tallies(system)
            for comparison, system in console.track(systems, "Scoring", len(systems))
        }
    missing = {}
    if counting:
        try:
            counts = counting.result()
        except meteor.MeteorUnavailable as reason:
            missing["meteor"] = str(reason)
            console.say(f"METEOR is missing: {reason}.")
        else:
            for comparison, system in systems:
                tallies[system].append(meteor.tally([counts[pair] for pair in comparison.pairs(system)]))
    wordings = {behaviour.wording(report) for report in training}
    return [_scorecard(comparison, tallies, wordings, missing) for comparison in comparisons]


def _scorecard(
    comparison: Comparison, tallies: Mapping[System, list[Tally]], training: Set[str], missing: dict[str, str]
) -> Scorecard:
    reference = comparison.reference_labels
    resampling, groups = Resampling(comparison.patients), dict(_groups(comparison))
    samples = {system.name: resampling.samples(*tallies[system]) for system in comparison.systems}

    def scores(system: System) -> SystemScores:
        own = _overall(samples[system.name])
        return SystemScores(
            metrics=estimates(own)
            | _behaviour(system.texts, training, resampling)
            | {name: Estimate(value=value) for name, value in system.facts.items()},
            findings={finding: estimates(_of_finding(samples[system.name], finding)) for finding in FINDINGS},
            leads={
                opponent: estimates({key: own[key] - samples[opponent][key] for key in own})
                for opponent in system.opponents
            },
            groups={
                name: estimates(_overall(resampling.samples(*tallies[system], within=members)))
                for name, members in groups.items()
            },
            lengths=_lengths(system.texts),
        )

    return Scorecard(
        protocol=comparison.protocol,
        studies=len(reference),
        patients=resampling.patients,
        normal_studies=np.sum(~reference[:, clinical.IS_ABNORMAL].any(axis=1)).item(),
        support=dict(zip(FINDINGS, reference.sum(axis=0).tolist(), strict=True)),
        groups={name: members.sum().item() for name, members in groups.items()},
        systems={system.name: scores(system) for system in comparison.systems},
        references=_behaviour(comparison.references, training, resampling),
        reference_lengths=_lengths(comparison.references),
        missing=missing,
    )


def _overall(samples: Samples) -> Samples:
    return {key: values for key, values in samples.items() if "/" not in key}


def _of_finding(samples: Samples, finding: str) -> Samples:
    return {metric: samples[f"{finding}/{metric}"] for metric in ("precision", "recall", "f1")}


def _behaviour(texts: Sequence[str], training: Set[str], resampling: Resampling) -> Scores:
    # Resampling repeats studies and so lowers a count of distinct reports: it gets no interval.
    distinct = Estimate(value=behaviour.distinct_reports(texts))
    return {"distinct_reports": distinct, **estimates(resampling.samples(behaviour.tally(texts, training)))}


def _lengths(texts: Sequence[str]) -> list[int]:
    return np.bincount([behaviour.word_count(text) // WORDS_PER_BIN for text in texts]).tolist()


def _groups(comparison: Comparison) -> Iterator[tuple[str, NDArray[np.bool_]]]:
    for trait, values in comparison.traits.items():
        patients = Counter(value for value, _ in set(zip(values, comparison.patients, strict=True)))
        for value in sorted(filter(None, patients)):
            if patients[value] >= MIN_GROUP_PATIENTS:
                yield f"{trait}: {value}", np.array([each == value for each in values])
