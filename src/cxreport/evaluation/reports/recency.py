"""How old the validation studies are. The manifest keeps only a study's year."""

from dataclasses import dataclass
from typing import Self

import pandas as pd


@dataclass(frozen=True)
class Recency:
    years: dict[int, int]
    """How many validation studies each year has, oldest first."""
    undated: int
    archive_year: int | None
    """That of the archive's newest study. It stands in for today, as a cached page cannot know the date."""
    drafted: int
    """Validation studies that are left out, because their reports began as our drafts."""

    @classmethod
    def of(cls, validation: pd.Series, archive: pd.Series, drafted: int) -> Self:
        """Each series holds years, with nulls for studies that have no date."""
        return cls(
            years={int(year): int(count) for year, count in sorted(validation.value_counts().items())},
            undated=int(validation.isna().sum()),
            archive_year=int(archive.max()) if archive.notna().any() else None,
            drafted=drafted,
        )

    @property
    def years_behind(self) -> int:
        return self.archive_year - max(self.years) if self.years and self.archive_year else 0
