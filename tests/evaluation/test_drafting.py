from types import SimpleNamespace

import pandas as pd
import pytest
from evidence import NORMAL, PROTOCOL, findings, reports

from cxreport.evaluation.drafting import gather

REPORTS = dict(zip(map(str, range(12)), reports(findings(12)), strict=True))
STUDIES = pd.DataFrame({"study": list(REPORTS), "reference": list(REPORTS.values())}).assign(
    patient="one", indication=list(REPORTS), constant=NORMAL, constant_clinical=NORMAL
)


def drafted(text):
    return SimpleNamespace(raw_text=text, served_text="", withheld=(1, 4))


class ImageReader:
    def __init__(self, reads_indication):
        self.reads_indication = reads_indication
        self.written = 0

    def write(self, studies, images_from):
        self.written += len(studies)
        return [drafted(REPORTS[study]) for study in images_from]


class IndicationReader:
    reads_indication = True

    def write(self, studies, images_from):
        return [drafted(REPORTS[study]) for study in studies]


def test_moving_the_drafts_equals_drafting_again_where_only_images_count():
    moved, again = ImageReader(False), ImageReader(True)
    first, second = (gather("m", writer, STUDIES, PROTOCOL, 20) for writer in (moved, again))
    assert first.shuffled_drafts == second.shuffled_drafts != first.drafts
    assert (first.labels["shuffled"] == second.labels["shuffled"]).all()
    assert moved.written == 12 < again.written


def test_studies_with_one_indication_share_their_drafts_of_the_same_images():
    writer = ImageReader(True)
    evidence = gather("m", writer, STUDIES.assign(indication=["cough", "fever"] * 6), PROTOCOL, 20)
    assert evidence.drafts == list(REPORTS.values())
    assert (writer.written, evidence.withheld) == (2 * 12, 1 / 4)


@pytest.mark.parametrize("shuffle", [0, 19])
def test_what_a_model_takes_from_the_indication_stays_in_its_shuffled_control(shuffle):
    labels = gather("m", IndicationReader(), STUDIES, PROTOCOL, 20).labels
    assert (labels["shuffled"][shuffle] == labels["reference"]).all()
