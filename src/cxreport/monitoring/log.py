"""The prediction log: a row for every draft and refusal, with no text and no identity."""

import io
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self, get_args

import sqlalchemy as sql
from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from pydantic import BaseModel, Field, FiniteFloat
from sqlalchemy.dialects import postgresql, sqlite

from cxreport.errors import CxreportError
from cxreport.inference.signals import finding_signal
from cxreport.monitoring.devices import LABEL_PATTERN
from cxreport.monitoring.settings import MonitorSettings
from cxreport.text.findings import ABNORMAL
from cxreport.workspace import Workspace

if TYPE_CHECKING:
    import pandas as pd

Status = Literal["drafted", "refused"]

_MIGRATIONS = Path(__file__).with_name("migrations")

# The migrations make the tables. A test holds the two together.
PREDICTIONS = sql.Table(
    "predictions",
    sql.MetaData(),
    sql.Column("id", sql.Text, primary_key=True),
    sql.Column("time", sql.DateTime(timezone=True), nullable=False, index=True),
    sql.Column("channel", sql.Text, nullable=False),
    sql.Column("status", sql.Text, nullable=False),
    sql.Column("reason", sql.Text),
    sql.Column("model", sql.Text, nullable=False),
    sql.Column("version", sql.Integer, nullable=False),
    sql.Column("patient", sql.Text),
    sql.Column("accession", sql.Text),
    sql.Column("device", sql.Text),
    sql.Column("images", sql.Integer, nullable=False),
    sql.Column("seconds", sql.Float),
    sql.Column("signals", sql.JSON, nullable=False),
    sql.Index("ix_predictions_version", "version", "status", "time"),
)
FEEDBACK = sql.Table(
    "feedback",
    PREDICTIONS.metadata,
    sql.Column("id", sql.Text, primary_key=True),
    sql.Column("time", sql.DateTime(timezone=True), nullable=False, index=True),
    sql.Column("signals", sql.JSON, nullable=False),
)


class Entry(BaseModel):
    id: str
    time: datetime = Field(default_factory=lambda: datetime.now(UTC))
    channel: str
    status: Status
    reason: str | None = None
    model: str
    version: int
    # Keyed pseudonyms, the same that ingestion makes.
    patient: str | None = None
    accession: str | None = None
    device: str | None = Field(None, pattern=LABEL_PATTERN)
    images: int = 0
    seconds: float | None = None
    # Numbers alone, so that no text can reach the log this way. A new signal needs no migration.
    signals: dict[str, FiniteFloat] = {}


class Feedback(BaseModel):
    """How the signed report differed from the draft with this id. It may come before the draft's entry."""

    id: str
    time: datetime = Field(default_factory=lambda: datetime.now(UTC))
    edit_rate: float = Field(ge=0, le=1)
    added: list[str] = []
    removed: list[str] = []

    @property
    def signals(self) -> dict[str, float]:
        changes = {"added": self.added, "removed": self.removed}
        return {
            "edit_rate": self.edit_rate,
            **{f"findings_{change}": len(names) for change, names in changes.items()},
            **{
                f"{change}_{finding_signal(name)}": int(name in names)
                for change, names in changes.items()
                for name in ABNORMAL
            },
        }


@dataclass(frozen=True)
class Rows:
    """Which rows of the log: those with the given column values, in a period, and the first or last few."""

    matching: Mapping[str, str | int] = field(default_factory=dict)
    after: datetime | None = None
    until: datetime | None = None
    first: int | None = None
    last: int | None = None
    feedback: bool = False
    """The readers' feedback, with each draft's version and device, in place of the entries."""

    @property
    def source(self) -> sql.FromClause:
        if not self.feedback:
            return PREDICTIONS
        # With a join, SQLite would start from the version's drafts, and read them all.
        of_the_draft = (
            sql.select(PREDICTIONS.c[name]).where(PREDICTIONS.c.id == FEEDBACK.c.id).label(name)
            for name in ("version", "device")
        )
        return sql.select(FEEDBACK, *of_the_draft).subquery()

    def select(self, column: str) -> sql.Select[Any]:
        columns = self.source.c
        query = sql.select(columns[column]).filter_by(**self.matching)
        if "version" in self.matching and not self.feedback:
            # Always true, but it lets SQLite use the index's order, where it would sort the whole version.
            query = query.where(columns.status.in_(get_args(Status)))
        if self.after:
            query = query.where(columns.time > self.after.astimezone(UTC))  # SQLite knows no time zones
        if self.until:
            query = query.where(columns.time <= self.until.astimezone(UTC))
        if self.last:
            return query.order_by(columns.time.desc()).limit(self.last)
        return query.order_by(columns.time).limit(self.first)


class PredictionLog:
    """Opens nothing until it is used, so that a database that is down stops nothing else."""

    def __init__(self, url: sql.URL) -> None:
        self._postgresql = url.get_backend_name() == "postgresql"
        self._engine = sql.create_engine(
            url,
            connect_args={"connect_timeout": 5} if self._postgresql else {},
            poolclass=sql.NullPool,  # so a restarted server, or a file that was moved away, is noticed
            hide_parameters=True,
        )
        self._migrated = False

    @classmethod
    def of(cls, workspace: Workspace, settings: MonitorSettings) -> Self:
        if settings.database:
            return cls(sql.make_url(settings.database))
        return cls(sql.URL.create("sqlite", database=str(workspace.private("predictions.sqlite"))))

    def append(self, entries: Sequence[Entry | Feedback]) -> None:
        """An entry that is there already is passed over, so a write that may have failed can be repeated."""
        with self._transaction() as connection:
            for kind, table in [(Entry, PREDICTIONS), (Feedback, FEEDBACK)]:
                names = table.c.keys()
                rows = [{name: getattr(one, name) for name in names} for one in entries if type(one) is kind]
                if rows:
                    insert = (postgresql.insert if self._postgresql else sqlite.insert)(table)
                    connection.execute(insert.on_conflict_do_nothing(), rows)

    def drafted_accessions(self) -> set[str]:
        """The keyed accession number of every study that got a draft, as the manifest has it."""
        accession = PREDICTIONS.c.accession
        query = sql.select(accession).filter_by(status="drafted").where(accession.is_not(None))
        with self._transaction() as connection:
            return set(connection.scalars(query))

    def latest(self, count: int, **matching: str | int) -> pd.DataFrame:
        """The last entries with the given column values, oldest first, with a column for each signal."""
        return self.read(Rows(matching, last=count))

    def read(self, rows: Rows, most: int | None = None) -> pd.DataFrame:
        """Oldest first, with a column for each signal. Of more than `most` rows, a random sample."""
        import pandas as pd  # the service only writes, and is spared these
        import pyarrow.json

        source, chosen = rows.source, rows.select("id").subquery()
        ids = sql.select(chosen.c.id).order_by(chosen.c.id).limit(most)  # ids are random
        columns = [column for column in source.c if column.name != "signals"]
        query = sql.select(*columns, sql.cast(source.c.signals, sql.Text)).where(source.c.id.in_(ids))
        query = query.order_by(source.c.time).execution_options(yield_per=20_000)
        frames = []
        # A part at a time, and its JSON in one go: Python objects for a million rows would cost gigabytes.
        with self._transaction() as connection:
            for part in connection.execute(query).partitions():
                frame = pd.DataFrame(part, columns=[*(column.name for column in columns), "signals"])
                frame["time"] = pd.to_datetime(frame["time"], utc=True)
                lines = io.BytesIO("\n".join(frame.pop("signals")).encode())
                frames.append(frame.join(pyarrow.json.read_json(lines).to_pandas()))
        if not frames:
            empty = pd.DataFrame(columns=[column.name for column in columns])
            return empty.astype({"time": "datetime64[us, UTC]"})
        return pd.concat(frames, ignore_index=True)

    def count(self, rows: Rows) -> int:
        query = sql.select(sql.func.count()).select_from(rows.select("time").subquery())
        with self._transaction() as connection:
            return connection.execute(query).scalar_one()

    @contextmanager
    def _transaction(self) -> Iterator[sql.Connection]:
        try:
            if not self._migrated:
                self._migrate()
                self._migrated = True
            with self._engine.begin() as connection:
                yield connection
        except sql.exc.DBAPIError as error:
            self._migrated = False
            cause = str(error.orig).partition("\n")[0]
            raise CxreportError(
                f"The prediction log {self._engine.url} cannot be used: {cause}. "
                "Mend it, or set monitor.database."
            ) from error

    def _migrate(self) -> None:
        scripts = ScriptDirectory(_MIGRATIONS)
        with self._engine.begin() as connection:
            state = MigrationContext.configure(connection, opts={"version_table": "cxreport_log_version"})
            revision = state.get_current_revision()
            if revision == scripts.get_current_head():
                return
            if revision not in {None, *(script.revision for script in scripts.walk_revisions())}:
                raise CxreportError("The prediction log comes from a newer cxreport. Upgrade this one.")
            # One process migrates at a time, and the next then finds nothing to do.
            if self._postgresql:
                connection.exec_driver_sql("SELECT pg_advisory_xact_lock(hashtext('cxreport'))")
            else:
                connection.exec_driver_sql("PRAGMA journal_mode = WAL")  # a long read then blocks no write
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            config = Config(attributes={"connection": connection})
            config.set_main_option("script_location", "cxreport.monitoring:migrations")
            command.upgrade(config, "head")
