"""What the flows show in Prefect. Its database is outside the workspace's care, so all of it is aggregate."""

import json
from pathlib import Path
from typing import TYPE_CHECKING

from prefect.artifacts import create_markdown_artifact, create_table_artifact

from cxreport.data.summary import Summary
from cxreport.registry.registry import Registry
from cxreport.workspace import Workspace

if TYPE_CHECKING:
    from cxreport.monitoring.watch import Round


def ingested(workspace: Workspace) -> None:
    summary = Summary.load(workspace.output("ingest"))
    counts = {"studies": summary.studies, "images": summary.images, **summary.splits}
    counts |= {f"left out: {reason}": count for reason, count in summary.rejected.items()}
    create_table_artifact([{"what": what, "count": count} for what, count in counts.items()], "cxreport-data")


def validated(workspace: Workspace) -> None:
    results = json.loads((workspace.output("validate") / "results.json").read_bytes())
    rows = [{"passed": result["claim"], "found": result["found"]} for result in results]
    create_table_artifact(rows, "cxreport-checks")


def judged(workspace: Workspace) -> None:
    create_markdown_artifact(
        (workspace.reports / "scores.txt").read_text(encoding="utf-8"), "cxreport-scores"
    )
    registry = Registry(workspace.private("registry"))
    verdicts = registry.history.state().verdicts
    newest = {version.model: version for version in registry.versions() if version.number in verdicts}
    lines = [f"Champion: {registry.champion() or 'none'}. Deployed: {registry.deployed() or 'none'}.", ""]
    for version in newest.values():
        verdict = verdicts[version.number]
        lines += [f"- **{version}: {verdict.action}**", *(f"  - {reason}" for reason in verdict.reasons)]
    create_markdown_artifact("\n".join(lines), "cxreport-verdicts")


def checked(found: Round) -> None:
    """In paragraphs, since Prefect's pages do not wrap the lines of a code block."""
    create_markdown_artifact(str(found).replace("\n", "\n\n"), "cxreport-monitoring")


def review(found: Round) -> None:
    alerts = "\n\n".join(alert.text for alert in found.opened)
    page = Path(__file__).with_name("review.md").read_text(encoding="utf-8")
    create_markdown_artifact(page.format(alerts=alerts), "cxreport-drift-review")
