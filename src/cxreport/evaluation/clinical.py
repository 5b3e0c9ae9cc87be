"""Whether drafts name the findings that their references name."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cxreport.evaluation.bootstrap import Floats, Samples, Tally, ratio
from cxreport.text.findings import ABNORMAL, FINDINGS

Labels = NDArray[np.bool_]
"""[studies, 14], in the order of FINDINGS. A shuffled control has [shuffles, studies, 14]."""

MIN_POSITIVES = 20
"""With fewer, a finding's own score says nothing."""
IS_ABNORMAL = np.array([finding in ABNORMAL for finding in FINDINGS])


def micro_f1(reference: Labels, drafted: Labels) -> float:
    """The clinical score: F1 pooled over the 13 abnormal findings. It is 0 where neither names any."""
    reference, drafted = reference[:, IS_ABNORMAL], drafted[:, IS_ABNORMAL]
    return float(f1((reference & drafted).sum(), reference.sum(), drafted.sum()))


def f1(hits: ArrayLike, expected: ArrayLike, claimed: ArrayLike, undefined: float = 0) -> Floats:
    return ratio(np.add(hits, hits), np.add(expected, claimed), undefined)


def tallies(reference: Labels, drafted: Labels) -> list[Tally]:
    """Several shuffles count as their mean, study by study."""
    drafted = drafted.reshape(-1, *reference.shape)
    return [_by_finding(reference, drafted), _by_study(reference[:, IS_ABNORMAL], drafted[..., IS_ABNORMAL])]


def _by_finding(reference: Labels, drafted: Labels) -> Tally:
    claimed = drafted.mean(axis=0)
    return Tally(np.hstack([claimed * reference, reference, claimed]), _finding_scores)


def _finding_scores(totals: Floats) -> Samples:
    hits, expected, claimed = np.split(totals.T, 3)  # each [14, samples]
    all_hits, all_expected, all_claimed = (
        each[IS_ABNORMAL].sum(axis=0) for each in (hits, expected, claimed)
    )
    per_finding = {
        "precision": ratio(hits, claimed),
        "recall": ratio(hits, expected),
        "f1": f1(hits, expected, claimed, undefined=np.nan),
    }
    return {
        "micro_f1": f1(all_hits, all_expected, all_claimed),
        "micro_precision": ratio(all_hits, all_claimed),
        "micro_recall": ratio(all_hits, all_expected),
        # As in the literature, a finding with no defined score counts as 0 in a macro average.
        **{f"macro_{metric}": np.nan_to_num(values).mean(axis=0) for metric, values in per_finding.items()},
        **{
            f"{finding}/{metric}": values[column]
            for column, finding in enumerate(FINDINGS)
            for metric, values in per_finding.items()
        },
    }


def _by_study(reference: Labels, drafted: Labels) -> Tally:
    hits, expected, claimed = (drafted & reference).sum(axis=2), reference.sum(axis=1), drafted.sum(axis=2)
    normal = expected == 0
    return Tally.means(
        study_f1=f1(hits, expected, claimed, undefined=1).mean(axis=0),  # a normal study left clean is right
        normal_left_clean=np.where(normal, (claimed == 0).mean(axis=0), np.nan),
        abnormal_caught=np.where(normal, np.nan, (hits > 0).mean(axis=0)),
    )
