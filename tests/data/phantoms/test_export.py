import csv

from pydicom import dcmread

from cxreport.data.phantoms.export import write_export
from cxreport.data.phantoms.study import phantom_study
from cxreport.data.settings import WorkerSettings
from cxreport.data.workers import Workers
from cxreport.imaging.read import read_radiograph
from cxreport.imaging.settings import PhantomSettings, PixelRecipe
from cxreport.settings import Limits
from cxreport.text.sections import parse_report


def test_the_export_is_a_varied_dicom_tree_that_joins_its_reports_on_accession(tmp_path):
    write_export(tmp_path, PhantomSettings(studies=20, seed=1), Workers(WorkerSettings(processes=1)))
    with (tmp_path / "reports.csv").open(newline="") as table:
        reports = {row["accession_number"]: row["report"] for row in csv.DictReader(table)}
    files = list(tmp_path.glob("DICOM/*/*"))
    images = [read_radiograph(file, PixelRecipe(), Limits()) for file in files]
    tags = [image.tags for image in images]

    assert {tag.accession for tag in tags} == set(reports)
    patients = {tag.patient_id for tag in tags}
    assert len(patients) < len(reports) == 20 < len({dcmread(file).SOPInstanceUID for file in files})
    assert len({(tag.patient_id, tag.patient_name, tag.birth_date) for tag in tags}) == len(patients)
    assert {tag.view for tag in tags} == {"frontal", "lateral", None}
    assert len({tag.device for tag in tags}) == 4
    assert all(tag.synthetic and tag.age >= 18 for tag in tags)
    for image in images:  # whatever the device's polarity, the air in the corner is black
        assert not image.warnings
        assert image.pixels[:4, -4:].mean() < 30 < 150 < image.pixels[-20:, 118:138].mean()

    study = phantom_study(1, 7)
    parsed = parse_report(reports[study.accession])
    assert (parsed.findings, parsed.impression) == (study.findings, study.impression)
