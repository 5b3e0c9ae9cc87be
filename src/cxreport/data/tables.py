"""The one reader of the tables that users give: CSV, gzipped CSV and xlsx, as people save them."""

import codecs
import csv
import gzip
import io
import re
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile

import pandas as pd
from bs4.dammit import UnicodeDammit

from cxreport.errors import CxreportError

Row = tuple[int, list[str]]  # a line number and its cells
Columns = Mapping[str, Sequence[str]]

_SEPARATORS = ",;\t|"
_HEADER_WITHIN = 30
_ROWS_AT_ONCE = 10_000
_NO_VALUE = frozenset({"NULL", "NaN", "nan", "N/A", "n/a", "#N/A", "\\N"})
_DISGUISED = re.compile(r'="([^"]*)"|(\d+)\.0')  # by Excel, to keep zeros; by pandas, beside a blank
_ROUNDED_NUMBER = re.compile(r"\d(?:[.,]\d+)?[Ee]\+\d\d")

csv.field_size_limit(2**31 - 1)  # a report that is too long is refused alone, by the caller


class Header(NamedTuple):
    line: int
    cells: list[str]
    places: dict[str, int]  # of our columns among the cells


def read_table(path: Path, columns: Columns, required: Iterable[str] = ()) -> pd.DataFrame:
    """Strings under our column names, indexed by line number. A column that the file lacks is empty.

    `columns` gives the accepted names for each of ours, the preferred one first. Letter case, spaces and
    punctuation in a name do not count. No error quotes a cell, since any of them could name a patient.
    """
    read = _read_workbook if path.suffix.lower() in (".xlsx", ".xlsm") else _read_text
    try:
        return read(path, columns, list(required)).reindex(columns=list(columns), fill_value="")
    except (BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, ParseError, UnicodeError) as error:
        raise CxreportError(f"{path.name} is damaged, cut short or locked. Export it again.") from error


def as_text(cell: str) -> str:
    """For a table that we write: a spreadsheet would run a cell that starts like a formula."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def _read_text(path: Path, columns: Columns, required: list[str]) -> pd.DataFrame:
    with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
        data = file.read()
    if not data.lstrip(codecs.BOM_UTF8 + codecs.BOM_UTF16):
        raise CxreportError(f"{path.name} is empty. Export it again.")
    encoding = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252", "latin-1"]).original_encoding

    def rows(separator: str) -> Iterator[Row]:
        return _text_rows(path, io.TextIOWrapper(io.BytesIO(data), encoding), separator)

    headers = {separator: _find_header(rows(separator), columns) for separator in _SEPARATORS}
    separator = max(headers, key=lambda one: (len(headers[one].places), len(headers[one].cells)))
    _check_header(path, headers[separator], columns, required)
    return _frame(path, headers[separator], _whole_rows(path, headers[separator], rows(separator)))


def _text_rows(path: Path, lines: Iterator[str], separator: str) -> Iterator[Row]:
    first = next(lines, "").removeprefix("\ufeff")
    reader = csv.reader(chain([first], lines), delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise CxreportError(
            f"The row at line {line} of {path.name} has a stray or unclosed quotation mark. "
            "Close it, and write each one inside a quoted cell twice."
        ) from error


def _whole_rows(path: Path, header: Header, rows: Iterator[Row]) -> Iterator[Row]:
    """A line with no separator is most often the rest of a report, whose first line alone would be read."""
    for line, cells in rows:
        if line > header.line and len(cells) == 1 < len(header.cells) and cells[0].strip():
            raise CxreportError(
                f"Line {line} of {path.name} has one cell, but the header has {len(header.cells)}. "
                "Put quotation marks around text that runs over several lines, or remove the line."
            )
        yield line, cells


def _read_workbook(path: Path, columns: Columns, required: list[str]) -> pd.DataFrame:
    import openpyxl

    try:
        book = openpyxl.load_workbook(path, read_only=True, data_only=True)
    except KeyError as error:  # a zip file that lacks a workbook's parts
        raise CxreportError(f"{path.name} is not an Excel workbook. Save it as CSV or xlsx.") from error
    with closing(book):
        sheets = [(_find_header(_sheet_rows(sheet), columns), sheet) for sheet in book.worksheets]
        header, sheet = max(sheets, key=lambda pair: len(pair[0].places))
        _check_header(path, header, columns, required)
        if sum(other.places.keys() == header.places.keys() for other, _ in sheets) > 1:
            raise CxreportError(f"Several sheets of {path.name} hold such a table. Put all rows on one.")
        return _frame(path, header, _sheet_rows(sheet))


def _sheet_rows(sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # some programs record a wrong size, which would hide rows
    for line, cells in enumerate(sheet.iter_rows(), start=1):
        yield line, [_shown(cell) for cell in cells]


def _shown(cell: Any) -> str:
    """A spreadsheet keeps 00123 as the number 123 with the format 00000."""
    if cell.value is None:
        return ""
    if cell.data_type == "n" and cell.value == int(cell.value):
        return str(int(cell.value)).zfill(0 if cell.number_format.strip("0") else len(cell.number_format))
    return re.sub("_x000D_\n?|\r\n?", "\n", str(cell.value))


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def _find_header(rows: Iterator[Row], columns: Columns) -> Header:
    """The first row that names most of our columns. A title may stand above it."""
    best = Header(0, [], {})
    accepted = {column: [_key(name) for name in names] for column, names in columns.items()}
    with suppress(CxreportError):  # under the wrong separator, sound quoting looks broken
        for line, cells in islice(rows, _HEADER_WITHIN):
            keys = [_key(cell) for cell in cells]
            places = {
                column: found[0]
                for column, names in accepted.items()
                if (found := [keys.index(name) for name in names if name in keys])
            }
            if len(places) > len(best.places):
                best = Header(line, cells, places)
    return best


def _check_header(path: Path, header: Header, columns: Columns, required: list[str]) -> None:
    if missing := [column for column in required if column not in header.places]:
        wanted = "; ".join(
            column if [column] == columns[column] else f"{column} (headed {' or '.join(columns[column])})"
            for column in missing
        )
        raise CxreportError(
            f"{path.name} has no column for {wanted}. Name the columns within its first {_HEADER_WITHIN} "
            "rows, and save it as CSV or xlsx."
        )
    if not header.places:  # only a hospital's table requires no column
        raise CxreportError(
            f"{path.name} has none of the usual column names in its first {_HEADER_WITHIN} rows. Give its "
            "own, as in --set 'data.columns.accession=Order Ref' --set 'data.columns.report=Body'."
        )
    keys = [_key(cell) for cell in header.cells]
    for column, place in header.places.items():
        if keys.count(keys[place]) > 1:
            raise CxreportError(f"{path.name} has two columns for {column}. Remove or rename one.")


def _frame(path: Path, header: Header, rows: Iterator[Row]) -> pd.DataFrame:
    records = _records(path, header, rows)
    parts: list[pd.DataFrame] = []
    while not parts or len(parts[-1]) == _ROWS_AT_ONCE:
        part = dict(islice(records, _ROWS_AT_ONCE))
        index = pd.Index(list(part), dtype="int64", name="line")
        parts.append(pd.DataFrame(list(part.values()), index, list(header.places), dtype="str"))
    return pd.concat(parts)


def _records(path: Path, header: Header, rows: Iterator[Row]) -> Iterator[Row]:
    names = [cell.strip() for cell in header.cells]
    width = max(place for place, name in enumerate(names) if name) + 1
    for line, cells in rows:
        cells = [cell.strip().strip("\0") for cell in cells]
        if line <= header.line or not any(cells) or cells == names:  # joined exports repeat their header
            continue
        if any(cells[width:]):
            raise CxreportError(
                f"Line {line} of {path.name} has more cells than the header has names. "
                "Put quotation marks around text that holds the separator, or name the extra column."
            )
        cells += [""] * (width - len(cells))
        yield line, [_value(path, line, column, cells[place]) for column, place in header.places.items()]


def _value(path: Path, line: int, column: str, cell: str) -> str:
    if _ROUNDED_NUMBER.fullmatch(cell):
        raise CxreportError(
            f"A spreadsheet has rounded the {column} at line {line} of {path.name} to the form 1.23E+11. "
            "Export the table again, with that column as text."
        )
    if cell.startswith("{\\rtf"):
        raise CxreportError(f"The {column} at line {line} of {path.name} is RTF. Export it as plain text.")
    if disguised := _DISGUISED.fullmatch(cell):
        return disguised[1] or disguised[2] or ""
    return "" if cell in _NO_VALUE else cell
