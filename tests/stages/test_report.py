import json
import shutil
import subprocess
import sys

import pandas as pd
import pytest
from playwright.sync_api import sync_playwright
from programs import cxreport, dvc

from cxreport import params
from cxreport.stages import controls, evaluate, prepare, report
from cxreport.workspace import Workspace

pytestmark = pytest.mark.integration

KEYS = {f"bleu_{n}" for n in (1, 2, 3, 4)} | {"rouge_1", "rouge_2", "rouge_l", "cider", "order_f"}
KEYS |= {"macro_f1", "micro_f1", "distinct_reports"}


def metrics(folder):
    return json.loads((folder / "reports/metrics.json").read_text())


@pytest.fixture
def copy(trained_workspace, tmp_path):
    return Workspace(shutil.copytree(trained_workspace, tmp_path / "copy", symlinks=True))


def test_models_and_controls_have_plain_numbers_for_each_split(trained_workspace):
    found = metrics(trained_workspace)
    assert {"vti", "vti_shuffled", "constant", "constant_clinical", "random", "retrieval"} <= set(found)
    for splits in found.values():
        assert list(splits) == ["validation", "test"]
        for scores in splits.values():
            assert set(scores) >= KEYS
            assert all(isinstance(value, int | float) for value in scores.values())


def test_scoring_the_drafts_file_gives_the_pipelines_numbers(trained_workspace):
    arguments = ["score", "reports/drafts/vti.csv", "--protocol", "plain", "--no-meteor", "--json"]
    found = json.loads(cxreport(*arguments, cwd=trained_workspace).stdout)
    expected = metrics(trained_workspace)["vti"]["test"]
    assert {key: found[key] for key in expected} == expected


def test_the_stages_that_run_no_network_do_not_pay_for_importing_torch():
    script = (
        "import sys; from cxreport.stages import controls, evaluate, package, promote; print(*sys.modules)"
    )
    assert "torch" not in subprocess.check_output([sys.executable, "-c", script], text=True).split()


def test_controls_are_training_reports(trained_workspace):
    workspace = Workspace(trained_workspace)
    training = set(prepare.texts(workspace).query("split == 'train'")["reference"])
    written = pd.concat(controls.splits(workspace).values())[controls.NAMES]
    assert set(written.to_numpy().ravel()) <= training


def test_aggregate_outputs_hold_no_report_and_no_study(trained_workspace):
    studies = pd.concat(controls.splits(Workspace(trained_workspace)).values())
    private = set(studies[["study", "patient", "public_id", "reference", "constant"]].to_numpy().ravel())
    for name in ("index.html", "metrics.json", "scores.json", "scores.txt"):
        text = (trained_workspace / "reports" / name).read_text()
        assert not [each for each in private if each in text]


def test_the_page_gives_a_verdict_and_leads_to_the_gallery_offline(trained_workspace):
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        pictures_show = "[...document.images].map(image => image.naturalWidth > 0)"
        page.goto((trained_workspace / "reports/index.html").as_uri())
        assert "the synthetic images better than chance" in page.inner_text(".headline")
        assert "This data is synthetic" in page.inner_text("main")
        assert set(page.evaluate(pictures_show)) == {True}
        page.click("text=The best and worst cases")
        page.wait_for_load_state()
        assert "Reference." in page.locator("article").first.inner_text()
        assert set(page.evaluate(pictures_show)) == {True}
    assert all(url.startswith(("file:", "data:")) for url in requests)


def test_dvc_reads_the_metrics_and_the_plots(copy):
    assert "vti.validation.micro_f1" in dvc("metrics", "show", cwd=copy.root).stdout
    shown = json.loads(dvc("plots", "show", "--json", cwd=copy.root).stdout)
    assert not shown.get("errors")
    assert {"reports/plots/findings/vti.csv", "reports/plots/lengths/references.csv"} <= set(shown["data"])
    assert any(name.startswith("reports/plots/training/vti") for name in shown["data"])


def test_with_the_test_split_off_nothing_of_it_is_drafted_or_shown(copy):
    before = metrics(copy.root)
    settings = params.overlay(
        params.load(copy.params_file), {"candidates": ["vti"], "evaluate": {"test": False}}
    )
    shutil.rmtree(copy.output("evaluate"))
    controls.run(copy, settings)
    evaluate.run(copy, settings, "vti")
    report.run(copy, settings)
    assert not list((copy.reports / "drafts").iterdir())
    assert not (copy.output("evaluate", "vti") / "test").exists()
    assert "split: test" not in (copy.reports / "index.html").read_text() + report.table(copy)
    assert metrics(copy.root)["vti"] == {"validation": before["vti"]["validation"]}
