from bundles import sealed
from evidence import evidence_of, findings, misread, reports

from cxreport.params import Params
from cxreport.stages import promote
from cxreport.workspace import Workspace


def test_a_run_says_why_its_model_did_not_replace_the_champion(tmp_path, capsys):
    workspace, truth = Workspace(tmp_path), findings()
    for model, mistakes in {"vti": 0.02, "grounded": 0.15}.items():
        sealed(workspace.output("package", model) / "bundle", model)
        evidence_of(reports(misread(truth, mistakes)), reports(truth)).save(
            workspace.output("evaluate", model)
        )
        promote.run(workspace, Params(candidates=[model]))
    said = " ".join(capsys.readouterr().err.split())
    assert "The gate refused version 2 (grounded). On 150 shared studies" in said
    assert said.endswith("The champion is version 1 (vti).")
