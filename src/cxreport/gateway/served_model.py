"""One version of the model inside TorchServe, from loading to unloading."""

import asyncio
import json
import time
import uuid
from contextlib import suppress
from typing import Any, Self

import httpx
import psutil

from cxreport.errors import CxreportError
from cxreport.gateway.job import ANSWER, BATCH_HEADER, SIGNALS_HEADER, Answer, Job
from cxreport.gateway.refusals import Unavailable
from cxreport.gateway.settings import ServeSettings
from cxreport.gateway.torchserve import POLL_SECONDS, TorchServe
from cxreport.inference.draft import Draft
from cxreport.registry.registry import Version

_LOAD_SECONDS = 300
_TRUST_SECONDS = 5


class ServedModel:
    def __init__(self, server: TorchServe, version: Version) -> None:
        self.version = version
        self.ready = False
        self._server = server
        # A name of its own, so that a swap is the gateway's choice and needs no default version.
        self._name = f"cxreport-{version.number}-{uuid.uuid4().hex[:8]}"
        self._archive = server.store / f"{self._name}.mar"
        self._waiting: set[asyncio.Timeout] = set()
        self._ready_pids: list[int] = []
        self._asked = 0.0

    @classmethod
    async def load(cls, server: TorchServe, version: Version, settings: ServeSettings) -> Self:
        """Returns once every worker has run the model."""
        model = cls(server, version)
        try:
            async with asyncio.timeout(_LOAD_SECONDS):
                await model._register(settings)
                await model._wait_for_workers(settings.workers)
        except (httpx.HTTPError, OSError) as error:
            await model.unload()
            raise CxreportError(f"TorchServe could not load {version}.") from error
        return model

    async def answer(self, job: Job) -> tuple[Answer, int]:
        """Also gives the size of the batch that the study was in."""
        try:
            async with asyncio.timeout(None) as patience:
                self._waiting.add(patience)
                reply = await self._server.inference.post(
                    f"/predictions/{self._name}", json=job.model_dump(mode="json")
                )
            answer = ANSWER.validate_json(reply.content)  # TorchServe's own errors have another form
            if isinstance(answer, Draft):
                answer.signals = json.loads(reply.headers[SIGNALS_HEADER])
            return answer, int(reply.headers[BATCH_HEADER])
        except (TimeoutError, httpx.TransportError, ValueError) as error:
            raise Unavailable(
                "interrupted", "The model stopped while it held this study, and is restarting. Send it again."
            ) from error
        finally:
            self._waiting.remove(patience)

    async def check(self) -> bool:
        """Asks after the workers. With none left, the callers that TorchServe keeps waiting are let go."""
        try:
            workers = await self._workers()
        except httpx.HTTPError:
            workers = []
        self._ready_pids = [worker["pid"] for worker in workers if worker["status"] == "READY"]
        self.ready, self._asked = bool(self._ready_pids), time.monotonic()
        for patience in () if self.ready else self._waiting:
            if not patience.expired():
                patience.reschedule(0)
        return self.ready

    async def watch(self) -> bool:
        """`check`, for a loop. Asking takes CPU time from the drafts, so it seldom does while all is well."""
        trusted = self.ready and time.monotonic() < self._asked + _TRUST_SECONDS
        return (trusted and all(map(psutil.pid_exists, self._ready_pids))) or await self.check()

    async def unload(self) -> None:
        """Lets the studies in hand finish first."""
        while self._waiting:
            await self.check()
            await asyncio.sleep(POLL_SECONDS)
        with suppress(httpx.HTTPError):
            await self._server.management.delete(f"/models/{self._name}")
        self._archive.unlink(missing_ok=True)

    async def _register(self, settings: ServeSettings) -> None:
        self._archive.symlink_to(self.version.mar)
        request: dict[str, str | int] = {
            "url": self._archive.name,
            "model_name": self._name,
            "batch_size": settings.batch_size,
            # A batch is whatever queued while the worker was busy. At 0 ms, TorchServe would stop at two.
            "max_batch_delay": 1,
            "synchronous": "false",  # a synchronous load stalls the version that is serving
        }
        (await self._server.management.post("/models", params=request, timeout=None)).raise_for_status()
        # Not by initial_workers, which the archive's own minWorkers would overrule.
        request = {"min_worker": settings.workers, "max_worker": settings.workers, "synchronous": "false"}
        (await self._server.management.put(f"/models/{self._name}", params=request)).raise_for_status()

    async def _wait_for_workers(self, count: int) -> None:
        seen: set[int] = set()
        while not self.ready:
            await asyncio.sleep(POLL_SECONDS)
            workers = await self._workers()
            # TorchServe retries a failed load for minutes. The only sign of it is a process that ends.
            seen |= {worker["pid"] for worker in workers if worker["pid"] > 0}
            if not all(map(psutil.pid_exists, seen)):
                raise ChildProcessError
            self.ready = sum(worker["status"] == "READY" for worker in workers) == count

    async def _workers(self) -> list[dict[str, Any]]:
        reply = await self._server.management.get(f"/models/{self._name}")
        return reply.raise_for_status().json()[0]["workers"]
