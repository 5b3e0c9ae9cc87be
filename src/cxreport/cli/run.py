from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from cxreport.params import Params
    from cxreport.workspace import Workspace


def command(
    data: Annotated[
        list[Path] | None, typer.Option(help="An export or a public data set. Repeat for several.")
    ] = None,
    profile: Annotated[str | None, typer.Option(help="default, paper, r2gen or tiny.")] = None,
    assignments: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Any setting of params.yaml.")
    ] = None,
) -> None:
    """Record the settings in params.yaml, and run the pipeline."""
    from cxreport import params, pipeline
    from cxreport.workspace import Workspace

    workspace = Workspace.here()
    with pipeline.one_run_at_a_time(workspace):
        settings = requested_settings(workspace, data, profile, assignments)
        params.save(settings, workspace.params_file)
        pipeline.reproduce(workspace)
    _show_outcome(workspace, settings)


def requested_settings(
    workspace: Workspace, data: list[Path] | None, profile: str | None, assignments: list[str] | None
) -> Params:
    from cxreport import params
    from cxreport.errors import CxreportError

    settings = params.load(workspace.params_file)
    if profile:
        settings = params.with_profile(settings, profile)
    if missing := [path for path in data or [] if not path.exists()]:
        raise CxreportError(f"{missing[0]} does not exist. Give --data the folder of an export.")
    if data:
        settings = params.overlay(settings, {"data": {"path": [str(path.resolve()) for path in data]}})
    for assignment in assignments or []:
        settings = params.overlay(settings, params.assignment(assignment), f"--set {assignment}")
    return settings


def _show_outcome(workspace: Workspace, settings: Params) -> None:
    import shlex
    import shutil
    import sys

    from cxreport.console import say
    from cxreport.registry.registry import Registry
    from cxreport.stages import report

    print(f"\n{report.table(workspace)}\n")
    registry = Registry(workspace.private("registry"))
    champion = registry.champion()
    print(f"The champion is {champion}.\n" if champion else f"{registry.why_no_champion()}\n")
    example = "FILE..."
    if champion and not settings.data.path:
        example = _draft_an_unseen_phantom(workspace, settings, champion.bundle)
    on_path = shutil.which("cxreport") == str(Path(sys.executable).with_name("cxreport"))
    activate = "" if on_path else f" && source {shlex.quote(sys.prefix)}/bin/activate"
    say(
        "Next:\n"
        f"  cd {shlex.quote(str(workspace.root))}{activate}\n"
        f"  {'cxreport predict ' + example:34}# draft a report\n"
        f"  {'cxreport serve':34}# serve the champion over HTTP\n"
        f"  {'cxreport run --data PATH':34}# train on your own archive\n"
        f"The full evaluation is in {workspace.reports / 'index.html'}"
    )


def _draft_an_unseen_phantom(workspace: Workspace, settings: Params, bundle: Path) -> str:
    from itertools import count

    from cxreport.data.phantoms.study import phantom_study
    from cxreport.inference.predictor import Predictor, Study

    later = (phantom_study(settings.phantoms.seed + 1, index) for index in count())
    phantom = next(study for study in later if study.drawn)
    folder = workspace.root / "example"
    folder.mkdir(exist_ok=True)
    for number, content in enumerate(phantom.files, start=1):
        (folder / f"{number}.dcm").write_bytes(content)
    [draft] = Predictor.load(bundle).predict([Study(phantom.files, phantom.indication)])
    print(f"An unseen phantom, whose true report is:\n{phantom.findings}\n\nThe champion's draft:\n{draft}\n")
    return folder.name
