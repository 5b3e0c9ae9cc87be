"""Runs a suite with Great Expectations, and keeps counts alone: its own results can quote cells."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import great_expectations as gx
from great_expectations.data_context.types.base import (
    DataContextConfig,
    InMemoryStoreBackendDefaults,
    ProgressBarsConfig,
)

from cxreport.data.validation.suites import Suite
from cxreport.pages.render import render


@dataclass(frozen=True)
class Result:
    suite: str
    claim: str
    passed: bool
    found: str
    remedy: str


def validate(suite: Suite) -> list[Result]:
    config = DataContextConfig(
        store_backend_defaults=InMemoryStoreBackendDefaults(init_temp_docs_sites=False),
        analytics_enabled=False,
        progress_bars=ProgressBarsConfig(globally=False),
    )
    context = gx.get_context(project_config=config, mode="ephemeral")
    asset = context.data_sources.add_pandas("manifest").add_dataframe_asset(suite.name)
    batch = asset.add_batch_definition_whole_dataframe("all").get_batch({"dataframe": suite.table})
    # The answers come back in any order, so each carries its check's place.
    expectations = [
        check.expectation.copy(update={"meta": {"place": place}}) for place, check in enumerate(suite.checks)
    ]
    validated = batch.validate(
        gx.ExpectationSuite(suite.name, expectations=expectations),
        result_format={"result_format": "BASIC", "partial_unexpected_count": 0},
    )
    answers = sorted(validated.results, key=lambda answer: answer.expectation_config.meta["place"])
    return [
        Result(suite.name, check.claim, bool(answer.success), _found(answer.result, suite.rows), check.remedy)
        for check, answer in zip(suite.checks, answers, strict=True)
    ]


def page(results: list[Result]) -> str:
    return render(Path(__file__).with_name("page.html"), results=results)


def _found(result: dict[str, Any], rows: str) -> str:
    if "unexpected_count" in result:
        checked = result["element_count"] - (result.get("missing_count") or 0)
        return f"{result['unexpected_count'] or 0:,} of {checked:,} {rows} fall short"
    if "observed_value" in result:
        return f"the count is {int(result['observed_value'] or 0):,}"
    return "the column could not be checked"
