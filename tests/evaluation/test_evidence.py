import numpy as np
import pytest
from evidence import evidence_of, findings, reports

from cxreport.errors import CxreportError
from cxreport.evaluation.evidence import Evidence


@pytest.fixture
def evidence():
    return evidence_of(reports(findings(9, seed=1)), [*reports(findings(8)), "5 µm\nwide"])


def test_evidence_loads_as_it_was_saved(evidence, tmp_path):
    evidence.labels["draft"] = np.asfortranarray(evidence.labels["draft"])
    evidence.save(tmp_path)
    np.testing.assert_equal(vars(Evidence.load(tmp_path)), vars(evidence))


@pytest.mark.parametrize(
    ("file", "content", "cause"),
    [
        ("evidence.json", '{"format": 2}', "newer"),
        ("evidence.json", "{", "damaged"),
        ("evidence.safetensors", "", "damaged"),
    ],
)
def test_unreadable_evidence_is_a_clear_error(evidence, tmp_path, file, content, cause):
    evidence.save(tmp_path)
    (tmp_path / file).write_text(content)
    with pytest.raises(CxreportError, match=cause):
        Evidence.load(tmp_path)
