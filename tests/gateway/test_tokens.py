"""A real TorchServe with two workers, whose own keys last three seconds."""

import asyncio
import json
from contextlib import ExitStack, asynccontextmanager
from datetime import UTC, datetime

import httpx
import pytest
from service import PREDICT, serving_copy

from cxreport.data.phantoms.study import phantom_study
from cxreport.gateway import torchserve
from cxreport.gateway.app import build_app
from cxreport.gateway.service import assemble
from cxreport.gateway.settings import ServeSettings
from cxreport.monitoring.log import PredictionLog
from cxreport.monitoring.settings import MonitorSettings
from cxreport.settings import Limits
from cxreport.workspace import Workspace

pytestmark = pytest.mark.integration


@asynccontextmanager
async def served(workspace):
    with ExitStack() as stack:
        log = PredictionLog.of(workspace, MonitorSettings())
        gateway = assemble(stack, workspace, ServeSettings(workers=2), Limits(), log)
        supervisor = gateway.drafting.supervisor
        running = asyncio.create_task(supervisor.run())
        try:
            while not (supervisor.model or running.done()):
                await asyncio.sleep(0.1)
            async with httpx.AsyncClient(
                transport=httpx.ASGITransport(build_app(gateway, workspace.root / "audit")),
                base_url="http://gateway",
                headers={"Authorization": f"Bearer {gateway.keys.add('ward')}"},
            ) as client:
                yield client, supervisor
        finally:
            running.cancel()
            await asyncio.wait([running])


def test_a_key_still_works_after_torchserves_own_has_lapsed(trained_workspace, tmp_path, monkeypatch):
    monkeypatch.setattr(torchserve, "TOKEN_MINUTES", 3 / 60)
    frontal = phantom_study(7, 0).files[0]

    async def draft_across_a_lapse():
        async with served(Workspace(serving_copy(trained_workspace, tmp_path))) as (client, supervisor):
            assert (await client.post(PREDICT, content=frontal)).status_code == 200
            server = supervisor.model._server
            own = json.loads((server.store.parent / "key_file.json").read_bytes())["inference"]
            left = datetime.fromisoformat(own["expiration time"]) - datetime.now(UTC)
            await asyncio.sleep(left.total_seconds() + 0.1)
            lapsed = await server.inference.get(
                "/ping", auth=None, headers={"Authorization": f"Bearer {own['key']}"}
            )
            assert (lapsed.status_code, lapsed.json()["type"]) == (400, "InvalidKeyException")

            replies = await asyncio.gather(*(client.post(PREDICT, content=frontal) for _ in range(4)))
            assert [reply.status_code for reply in replies] == [200] * 4
            assert (await client.get("/ping")).status_code == 200
            assert supervisor.restarts == 0
            assert [one["status"] for one in await supervisor.model._workers()] == ["READY"] * 2

    asyncio.run(draft_across_a_lapse())
