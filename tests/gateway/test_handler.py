import pytest

from cxreport.errors import Refusal
from cxreport.gateway.handler import answer_each, study_from
from cxreport.inference.study import Study


class Faulty:
    """Echoes each study's indication, and has a bug that one of them meets."""

    def __init__(self, lasting=False):
        self.lasting = lasting

    def predict(self, studies):
        for study in studies:
            if "^" in study.indication:
                raise KeyError(study.indication)
        return [study.indication for study in studies]

    def warm_up(self):
        if self.lasting:
            raise RuntimeError


STUDIES = [Study([], indication) for indication in ("cough", "DOE^JANE", "fever")]


def test_a_study_that_meets_a_bug_fails_alone_and_is_not_quoted(capsys):
    first, second, third = answer_each(Faulty(), STUDIES)
    assert (first, second.reason.code, third) == ("cough", "internal_error", "fever")
    told = capsys.readouterr().err
    assert "KeyError" in told
    assert "JANE" not in told + second.reason.message


def test_a_worker_that_can_no_longer_draft_exits_so_that_it_is_replaced():
    with pytest.raises(SystemExit):
        answer_each(Faulty(lasting=True), STUDIES)


def test_a_stock_torchserve_takes_each_field_as_an_image_but_the_indication():
    fields = {"pa": bytearray(b"1"), "indication": bytearray("fièvre".encode()), "ll": bytearray(b"2")}
    assert study_from(fields, {"Content-Length": "400"}) == Study([b"1", b"2"], "fièvre")


def test_a_stock_torchserve_never_opens_a_file_that_a_caller_names():
    [image] = study_from({"body": {"images": ["scan.dcm"]}}, {}).images
    assert isinstance(image, bytes)


def test_an_image_that_torchserve_dropped_refuses_the_study():
    with pytest.raises(Refusal, match="field name of its own"):
        study_from({"image": bytearray(9000)}, {"content-length": "18400"})
