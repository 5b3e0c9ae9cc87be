"""Keeps the deployed version served: through a deploy, a rollback, a dead worker or a dead JVM."""

import asyncio
import os
import time
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from cxreport.console import say
from cxreport.errors import CxreportError
from cxreport.gateway import torchserve
from cxreport.gateway.served_model import ServedModel
from cxreport.gateway.settings import ServeSettings
from cxreport.gateway.torchserve import POLL_SECONDS, TorchServe
from cxreport.registry.registry import Registry
from cxreport.settings import Limits

_REGISTRY_POLL_SECONDS = 0.5
_RETRY_DEPLOY_SECONDS = 60
_LONGEST_OUTAGE_SECONDS = 120  # after which TorchServe's own attempts give way to a fresh start
_NOT_DEPLOYED = (
    "Nothing is deployed, so each start serves whichever version is champion then. "
    "`cxreport deploy` holds this one."
)


class Supervisor:
    def __init__(self, registry: Registry, settings: ServeSettings, limits: Limits, log: Path) -> None:
        self.version = registry.serving()
        self.model: ServedModel | None = None
        self.restarts = 0
        self.deploy_failed = False
        self._registry = registry
        self._settings = settings
        self._limits = limits
        self._log = log

    async def run(self) -> None:
        """Runs until cancelled. Only a failure of the first start is an error: later ones are retried."""
        if not self._registry.deployed():
            say(_NOT_DEPLOYED)
        while True:
            try:
                async with torchserve.running(self._settings, self._limits, self._log) as server:
                    await self._serve(server)
                say("TorchServe stopped answering. Starting a new one.")
            except (CxreportError, OSError) as error:
                if not self.restarts:
                    raise CxreportError(self._explain(error)) from error
                say(f"{self._explain(error)} Trying again.")
                await asyncio.sleep(5)
                with suppress(CxreportError, OSError):  # a rollback may be the cure
                    self.version = self._registry.deployed() or self.version
            self.restarts += 1

    async def _serve(self, server: TorchServe) -> None:
        self.model = await ServedModel.load(server, self.version, self._settings)
        say(f"Ready: serving {self.version}.")
        try:
            async with asyncio.TaskGroup() as tasks:
                following = tasks.create_task(self._follow_registry(server))
                await self._watch_workers(server)
                following.cancel()
        finally:
            self.model = None

    async def _watch_workers(self, server: TorchServe) -> None:
        """Returns when TorchServe is beyond help. It replaces a dead worker by itself."""
        last_ready, was_ready = time.monotonic(), True
        while self.model and server.alive and time.monotonic() - last_ready < _LONGEST_OUTAGE_SECONDS:
            ready = await self.model.watch()
            if ready:
                last_ready = time.monotonic()
            if ready != was_ready:
                say(f"Ready again: serving {self.version}." if ready else "The model's workers are down.")
            was_ready = ready
            await asyncio.sleep(POLL_SECONDS)

    async def _follow_registry(self, server: TorchServe) -> None:
        """Follows deployments alone. A new champion changes nothing until someone deploys it."""
        # The history only grows, and is slow to read once it is long.
        deployed_after = lru_cache(maxsize=1)(lambda files: self._registry.deployed())
        tried, retry_at = self.version, 0.0
        while True:
            await asyncio.sleep(_REGISTRY_POLL_SECONDS)
            wanted = tried
            try:
                files = tuple(os.listdir(self._registry.history.folder))  # noqa: PTH208 (Paths cost more)
                wanted = deployed_after(files) or self.version
                if wanted == self.version:
                    self.deploy_failed = False
                elif wanted != tried or time.monotonic() > retry_at:
                    say(f"Loading {wanted}.")
                    await self._swap(await ServedModel.load(server, wanted, self._settings))
            except (CxreportError, OSError) as error:
                if wanted != tried or not self.deploy_failed:
                    say(f"{self._explain(error)} Still serving {self.version}.")
                self.deploy_failed, retry_at = True, time.monotonic() + _RETRY_DEPLOY_SECONDS
            tried = wanted

    async def _swap(self, model: ServedModel) -> None:
        outgoing: ServedModel | None = model
        if model.version == self._registry.deployed():  # it may have been rolled back while it loaded
            outgoing, self.model, self.version = self.model, model, model.version
            say(f"Ready: serving {self.version}.")
        if outgoing:
            await outgoing.unload()

    def _explain(self, error: Exception) -> str:
        return f"{error} TorchServe's log is {self._log}."
