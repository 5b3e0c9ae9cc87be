import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from cxreport.settings import Limits


def command(
    paths: Annotated[
        list[Path], typer.Argument(metavar="PATH", help="DICOM, PNG or JPEG files, or folders.")
    ],
    each: Annotated[bool, typer.Option("--each", help="Make every file its own study.")] = False,
    model: Annotated[
        str | None,
        typer.Option(help="A model's name, a version or a bundle's folder. The default is the champion."),
    ] = None,
    indication: Annotated[str, typer.Option(help="Why the study was ordered.")] = "",
    variants: Annotated[int, typer.Option(min=0, help="Also write this many other wordings.")] = 0,
    explain: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write heat maps for sentences and words here.")
    ] = None,
    raw: Annotated[
        bool, typer.Option("--raw", help="Also give the text as it was before the draft checks.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON draft a line.")] = False,
) -> None:
    """Draft reports. DICOM files are grouped by study; up to three other images are one study."""
    import json

    from cxreport.console import say, track
    from cxreport.inference.grouping import group_into_studies

    groups = group_into_studies(paths, each)
    bundle, limits = _bundle_and_limits(model)

    from cxreport.inference.draft import Draft
    from cxreport.inference.overlays import write_overlays
    from cxreport.inference.predictor import Predictor, Study

    studies = [
        Study(files, indication, variants, heat_maps=bool(explain), raw=raw or bool(explain))
        for files in groups
    ]
    results = Predictor.load(bundle, limits=limits).stream(studies)
    if len(studies) > 1:
        results = track(results, "Drafting", len(studies))
    refused = False
    for files, result in zip(groups, results, strict=True):
        refused |= not isinstance(result, Draft)
        if explain and isinstance(result, Draft):
            write_overlays(result, files, explain / result.id, limits)
            say(f"The heat maps are in {explain / result.id}")
            result.raw = result.raw if raw else None
        if as_json:
            print(json.dumps(result.model_dump() | {"source": list(map(str, files))}))
        else:
            print(f"== {', '.join(map(typer.format_filename, files))}\n{result}\n")
    if refused:
        raise typer.Exit(1)


def _bundle_and_limits(model: str | None) -> tuple[Path, Limits]:
    from cxreport import params
    from cxreport.inference.bundle import MANIFEST
    from cxreport.registry.registry import Registry
    from cxreport.settings import Limits
    from cxreport.workspace import Workspace

    # A folder of images may be called 3, as a version is.
    folder = Path(model) if model and (os.sep in model or Path(model, MANIFEST).exists()) else None
    if folder and not (Path("params.yaml").exists() and Path("dvc.yaml").exists()):
        return folder, Limits()
    workspace = Workspace.here()
    registry = Registry(workspace.private("registry"))
    bundle = folder or (registry.find(model) if model else registry.required_champion()).bundle
    return bundle, params.load(workspace.params_file).limits
