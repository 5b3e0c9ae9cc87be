import csv

from cxreport.data.rejections import Rejections
from cxreport.data.study import Place


def test_a_cell_that_looks_like_a_formula_stays_text(tmp_path):
    rejections = Rejections()
    rejections.add(Place("=1+1.csv", 3), "report", "bad_row", "@SUM(A1)")
    rejections.write(tmp_path / "rejected.csv")
    rows = list(csv.reader((tmp_path / "rejected.csv").read_text().splitlines()))
    assert rows[1] == ["'=1+1.csv", "3", "report", "bad_row", "'@SUM(A1)"]
