"""The evaluation page's figures, as SVG data addresses."""

import base64
import io
import math
from pathlib import Path

import matplotlib as mpl
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from cxreport.evaluation.clinical import MIN_POSITIVES
from cxreport.evaluation.scorecard import Scorecard, length_shares
from cxreport.text.findings import ABNORMAL

_STYLE = Path(__file__).with_name("plots.mplstyle")
_GREY = "#8a94a3"


@mpl.rc_context(fname=_STYLE)
def findings(card: Scorecard) -> str | None:
    names = sorted((name for name in ABNORMAL if card.support[name]), key=lambda name: -card.support[name])
    if not names:
        return None
    figure = Figure((11, 1.1 + len(names) * (0.16 + 0.1 * len(card.models))))
    panels = figure.subplots(1, 3, sharex=True, sharey=True)
    titles = {"recall": "Recall: named when there", "precision": "Precision: right when named", "f1": "F1"}
    for panel, (metric, title) in zip(panels, titles.items(), strict=True):
        for number, (model, system) in enumerate(card.models.items()):
            shift = 0.7 * ((number + 0.5) / len(card.models) - 0.5)
            shuffled = card.systems[f"{model}_shuffled"]
            for row, name in enumerate(names):
                look = {"color": f"C{number}", "alpha": 1 if card.support[name] >= MIN_POSITIVES else 0.35}
                if own := system.findings[name].get(metric):
                    panel.plot([own.low, own.high], [row + shift] * 2, **look)
                    panel.plot(own.value, row + shift, "o", **look)
                if chance := shuffled.findings[name].get(metric):
                    panel.plot(chance.value, row + shift, "x", **look)
        panel.set(title=title, xlim=(-0.03, 1.03), ylim=(len(names) - 0.5, -0.5))
        panel.grid(axis="y", visible=False)
        for row in range(0, len(names), 2):
            panel.axhspan(row - 0.5, row + 0.5, color="#f4f6f9", zorder=0)
    panels[0].set_yticks(range(len(names)), [f"{name} ({card.support[name]:,})" for name in names])
    for number, model in enumerate(card.models):
        panels[0].plot([], [], "o-", color=f"C{number}", label=model)
    panels[0].plot([], [], "x", color=_GREY, label="with the images shuffled")
    figure.legend(loc="outside lower center", ncols=6)
    return _address(figure)


@mpl.rc_context(fname=_STYLE)
def lengths(card: Scorecard) -> str:
    figure = Figure((11, 2.6))
    panel = figure.subplots()
    panel.stairs(*length_shares(card.reference_lengths), fill=True, color="#dce1e8", label="references")
    for number, (model, system) in enumerate(card.models.items()):
        panel.stairs(*length_shares(system.lengths), color=f"C{number}", linewidth=1.8, label=model)
    panel.set(xlabel="words in a report", ylabel="share of studies", xlim=0)
    panel.yaxis.set_major_formatter(PercentFormatter(1))
    panel.legend()
    return _address(figure)


@mpl.rc_context(fname=_STYLE)
def curves(logged: Path) -> str | None:
    """The series that DVCLive has logged. train/loss and held_out/loss share a panel."""
    panels: dict[str, dict[str, pd.DataFrame]] = {}
    for file in sorted(logged.rglob("*.tsv")):
        *phase, part, name = ("", *file.relative_to(logged).with_suffix("").parts)
        title = " ".join([*phase, name]).strip().replace("_", " ")
        panels.setdefault(title, {})[part] = pd.read_csv(file, sep="\t")
    if not panels:
        return None
    rows = math.ceil(len(panels) / 4)
    figure = Figure((11, 0.3 + 1.9 * rows))
    legend = {}
    for number, (title, parts) in enumerate(panels.items(), 1):
        panel = figure.add_subplot(rows, 4, number, title=title, xlabel="epoch")
        panel.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
        for part, series in parts.items():
            color = _GREY if part == "train" else "C0"
            (legend[part.replace("_", " ")],) = panel.plot(
                series["step"], series.iloc[:, -1], ".-", color=color
            )
    figure.legend(legend.values(), legend, loc="outside lower center", ncols=2)
    return _address(figure)


def _address(figure: Figure) -> str:
    svg = io.BytesIO()
    figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()
