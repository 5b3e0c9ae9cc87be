"""A hospital's tables of reports, whatever their columns are called."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from cxreport.data.export import Export
from cxreport.data.listing import File
from cxreport.data.settings import Column
from cxreport.data.study import Place, Text
from cxreport.errors import CxreportError
from cxreport.text.sections import parse_report, parse_sections

TABLES = ("*.csv", "*.csv.gz", "*.tsv", "*.xlsx")
_USUAL = tomllib.loads(Path(__file__).with_name("report_columns.toml").read_text(encoding="utf-8"))

# A table may have several of a kind, such as Signed By and Reported By, so each name is a column of its own.
_IDENTITY = {
    f"identity: {name}": [name]
    for names in (
        _USUAL["content"]["accession"],
        _USUAL["content"]["patient_id"],
        *_USUAL["identity"].values(),
    )
    for name in names
}


@dataclass(frozen=True, slots=True, repr=False)
class Row:
    place: Place
    accession: str
    study_uid: str
    patient_id: str
    text: Text

    @property
    def words(self) -> list[str]:
        """Of the findings and the impression. An addendum has none."""
        parsed = parse_report(self.text.free)
        return f"{self.text.findings or parsed.findings} {self.text.impression or parsed.impression}".split()


def report_rows(export: Export, named: Mapping[Column, str]) -> list[Row]:
    """The rows of every table that holds reports. Other tables are rejected, unless there is no other."""
    rows: list[Row] = []
    faults = []
    for table in sorted(export.documents(*TABLES), key=lambda file: -file.size):  # the likeliest first
        try:
            rows += _rows(export, table, named)
        except CxreportError as error:
            export.rejections.add(Place(table.path), "other", "unreadable_table", str(error))
            # A file's name can be a patient's.
            faults.append(str(error).replace(table.path, table.name).replace(table.name, "the report table"))
    if faults and not rows:
        raise CxreportError(faults[0][0].upper() + faults[0][1:])
    return rows


def _rows(export: Export, table: File, named: Mapping[Column, str]) -> list[Row]:
    columns = _USUAL["content"] | _IDENTITY | {ours: [theirs] for ours, theirs in named.items()}
    frame = export.table(table, columns, required=list(named))
    if frame.empty:
        raise CxreportError(f"{table.name} has a header but no rows. Export it again.")
    for any_of in (["accession", "study_uid"], ["report", "findings", "impression"]):
        if not (frame[any_of] != "").any(axis=None):
            raise CxreportError(
                f"{table.name} has no filled column for {' or '.join(any_of)}. If the column has an unusual "
                f"name, give it in data.columns, as in --set 'data.columns.{any_of[0]}=ITS NAME'."
            )
    filled = [name for name in _IDENTITY if (frame[name] != "").any()]
    identities = frame[["accession", "patient_id", *filled]].itertuples(index=False, name=None)
    rows = []
    for cells, identity in zip(frame[list(_USUAL["content"])].itertuples(), identities, strict=True):
        given = parse_sections(cells.findings, cells.impression)
        text = Text(
            given.findings,
            given.impression,
            cells.indication or given.indication,
            free=cells.report,
            identifiers=tuple(dict.fromkeys(filter(None, identity))),
        )
        place = Place(table.path, cells.Index)
        rows.append(Row(place, cells.accession.upper(), cells.study_uid, cells.patient_id.upper(), text))
    return rows
