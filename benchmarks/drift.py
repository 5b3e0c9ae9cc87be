"""How often monitoring cries wolf, what it catches, and how long it takes on a large log.

python benchmarks/drift.py alarms WORKSPACE --icu FOLDER --cache FILE    # a workspace trained on IU X-ray
python benchmarks/drift.py log [--scratch DIR] [--database postgresql://...]

It uses the images of the validation and test splits, pooled, and never their reports.
"""

import io
import json
import os
import subprocess
import sys
import uuid
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir
from time import perf_counter
from typing import Annotated

import numpy as np
import pandas as pd
import sqlalchemy as sql
import typer
from PIL import Image

from cxreport import params
from cxreport.inference.draft import Draft, Sentence
from cxreport.inference.signals import SIGNALS, measure
from cxreport.monitoring import simulation
from cxreport.monitoring.alarms import Alarm, find_alarms
from cxreport.monitoring.alerts import Alerts
from cxreport.monitoring.log import PredictionLog
from cxreport.monitoring.settings import MOST_ROWS, MonitorSettings
from cxreport.monitoring.signals import OF_DRAFTS
from cxreport.monitoring.traffic import compare
from cxreport.workspace import Workspace

SETTINGS = MonitorSettings()
GAMMAS = {f"gamma {gamma}": gamma for gamma in (0.8, 1.5)}
GAMMA_STUDIES = 200
TEMPORARY = Path(gettempdir())
# Made up, each with half of the traffic. They are in every trial, so that their tests count in every rate.
STEADY, FAULTY = "device-00000a", "device-00000b"

app = typer.Typer(add_completion=False, rich_markup_mode=None)


@app.command()
def alarms(
    workspace: Path,
    icu: Annotated[Path, typer.Option(help="The folder icu-chest.")],
    cache: Annotated[Path, typer.Option(help="A Parquet file for the signals, which are measured once.")],
    model: str = "grounded",
    all_icu: Annotated[bool, typer.Option(help="Use all of icu-chest, and not its first half.")] = False,
    partitions: Annotated[int, typer.Option(help="Unchanged windows of each size.")] = 200,
    trials: Annotated[int, typer.Option(help="Windows or streams with each shift.")] = 100,
    streams: Annotated[int, typer.Option(help="Unchanged streams of 2,000 studies each.")] = 20,
) -> None:
    """The rates of false alarms, and of alarms for known shifts."""
    files = sorted(icu.rglob("*.jpg"), key=lambda file: file.name)
    files = files if all_icu else files[: len(files) // 2]
    if not cache.exists():
        pd.DataFrame(signals(Workspace(workspace.resolve()), model, files)).to_parquet(cache)
    trial = Trials(pd.read_parquet(cache))
    print(f"{len(trial.pool):,} held-out studies, {trial.references} in a reference.")
    print(f"{len(trial.of['icu'])} icu-chest images were drafted, of {len(files)} asked for.")

    for size in (50, 100, 300):
        report(f"unchanged, window of {size}", [bool(trial.partition(size)) for _ in range(partitions)])
    for shift in ("icu", *GAMMAS, "no_laterals", "halved", "collapsed"):
        found = [trial.partition(100, shift) for _ in range(trials)]
        report(f"{shift}, window of 100", list(map(bool, found)))
        print("  strongest signal:", Counter(one[0].signal for one in found if one).most_common(3))
        if shift in GAMMAS:
            report(
                "  names that device alone", [{alarm.device for alarm in one} == {FAULTY} for one in found]
            )
    # IU X-ray nearly always has a lateral view and icu-chest never, which alone might give the stream away.
    for title, left_out in [
        ("one in ten from icu-chest", []),
        ("the same, blind to the view", ["has_lateral"]),
    ]:
        runs = [trial.contaminated(0.1, 200, left_out) for _ in range(trials)]
        report(f"{title}: alarm at study 200", [alarmed for alarmed, _ in runs])
        report(f"{title}: alert by study 200", [alerted for _, alerted in runs])
    opened = sum(trial.false_alerts(2000) for _ in range(streams))
    print(f"{opened} false alerts in {streams * 2000:,} studies: {opened / streams * 5:.2f} per 10,000")


def report(title: str, outcomes: list[bool]) -> None:
    print(f"{title}: {sum(outcomes)} of {len(outcomes)} ({np.mean(outcomes):.1%})", flush=True)


def signals(workspace: Workspace, model: str, icu: list[Path]) -> Iterator[dict[str, object]]:
    """A row for each study under each shift, measured as the service measures it."""
    from cxreport.inference.predictor import Study
    from cxreport.stages import ingest
    from cxreport.stages.drafter import Drafter

    def rows(shift: str, studies: Iterable[object], drafts: Iterable[object]) -> Iterator[dict[str, object]]:
        for study, draft in zip(studies, drafts, strict=True):
            if isinstance(draft, Draft):
                yield {"shift": shift, "study": str(study), **draft.signals}

    drafter = Drafter(workspace, model)
    predictor = drafter.predictor
    held_out = ingest.studies(workspace).query("split != 'train'").sample(frac=1, random_state=0)
    studies, seen, drafts = zip(*drafter.serve(list(held_out["study"])), strict=True)
    yield from rows("none", studies, drafts)

    [(commonest, _)] = Counter(draft.report for draft in drafts).most_common(1)
    constant = next(draft.sentences for draft in drafts if draft.report == commonest)
    for study, one, draft in zip(studies, seen, drafts, strict=True):
        for shift, sentences in [("halved", first_half(draft.sentences)), ("collapsed", constant)]:
            changed = draft.model_copy(update={"sentences": sentences})
            yield {"shift": shift, "study": study, **measure(predictor.observe(one, changed))}

    alone = []
    for one in seen:
        at = one.views.index("frontal")
        fields = ("features", "own_features", "views", "radiographs")
        alone.append(one._replace(**{name: getattr(one, name)[at : at + 1] for name in fields}))
    yield from rows("no_laterals", studies, map(predictor.draft, alone, predictor.write(alone), strict=True))

    for shift, gamma in GAMMAS.items():
        pictures = (
            [with_gamma(one.pixels, gamma) for one in each.radiographs] for each in seen[:GAMMA_STUDIES]
        )
        yield from rows(shift, studies[:GAMMA_STUDIES], predictor.stream(map(Study, pictures)))
    yield from rows("icu", icu, predictor.stream(Study([file]) for file in icu))


def first_half(sentences: list[Sentence]) -> list[Sentence]:
    return sentences[: (len(sentences) + 1) // 2]


def with_gamma(pixels: np.ndarray, gamma: float) -> bytes:
    Image.fromarray(np.uint8(np.rint(255 * (pixels / 255) ** gamma))).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


class Trials:
    def __init__(self, table: pd.DataFrame) -> None:
        self.of = {shift: rows.set_index("study") for shift, rows in table.groupby("shift")}
        self.pool = self.of["none"]
        self.references = min(len(self.pool) // 2, len(self.pool) - 300)
        self._rng = np.random.default_rng(0)

    def partition(self, size: int, shift: str = "none") -> list[Alarm]:
        """One check of a window, whose studies are not in the reference in any form."""
        window = self._draw(self.of[shift], size)
        if shift in GAMMAS:
            steady = window.index[window["device"] == STEADY]
            window = pd.concat([window.drop(steady), self.pool.loc[steady].assign(device=STEADY)])
            window = window.sample(frac=1, random_state=self._rng)
        reference = self._draw(self.pool.drop(window.index, errors="ignore"), self.references)
        return self._check(timed(window), reference, size)

    def contaminated(self, share: float, length: int, left_out: list[str]) -> tuple[bool, bool]:
        """After a window of unchanged studies. A foreign study that would be refused is not counted."""
        studies = self._draw(self.pool, len(self.pool)).drop(columns=left_out)
        reference, stream = studies[: self.references], studies[-SETTINGS.window - length :].reset_index()
        foreign = SETTINGS.window + np.flatnonzero(self._rng.random(length) < share)
        stream = pd.concat([stream.drop(foreign), self._draw(self.of["icu"], len(foreign)).set_axis(foreign)])
        *_, (found, _) = looks = list(self._follow(stream.sort_index(), reference))
        return bool(found), any(opened for _, opened in looks)

    def false_alerts(self, length: int) -> int:
        """A stream is longer than the pool, so the pool stands for the population behind both."""
        reference = self._draw(self.pool, self.references, replace=True)
        stream = self._draw(self.pool, SETTINGS.window + length, replace=True)
        return sum(opened for _, opened in self._follow(stream, reference))

    def _follow(self, stream: pd.DataFrame, reference: pd.DataFrame) -> Iterator[tuple[list[Alarm], int]]:
        """Checks as often as alerts can move, and counts those that open."""
        stream, alerts, step = timed(stream), Alerts(), SETTINGS.fewest_studies
        for end in range(SETTINGS.window + step, len(stream) + 1, step):
            found = self._check(stream[:end].tail(MOST_ROWS), reference, SETTINGS.window)
            before = list(alerts.open)
            alerts.advance(found, stream["time"].iloc[end - 1], step, SETTINGS.window)
            yield found, len(alerts.news(before).opened)

    def _check(self, history: pd.DataFrame, reference: pd.DataFrame, size: int) -> list[Alarm]:
        return find_alarms([compare(history, reference, size, OF_DRAFTS)], SETTINGS.false_alarm_rate).alarms

    def _draw(self, studies: pd.DataFrame, count: int, replace: bool = False) -> pd.DataFrame:
        drawn = studies.sample(count, replace=replace, random_state=self._rng)
        return drawn.assign(device=self._rng.choice([STEADY, FAULTY], count))


def timed(studies: pd.DataFrame) -> pd.DataFrame:
    return studies.assign(time=pd.date_range("2030-01-01", periods=len(studies), freq="min", tz=UTC))


@app.command()
def log(
    scratch: Annotated[Path, typer.Option(help="Where the log lies meanwhile. It takes 1 GB.")] = TEMPORARY,
    database: Annotated[str, typer.Option(help="An empty PostgreSQL database, in place of SQLite.")] = "",
    studies: int = 1_000_000,
) -> None:
    """The time and memory of `cxreport monitor` on a large log."""
    scratch.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=scratch) as folder:
        workspace = Workspace(Path(folder).resolve())
        make_site(workspace, database, studies)
        for options in ([], ["--alert"], ["--last", str(studies)]):
            time_monitor(workspace, options)


def make_site(workspace: Workspace, database: str, studies: int) -> None:
    settings, rng = MonitorSettings(database=database), np.random.default_rng(0)
    (workspace.root / "dvc.yaml").touch()
    params.save(params.Params(monitor=settings), workspace.params_file)
    table = simulation.studies(MOST_ROWS, rng)
    table = table.assign(
        **{name: rng.normal(size=len(table)).round(2) for name in SIGNALS if name not in table}
    )
    simulation.register(workspace, table)
    PredictionLog.of(workspace, settings).append([])
    fill(database or f"sqlite:///{workspace.private('predictions.sqlite')}", table, studies, rng)


def time_monitor(workspace: Workspace, options: list[str]) -> None:
    started = perf_counter()
    command = [sys.executable, "-m", "cxreport", "monitor", "--json", *options]
    process = subprocess.Popen(command, cwd=workspace.root, stdout=subprocess.PIPE)
    verdict = json.load(process.stdout)
    *_, usage = os.wait4(process.pid, 0)
    print(
        f"monitor {' '.join(options):16}{verdict['status']} on {verdict['studies']:,} studies: "
        f"{perf_counter() - started:.1f} s, {usage.ru_utime + usage.ru_stime:.1f} CPU-s, "
        f"{usage.ru_maxrss // 1024} MB"
    )


def fill(url: str, table: pd.DataFrame, studies: int, rng: np.random.Generator) -> None:
    """A year of studies, drawn from the table. Plain SQL is several times quicker than making entries."""
    devices = list(table["device"])
    texts = [row.dropna().to_json() for _, row in table.drop(columns="device").iterrows()]
    now = datetime.now(UTC).replace(tzinfo=None)
    times = pd.date_range(now - timedelta(days=365), now, studies)
    insert = sql.text(
        "INSERT INTO predictions (id, time, channel, status, model, version, device, images, signals) "
        "VALUES (:id, :time, 'http', 'drafted', 'demo', 1, :device, 2, :signals)"
    )
    with sql.create_engine(url).begin() as connection:
        for start in range(0, studies, 50_000):
            part = times[start : start + 50_000].strftime("%Y-%m-%d %H:%M:%S.%f")
            rows = [
                {"id": uuid.uuid4().hex, "time": time, "device": devices[index], "signals": texts[index]}
                for time, index in zip(part, rng.integers(len(table), size=len(part)), strict=True)
            ]
            connection.execute(insert, rows)


if __name__ == "__main__":
    app()
