"""Gathers one model's evidence on each held-out split, and what its bundle needs of the validation split."""

import json
from pathlib import Path

import pandas as pd

from cxreport.errors import CxreportError
from cxreport.evaluation.drafting import gather
from cxreport.evaluation.evidence import Evidence
from cxreport.evaluation.protocol import Protocol
from cxreport.evaluation.scorecard import SCORECARD_FILE
from cxreport.evaluation.scoring import Comparison, System, score
from cxreport.evaluation.traits import traits
from cxreport.inference.bundle import REFERENCE
from cxreport.params import Params
from cxreport.stages import controls
from cxreport.workspace import Workspace


def run(workspace: Workspace, params: Params, model: str) -> None:
    # Late, so that the readers below need no torch.
    from cxreport.stages.drafter import Drafter
    from cxreport.stages.reference import reference_signals

    drafter = Drafter(workspace, model)
    for split, studies in controls.splits(workspace).items():
        protocol = Protocol(
            split=split,
            sections=params.text.sections,
            tokens=params.text.tokens,
            uncertain_is_present=params.evaluate.uncertain_is_present,
        )
        found = gather(model, drafter, studies, protocol, params.evaluate.shuffles)
        folder = _folder(workspace, model, split)
        found.save(folder)
        if split == "validation":
            (card,) = score([comparison([found], studies)])  # for the model card, which has no METEOR
            (folder / SCORECARD_FILE).write_text(card.model_dump_json(), encoding="utf-8")
            (folder / REFERENCE).write_text(json.dumps(reference_signals(workspace, drafter)))


def evidence(workspace: Workspace, model: str, split: str = "validation") -> Evidence:
    return Evidence.load(_folder(workspace, model, split))


def comparison(models: list[Evidence], studies: pd.DataFrame) -> Comparison:
    """Sets each model against its own shuffled control, the shared controls and the other models."""
    drafted, served, shuffled = [], [], []
    for each in models:
        if each.studies != list(studies["study"]) or each.protocol != models[0].protocol:
            raise CxreportError(f"The evaluation of {each.model} is out of date. Run `cxreport run`.")
        control = System(f"{each.model}_shuffled", each.shuffled_drafts, labels=each.labels["shuffled"])
        rivals = [other.model for other in models if other is not each]
        drafted.append(System(each.model, each.drafts, [control.name, *controls.NAMES, *rivals]))
        served.append(
            System(f"{each.model}_served", each.served, facts={"sentences_withheld": each.withheld})
        )
        shuffled.append(control)
    systems = [*drafted, *served, *shuffled, *(System(name, list(studies[name])) for name in controls.NAMES)]
    return Comparison(models[0].protocol, models[0].references, models[0].patients, systems, traits(studies))


def _folder(workspace: Workspace, model: str, split: str) -> Path:
    return workspace.output("evaluate", model) / ("" if split == "validation" else split)
