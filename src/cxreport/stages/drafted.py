"""Notes the held-out studies that this site's service has drafted. It always runs, so it imports little.

Their signed reports began as our drafts, and would flatter a model that writes the same way.
"""

import json
from pathlib import Path

from filelock import FileLock
from pydantic import BaseModel, ValidationError

from cxreport import atomic
from cxreport.console import say
from cxreport.errors import CxreportError, check_format
from cxreport.params import Params
from cxreport.workspace import Workspace

FORMAT = 1


class _Record(BaseModel):
    format: int
    accessions: list[str]


def run(workspace: Workspace, params: Params) -> None:
    """Only held-out studies of the export are written, so other traffic makes nothing rerun."""
    studies: list[str] = []
    if accessions := _remembered(workspace.private("drafted.json"), _logged(workspace, params)):
        import pyarrow.parquet as pq

        columns = ["study", "accession", "split"]
        manifest = pq.ParquetFile(workspace.output("ingest") / "studies.parquet").read(columns).to_pydict()
        rows = zip(*manifest.values(), strict=True)
        studies = [study for study, accession, split in rows if split != "train" and accession in accessions]
    if studies:
        say(
            f"Held-out studies that were drafted here, and stay out of validation and test: {len(studies):,}."
        )
    atomic.write_text(workspace.output("drafted") / "studies.json", json.dumps(studies) + "\n")


def _logged(workspace: Workspace, params: Params) -> set[str]:
    """From the log, and from the entries that a stopped service has yet to add to it."""
    files = (workspace.private("serving") / "unlogged").glob("*.jsonl")
    entries = (json.loads(line) for file in files for line in file.read_bytes().splitlines())
    waiting = {each["accession"] for each in entries if each["status"] == "drafted" and each["accession"]}
    if not (params.monitor.database or workspace.private("predictions.sqlite").exists()):
        return waiting
    from cxreport.monitoring.log import PredictionLog

    try:
        return waiting | PredictionLog.of(workspace, params.monitor).drafted_accessions()
    except CxreportError as error:
        raise CxreportError(
            f"Without the log, reports that began as drafts cannot be told apart. {error}"
        ) from error


def _remembered(record: Path, logged: set[str]) -> set[str]:
    """All that any log has shown, so that a log that is emptied or replaced lets nothing back in."""
    with FileLock(record.with_suffix(".lock")):
        try:
            stored = _Record.model_validate_json(record.read_bytes())
        except FileNotFoundError:
            stored = _Record(format=FORMAT, accessions=[])
        except ValidationError as error:
            raise CxreportError(
                f"{record} is damaged. Restore it, or delete it to go by the present log alone."
            ) from error
        check_format(record, stored.format, FORMAT)
        known = logged.union(stored.accessions)
        if len(known) > len(stored.accessions):
            atomic.write_text(record, _Record(format=FORMAT, accessions=sorted(known)).model_dump_json())
    return known
