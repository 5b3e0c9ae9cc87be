"""Where the data is, and how it is read."""

from typing import Any, Literal, Self

from pydantic import Field, PositiveInt, field_validator, model_validator

from cxreport.settings import Settings

Column = Literal["accession", "study_uid", "patient_id", "report", "findings", "impression", "indication"]


class WorkerSettings(Settings):
    processes: PositiveInt | None = None
    """How many local processes share the work. Empty means one for each core."""
    scheduler: str | None = None
    """The address of a Dask scheduler, whose workers then do the work. They need the same paths."""


class DataSettings(Settings):
    path: list[str] = Field(default=[])
    """The folders of one or more exports. While there are none, synthetic phantoms stand in."""
    split_file: str | None = None
    """An R2Gen annotation file. Only its studies are kept, with its splits and ids."""
    columns: dict[Column, str] = Field(default={})
    """Unusual column names in a hospital's report table, such as {accession: Order Ref, report: Body}."""
    validation_share: float = Field(default=0.15, ge=0, lt=1)
    """The share of patients for validation, where the source has no splits of its own."""
    test_share: float = Field(default=0.15, ge=0, lt=1)
    max_rejected_share: float = Field(default=0.3, ge=0, le=1)
    """The run stops if a larger share of the images, or of the reports, is lost to faults."""
    max_shrink: float = Field(default=0.25, ge=0, le=1)
    """The run stops if an export has lost a larger share of its files since the last run."""
    workers: WorkerSettings = WorkerSettings()
    """Where ingest and encode do their work. The results do not depend on it."""

    @field_validator("path", mode="before")
    @classmethod
    def _one_path_or_none_is_a_list(cls, value: Any) -> Any:
        if value in (None, ""):
            return []
        return [value] if isinstance(value, str) else value

    @model_validator(mode="after")
    def _training_keeps_a_share(self) -> Self:
        if self.validation_share + self.test_share >= 1:
            raise ValueError("validation_share and test_share leave nothing to train on")
        return self
