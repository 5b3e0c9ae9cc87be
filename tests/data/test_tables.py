import csv
import gzip
import io

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cxreport.data.tables import read_table
from cxreport.errors import CxreportError

COLUMNS = {"accession": ["accession_number", "id"], "report": ["report"], "indication": ["indication"]}
ROWS = [["00123", 'A "coin" lesion; at 30°,\nnear Müller\u2019s clip.', ""], ["A7", "Clear.", ""]]
CLEAN = f'Accession Number,Report\n00123,"{ROWS[0][1].replace(chr(34), 2 * chr(34))}"\nA7,Clear.\n'


def read(folder, content, name="reports.csv"):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return read_table(folder / name, COLUMNS, required=["accession", "report"])


def separated(separator):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(csv.reader(io.StringIO(CLEAN)))
    return text.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        *(CLEAN.encode(encoding) for encoding in ("utf-8-sig", "cp1252", "utf-16")),
        CLEAN.replace("\n", "\r"),
        *map(separated, ";\t|"),
        "sep=;\n" + separated(";"),
        "Report\nExported by Jo, today\n\n" + CLEAN.replace("A7", " ,\n\nA7") + ",,\n",
        CLEAN.replace("Accession Number,Report", "ACCESSION-NUMBER , report"),
        CLEAN.replace("00123", '="00123"').replace("A7", "Accession Number,Report\nA7"),
    ],
)
def test_a_table_saved_another_way_reads_the_same(tmp_path, content):
    assert read(tmp_path, content).to_numpy().tolist() == ROWS


def test_rows_are_indexed_by_the_line_on_which_they_start(tmp_path):
    assert list(read(tmp_path, gzip.compress(CLEAN.encode()), "reports.csv.gz").index) == [2, 4]


def test_the_preferred_name_wins_and_exports_marks_are_undone(tmp_path):
    table = read(tmp_path, "id,report,accession number\n1,NULL,7001.0\n")
    assert table.to_numpy().tolist() == [["7001", "", ""]]


def test_one_accent_late_in_a_long_table_is_read(tmp_path):
    text = "id,report\n" + "1,Clear.\n" * 19_999 + "2,30°\n"
    for encoding in ("utf-8", "cp1252"):
        table = read(tmp_path, text.encode(encoding))
        assert (len(table), table["report"].iloc[-1]) == (20_000, "30°")


def test_a_header_alone_is_an_empty_table(tmp_path):
    assert read(tmp_path, "id,report\n").shape == (0, 3)


def test_a_workbook_keeps_the_zeros_that_it_shows(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet()
    for row in (["Export"], [], ["ID", "Report"], [123, "a_x000D_\nb"], ["007", None], [1e12, "c"]):
        sheet.append(row)
    sheet["A4"].number_format = "00000"
    book.save(tmp_path / "reports.xlsx")
    table = read_table(tmp_path / "reports.xlsx", COLUMNS)
    assert table["accession"].to_dict() == {4: "00123", 5: "007", 6: "1000000000000"}
    assert list(table["report"]) == ["a\nb", "", "c"]

    book.copy_worksheet(sheet)
    book.save(tmp_path / "reports.xlsx")
    with pytest.raises(CxreportError, match="Several sheets"):
        read_table(tmp_path / "reports.xlsx", COLUMNS)


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        ("", "a.csv", "is empty"),
        ("\ufeff", "a.csv", "is empty"),
        ("\n", "a.csv", "no column for accession"),
        ("id,report\n1,a\n".encode("utf-16")[:-1], "a.csv", "cut short"),
        (b"PK\x05\x06" + bytes(18), "a.xlsx", "not an Excel workbook"),
        ("id,Zebulon\n1,a\n", "a.csv", "no column for report"),
        ("id,report,Report\n1,a,b\n", "a.csv", "two columns for report"),
        ("id,report\n1,Zebulon, is well\n", "a.csv", "Line 2 .* more cells"),
        ("id,report\n1,No\nZebulon\n", "a.csv", "Line 3 .* one cell"),
        ('id,report\n1,"Zebulon\n2,b\n', "a.csv", "line 2 .* quotation mark"),
        ("id,report\n1.23457E+11,Zebulon\n", "a.csv", "rounded the accession at line 2"),
        ("id,report\n1,{\\rtf1 Zebulon}\n", "a.csv", "report at line 2 .* RTF"),
        (b"\xd0\xcf\x11\xe0\x81\x8d\x00", "a.xls", "save it as CSV or xlsx"),
        (gzip.compress(CLEAN.encode())[:-9], "a.csv.gz", "cut short"),
        (CLEAN, "a.xlsx", "damaged"),
    ],
)
def test_a_table_that_could_be_misread_is_refused_without_quoting_it(tmp_path, content, name, cause):
    with pytest.raises(CxreportError, match=cause) as error:
        read(tmp_path, content, name)
    assert "Zebulon" not in str(error.value)


@given(st.lists(st.text('ab0,;|\t"\n é°肺'), max_size=4), st.sampled_from(",;\t|"))
def test_whatever_a_csv_writer_wrote_is_read_back(tmp_path_factory, reports, separator):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([("id", "report"), *enumerate(reports)])
    table = read(tmp_path_factory.getbasetemp(), text.getvalue())
    assert list(table["report"]) == [report.strip() for report in reports]
