import asyncio
from types import SimpleNamespace

from cxreport.data.site_key import SiteKey
from cxreport.gateway.pacs.answering import Answering
from cxreport.gateway.pacs.delivery import Courier
from cxreport.gateway.pacs.node import Node
from cxreport.gateway.pacs.settings import DicomSettings
from cxreport.gateway.pacs.spool import Spool
from cxreport.settings import Limits


def test_results_for_a_peer_that_was_removed_wait_and_the_operator_is_told(tmp_path, monkeypatch):
    settings = DicomSettings(peers=["OTHER@127.0.0.1:104"])
    spool = Spool(tmp_path, SiteKey(b"a key"), settings)
    spool.add("1", "1.1", "GONE", b"frontal")
    [study] = spool.studies
    spool.update(study, {"result": b"report"}, outbox=["result"])
    sent, told = [], asyncio.Queue()
    monkeypatch.setattr(Courier, "deliver", lambda _, study: sent.append(study))
    health = SimpleNamespace(trouble=lambda *trouble: told.put_nowait(trouble))
    node = Node(spool, SimpleNamespace(supervisor=SimpleNamespace(model=None)), health, settings, Limits())

    async def first_trouble():
        running = asyncio.create_task(node.run())
        trouble = await asyncio.wait_for(told.get(), 30)
        running.cancel()
        return trouble

    event, message = asyncio.run(first_trouble())
    assert event == "peer_removed" and "GONE" in message
    assert not sent and spool.studies[study].record.outbox == ["result"]


def test_a_study_goes_from_step_to_step_without_waiting_for_the_next_look(tmp_path, monkeypatch):
    settings = DicomSettings(peers=["PACS@127.0.0.1:104"], quiet_seconds=0)
    spool = Spool(tmp_path, SiteKey(b"a key"), settings)
    spool.add("1", "1.1", "PACS", b"frontal")
    [(study, spooled)] = spool.studies.items()
    images = list(spooled.record.images.values())

    async def answer(*_):
        await asyncio.sleep(0)  # the other steps have their look, and find nothing
        spool.update(study, examined=images, left_out=dict.fromkeys(images, "blank"), outbox=["result"])

    monkeypatch.setattr("cxreport.gateway.pacs.node.PAUSE_SECONDS", 3600)
    monkeypatch.setattr(Answering, "answer", answer)
    monkeypatch.setattr(Courier, "deliver", lambda *_: spool.take_from_outbox(study, "result"))
    drafting = SimpleNamespace(supervisor=SimpleNamespace(model=SimpleNamespace(ready=True)))

    async def run_until_closed():
        running = asyncio.create_task(Node(spool, drafting, None, settings, Limits()).run())
        while spool.studies:
            await asyncio.sleep(0.01)
        running.cancel()

    asyncio.run(asyncio.wait_for(run_until_closed(), 30))
    assert (tmp_path / "remembered" / study).exists()
