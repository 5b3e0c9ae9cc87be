"""How the service is watched."""

from datetime import UTC, datetime
from typing import Self
from urllib.parse import parse_qs, urlsplit

from pydantic import Field, PositiveFloat, PositiveInt, field_validator, model_validator

from cxreport.settings import Settings

WEBHOOK_VARIABLE = "CXREPORT_WEBHOOK"
# No reference or window holds more studies than this, so a check costs the same whatever the log holds.
MOST_ROWS = 2000


class MonitorSettings(Settings):
    database: str = ""
    """The prediction log, as postgresql://USER@HOST/NAME. Empty means a SQLite file in the workspace."""
    window: PositiveInt = 200
    """How many of the latest drafts a check looks at."""
    fewest_studies: PositiveInt = 50
    """With fewer drafts the status is too_little_data, and with fewer new studies no alert changes."""
    stale_hours: PositiveFloat = 24
    """With no draft for this long, the status is stale."""
    slow_seconds: PositiveFloat = 10
    """An answer that takes longer is slow. The share of slow answers is a signal."""
    false_alarm_rate: float = Field(0.01, ge=0.001, lt=1)
    """The chance that a check of unchanged traffic reports drift, over all signals and devices together."""
    webhook: str = ""
    """Alerts are posted to this URL. If it holds a secret, give it in CXREPORT_WEBHOOK instead."""
    reference_from: datetime | None = None
    """With reference_until, a reviewed period of the site's own traffic, to compare with. UTC by default."""
    reference_until: datetime | None = None

    @field_validator("database")
    @classmethod
    def _is_postgresql_without_password(cls, database: str) -> str:
        url = urlsplit(database)
        if database and url.scheme != "postgresql":
            raise ValueError("it must be empty, or start with postgresql://")
        if url.password or "password" in parse_qs(url.query):
            raise ValueError("params.yaml is kept in git, so give the password in PGPASSWORD or ~/.pgpass")
        return database

    @field_validator("webhook")
    @classmethod
    def _is_a_web_address(cls, webhook: str) -> str:
        if webhook and urlsplit(webhook).scheme not in ("http", "https"):
            raise ValueError("it must be empty, or start with https:// or http://")
        return webhook

    @field_validator("reference_from", "reference_until")
    @classmethod
    def _in_utc_by_default(cls, time: datetime | None) -> datetime | None:
        return time.replace(tzinfo=time.tzinfo or UTC) if time else None

    @model_validator(mode="after")
    def _can_give_a_verdict(self) -> Self:
        start, end = self.reference_from, self.reference_until
        if (start or end) and not (start and end and start < end):
            raise ValueError("set both reference_from and a later reference_until, or neither")
        if self.window < self.fewest_studies:
            raise ValueError("window must be at least fewest_studies")
        return self
