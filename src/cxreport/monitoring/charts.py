"""The dashboard's charts, and the numbers that one check adds to them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Literal, get_args

import pandas as pd

from cxreport.inference.signals import Family, finding_signal
from cxreport.monitoring.check import Check
from cxreport.monitoring.signals import WATCHED
from cxreport.text.findings import ABNORMAL

Lines = Iterator[tuple[str, float]]

_MOST_LINES = 8
_PERCENTILES = (10, 50, 90)


@dataclass(frozen=True)
class Chart:
    title: str
    description: str
    lines: Callable[[Check], Lines]
    """Each line's name and its value at this check."""
    form: Literal["line", "bar"] = "line"


def _drifted(check: Check) -> Lines:
    for family in get_args(Family):
        yield family, sum(WATCHED[name].family == family for name in check.verdict.drifted)


def _by_device(name: str, check: Check) -> Lines:
    comparison = next(one for one in check.traffic.comparisons if name in one.window)
    window, version = comparison.window, f"version {check.traffic.version}"
    yield version, window[name].mean()
    yield f"{version}, reference", comparison.reference[name].mean()
    if window["device"].nunique(dropna=False) > 1:
        for device in window["device"].value_counts().index[:_MOST_LINES]:
            yield f"{version}, {device}", window.loc[window["device"] == device, name].mean()


def _identical(check: Check) -> Lines:
    drafts, version = check.traffic.drafts, f"version {check.traffic.version}"
    for line, rows in [(version, drafts.window), (f"{version}, reference", drafts.reference)]:
        yield line, rows["identical_reports"].value_counts(normalize=True).max()


def _lengths(name: str, source: str, check: Check) -> Lines:
    traffic = check.traffic
    others = traffic.radiologists if source == "radiologists" else traffic.drafts.reference
    for line, rows in [("drafts", traffic.drafts.window), (source, others)]:
        for percentile in _PERCENTILES if name in rows else ():
            yield f"{line}, {percentile}%", rows[name].quantile(percentile / 100)


def _findings(prefix: str, check: Check) -> Lines:
    """A finding that has stopped coming keeps its line, at zero."""
    comparison = check.traffic.feedback if prefix else check.traffic.drafts
    for name in ABNORMAL:
        signal = prefix + finding_signal(name)
        if comparison.history[signal].any() or comparison.reference[signal].any():
            yield name, comparison.window[signal].mean()


def _shares(values: pd.Series) -> Lines:
    for value, share in values.value_counts(normalize=True).head(_MOST_LINES).items():
        yield str(value), share


def _devices(check: Check) -> Lines:
    return _shares(check.traffic.drafts.window["device"].fillna("unknown"))


def _outcomes(check: Check) -> Lines:
    return _shares(check.traffic.requests.window["outcome"])


def _missing(check: Check) -> Lines:
    for name in ("device", "age", "sex"):
        yield name, check.traffic.drafts.window[name].isna().mean()


def _service(names: dict[str, str], check: Check) -> Lines:
    for field, line in names.items():
        yield line, getattr(check.verdict.service, field)


def _mean(name: str, title: str) -> Chart:
    return Chart(title, "The window's mean, by version and device", partial(_by_device, name))


CHARTS = [
    Chart("Signals in alarm", "Each check's report says what moved", _drifted, "bar"),
    _mean("brightness", "Image brightness"),
    _mean("report_words", "Words in a draft"),
    _mean("embedding_distance", "Distance from the training images"),
    *(
        Chart(
            f"{title}, against the {source}",
            "The 10th, 50th and 90th percentiles",
            partial(_lengths, name, source),
        )
        for name, title in [
            ("report_words", "Words"),
            ("sentence_count", "Sentences"),
            ("sentence_words", "Words in a sentence"),
        ]
        for source in ("reference", "radiologists")
    ),
    Chart("Findings stated", "Share of drafts", partial(_findings, "")),
    Chart("Identical drafts", "Share of the commonest text", _identical),
    _mean("confidence", "Lowest confidence in a draft"),
    _mean("abnormal_probability", "Probability of an abnormality"),
    _mean("distinct_words", "Different words in a draft"),
    _mean("word_rarity", "Rarity of the words"),
    Chart("Devices", "Share of drafts", _devices, "bar"),
    Chart("Missing tags", "Share of drafts", _missing),
    _mean("has_lateral", "Studies with a lateral view"),
    _mean("contrast", "Image contrast"),
    Chart("Volume", "Studies in 24 hours", partial(_service, {"studies_in_24_hours": "studies"})),
    Chart("Outcomes", "Drafts, and refusals by reason", _outcomes, "bar"),
    Chart(
        "Latency",
        "Seconds",
        partial(_service, {"median_seconds": "median", "slowest_seconds": "slowest"}),
    ),
    _mean("slow", "Slow answers"),
    _mean("edit_rate", "Share of words changed"),
    Chart("Findings added", "Share of signed reports", partial(_findings, "added_")),
    Chart("Findings removed", "Share of signed reports", partial(_findings, "removed_")),
]


def readings(check: Check) -> dict[tuple[str, str], float]:
    """By chart and line."""
    found = {(chart.title, line): value for chart in CHARTS for line, value in chart.lines(check)}
    return {key: round(float(value), 3) for key, value in found.items() if pd.notna(value)}
