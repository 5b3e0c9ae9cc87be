"""What monitoring compares a model's traffic with."""

from cxreport.inference.signals import length_signals
from cxreport.monitoring.devices import device_label
from cxreport.monitoring.settings import MOST_ROWS
from cxreport.stages import ingest
from cxreport.stages.drafter import Drafter
from cxreport.text.sentences import split_sentences
from cxreport.workspace import Workspace


def reference_signals(workspace: Workspace, drafter: Drafter) -> dict[str, list[float | str | None]]:
    """Each signal's values for the validation studies, and the lengths of their real reports."""
    studies = (
        ingest.studies(workspace).query("split == 'validation'").set_index("study").fillna({"device": ""})
    )
    studies = studies.sample(min(len(studies), MOST_ROWS), random_state=0)
    rows = []
    for study, _, draft in drafter.serve(list(studies.index)):
        device, findings, impression = studies.loc[study, ["device", "findings", "impression"]]
        lengths = length_signals(split_sentences(findings) + split_sentences(impression))
        real = {f"radiologist_{name}": value for name, value in lengths.items()}
        rows.append({**draft.signals, "device": device_label(device), **real})
    names = dict.fromkeys(name for row in rows for name in row)
    return {name: [row.get(name) for row in rows] for name in names}
