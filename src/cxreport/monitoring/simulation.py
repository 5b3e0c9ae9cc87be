"""Made-up traffic, for the dashboard's demo. No model and no patient is behind it."""

import json
import uuid
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

import numpy as np
import pandas as pd

from cxreport import console
from cxreport.inference.bundle import REFERENCE, Bundle, Lineage
from cxreport.monitoring.devices import device_label
from cxreport.monitoring.log import Entry, Feedback, PredictionLog
from cxreport.monitoring.settings import MonitorSettings
from cxreport.monitoring.watch import Round, publish, update_alerts
from cxreport.registry.registry import Registry
from cxreport.workspace import Workspace

ROOM, PORTABLE = device_label("Siemens demo room"), device_label("Carestream demo portable")

_DAYS = 10
_FAULTY_DAYS = range(4, 7)
_STUDIES_A_DAY = 200


def studies(count: int, rng: np.random.Generator) -> pd.DataFrame:
    """Signals, and a `device`. Like real ones they are correlated, lumpy, and at times missing."""
    portable = rng.random(count) < 0.4
    sickness = rng.normal(0.6 * portable)
    stated = {"cardiomegaly": 1.3, "lung_opacity": 1.5, "pleural_effusion": 2.0}
    flags = {name: sickness + rng.normal(0, 0.5, count) > level for name, level in stated.items()}
    findings = np.sum(list(flags.values()), axis=0)
    sentences = 5 + findings + rng.integers(2, size=count)
    words = sentences * 6 + rng.integers(-2, 3, count)
    table = {
        "report_words": words,
        "sentence_count": sentences,
        "sentence_words": words / sentences,
        "identical_reports": words * 10 + findings,
        "distinct_words": words * 3 // 4,
        "word_rarity": rng.normal(4.5 + 0.2 * findings, 0.1),
        "confidence": rng.beta(12, 2 + 3 * findings),
        "abnormal_probability": 1 / (1 + np.exp(1 - sickness)),
        **flags,
        "embedding_distance": rng.gamma(40, 0.3 + 0.02 * portable),
        "brightness": rng.normal(140 - 8 * portable, 12),
        "contrast": rng.normal(60, 6, count),
        "has_lateral": rng.random(count) < np.where(portable, 0.1, 0.9),
        "age": np.where(rng.random(count) < 0.03, np.nan, rng.integers(2, 10, count) * 10),
        "sex": rng.random(count) < 0.5,
    }
    return (
        pd.DataFrame(table)
        .astype(float)
        .round(2)
        .assign(device=[PORTABLE if one else ROOM for one in portable])
    )


def entries(table: pd.DataFrame, start: datetime, end: datetime, version: int = 1) -> list[Entry]:
    """Drafted studies, spread evenly over the period."""
    times = pd.date_range(start, end, len(table) + 1, unit="us")[1:].to_pydatetime()
    return [
        Entry(
            id=uuid.uuid4().hex,
            time=time,
            channel="demo",
            status="drafted",
            model="demo",
            version=version,
            device=None if pd.isna(device := row.pop("device")) else device,
            signals={str(name): value for name, value in row.items() if pd.notna(value)},
        )
        for time, row in zip(times, table.to_dict("records"), strict=True)
    ]


def register(workspace: Workspace, reference: pd.DataFrame) -> int:
    """Adds a version whose bundle holds a reference and no weights."""
    folder = workspace.root / "bundle"
    folder.mkdir(exist_ok=True)
    (folder / REFERENCE).write_text(json.dumps(reference.to_dict("list")))
    bundle = Bundle.seal(
        folder, "demo", True, Lineage(data_hash="", code_version="", code_hash="", params={})
    )
    return Registry(workspace.private("registry")).add(bundle, evidence=folder).number


def replay(workspace: Workspace) -> Iterator[Round]:
    """A check a day. For three days the portable unit's images come out too dark, and then it is mended."""
    rng, settings = np.random.default_rng(0), MonitorSettings()
    sentences = rng.poisson(5, 500) + 2
    words = rng.poisson(7 * sentences)
    real = {"report_words": words, "sentence_count": sentences, "sentence_words": words / sentences}
    register(workspace, studies(500, rng).join(pd.DataFrame(real).add_prefix("radiologist_")))
    log, today = PredictionLog.of(workspace, settings), datetime.now(UTC)
    for day in console.track(range(_DAYS), "Replaying days of made-up traffic", _DAYS):
        table = studies(_STUDIES_A_DAY + int(rng.integers(40)), rng)
        if day in _FAULTY_DAYS:
            table.loc[table["device"] == PORTABLE, ["brightness", "embedding_distance"]] += [-30, 4]
        end = today - timedelta(days=_DAYS - 1 - day)
        log.append(list(_served(entries(table, end - timedelta(days=1), end), rng)))
        check, result = update_alerts(workspace, settings, "", end)
        publish(workspace, check, settings)
        yield result


def _served(drafts: list[Entry], rng: np.random.Generator) -> Iterator[Entry | Feedback]:
    """Each takes a moment, a few are refused, and some are signed."""
    for entry in drafts:
        entry.seconds = rng.lognormal(-1.5, 0.4)
        if rng.random() < 0.04:
            entry.status, entry.signals = "refused", {}
            entry.reason = str(rng.choice(["not_a_chest_radiograph", "no_frontal_view"]))
        elif rng.random() < 0.5:
            added = ["Atelectasis"] if rng.random() < 0.1 else []
            removed = ["Cardiomegaly"] if entry.signals["cardiomegaly"] and rng.random() < 0.3 else []
            yield Feedback(
                id=entry.id, time=entry.time, edit_rate=rng.beta(2, 6), added=added, removed=removed
            )
        yield entry
