import pytest
from hypothesis import given
from hypothesis import strategies as st

from cxreport import params
from cxreport.errors import CxreportError
from cxreport.params import Params
from cxreport.workspace import carried


def test_the_shipped_file_holds_every_default(tmp_path):
    params.save(Params(), tmp_path / "params.yaml")
    assert carried("params.yaml").read_text() == (tmp_path / "params.yaml").read_text(), "run `make params`"


def test_an_unknown_key_names_the_nearest_one(tmp_path):
    (tmp_path / "params.yaml").write_text("limits:\n  Images_Per_Stduy: 3\n")
    with pytest.raises(CxreportError, match=r"limits: .*'Images_Per_Stduy'.*'images_per_study'"):
        params.load(tmp_path / "params.yaml")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_from_a_windows_editor_reads_the_same(tmp_path, encoding):
    (tmp_path / "params.yaml").write_bytes("\r\nlimits:\r\n\r\n  images_per_study: 3\r\n".encode(encoding))
    assert params.load(tmp_path / "params.yaml").limits.images_per_study == 3


@pytest.mark.parametrize(
    "text",
    ["My settings\nlimits: {}", "limits: {}\nlimits: {}", "limits;3", "limits: [1", "limits: 2024-13-01"],
)
def test_a_broken_file_is_an_error_that_names_it(tmp_path, text):
    (tmp_path / "params.yaml").write_text(text)
    with pytest.raises(CxreportError, match=r"params\.yaml"):
        params.load(tmp_path / "params.yaml")


def test_saving_keeps_the_users_comments(tmp_path):
    file = tmp_path / "params.yaml"
    file.write_text("limits:\n  images_per_study: 3  # agreed with the PACS team\n")
    params.save(params.overlay(params.load(file), params.assignment("limits.report_characters=99")), file)
    assert "# agreed with the PACS team" in file.read_text()
    assert (params.load(file).limits.images_per_study, params.load(file).limits.report_characters) == (3, 99)


def test_profiles_do_not_stack_and_leave_other_settings_alone():
    mine = params.overlay(Params(), {"limits": {"images_per_study": 3}})
    after_tiny = params.with_profile(params.with_profile(mine, "tiny"), "r2gen")
    assert after_tiny == params.overlay(mine, params.profile("r2gen"))
    assert params.with_profile(after_tiny, "default") == mine


def test_an_unknown_candidate_is_refused_before_anything_runs():
    with pytest.raises(CxreportError, match="orthogonal"):
        params.overlay(Params(), params.assignment("candidates=[vti, orthoganol]"))


@given(st.text(max_size=30))
def test_any_assignment_gives_settings_or_a_clear_error(value):
    try:
        changed = params.overlay(Params(), params.assignment(f"limits.images_per_study={value}"))
    except CxreportError as error:
        assert "images_per_study" in str(error)
    else:
        assert changed.limits.images_per_study > 0
