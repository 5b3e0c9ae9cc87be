"""Gathers one trained model into a bundle, and the bundle into a .mar."""

import json
import shutil
from importlib.metadata import version

from cxreport.data.summary import Summary
from cxreport.evaluation.scorecard import SCORECARD_FILE, Scorecard
from cxreport.fingerprint import code_fingerprint
from cxreport.inference.bundle import CARD, COMPETENCE, REFERENCE, SHARED_ENCODER_FILE, Bundle, Lineage
from cxreport.params import Params
from cxreport.registry.archive import write_mar
from cxreport.registry.card import model_card
from cxreport.workspace import Workspace


def run(workspace: Workspace, params: Params, model: str) -> None:
    folder, evaluated = workspace.output("package", model) / "bundle", workspace.output("evaluate", model)
    shutil.rmtree(folder, ignore_errors=True)
    for part in (workspace.output("train", model), workspace.output("classify"), workspace.output("screen")):
        shutil.copytree(part, folder, copy_function=shutil.copyfile, dirs_exist_ok=True)
    shutil.copyfile(workspace.output("encode") / "encoder.safetensors", folder / SHARED_ENCODER_FILE)
    shutil.copyfile(evaluated / REFERENCE, folder / REFERENCE)

    data = Summary.load(workspace.output("ingest"))
    lineage = _lineage(data, params, model)
    scores = Scorecard.model_validate_json((evaluated / SCORECARD_FILE).read_bytes())
    competence = json.loads((folder / COMPETENCE).read_bytes())
    (folder / CARD).write_text(model_card(model, data, lineage, scores, competence), encoding="utf-8")
    write_mar(Bundle.seal(folder, model, data.synthetic, lineage), folder.with_name("cxreport.mar"))


def _lineage(data: Summary, params: Params, model: str) -> Lineage:
    settings = params.model_dump(mode="json", include={"text", "encoder", "classify", "screen", "train"})
    settings["pixels"] = data.pixels.model_dump(mode="json")
    settings["model"] = getattr(params.models, model).model_dump(mode="json")
    return Lineage(
        data_hash=data.data_hash,
        code_version=version("cxreport"),
        code_hash=code_fingerprint("cxreport.stages.train"),
        params=settings,
    )
