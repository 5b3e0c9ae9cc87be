import json

from bundles import sealed
from evidence import evidence_of, findings, misread, reports
from typer.testing import CliRunner

from cxreport.cli.main import app
from cxreport.params import Params
from cxreport.stages import promote
from cxreport.workspace import Workspace


def test_the_list_tells_retired_versions_from_the_champion_and_the_refused(tmp_path, monkeypatch):
    workspace, truth = Workspace(tmp_path), findings()
    for model, mistakes, synthetic in [
        ("vti", 0, True),
        ("grounded", 0.02, False),
        ("orthogonal", 0.5, False),
    ]:
        sealed(workspace.output("package", model) / "bundle", model, synthetic=synthetic)
        evidence = evidence_of(reports(misread(truth, mistakes)), reports(truth))
        evidence.save(workspace.output("evaluate", model))
        promote.run(workspace, Params(candidates=[model]))
    for name in ("dvc.yaml", "params.yaml"):
        (tmp_path / name).touch()
    monkeypatch.chdir(tmp_path)

    rows = map(json.loads, CliRunner().invoke(app, ["models", "--json"]).stdout.splitlines())
    assert [(row["model"], row["gate"], row["roles"]) for row in rows] == [
        ("vti", "retired", []),
        ("grounded", "passed", ["champion"]),
        ("orthogonal", "refused", []),
    ]
    assert json.loads(CliRunner().invoke(app, ["models", "grounded", "--json"]).stdout)["version"] == 2
