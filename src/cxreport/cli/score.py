from pathlib import Path
from typing import Annotated, Literal

import typer


def command(
    file: Annotated[
        Path,
        typer.Argument(help="Columns id, reference, generated; and patient, if some have several studies."),
    ],
    protocol: Annotated[
        Literal["r2gen", "plain", "as-is"],
        typer.Option(help="How text becomes tokens. as-is splits on spaces and changes nothing."),
    ] = "r2gen",
    meteor: Annotated[bool, typer.Option(help="METEOR needs Java, and a few seconds to start.")] = True,
    uncertain: Annotated[
        Literal["present", "absent"], typer.Option(help="How a hedged finding counts.")
    ] = "present",
    max_characters: Annotated[int, typer.Option(min=1, help="The longest report.")] = 20_000,
    as_json: Annotated[bool, typer.Option("--json", help="Print every score and interval as JSON.")] = False,
) -> None:
    """Score anyone's drafts against their references, beside controls."""
    import json

    from cxreport.evaluation.drafts_file import NAME, score_file
    from cxreport.evaluation.settings import EvaluateSettings
    from cxreport.evaluation.table import text_table
    from cxreport.settings import Limits

    settings = EvaluateSettings(meteor=meteor, uncertain_is_present=uncertain == "present")
    card = score_file(file, protocol, settings, Limits(report_characters=max_characters))
    drafts = card.systems[NAME]
    if as_json:
        print(json.dumps({"meteor": None, **drafts.values(drafts.metrics), **card.model_dump()}))
    else:
        print(text_table(card))
