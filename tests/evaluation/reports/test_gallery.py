import numpy as np
from evidence import NORMAL, evidence_of

from cxreport.evaluation.reports.gallery import gallery_page, pick


def test_the_worst_cases_have_the_most_errors_and_the_best_the_most_findings_right():
    both = "Cardiomegaly. Pleural effusion."
    references, drafts = zip(
        (NORMAL, NORMAL),
        (NORMAL, "Cardiomegaly."),
        ("Cardiomegaly.", NORMAL),
        (both, NORMAL),
        (both, both),
        strict=True,
    )
    assert pick(evidence_of(drafts, references)) == {"worst": [3, 2, 1], "best": [4, 0]}


def test_report_text_stays_text():
    evidence = evidence_of(["<script>1</script>", NORMAL], ["<b>Cardiomegaly</b>", NORMAL])
    page = gallery_page([evidence], ["<i>", "b"], lambda row: np.zeros((1, 8, 8), np.uint8), synthetic=False)
    assert "&lt;script&gt;" in page
    assert not any(markup in page for markup in ("<script>", "<b>Cardiomegaly", "<i>"))
    assert "holds patient data" in page
