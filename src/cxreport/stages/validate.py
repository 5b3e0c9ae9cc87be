"""Stops the pipeline before training if the data is unsound."""

import json
from dataclasses import asdict

import pandas as pd

from cxreport import atomic, console
from cxreport.data.study import SPLITS
from cxreport.data.validation.results import page, validate
from cxreport.data.validation.suites import suites
from cxreport.errors import CxreportError
from cxreport.params import Params
from cxreport.workspace import Workspace


def run(workspace: Workspace, params: Params) -> None:
    ingested = workspace.output("ingest")
    studies, images = (pd.read_parquet(ingested / f"{name}.parquet") for name in ("studies", "images"))
    splits = [split for split in SPLITS if split != "test" or params.data.test_share]
    results = [
        result for suite in suites(studies, images, params.validation, splits) for result in validate(suite)
    ]
    atomic.write_text(workspace.reports / "validation.html", page(results))

    if failed := [result for result in results if not result.passed]:
        first = failed[0]
        raise CxreportError(
            f'The data failed {len(failed)} of {len(results)} checks. The first expects "{first.claim}", but '
            f"{first.found}. {first.remedy} All are listed in reports/validation.html."
        )
    passed = json.dumps([asdict(result) for result in results], indent=1)
    atomic.write_text(workspace.output("validate") / "results.json", passed)
    console.say(f"The data passed all {len(results)} checks.")
