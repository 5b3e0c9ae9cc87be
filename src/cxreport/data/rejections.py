"""The account of every file and row that did not reach the manifest."""

import csv
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Literal, NamedTuple

from cxreport import atomic
from cxreport.data.reasons import SET_ASIDE
from cxreport.data.study import Place, Study
from cxreport.data.tables import as_text
from cxreport.errors import CxreportError

Kind = Literal["image", "report", "other"]


class Rejection(NamedTuple):
    place: Place
    kind: Kind
    reason: str
    detail: str


class Rejections:
    def __init__(self) -> None:
        self._all: list[Rejection] = []

    def add(self, place: Place, kind: Kind, reason: str, detail: str) -> None:
        self._all.append(Rejection(place, kind, reason, detail))

    def add_study(self, study: Study, reason: str, detail: str) -> None:
        self.add_whole(study.place, (image.file.path for image in study.images), reason, detail)

    def add_whole(self, report: Place, images: Iterable[str], reason: str, detail: str) -> None:
        self.add(report, "report", reason, detail)
        for path in images:
            self.add(Place(path), "image", reason, detail)

    def paths(self) -> set[str]:
        return {rejection.place.path for rejection in self._all}

    def counts(self) -> dict[str, int]:
        return dict(sorted(Counter(rejection.reason for rejection in self._all).items()))

    def write(self, path: Path) -> None:
        """The file holds source paths, so only its owner may read it."""
        with (
            atomic.replacing(path) as scratch,
            scratch.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
        ):
            writer = csv.writer(file, quoting=csv.QUOTE_ALL)
            writer.writerow(["path", "line", "kind", "reason", "detail"])
            for (source, line), kind, reason, detail in sorted(self._all):
                writer.writerow([as_text(source), line or "", kind, reason, as_text(detail)])

    def check(self, images: int, reports: int, max_share: float, written_to: Path) -> None:
        """Stops a run that kept nothing, or lost too much. `images` and `reports` are the numbers kept."""
        if not reports:
            raise CxreportError(
                f"No study could be read ({summarise(self.counts())}). {written_to} has each file and row."
            )
        for kind, kept in (("image", images), ("report", reports)):
            faults = Counter(r.reason for r in self._all if r.kind == kind and r.reason not in SET_ASIDE)
            lost = faults.total()
            if lost > max_share * (lost + kept):
                raise CxreportError(
                    f"{lost:,} of {lost + kept:,} {kind}s were rejected ({summarise(faults)}), which is over "
                    f"{max_share:.0%}. {written_to} has each file and row. Mend the export, or raise "
                    "data.max_rejected_share to go on without them."
                )


def summarise(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {reason}" for reason, count in Counter(counts).most_common())
