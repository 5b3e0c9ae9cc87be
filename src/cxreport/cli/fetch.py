from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

OPEN_I = "https://openi.nlm.nih.gov/imgs/collections"


class DataSet(StrEnum):
    IU = "iu"


def command(
    data_set: Annotated[DataSet, typer.Argument(metavar="NAME", help="iu: Open-i's Indiana collection.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the archives go.")] = Path("iu-xray"),
    mirror: Annotated[str, typer.Option(metavar="URL", help="The folder that serves them.")] = OPEN_I,
) -> None:
    """Download a public data set (about 1.4 GB). Run it again to resume."""
    import shlex

    from cxreport.console import say
    from cxreport.data.download import fetch_iu

    say("The Indiana University collection, from the U.S. National Library of Medicine (CC BY-NC-ND 4.0).")
    fetch_iu(out, mirror)
    print(out)
    say(f"Next: cxreport run --data {shlex.quote(str(out))}")
