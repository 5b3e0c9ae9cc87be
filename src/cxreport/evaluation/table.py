"""A scorecard as text, which reads well in a terminal and is a Markdown table too."""

from cxreport.evaluation.bootstrap import Estimate
from cxreport.evaluation.scorecard import Scorecard, Scores
from cxreport.evaluation.settings import MIN_PATIENTS

_COLUMNS = {
    "macro_f1": "Macro F1",
    "bleu_1": "BLEU-1",
    "bleu_4": "BLEU-4",
    "meteor": "METEOR",
    "rouge_l": "ROUGE-L",
    "cider": "CIDEr",
}


def text_table(card: Scorecard) -> str:
    some: Scores = next(iter(card.systems.values())).metrics
    columns = [metric for metric in _COLUMNS if metric in some]
    rows = [["", "Clinical score (95%)", *(_COLUMNS[metric] for metric in columns), "Distinct"]]
    for name, system in card.systems.items():
        scores = system.metrics
        values = (f"{scores[metric].value:.3f}" for metric in columns)
        rows.append([name, _interval(scores["micro_f1"]), *values, f"{scores['distinct_reports']:,.0f}"])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])])
    lines = [
        "| " + " | ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:], strict=True)]) + " |"
        for name, *cells in rows
    ]
    notes = [_lead(card, model) for model in card.models]
    if card.patients < MIN_PATIENTS:
        notes = [f"With under {MIN_PATIENTS} patients, no lead can be told from chance."]
    if served := card.withheld:
        shares = ", ".join(f"{share:.0%} of {model}'s" for model, share in served.items())
        notes.append(
            f"Rows are raw text, but _served is after the checks, which withhold {shares} sentences."
        )
    notes += [f"{_COLUMNS[metric]} is missing: {reason}." for metric, reason in card.missing.items()]
    return "\n".join([f"{card.studies:,} studies; {card.protocol}", "", *lines, "", *notes]).rstrip()


def _lead(card: Scorecard, model: str) -> str:
    leads = {name: lead for name, lead in card.systems[model].leads.items() if name not in card.models}
    beaten = [name for name, lead in leads.items() if lead["micro_f1"].above_zero]
    if len(beaten) == len(leads):
        which = "every control"
    elif beaten:
        which = f"only {', '.join(beaten)}"
    else:
        which = "no control"
    return f"The clinical score of {model} beats {which} beyond chance."


def _interval(estimate: Estimate) -> str:
    return f"{estimate.value:.3f} ({estimate.low:.2f}-{estimate.high:.2f})"
