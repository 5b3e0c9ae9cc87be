"""Registers the run's bundles and applies the gate. It is the only stage with a side effect."""

from cxreport.console import say
from cxreport.inference.bundle import Bundle
from cxreport.params import Params
from cxreport.registry.promotion import promote_the_best
from cxreport.registry.registry import Registry
from cxreport.workspace import Workspace, in_experiment


def run(workspace: Workspace, params: Params) -> None:
    if in_experiment():
        say("An experiment promotes nothing. To offer its models to the gate, apply it and run `dvc repro`.")
        return
    registry = Registry(workspace.private("registry"))
    with registry.locked():
        candidates = [
            registry.add(
                Bundle.open(workspace.output("package", model) / "bundle"),
                workspace.output("evaluate", model),
            )
            for model in params.candidates
        ]
        promote_the_best(registry, candidates, params.promote)
    champion, verdicts = registry.champion(), registry.history.state().verdicts
    for version in candidates:
        if registry.retired(version):
            say(f"This workspace has had real data, so {version}, a model of phantoms, is not offered.")
        elif champion and version != champion and (objections := verdicts[version.number].reasons):
            say(f"The gate refused {version}. {' '.join(objections)}")
    if champion:
        say(f"The champion is {champion}.")
    else:
        say("No model has passed the gate. See `cxreport models`.")
