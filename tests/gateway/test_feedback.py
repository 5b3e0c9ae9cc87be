import pytest

from cxreport.inference.draft import Draft, ModelName
from cxreport.monitoring.log import Entry, Rows

SIGNED = {"report": "FINDINGS: Left pneumothorax. Told Canary."}


@pytest.fixture
def draft(gateway):
    draft = Draft(report="FINDINGS: Left effusion.", model=ModelName(name="m", version="1"), sentences=[])
    gateway.drafting.store.keep(draft)
    return draft


def test_only_the_signals_of_a_signed_report_are_kept(client, gateway, workspace, draft):
    gateway.log.append([Entry(id=draft.id, channel="pacs", status="drafted", model="m", version=1)])
    reply = client.post(f"/feedback/{draft.id}", json=SIGNED).json()
    assert (reply["added"], reply["removed"]) == (["Pneumothorax"], ["Pleural Effusion"])
    [row] = gateway.log.read(Rows({"id": draft.id}, feedback=True)).itertuples()
    assert (row.edit_rate, row.added_pneumothorax, row.removed_pleural_effusion) == (0.75, 1, 1)
    written = b"".join(file.read_bytes() for file in workspace.root.rglob("*") if file.is_file())
    assert b"Canary" not in written and not list(workspace.root.rglob(f"{draft.id}*"))

    again = client.post(f"/feedback/{draft.id}", json=SIGNED)
    assert (again.status_code, again.json()["reason"]["code"]) == (404, "draft_not_found")


@pytest.mark.parametrize(
    ("body", "status", "code"),
    [
        (b"FINDINGS: Not JSON.", 400, "malformed_request"),
        (b'{"text": "Normal."}', 400, "malformed_request"),
        (b'{"report": "\xe9"}', 400, "malformed_request"),
        (b'{"report": " - "}', 422, "no_report"),
        (b'{"report": "%s"}' % (b"a" * 20_001), 413, "report_too_long"),
        (b" " * 10**6, 413, "report_too_long"),
    ],
    ids=range(6),
)
def test_a_bad_report_is_refused_and_the_draft_goes_on_waiting(client, gateway, draft, body, status, code):
    reply = client.post(f"/feedback/{draft.id}", content=body)
    assert (reply.status_code, reply.json()["reason"]["code"]) == (status, code)
    assert gateway.drafting.store.wordings(draft.id) == [draft.report]


def test_an_id_that_is_no_drafts_never_names_a_file(client):
    assert client.post("/feedback/api-keys", json=SIGNED).status_code == 400


def test_while_the_log_is_down_the_report_can_be_sent_again(client, gateway, workspace, draft):
    gateway.log.append([])
    file = workspace.private("predictions.sqlite")
    file.unlink()
    file.mkdir()
    reply = client.post(f"/feedback/{draft.id}", json=SIGNED)
    file.rmdir()
    assert (reply.status_code, reply.json()["reason"]["code"]) == (503, "log_down")
    assert client.post(f"/feedback/{draft.id}", json=SIGNED).is_success
