"""Gathers one trained model into a bundle, and the bundle into a .mar."""

import json
import shutil
from collections.abc import Sequence
from importlib.metadata import version

from cxreport.evaluation.evidence import Evidence
from cxreport.evaluation.table import text_table
from cxreport.fingerprint import code_fingerprint
from cxreport.inference.bundle import CARD, COMPETENCE, REFERENCE, SHARED_ENCODER_FILE, Bundle, Lineage
from cxreport.inference.signals import length_signals
from cxreport.params import Params
from cxreport.registry.archive import write_mar
from cxreport.registry.card import model_card
from cxreport.stages import evaluate, ingest
from cxreport.text.sentences import split_sentences
from cxreport.workspace import Workspace


def run(workspace: Workspace, params: Params, model: str) -> None:
    folder = workspace.output("package", model) / "bundle"
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(workspace.output("train", model), folder, copy_function=shutil.copyfile)
    for stage in ("classify", "screen"):
        shutil.copytree(workspace.output(stage), folder, copy_function=shutil.copyfile, dirs_exist_ok=True)
    shutil.copyfile(workspace.output("encode") / "encoder.safetensors", folder / SHARED_ENCODER_FILE)

    evidence = Evidence.load(workspace.output("evaluate", model))
    radiologists = {f"radiologist_{name}": values for name, values in _lengths(evidence.references).items()}
    (folder / REFERENCE).write_text(json.dumps(_lengths(evidence.served) | radiologists))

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


def _lengths(reports: Sequence[str]) -> dict[str, list[float]]:
    rows = [length_signals(split_sentences(report)) for report in reports]
    return {name: [row[name] for row in rows] for name in rows[0]}
