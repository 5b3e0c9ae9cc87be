from pathlib import Path
from typing import Annotated

import typer


def command(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="An export or a public data set.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the tables go. A rerun reads what is new.")],
    assignments: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="A setting under data, pixels or limits."),
    ] = None,
) -> None:
    """Read an export, with no workspace, into studies.parquet, rejected.csv and summary.json."""
    from cxreport import params
    from cxreport.data import listing
    from cxreport.data.ingest import ingest
    from cxreport.workspace import Workspace

    settings = params.Params()
    for assignment in assignments or []:
        settings = params.overlay(settings, params.assignment(assignment), f"--set {assignment}")
    folders = listing.export_folders(paths, out)
    out.mkdir(parents=True, exist_ok=True)
    summary = ingest(
        folders,
        settings.data,
        settings.pixels,
        settings.limits,
        split_file=Path(settings.data.split_file) if settings.data.split_file else None,
        private=Workspace(out.absolute()).private(""),
        out=out,
        rejected=out / "rejected.csv",
    )
    print(summary.model_dump_json(indent=2))
