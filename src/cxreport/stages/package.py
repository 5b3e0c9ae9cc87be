"""Gathers one trained model into a bundle, and the bundle into a .mar."""

import json
import shutil
from importlib.metadata import version

from cxreport.evaluation.table import text_table
from cxreport.fingerprint import code_fingerprint
from cxreport.inference.bundle import CARD, COMPETENCE, REFERENCE, SHARED_ENCODER_FILE, Bundle, Lineage
from cxreport.inference.signals import length_signals
from cxreport.monitoring.devices import device_label
from cxreport.monitoring.settings import MOST_ROWS
from cxreport.params import Params
from cxreport.registry.archive import write_mar
from cxreport.registry.card import model_card
from cxreport.stages import evaluate, ingest
from cxreport.stages.drafter import Drafter
from cxreport.text.sentences import split_sentences
from cxreport.workspace import Workspace


def run(workspace: Workspace, params: Params, model: str) -> None:
    folder = workspace.output("package", model) / "bundle"
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(workspace.output("train", model), folder, copy_function=shutil.copyfile)
    for stage in ("classify", "screen"):
        shutil.copytree(workspace.output(stage), folder, copy_function=shutil.copyfile, dirs_exist_ok=True)
    shutil.copyfile(workspace.output("encode") / "encoder.safetensors", folder / SHARED_ENCODER_FILE)

    (folder / REFERENCE).write_text(json.dumps(_reference(workspace, model)))

    summary = ingest.summary(workspace)
    shared = params.model_dump(mode="json", include={"text", "encoder", "classify", "screen", "train"})
    lineage = Lineage(
        data_hash=summary["data_hash"],
        code_version=version("cxreport"),
        code_hash=code_fingerprint("cxreport.stages.train"),
        params=shared
        | {"pixels": summary["pixels"], "model": getattr(params.models, model).model_dump(mode="json")},
    )
    scores = text_table(evaluate.scorecard(workspace, model))
    (folder / CARD).write_text(
        model_card(model, summary, lineage, scores, json.loads((folder / COMPETENCE).read_bytes())),
        encoding="utf-8",
    )
    write_mar(Bundle.seal(folder, model, summary["synthetic"], lineage), folder.with_name("cxreport.mar"))


def _reference(workspace: Workspace, model: str) -> dict[str, list[float | str | None]]:
    """Each signal's values for the validation studies, and the lengths of their real reports."""
    studies = (
        ingest.studies(workspace).query("split == 'validation'").set_index("study").fillna({"device": ""})
    )
    studies = studies.sample(min(len(studies), MOST_ROWS), random_state=0)
    rows = []
    for study, _, draft in Drafter(workspace, model).serve(list(studies.index)):
        device, findings, impression = studies.loc[study, ["device", "findings", "impression"]]
        lengths = length_signals(split_sentences(findings) + split_sentences(impression))
        real = {f"radiologist_{name}": value for name, value in lengths.items()}
        rows.append({**draft.signals, "device": device_label(device), **real})
    names = dict.fromkeys(name for row in rows for name in row)
    return {name: [row.get(name) for row in rows] for name in names}
