"""A real TorchServe, whose own keys last three seconds. It needs no model to check them."""

import asyncio
import json
from datetime import UTC, datetime

import pytest

from cxreport.gateway import torchserve
from cxreport.gateway.settings import ServeSettings
from cxreport.settings import Limits

pytestmark = pytest.mark.integration


async def outlive(server):
    """Waits until TorchServe turns down the keys that it has now."""
    keys = json.loads((server.store.parent / "key_file.json").read_bytes())
    for kind, path in [("inference", "/ping"), ("management", "/models")]:
        left = datetime.fromisoformat(keys[kind]["expiration time"]) - datetime.now(UTC)
        await asyncio.sleep(left.total_seconds() + 0.1)
        headers = {"Authorization": f"Bearer {keys[kind]['key']}"}
        lapsed = await getattr(server, kind).get(path, auth=None, headers=headers)
        assert (lapsed.status_code, lapsed.json()["type"]) == (400, "InvalidKeyException")


def test_requests_that_meet_a_lapsed_key_together_all_get_through(tmp_path, monkeypatch):
    monkeypatch.setattr(torchserve, "TOKEN_MINUTES", 3 / 60)

    async def ask_across_a_lapse():
        async with torchserve.running(ServeSettings(), Limits(), tmp_path / "log") as server:
            assert (await server.inference.get("/ping")).is_success
            await outlive(server)
            studies = [server.inference.post("/predictions/absent", json={"images": []}) for _ in range(4)]
            return await asyncio.gather(server.management.get("/models"), *studies)

    models, *studies = asyncio.run(ask_across_a_lapse())
    assert models.json() == {"models": []}
    assert [reply.json()["type"] for reply in studies] == ["ModelNotFoundException"] * 4
