import numpy as np
import pytest

from cxreport.data.phantoms import frontal, report
from cxreport.data.phantoms.study import phantom_study
from cxreport.data.phantoms.subject import Drawn, Patient
from cxreport.text.labeler import mentions

FINDINGS = {
    "cardiomegaly": "Cardiomegaly",
    "pacemaker": "Support Devices",
    "effusion": "Pleural Effusion",
    "nodule": "Lung Lesion",
    "consolidation": "Consolidation",
}


def test_a_study_depends_on_its_seed_and_index_alone():
    assert phantom_study(3, 8) == phantom_study(3, 8)
    assert len({phantom_study(*key).files[0] for key in [(3, 8), (3, 9), (4, 8)]}) == 3


def test_each_finding_is_frequent_and_over_a_third_of_studies_are_normal():
    rng = np.random.default_rng(0)
    studies = [Drawn.random(rng) for _ in range(3000)]
    assert 0.34 < studies.count(Drawn()) / 3000 < 0.4
    for name in FINDINGS:
        assert 0.2 < np.mean([bool(getattr(drawn, name)) for drawn in studies]) < 0.26


@pytest.mark.parametrize("finding", ["effusion", "nodule", "consolidation"])
@pytest.mark.parametrize(("side", "half"), [("left", slice(128, None)), ("right", slice(128))])
def test_a_finding_whitens_the_patients_side_which_is_the_pictures_other(finding, side, half):
    patient = Patient.random("1", np.random.default_rng(0))
    well, sick = (
        frontal.draw(patient, d, np.random.default_rng(1)) for d in (Drawn(), Drawn(**{finding: side}))
    )
    whitened = sick - well > 0.25
    assert whitened[:, half].sum() > max(200, 0.9 * whitened.sum())


@pytest.mark.parametrize("section", [report.findings, report.impression])
def test_the_labeler_reads_from_a_report_just_what_was_drawn(section):
    rng = np.random.default_rng(0)
    for _ in range(80):
        drawn = Drawn.random(rng)
        stated = {m.finding: m.side for m in mentions(section(drawn, rng)) if m.status != 0}
        stated.pop("No Finding", None)
        assert set(stated) == {finding for name, finding in FINDINGS.items() if getattr(drawn, name)}
        for name in ("effusion", "nodule", "consolidation"):
            assert stated.get(FINDINGS[name]) == getattr(drawn, name)
