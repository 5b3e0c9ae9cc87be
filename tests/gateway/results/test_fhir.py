import pytest
from dicom_files import dicom, raster, scene
from fhir.resources.R4B.diagnosticreport import DiagnosticReport
from pacs import NOT_ASSESSED, WARNING, a_draft

from cxreport.gateway.formats import RENDERERS
from cxreport.gateway.job import Job
from cxreport.inference.draft import NOTICE


@pytest.fixture
def report_of(tmp_path):
    def render(image):
        (file := tmp_path / "image").write_bytes(image)
        body = RENDERERS["application/fhir+json"](a_draft(), Job(images=[file]))
        return DiagnosticReport.model_validate_json(body)

    return render


def test_a_report_is_partial_and_names_its_patient_order_and_study(report_of):
    tags = {
        "PatientID": "0042",
        "AccessionNumber": "A1",
        "StudyInstanceUID": "2.25.7",
        "StudyDate": "20240229",
    }
    report = report_of(dicom(scene(), **tags))
    assert report.status == "partial" and str(report.effectiveDateTime) == "2024-02-29"
    references = [report.subject, *report.basedOn, *report.imagingStudy]
    assert [one.identifier.value for one in references] == ["0042", "A1", "urn:oid:2.25.7"]


def test_both_forms_of_the_text_carry_the_notice_the_warnings_and_what_was_not_assessed(report_of):
    report = report_of(raster(scene()))
    assert report.subject is None and report.conclusion.startswith(NOTICE)
    assert all(text in report.conclusion for text in (WARNING, "left pleural effusion", NOT_ASSESSED))
    assert report.presentedForm[0].data.decode() == report.conclusion
