"""The one way from a received study to a logged answer, whichever door the study came through."""

import asyncio
import time
from contextlib import suppress
from typing import Any

from cxreport.data.reading import device_of
from cxreport.data.site_key import SiteKey
from cxreport.errors import Refusal
from cxreport.gateway.admission import Budget, Turns
from cxreport.gateway.draft_store import DraftStore
from cxreport.gateway.job import Answer, Job
from cxreport.gateway.metrics import Metrics
from cxreport.gateway.refusals import Unavailable
from cxreport.gateway.served_model import ServedModel
from cxreport.gateway.settings import ServeSettings
from cxreport.gateway.supervisor import Supervisor
from cxreport.gateway.torchserve import POLL_SECONDS
from cxreport.imaging.radiograph import Tags
from cxreport.imaging.read import read_tags
from cxreport.inference.draft import Draft, Refused
from cxreport.monitoring.devices import device_label
from cxreport.monitoring.log import Entry
from cxreport.monitoring.recorder import Recorder
from cxreport.registry.registry import Version
from cxreport.settings import Limits


class Drafting:
    """Lives on the event loop. A thread calls it through `asyncio.run_coroutine_threadsafe`."""

    def __init__(
        self,
        supervisor: Supervisor,
        recorder: Recorder,
        store: DraftStore,
        metrics: Metrics,
        site_key: SiteKey,
        settings: ServeSettings,
        limits: Limits,
    ) -> None:
        self.supervisor = supervisor
        self.recorder = recorder
        self.store = store
        self.studies = Budget(settings.studies_in_flight, "studies")
        self.pixels = Budget(settings.megapixels_in_flight * 1e6, "pixels")
        self._turns = Turns()
        self._metrics = metrics
        self._site_key = site_key
        self._limits = limits

    async def draft(self, job: Job, channel: str, version: str | None = None, alone: bool = False) -> Answer:
        """Logs what it returns. It raises, and logs nothing, where `model` does or the service is full."""
        started = time.monotonic()
        with self.studies.claim(1):
            headers = await asyncio.to_thread(self._headers, job)
            with self.pixels.claim(sum(self._pixels_to_decode(tags) for tags in headers)):
                async with self._turns.take(alone):
                    if alone:  # the study before it may just have killed the worker
                        await asyncio.sleep(POLL_SECONDS)
                        await self.model(version).check()
                    model = self.model(version)
                    answer, batch_size = await model.answer(job)
        seconds = time.monotonic() - started
        self._metrics.batch_size.observe(batch_size)
        if isinstance(answer, Draft):
            self._metrics.draft_seconds.labels(model.version.number).observe(seconds)
            self.store.keep(answer)
        self._log(
            answer,
            channel,
            model.version,
            patient=self._pseudonym("patient", [tags.patient_id for tags in headers]),
            accession=self._pseudonym("accession", [tags.accession for tags in headers]),
            device=device_label(device_of(headers)),
            images=len(job.images),
            seconds=round(seconds, 4),
        )
        return answer

    def refuse(self, refusal: Refusal, channel: str) -> Refused:
        """Logs a study that the model gave no answer for."""
        answer = Refused.of(refusal)
        self._log(answer, channel, self.supervisor.version)
        return answer

    def model(self, version: str | None = None) -> ServedModel:
        """The model that would take a study now."""
        served = self.supervisor.version.number
        if version not in (None, str(served)):
            raise Refusal(
                "version_not_served",
                f"Version {served} is being served. Ask for it, or leave the version out.",
            )
        model = self.supervisor.model
        if not (model and model.ready):
            raise Unavailable("not_ready", "The model is starting. Send the study again in a few seconds.")
        return model

    def _headers(self, job: Job) -> list[Tags]:
        headers = []
        for image in job.images:
            with suppress(Refusal):  # the Predictor alone judges the images
                headers.append(read_tags(image, self._limits))
        return headers

    def _pixels_to_decode(self, tags: Tags) -> int:
        return tags.pixel_count if tags.pixel_count <= self._limits.image_megapixels * 1e6 else 0

    def _pseudonym(self, kind: str, values: list[str]) -> str | None:
        return next((self._site_key.pseudonym(kind, value) for value in values if value), None)

    def _log(self, answer: Answer, channel: str, version: Version, **known: Any) -> None:
        if isinstance(answer, Draft):
            known["signals"] = answer.signals
        else:
            known["reason"] = answer.reason.code
        entry = Entry(
            id=answer.id,
            channel=channel,
            status=answer.status,
            model=version.model,
            version=version.number,
            **known,
        )
        self._metrics.studies.labels(channel, entry.reason or entry.status).inc()
        self.recorder.record(entry)
