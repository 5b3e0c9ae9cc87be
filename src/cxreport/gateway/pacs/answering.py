"""From a study that has gone quiet to a result in its outbox."""

import asyncio
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydicom import Dataset
from pydicom.uid import ImplicitVRLittleEndian

from cxreport.errors import CxreportError, Refusal
from cxreport.gateway.decoder import Decoder, DecoderStopped
from cxreport.gateway.drafting import Drafting
from cxreport.gateway.job import Answer, Job
from cxreport.gateway.pacs.selection import NOT_FOR_THIS_MODEL, not_read, select
from cxreport.gateway.pacs.spool import REDUCED, Record, Spool
from cxreport.gateway.refusals import Unavailable
from cxreport.gateway.results.capture import PANEL, heat_map_captures
from cxreport.gateway.results.instance import Reference, as_file, header_of
from cxreport.gateway.results.sr import structured_report
from cxreport.imaging.dicom_file import text
from cxreport.imaging.radiograph import Radiograph
from cxreport.imaging.read import read_radiograph
from cxreport.imaging.reduced import reduced_file
from cxreport.imaging.settings import PixelRecipe
from cxreport.inference.draft import Draft, Refused
from cxreport.settings import Limits

CHANNEL = "pacs"
_MOST_DEATHS = 3  # once in company, then twice alone: a worker can die by chance
_MOST_TRIES = 10
_KEEPS_FAILING = Refusal(
    "keeps_failing", "Drafting stopped each time that this study was tried. Tell the service's operator."
)


class Answering:
    """Images go by the names of their files in the spool. `left_out` gives each one's reason code."""

    def __init__(self, spool: Spool, drafting: Drafting, limits: Limits) -> None:
        self._spool = spool
        self._drafting = drafting
        self._limits = limits
        self._decoder = Decoder()

    async def answer(self, study: str) -> None:
        """Raises `Unavailable` where it has to be tried again."""
        record = self._spool.studies[study].record
        usable = {f: self._spool.path(study, f) for f in record.images.values() if f not in record.left_out}
        earlier = {file: code for file, code in record.left_out.items() if file in record.images.values()}
        if record.deaths >= _MOST_DEATHS or record.tries >= _MOST_TRIES:
            await self._give_up(study, record, usable, earlier)
            return
        # Counted first, so that a study is not tried for ever even if it kills this process.
        await self._update(study, tries=record.tries + 1)
        chosen, left_out = await asyncio.to_thread(select, usable)
        left_out |= earlier
        try:
            if answer := await self._draft(record, usable, chosen, left_out):
                await self._post(study, record, answer, {file: usable[file] for file in chosen}, left_out)
            else:
                await self._update(study, **_settled(record, left_out))
        except Unavailable as trouble:
            deaths = record.deaths + (trouble.code == "interrupted")
            await self._update(study, tries=record.tries, deaths=deaths)
            raise

    async def _give_up(
        self, study: str, record: Record, usable: dict[str, Path], left_out: dict[str, str]
    ) -> None:
        """Any step may be the one that fails, so this selects and decodes nothing, and trusts no header."""
        sound = await asyncio.to_thread(lambda: {f: path for f, path in usable.items() if _can_refuse(path)})
        if not sound:
            raise CxreportError(
                f"No refusal can be built from the images in the spool's open/{study}. "
                "Have the study read as usual, and delete that folder while the service is stopped."
            )
        answer = self._drafting.refuse(_KEEPS_FAILING, CHANNEL)
        await self._post(study, record, answer, sound, left_out | dict.fromkeys(usable, _KEEPS_FAILING.code))

    async def _draft(
        self, record: Record, usable: dict[str, Path], chosen: list[str], left_out: dict[str, str]
    ) -> Answer | None:
        """Moves what the model is not for from `chosen` to `left_out`. None if the last result stands."""
        while chosen != record.read:
            job = Job(images=[usable[file] for file in chosen], heat_maps=True)
            answer = await self._drafting.draft(job, CHANNEL, alone=record.deaths > 0)
            if isinstance(answer, Draft):
                return answer.model_copy(update={"warnings": answer.warnings + not_read(left_out.values())})
            if (
                answer.reason.code not in NOT_FOR_THIS_MODEL
                or answer.reason.image is None
                or len(chosen) == 1
            ):
                return answer
            left_out[chosen.pop(answer.reason.image)] = answer.reason.code
        return None

    async def _post(
        self, study: str, record: Record, answer: Answer, read: dict[str, Path], left_out: dict[str, str]
    ) -> None:
        number, images = record.results + 1, list(read.values())
        reports = await asyncio.to_thread(_reports, answer, images, number, record.reports)
        captures = await self._captures(answer, images, number) if isinstance(answer, Draft) else []
        outbox = await asyncio.to_thread(_outbox, reports + captures, number)
        left_out = left_out | _blamed(answer, list(read))
        reduced = {}
        for file in [file for file in read if file not in left_out]:
            try:
                reduced[file + REDUCED] = await self._reduce(read[file])
            except DecoderStopped:
                raise
            except Refusal as refusal:
                left_out[file] = refusal.code
        await self._update(
            study,
            files=outbox | reduced,
            read=[file for file in read if file not in left_out],
            refused=isinstance(answer, Refused),
            results=number,
            reports=[Reference.to(report) for report in reports],
            outbox=list(outbox),
            **_settled(record, left_out),
        )

    async def _captures(self, draft: Draft, images: Sequence[Path], number: int) -> list[Dataset]:
        radiographs = [await self._decode(image, PANEL) for image in images]
        return await asyncio.to_thread(heat_map_captures, draft, images, radiographs, number)

    async def _reduce(self, image: Path) -> bytes:
        """What a late image will be read with, once this one is deleted."""
        model = json.loads((self._drafting.supervisor.version.bundle / "model.json").read_bytes())
        radiograph = await self._decode(image, PixelRecipe(**model["pixels"]))
        return await asyncio.to_thread(lambda: reduced_file(header_of(image), radiograph))

    async def _decode(self, image: Path, recipe: PixelRecipe) -> Radiograph:
        return await self._decoder.run(read_radiograph, image, recipe, self._limits)

    async def _update(self, study: str, **changes: Any) -> None:
        await asyncio.to_thread(self._spool.update, study, **changes)


def _settled(record: Record, left_out: dict[str, str]) -> dict[str, Any]:
    """The changes that mark every image of this record as answered."""
    return {"examined": list(record.images.values()), "left_out": left_out, "tries": 0, "deaths": 0}


def _reports(
    answer: Answer, images: Sequence[Path], number: int, supersedes: Sequence[Reference]
) -> list[Dataset]:
    """A PACS may file a study with two patient ids as two studies, and neither must be left in silence."""
    by_patient: dict[str, list[Path]] = {}
    for image in images:
        patient = text(header_of(image), "PatientID") if isinstance(answer, Refused) else ""
        by_patient.setdefault(patient, []).append(image)
    return [structured_report(answer, own, number, supersedes) for own in by_patient.values()]


def _outbox(results: Sequence[Dataset], number: int) -> dict[str, bytes]:
    """Every PACS takes this syntax, so the bytes of a name need never be converted."""
    return {
        f"result-{number}-{index}": as_file(result, ImplicitVRLittleEndian)
        for index, result in enumerate(results)
    }


def _blamed(answer: Answer, files: list[str]) -> dict[str, str]:
    """Once a refusal has named an image, a repeat film can be read without it."""
    if isinstance(answer, Draft) or answer.reason.image is None:
        return {}
    return {files[answer.reason.image]: answer.reason.code}


def _can_refuse(image: Path) -> bool:
    """Whether a refusal can be filed by this image's header."""
    try:
        as_file(structured_report(Refused.of(_KEEPS_FAILING), [image]), ImplicitVRLittleEndian)
    except Exception:  # the tries before have told the operator of it
        return False
    return True
