import csv

from evidence import evidence_of

from cxreport.evaluation.reports.outputs import write_drafts


def test_drafts_are_written_for_their_owner_alone_and_never_as_formulas(tmp_path):
    evidence = evidence_of(["=1+1", 'A "5-6 mm" nodule,\nleft.'], ["- No effusion.", "@home"])
    write_drafts([evidence], ["001", "NA"], tmp_path)
    with (tmp_path / "reader.csv").open(newline="") as file:
        assert list(csv.reader(file)) == [
            ["id", "reference", "generated"],
            ["001", "'- No effusion.", "'=1+1"],
            ["NA", "'@home", 'A "5-6 mm" nodule,\nleft.'],
        ]
    assert (tmp_path / "reader.csv").stat().st_mode & 0o077 == 0
