import csv

import pytest
from typer.testing import CliRunner

from cxreport.cli.main import app
from cxreport.errors import CxreportError


@pytest.fixture
def run(tmp_path):
    def label(table, *options):
        (tmp_path / "reports.csv").write_text(table, encoding="utf-8")
        return CliRunner().invoke(
            app, ["label", str(tmp_path / "reports.csv"), *options], catch_exceptions=False
        )

    return label


def rows(result):
    return list(csv.DictReader(result.stdout.splitlines()))


def test_it_prints_the_id_and_fourteen_labels(run):
    (row,) = rows(run('id,report\n007,"Cardiomegaly, possible edema.\nNo effusion."\n'))
    assert len(row) == 15
    filled = {name: cell for name, cell in row.items() if cell}
    assert filled == {"id": "007", "Cardiomegaly": "1", "Edema": "-1", "Pleural Effusion": "0"}


def test_an_id_cannot_become_a_formula(run):
    assert rows(run("ID;Report\n=1+1;Normal chest.\n"))[0]["id"] == "'=1+1"


def test_an_empty_report_is_blank_and_counted(run):
    result = run("id,report\na,\nb,Normal chest.\n")
    assert [row["No Finding"] for row in rows(result)] == ["", "1"]
    assert "1 of 2 rows are blank" in result.stderr


def test_a_report_past_the_limit_is_refused_by_its_line(run):
    table = f"id,report\na,Normal chest.\nb,{'x' * 20_001}\n"
    with pytest.raises(CxreportError, match=r"line 3 .* 20,000 characters"):
        run(table)
    assert len(rows(run(table, "--max-characters", "20001"))) == 2


def test_a_missing_column_is_named(run):
    with pytest.raises(CxreportError, match="no column for report"):
        run("id,notes\na,Normal chest.\n")
