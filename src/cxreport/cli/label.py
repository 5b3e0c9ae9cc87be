from pathlib import Path
from typing import Annotated

import typer


def command(
    file: Annotated[Path, typer.Argument(help="A CSV or xlsx table with the columns id and report.")],
    max_characters: Annotated[int, typer.Option(min=1, help="The longest report.")] = 20_000,
) -> None:
    """Label reports with the 14 CheXpert findings: 1 present, 0 absent, -1 uncertain, blank unmentioned."""
    import csv
    import sys

    from cxreport import console
    from cxreport.data.tables import as_text, read_table
    from cxreport.errors import CxreportError
    from cxreport.text.findings import FINDINGS
    from cxreport.text.labeler import label

    columns = {"id": ["id"], "report": ["report"]}
    table = read_table(file, columns, required=columns)
    too_long = table.index[table["report"].str.len() > max_characters]
    if len(too_long):
        raise CxreportError(
            f"The report at line {too_long[0]} of {file.name} has more than {max_characters:,} characters. "
            "Check that the row holds one report, or raise --max-characters."
        )

    output = csv.writer(sys.stdout, lineterminator="\n")
    output.writerow(["id", *FINDINGS])
    unread = 0
    rows = zip(table["id"], table["report"], strict=True)
    for name, report in console.track(rows, "Labelling", len(table)):
        labels = label(report)
        unread += not labels
        output.writerow([as_text(name), *(labels.get(finding, "") for finding in FINDINGS)])
    if unread:
        cause = "the text is empty, or not an English chest report"
        console.say(f"{unread:,} of {len(table):,} rows are blank: {cause}.")
