"""Evidently's comparison of served drafts with the reference."""

from pathlib import Path

import pandas as pd
from evidently import DataDefinition, Dataset, Report
from evidently.metrics import ValueDrift

from cxreport import atomic


def p_values(
    current: pd.DataFrame, reference: pd.DataFrame, threshold: float, page: Path
) -> dict[str, float]:
    """Tests each column, and saves the report with its plots."""
    columns = list(current.columns)
    definition = DataDefinition(numerical_columns=columns)
    # Left to choose, Evidently holds a distance against a fixed 0.1, and so flags most small windows.
    # Kolmogorov-Smirnov allows for the size of both samples, and ties only make it more cautious.
    report = Report([ValueDrift(column=name, method="ks", threshold=threshold) for name in columns])
    snapshot = report.run(
        Dataset.from_pandas(current, definition), Dataset.from_pandas(reference, definition)
    )
    atomic.write_text(page, snapshot.get_html_str(as_iframe=False))
    return {metric["config"]["column"]: float(metric["value"]) for metric in snapshot.dict()["metrics"]}
