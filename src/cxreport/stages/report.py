"""Scores all the models beside their controls, and writes reports/."""

import json

from cxreport import atomic
from cxreport.inference.bundle import COMPETENCE
from cxreport.params import Params
from cxreport.text.findings import ABNORMAL
from cxreport.workspace import Workspace


def run(workspace: Workspace, params: Params) -> None:
    # Late, so that `table` stays light.
    from cxreport.evaluation.reports import outputs
    from cxreport.evaluation.reports.gallery import gallery_page
    from cxreport.evaluation.reports.page import evaluation_page
    from cxreport.evaluation.reports.recency import Recency
    from cxreport.evaluation.scoring import score
    from cxreport.registry.gate import judge
    from cxreport.stages import controls, evaluate, ingest, prepare

    splits = controls.splits(workspace)
    evidence = {
        split: [evaluate.evidence(workspace, model, split) for model in params.candidates] for split in splits
    }
    texts = prepare.texts(workspace)
    cards = score(
        [evaluate.comparison(evidence[split], studies) for split, studies in splits.items()],
        training=list(texts.loc[texts["split"] == "train", "reference"]),
        with_meteor=params.evaluate.meteor,
    )

    folder, validation = workspace.reports, splits["validation"]
    curves = {model: workspace.output("curves", model) / "plots" / "metrics" for model in params.candidates}
    outputs.write_scores(cards, folder)
    outputs.write_plots(cards[0], curves, folder / "plots")
    test_ids = list(splits["test"]["public_id"]) if "test" in splits else []
    outputs.write_drafts(evidence.get("test", []), test_ids, folder / "drafts")

    synthetic = bool(validation["synthetic"].any())
    verdicts = {each.model: judge(each, None, params.promote) for each in evidence["validation"]}
    drafted = int((texts["split"] == "validation").sum()) - len(validation)
    recency = Recency.of(validation["year"], ingest.studies(workspace)["year"], drafted)
    page = evaluation_page(cards, verdicts, curves, synthetic, recency, _never_assessed(workspace))
    (folder / "index.html").write_text(page, encoding="utf-8")
    store, images = ingest.image_store(workspace), list(validation["images"])
    gallery = gallery_page(
        evidence["validation"], list(validation["public_id"]), lambda row: store.get(images[row]), synthetic
    )
    atomic.write_text(folder / "gallery.html", gallery)


def table(workspace: Workspace) -> str:
    return (workspace.reports / "scores.txt").read_text(encoding="utf-8").rstrip()


def _never_assessed(workspace: Workspace) -> list[str]:
    """Neither with a lateral view nor without."""
    cases = json.loads((workspace.output("classify") / COMPETENCE).read_bytes()).values()
    return [finding for finding in ABNORMAL if not any(case[finding]["assessed"] for case in cases)]
