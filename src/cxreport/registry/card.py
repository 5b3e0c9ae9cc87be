"""The model card that travels in a bundle."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from jinja2 import StrictUndefined, Template

from cxreport.inference.bundle import Lineage


def model_card(
    name: str, data: Mapping[str, Any], lineage: Lineage, scores: str, competence: Mapping[str, Any]
) -> str:
    """`data` is the ingest summary, and `scores` a Markdown table."""
    source = Path(__file__).with_name("card.md").read_text(encoding="utf-8")
    template = Template(source, undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True)
    settings = json.dumps(lineage.params, indent=2)
    return template.render(
        name=name, data=data, lineage=lineage, scores=scores, settings=settings, competence=competence
    )
