"""The phantoms as a hospital would export them: a tree of DICOM files, and a table of reports."""

import csv
import textwrap
from functools import partial
from pathlib import Path

from cxreport import atomic, console
from cxreport.data.phantoms.study import PhantomStudy, phantom_study
from cxreport.data.workers import Workers
from cxreport.imaging.settings import PhantomSettings


def write_export(folder: Path, settings: PhantomSettings, workers: Workers) -> None:
    """reports.csv appears last, so an export that has one is whole."""
    rows = [("accession_number", "report")]
    studies = workers.map(partial(phantom_study, settings.seed), range(settings.studies))
    for index, study in enumerate(console.track(studies, "Drawing phantoms", settings.studies)):
        study_folder = folder / "DICOM" / f"ST{index:06d}"
        study_folder.mkdir(parents=True, exist_ok=True)
        for number, file in enumerate(study.files, 1):
            (study_folder / f"IM{number:06d}").write_bytes(file)
        rows.append((study.accession, _free_text(study)))
    with (
        atomic.replacing(folder / "reports.csv") as scratch,
        scratch.open("w", encoding="utf-8", newline="") as table,
    ):
        csv.writer(table).writerows(rows)


def _free_text(study: PhantomStudy) -> str:
    sections = {"INDICATION": study.indication, "FINDINGS": study.findings, "IMPRESSION": study.impression}
    return "\n\n".join(textwrap.fill(f"{header}: {text}", 79) for header, text in sections.items())
