from pathlib import Path
from typing import Annotated

import typer

from cxreport.errors import CxreportError, Refusal


def command(
    paths: Annotated[list[Path], typer.Argument(exists=True, help="DICOM files, or folders of them.")],
) -> None:
    """Print the label under which monitoring knows each file's device, with its manufacturer and model."""
    from contextlib import suppress
    from itertools import chain

    from cxreport.data.reading import device_of
    from cxreport.imaging.read import read_tags
    from cxreport.monitoring.devices import device_label

    printed = set()
    entries = chain(paths, *(path.rglob("*") for path in paths))
    for file in filter(Path.is_file, entries):
        with suppress(Refusal):
            device = device_of([read_tags(file)])
            if device and (label := device_label(device)) not in printed:
                printed.add(label)
                print(f"{label}  {device!r}", flush=True)
    if not printed:
        raise CxreportError("None of these is a DICOM file that names its manufacturer or model.")
