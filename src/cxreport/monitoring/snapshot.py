"""One check as an Evidently report."""

from typing import Any

import pandas as pd
from evidently import ColumnType, DataDefinition, Dataset, Report
from evidently.core.metric_types import SingleValue, SingleValueCalculation, SingleValueMetric
from evidently.core.report import Context, Snapshot
from evidently.legacy.calculations.stattests import StatTest, register_stattest
from evidently.legacy.renderers.html_widgets import header_text, table_data
from evidently.metrics import MeanValue, ValueDrift

from cxreport.monitoring.charts import readings
from cxreport.monitoring.check import Check
from cxreport.monitoring.signals import WATCHED
from cxreport.monitoring.verdict import Verdict

# Left to choose, Evidently holds a distance against a fixed 0.1, and so flags most small windows.
_TEST = StatTest("permutation", "Fisher's exact test, corrected by permutation (p)", list(ColumnType))
_LENGTHS = ["report_words", "sentence_count", "sentence_words"]
_MOST_PLOTS = 10


class Reading(SingleValueMetric):
    """A point on a line of a chart."""

    chart: str
    line: str


class ReadingCalculation(SingleValueCalculation[Reading]):
    def calculate(self, context: Context, *_: Any) -> SingleValue:
        table = context.additional_data["readings"].as_dataframe()
        result = self.result(float(table["value"][self.metric.chart, self.metric.line]))
        result.widget = []
        return result

    def display_name(self) -> str:
        return f"{self.metric.chart}: {self.metric.line}"


def snapshot(check: Check, false_alarm_rate: float) -> Snapshot:
    """It plots the lengths, and the signals in alarm. The check's p-values are Evidently's drift scores."""
    verdict = check.verdict
    p_values = {name: summary.p_value for name, summary in verdict.signals.items()}
    register_stattest(_TEST, lambda reference, _, __, rate: (p := p_values[reference.name], p <= rate))
    current, reference = _tables(check)
    shown = dict.fromkeys([*(alarm.signal for alarm in check.alarms[:_MOST_PLOTS]), *_LENGTHS])
    drifts = [name for name in shown if name in p_values and current[name].notna().any()]
    beside = [name for name in current if name.endswith("radiologists") and current[name].notna().any()]
    points = pd.Series(readings(check), name="value")
    categories = [name for name in drifts if WATCHED[name].kind != "number"]
    definition = DataDefinition(
        numerical_columns=[name for name in drifts + beside if name not in categories],
        categorical_columns=categories,
    )
    report = Report(
        [
            *(ValueDrift(column=name, method=_TEST.name, threshold=false_alarm_rate) for name in drifts),
            *(MeanValue(column=name) for name in beside),
            *(Reading(chart=chart, line=line) for chart, line in points.index),
        ],
        tags=[verdict.status, f"version {verdict.version}"],
    )
    run = report.run(
        *(Dataset.from_pandas(table[drifts + beside], definition) for table in (current, reference)),
        additional_data={"readings": points.to_frame()},
        timestamp=check.until,
    )
    # Evidently has no public way to add text.
    run._widgets = [*_in_words(verdict), *run._widgets, _all_signals(verdict)]
    return run


def _tables(check: Check) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Drafts, requests and feedback side by side. Evidently passes over the gaps below the shorter ones."""
    traffic = check.traffic
    current = [one.window[one.signals] for one in traffic.comparisons]
    reference = [one.reference[one.signals] for one in traffic.comparisons]
    suffix = " of drafts (current) and radiologists"
    current.append(traffic.drafts.window[traffic.radiologists.columns].add_suffix(suffix))
    reference.append(traffic.radiologists.add_suffix(suffix))
    left, right = (
        pd.concat([one.reset_index(drop=True) for one in side], axis=1) for side in (current, reference)
    )
    return left, right


def _in_words(verdict: Verdict) -> list[Any]:
    alarms = [[alarm.text] for alarm in verdict.alarms[:_MOST_PLOTS]]
    return [
        header_text(label=f"Status: {verdict.status}"),
        table_data(column_names=[verdict.message], data=alarms),
    ]


def _all_signals(verdict: Verdict) -> Any:
    rows = []
    for name, one in sorted(verdict.signals.items(), key=lambda item: item[1].p_value):
        values = (one.mean, one.reference_mean, one.p_value)
        rows.append([name, *("" if value is None else f"{value:.3g}" for value in values)])
    return table_data(column_names=["Signal", "Mean", "Reference mean", "Corrected p"], data=rows)
