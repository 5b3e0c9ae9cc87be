"""The rows of the two papers' tables, and their scores over several seeds."""

import math
import statistics
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from scipy import stats

from cxreport.evaluation.bootstrap import Estimate
from cxreport.evaluation.scorecard import Scorecard, Scores
from cxreport.models.settings import ModelsSettings

COLUMNS = {
    "micro_f1": "Clinical score",
    "macro_f1": "Macro F1",
    **{f"bleu_{order}": f"BLEU-{order}" for order in range(1, 5)},
    "meteor": "METEOR",
    "rouge_1": "ROUGE-1",
    "rouge_2": "ROUGE-2",
    "rouge_l": "ROUGE-L",
    "order_f": "Order F",
    "distinct_reports": "Distinct",
}
_SWITCHES = ["content_selection", "topical_continuity", "orthogonal_states"]


class Experiment(NamedTuple):
    name: str
    rows: dict[str, str]  # each model's label in the table
    parts: int  # how many of IC, TC, O and PT are on, in that order

    def changes(self, models: ModelsSettings, seed: int) -> dict[str, Any]:
        switches: dict[str, int] = {switch: place < self.parts for place, switch in enumerate(_SWITCHES)}
        epochs = models.orthogonal.pretraining_epochs or ModelsSettings().orthogonal.pretraining_epochs
        switches["pretraining_epochs"] = epochs if self.parts > len(_SWITCHES) else 0
        return {"candidates": list(self.rows), "train": {"seed": seed}, "models": {"orthogonal": switches}}


EXPERIMENTS = [
    Experiment("ic", {"vti": "VTI", "img_rnn": "Img+RNN", "img_attn": "Img+Attn", "orthogonal": "Img+IC"}, 1),
    Experiment("tc", {"orthogonal": "Img+IC+TC"}, 2),
    Experiment("o", {"orthogonal": "Img+IC+TC+O"}, 3),
    Experiment("pt", {"orthogonal": "Img+IC+TC+O+PT"}, 4),
]


def table(results: Sequence[tuple[Experiment, Sequence[Scorecard]]]) -> str:
    """Markdown. Each experiment comes with one scorecard for each seed, all of one split."""
    rows: dict[str, Scores] = {}
    for experiment, cards in results:
        for model, label in experiment.rows.items():
            for system, suffix in {model: "", f"{model}_shuffled": ", shuffled images"}.items():
                rows[label + suffix] = over_seeds([card.systems[system].metrics for card in cards])
    experiment, (card, *more) = results[0]
    for name, scores in card.systems.items():
        if not name.startswith(tuple(experiment.rows)):  # a control, which no seed changes
            rows[name] = scores.metrics
    heading = f"{card.studies:,} studies; {card.protocol}. Seeds: {1 + len(more)}. Intervals are 95%."
    return f"{heading}\n\n{_markdown(rows)}"


def over_seeds(runs: Sequence[Scores]) -> Scores:
    return {
        metric: _combined([run[metric] for run in runs])
        for metric in runs[0]
        if all(metric in run for run in runs)
    }


def _combined(seeds: Sequence[Estimate]) -> Estimate:
    """The mean. Its interval adds Student's t over the seeds to the patients' bootstrap, as independent."""
    values = [seed.value for seed in seeds]
    mean = statistics.fmean(values)
    bounds = [(seed.low, seed.high) for seed in seeds if seed.low is not None and seed.high is not None]
    if not bounds:
        return Estimate(value=mean)
    low, high = map(statistics.fmean, zip(*bounds, strict=True))
    between = stats.t.ppf(0.975, len(values) - 1) * stats.sem(values) if len(values) > 1 else 0
    return Estimate(
        value=mean,
        low=max(mean - math.hypot(mean - low, between), 0),
        high=min(mean + math.hypot(high - mean, between), 1),
    )


def _markdown(rows: Mapping[str, Scores]) -> str:
    columns = [metric for metric in COLUMNS if all(metric in scores for scores in rows.values())]
    cells = [["", *(COLUMNS[metric] for metric in columns)]]
    cells += [[label, *(_cell(scores[metric]) for metric in columns)] for label, scores in rows.items()]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths, strict=True))} |" for row in cells)


def _cell(estimate: Estimate) -> str:
    if estimate.low is None:
        return f"{estimate.value:,.0f}"
    return f"{estimate.value:.3f} ({estimate.low:.3f}-{estimate.high:.3f})".replace("0.", ".")
