import asyncio
import subprocess
from types import SimpleNamespace

import httpx

from cxreport.gateway.served_model import ServedModel


def test_torchserve_is_left_in_peace_until_a_workers_process_ends(tmp_path):
    worker, questions = subprocess.Popen(["cat"], stdin=subprocess.PIPE), []

    def describe(request):
        questions.append(request)
        status = "READY" if worker.returncode is None else "UNLOADING"
        return httpx.Response(200, json=[{"workers": [{"pid": worker.pid, "status": status}]}])

    management = httpx.AsyncClient(transport=httpx.MockTransport(describe), base_url="http://127.0.0.1")
    model = ServedModel(SimpleNamespace(store=tmp_path, management=management), SimpleNamespace(number=1))

    async def watch_thrice():
        return [await model.watch() for _ in range(3)]

    assert (asyncio.run(watch_thrice()), len(questions)) == ([True] * 3, 1)
    worker.communicate()
    assert (asyncio.run(watch_thrice()), len(questions)) == ([False] * 3, 4)
