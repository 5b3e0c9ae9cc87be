from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cxreport.errors import CxreportError

if TYPE_CHECKING:
    from cxreport.params import Params


def command(
    file: Annotated[Path, typer.Argument(help="A DICOM, PNG or JPEG file.")],
    out: Annotated[Path, typer.Option(help="The PNG file to write.")],
) -> None:
    """Write the 8-bit picture that the model would get."""
    from PIL import Image

    from cxreport import atomic, console
    from cxreport.imaging.read import read_radiograph
    from cxreport.imaging.views import view_of

    settings = _settings_here()
    radiograph = read_radiograph(file, settings.pixels, settings.limits)
    if out.exists() and (out.samefile(file) or not out.is_file()):
        raise CxreportError(f"{out} is the image itself, or is not a file. Give --out another name.")
    with atomic.replacing(out) as scratch:
        Image.fromarray(radiograph.pixels).save(scratch, "PNG")
    for warning in radiograph.warnings:
        console.say(f"Warning: {warning}")
    console.say(
        f"Wrote {out}: a {view_of(radiograph)} view, from {radiograph.rows} x {radiograph.columns} pixels."
    )


def _settings_here() -> Params:
    """A workspace's settings, with the recipe that its images were ingested by. Elsewhere, the defaults."""
    import json

    from cxreport import params
    from cxreport.workspace import Workspace

    try:
        workspace = Workspace.here()
    except CxreportError:
        return params.Params()
    settings = params.load(workspace.params_file)
    summary = workspace.output("ingest") / "summary.json"
    if not summary.exists():
        return settings
    return params.overlay(settings, {"pixels": json.loads(summary.read_bytes())["pixels"]}, summary.name)
