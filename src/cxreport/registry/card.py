"""The model card that travels in a bundle."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from jinja2 import StrictUndefined, Template

from cxreport.data.summary import Summary
from cxreport.evaluation.scorecard import Scorecard
from cxreport.evaluation.table import text_table
from cxreport.inference.bundle import Lineage


def model_card(
    name: str, data: Summary, lineage: Lineage, scores: Scorecard, competence: Mapping[str, Any]
) -> str:
    """`competence` is the classifier's record of each finding, with a lateral view and without."""
    source = Path(__file__).with_name("card.md").read_text(encoding="utf-8")
    template = Template(source, undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True)
    return template.render(
        name=name,
        data=data,
        lineage=lineage,
        scores=text_table(scores),
        settings=json.dumps(lineage.params, indent=2),
        competence=competence,
    )
