"""How the service is watched."""

from urllib.parse import parse_qs, urlsplit

from pydantic import Field, PositiveFloat, PositiveInt, field_validator

from cxreport.settings import Settings


class MonitorSettings(Settings):
    database: str = ""
    """The prediction log, as postgresql://USER@HOST/NAME. Empty means a SQLite file in the workspace."""
    window: PositiveInt = 300
    """How many of the latest drafts a check looks at."""
    fewest_studies: PositiveInt = 50
    """With fewer drafts than this, the status is too_little_data."""
    stale_hours: PositiveFloat = 24
    """With no draft for this long, the status is stale."""
    false_alarm_rate: float = Field(0.01, gt=0, lt=1)
    """The chance that a check of unchanged traffic reports drift, over all its signals together."""

    @field_validator("database")
    @classmethod
    def _is_postgresql_without_password(cls, database: str) -> str:
        url = urlsplit(database)
        if database and url.scheme != "postgresql":
            raise ValueError("it must be empty, or start with postgresql://")
        if url.password or "password" in parse_qs(url.query):
            raise ValueError("params.yaml is kept in git, so give the password in PGPASSWORD or ~/.pgpass")
        return database
