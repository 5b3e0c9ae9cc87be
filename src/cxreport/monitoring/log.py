"""The prediction log: a row for every draft and refusal, with no text and no identity."""

import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Self

import sqlalchemy as sql
from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from pydantic import BaseModel, Field
from sqlalchemy.dialects import postgresql, sqlite

from cxreport.errors import CxreportError
from cxreport.monitoring.settings import MonitorSettings
from cxreport.workspace import Workspace

if TYPE_CHECKING:
    import pandas as pd

_MIGRATIONS = Path(__file__).with_name("migrations")

# The migrations make the table. A test holds the two together.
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
    sql.Column("images", sql.Integer, nullable=False),
    sql.Column("seconds", sql.Float),
    sql.Column("signals", sql.JSON, nullable=False),
)


class Entry(BaseModel):
    id: str
    time: datetime = Field(default_factory=lambda: datetime.now(UTC))
    channel: str
    status: Literal["drafted", "refused"]
    reason: str | None = None
    model: str
    version: int
    # Keyed pseudonyms, the same that ingestion makes.
    patient: str | None = None
    accession: str | None = None
    images: int = 0
    seconds: float | None = None
    # Numbers alone, so that no text can reach the log this way. A new signal needs no migration.
    signals: dict[str, float | list[float]] = {}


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

    def append(self, entries: Sequence[Entry]) -> None:
        """An entry that is there already is passed over, so a write that may have failed can be repeated."""
        insert = (postgresql.insert if self._postgresql else sqlite.insert)(PREDICTIONS)
        with self._transaction() as connection:
            if entries:
                connection.execute(insert.on_conflict_do_nothing(), [entry.model_dump() for entry in entries])

    def latest(self, count: int, **matching: str | int) -> "pd.DataFrame":
        """The last entries with the given column values, oldest first, with a column for each signal."""
        import pandas as pd  # the service only writes, and is spared these
        import pyarrow.json

        columns = [column for column in PREDICTIONS.c if column.name != "signals"]
        query = sql.select(*columns, sql.cast(PREDICTIONS.c.signals, sql.Text)).filter_by(**matching)
        query = query.order_by(PREDICTIONS.c.time.desc()).limit(count).execution_options(yield_per=20_000)
        frames = []
        # A part at a time, and its JSON in one go: Python objects for a million rows would cost gigabytes.
        with self._transaction() as connection:
            for rows in connection.execute(query).partitions():
                frame = pd.DataFrame(rows, columns=PREDICTIONS.c.keys())
                frame["time"] = pd.to_datetime(frame["time"], utc=True)
                lines = io.BytesIO("\n".join(frame.pop("signals")).encode())
                frames.append(frame.join(pyarrow.json.read_json(lines).to_pandas()))
        if not frames:
            return pd.DataFrame(columns=[column.name for column in columns])
        return pd.concat(frames).iloc[::-1].reset_index(drop=True)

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
