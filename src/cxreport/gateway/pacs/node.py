"""Moves each spooled study on: from quiet to answered, to delivered, to deleted."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial

from cxreport.console import say
from cxreport.data.site_key import SiteKey
from cxreport.gateway.decoder import DecoderStopped
from cxreport.gateway.drafting import Drafting
from cxreport.gateway.metrics import Metrics
from cxreport.gateway.pacs.answering import Answering
from cxreport.gateway.pacs.delivery import Courier, Undelivered, Unreachable
from cxreport.gateway.pacs.health import Health
from cxreport.gateway.pacs.receiver import Receiver
from cxreport.gateway.pacs.settings import AE_TITLE, DicomSettings, Peer
from cxreport.gateway.pacs.spool import Spool, Spooled, own_spool
from cxreport.gateway.refusals import Unavailable, internal_error
from cxreport.settings import Limits
from cxreport.workspace import Workspace

PAUSE_SECONDS = 0.2  # at most between looks at the spool, and before a first retry
_LONGEST_PAUSE_SECONDS = 30
_STUDIES_AT_ONCE = 4
_FORGET_EVERY_SECONDS = 600


class Node:
    def __init__(
        self, spool: Spool, drafting: Drafting, health: Health, settings: DicomSettings, limits: Limits
    ) -> None:
        self.spool = spool
        self._drafting = drafting
        self._answering = Answering(spool, drafting, limits)
        self._health = health
        self._settings = settings
        self._destination = cache(settings.destination)
        self._in_hand: set[str] = set()
        self._step_ended = asyncio.Event()
        self._retries: dict[str, tuple[float, float]] = {}  # a study's next try, and the pause before it

    async def run(self) -> None:
        """Until cancelled."""
        async with asyncio.TaskGroup() as tasks:
            for _ in range(_STUDIES_AT_ONCE):
                tasks.create_task(self._work(self._is_ready, self._answering.answer))
            for peer in self._settings.listed.values():
                if peer.port:
                    tasks.create_task(self._deliver_to(peer))
            tasks.create_task(self._work(partial(self._is_for, None), self._hold))
            tasks.create_task(self._work(_is_done, lambda study: asyncio.to_thread(self.spool.close, study)))
            while True:
                await self._guarded(asyncio.to_thread(self.spool.forget_old))
                await asyncio.sleep(_FORGET_EVERY_SECONDS)

    def _is_ready(self, study: Spooled) -> bool:
        """An earlier result is delivered first, so that the PACS gets them in order."""
        model = self._drafting.supervisor.model
        quiet = self._until_quiet(study) <= 0
        return bool(model and model.ready) and quiet and not study.record.outbox and study.record.needs_result

    def _until_quiet(self, study: Spooled) -> float:
        return study.last_image + self._settings.quiet_seconds - time.monotonic()

    async def _deliver_to(self, peer: Peer) -> None:
        courier, pause = Courier(peer, self.spool, self._health), PAUSE_SECONDS

        async def deliver(study: str) -> None:
            nonlocal pause
            try:
                await asyncio.to_thread(courier.deliver, study)
                pause = PAUSE_SECONDS
            except Unreachable:  # all of its studies wait, and not this one alone
                await asyncio.sleep(pause)
                pause = _longer(pause)

        try:
            await self._work(partial(self._is_for, peer), deliver)
        finally:
            courier.stop()

    def _is_for(self, peer: Peer | None, study: Spooled) -> bool:
        return bool(study.record.outbox) and self._destination(study.record.sender) == peer

    async def _hold(self, study: str) -> None:
        """A result names its patient, so no other peer gets it unasked."""
        sender = self.spool.studies[study].record.sender
        self._health.trouble("peer_removed", f"Results wait for {sender}, which is not in serve.dicom.peers.")
        raise Undelivered

    async def _work(self, is_due: Callable[[Spooled], bool], step: Callable[[str], Awaitable[None]]) -> None:
        """Takes the oldest study that is due. One whose step fails waits, longer each time."""
        while True:
            now, studies = time.monotonic(), self.spool.studies
            free = (name for name in studies if name not in self._in_hand)
            rested = (name for name in free if now >= self._retries.get(name, (0, 0))[0])
            study = next((name for name in rested if is_due(studies[name])), None)
            if study is None:
                await self._rest()
                continue
            self._in_hand.add(study)
            _, pause = self._retries.pop(study, (0, PAUSE_SECONDS))
            if not await self._guarded(step(study)):
                self._retries[study] = time.monotonic() + pause, _longer(pause)
            self._in_hand.remove(study)
            self._step_ended.set()
            self._step_ended.clear()

    async def _rest(self) -> None:
        """Until a step ends or a study goes quiet, so that it moves on at once."""
        waits = [wait for study in self.spool.studies.values() if (wait := self._until_quiet(study)) > 0]
        with suppress(TimeoutError):
            async with asyncio.timeout(min([PAUSE_SECONDS, *waits])):
                await self._step_ended.wait()

    async def _guarded(self, step: Awaitable[None]) -> bool:
        """Trouble with one study never ends the service."""
        try:
            await step
            return True
        except DecoderStopped as error:
            self._health.trouble("decoder_stopped", f"{error} Its study will be tried again.")
        except Unavailable, Undelivered:
            pass
        except OSError as error:
            self._health.trouble("spool_failed", f"The spool cannot be used: {error.strerror}.")
        except Exception as error:
            self._health.trouble("internal_error", internal_error(error).message)
        return False


@contextmanager
def open_node(
    workspace: Workspace, drafting: Drafting, metrics: Metrics, settings: DicomSettings, limits: Limits
) -> Iterator[Node]:
    """It takes images for as long as the block lasts, even while no model is ready."""
    site_key = SiteKey.open(workspace.private("site.key"))
    with own_spool(workspace.private("spool"), site_key, settings) as spool:
        health = Health(metrics, spool)
        with Receiver(spool, health, settings, limits).listening():
            say(
                f"The DICOM node {AE_TITLE} is on {settings.host}, port {settings.port}, "
                f"for {', '.join(settings.peers)}. Studies that wait from before: {len(spool.studies):,}."
            )
            if settings.host == DicomSettings().host:
                say("Only this machine can reach it. For a PACS on another, give --dicom-host.")
            yield Node(spool, drafting, health, settings, limits)


def _is_done(study: Spooled) -> bool:
    return not (study.record.outbox or study.record.needs_result)


def _longer(pause: float) -> float:
    return min(2 * pause, _LONGEST_PAUSE_SECONDS)
