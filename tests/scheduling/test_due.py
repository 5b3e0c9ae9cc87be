"""Which stages the flows hand to DVC, on a small graph of the same shape as ours."""

import pytest
from dvc.repo import Repo

from cxreport import pipeline
from cxreport.errors import CxreportError
from cxreport.workspace import Workspace

GRAPH = """
stages:
  scan: {cmd: cp export scan, always_changed: true, outs: [scan]}
  train:
    foreach: [a, b]
    do: {cmd: "cat scan ${item}.txt > ${item}", deps: [scan, "${item}.txt"], outs: ["${item}"]}
  package: {cmd: cat a b > package, deps: [a, b], outs: [package]}
  promote: {cmd: "true", always_changed: true, deps: [package]}
"""


@pytest.mark.integration
@pytest.mark.filterwarnings("ignore::DeprecationWarning:dvc")
def test_only_what_a_change_reaches_is_due_and_the_scan_is_not_repeated(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in {"dvc.yaml": GRAPH, "export": "1", "a.txt": "a", "b.txt": "b"}.items():
        (tmp_path / name).write_text(text)
    workspace = Workspace(tmp_path)
    with Repo.init(str(tmp_path), no_scm=True) as repo:
        assert pipeline.due(workspace) == ["scan", "train@a", "train@b", "package", "promote"]
        repo.reproduce()
    assert pipeline.models(workspace) == ["a", "b"]
    assert pipeline.outdated(workspace) == set()

    (tmp_path / "b.txt").write_text("changed")
    assert pipeline.due(workspace) == ["train@b", "package", "promote"]
    assert pipeline.due(workspace, "train@a") == ["train@a"]
    with pytest.raises(CxreportError, match="no stage train@c"):
        pipeline.due(workspace, "train@c")
