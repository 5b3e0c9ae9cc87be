"""Scores any systems that wrote a text for each of the same studies."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from cxreport import console
from cxreport.evaluation import behaviour, clinical, meteor, overlap
from cxreport.evaluation.bootstrap import Estimate, Floats, Resampling, Samples, Tally, estimates
from cxreport.evaluation.clinical import Labels
from cxreport.evaluation.protocol import Protocol
from cxreport.evaluation.scorecard import WORDS_PER_BIN, Scorecard, Scores, SystemScores
from cxreport.text.findings import FINDINGS

MIN_GROUP_PATIENTS = 10
"""A smaller subgroup is left out: its scores would be noise, and would come close to naming patients."""


@dataclass(frozen=True)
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

    def tokenised(self, texts: Sequence[str]) -> list[overlap.Tokenised]:
        return [self._tokenised[text] for text in texts]

    def pairs(self, system: System) -> Iterator[meteor.Pair]:
        for reference, draft in zip(self.references, system.texts, strict=True):
            yield self._tokenised[reference].line, self._tokenised[draft].line

    @cached_property
    def _tokenised(self) -> dict[str, overlap.Tokenised]:
        texts = set(self.references).union(*(system.texts for system in self.systems))
        return {text: overlap.Tokenised.of(text, self.protocol.tokens) for text in texts}


def score(
    comparisons: Sequence[Comparison], training: Sequence[str] = (), with_meteor: bool = False
) -> list[Scorecard]:
    """Takes several comparisons, so that Java starts once. `training` holds the training reports."""
    meteor_counts, missing = {}, {}
    if with_meteor:
        console.say("Computing METEOR.")
        try:
            pairs = (pair for each in comparisons for system in each.systems for pair in each.pairs(system))
            meteor_counts = meteor.count(pairs)
        except meteor.MeteorUnavailable as reason:
            missing["meteor"] = str(reason)
            console.say(f"METEOR is missing: {reason}.")
    wordings = {behaviour.wording(report) for report in training}
    return [_scorecard(comparison, wordings, meteor_counts, missing) for comparison in comparisons]


def _scorecard(
    comparison: Comparison,
    training: Set[str],
    meteor_counts: Mapping[meteor.Pair, Floats],
    missing: dict[str, str],
) -> Scorecard:
    reference = comparison.protocol.labels(comparison.references)
    reference_tokens = comparison.tokenised(comparison.references)
    resampling, groups = Resampling(comparison.patients), dict(_groups(comparison))

    def tallies(system: System) -> list[Tally]:
        labels = comparison.protocol.labels(system.texts) if system.labels is None else system.labels
        return [
            *(metric(reference_tokens, comparison.tokenised(system.texts)) for metric in overlap.METRICS),
            *(
                [meteor.tally([meteor_counts[pair] for pair in comparison.pairs(system)])]
                if meteor_counts
                else []
            ),
            *clinical.tallies(reference, labels),
        ]

    samples: dict[str, Samples] = {}
    systems = {}
    for system in console.track(comparison.systems, "Scoring", len(comparison.systems)):
        counted = tallies(system)
        everything = resampling.samples(*counted)
        samples[system.name] = _overall(everything)
        systems[system.name] = SystemScores(
            metrics=estimates(samples[system.name])
            | _behaviour(system.texts, training, resampling)
            | {name: Estimate(value=value) for name, value in system.facts.items()},
            findings={finding: estimates(_of_finding(everything, finding)) for finding in FINDINGS},
            groups={
                name: estimates(_overall(resampling.samples(*counted, within=members)))
                for name, members in groups.items()
            },
            lengths=_lengths(system.texts),
            leads={},
        )
    for system in comparison.systems:
        for opponent in system.opponents:
            own, other = samples[system.name], samples[opponent]
            systems[system.name].leads[opponent] = estimates({key: own[key] - other[key] for key in own})

    return Scorecard(
        protocol=comparison.protocol,
        studies=len(reference),
        patients=resampling.patients,
        normal_studies=np.sum(~reference[:, clinical.IS_ABNORMAL].any(axis=1)).item(),
        support=dict(zip(FINDINGS, reference.sum(axis=0).tolist(), strict=True)),
        groups={name: members.sum().item() for name, members in groups.items()},
        systems=systems,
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
