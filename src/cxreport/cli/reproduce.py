from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cxreport.cli.run import requested_settings

if TYPE_CHECKING:
    from cxreport.evaluation.scorecard import Scorecard
    from cxreport.params import Params
    from cxreport.workspace import Workspace


def command(
    data: Annotated[list[Path] | None, typer.Option(help="As for `run`.")] = None,
    profile: Annotated[str | None, typer.Option(help="As for `run`.")] = None,
    assignments: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="As for `run`.")
    ] = None,
    seeds: Annotated[int, typer.Option(min=1, help="How many times each model is trained.")] = 3,
) -> None:
    """Print the two papers' tables for your data. The workspace and the registry stay as they are."""
    import time

    from cxreport import console, params, pipeline
    from cxreport.training import ablations
    from cxreport.workspace import Workspace

    workspace = Workspace.here()
    started = time.strftime("%Y%m%d-%H%M%S")
    results = []
    with pipeline.one_run_at_a_time(workspace):
        settings = requested_settings(workspace, data, profile, assignments)
        for experiment in ablations.EXPERIMENTS:
            runs = []
            for seed in range(settings.train.seed, settings.train.seed + seeds):
                name = f"reproduce-{started}-{experiment.name}-seed{seed}"
                console.say(f"\nExperiment {name}: {', '.join(experiment.rows.values())}")
                changes = experiment.changes(settings.models, seed)
                runs.append(_run(workspace, name, params.overlay(settings, changes)))
            results.append((experiment, runs))
    for split in runs[0]:
        print(ablations.table([(one, [run[split] for run in runs]) for one, runs in results]), end="\n\n")


def _run(workspace: Workspace, name: str, settings: Params) -> dict[str, Scorecard]:
    """One DVC experiment, in a temporary copy of the workspace. Gives its scorecard for each split."""
    import json

    from dvc.api import DVCFileSystem

    from cxreport import params, pipeline
    from cxreport.errors import CxreportError
    from cxreport.evaluation.scorecard import Scorecard

    recorded = dict(_leaves(params.load(workspace.params_file).model_dump(mode="json")))
    overrides = [
        f"--set-param=++{key}={json.dumps(value, ensure_ascii=False)}"
        for key, value in _leaves(settings.model_dump(mode="json"))
        if key not in recorded or recorded[key] != value
    ]
    if pipeline.dvc(workspace, "exp", "run", "--temp", "--name", name, *overrides, "report"):
        raise CxreportError(f"The experiment {name} stopped, for the reason above. Finished stages are kept.")
    scores = DVCFileSystem(str(workspace.root), rev=name).read_text("reports/scores.json")
    return {split: Scorecard.model_validate(card) for split, card in json.loads(scores).items()}


def _leaves(tree: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in tree.items():
        yield from _leaves(value, f"{prefix}{key}.") if isinstance(value, dict) else [(prefix + key, value)]
