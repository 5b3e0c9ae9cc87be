"""From a study that has gone quiet to a result in its outbox."""

import asyncio
import json
from collections.abc import Sequence
from pathlib import Path

from pydicom.uid import ImplicitVRLittleEndian

from cxreport.errors import CxreportError, Refusal
from cxreport.gateway.drafting import Drafting
from cxreport.gateway.job import Answer, Job
from cxreport.gateway.pacs.selection import NOT_FOR_THIS_MODEL, not_read, select
from cxreport.gateway.pacs.spool import REDUCED, Record, Spool
from cxreport.gateway.refusals import Unavailable
from cxreport.gateway.results.capture import heat_map_captures
from cxreport.gateway.results.instance import Reference, as_file, header_of
from cxreport.gateway.results.sr import structured_report
from cxreport.imaging.dicom_file import text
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
    def __init__(self, spool: Spool, drafting: Drafting, limits: Limits) -> None:
        self._spool = spool
        self._drafting = drafting
        self._limits = limits
        self._decoding = asyncio.Lock()  # so that this process holds one full-size image

    async def answer(self, study: str) -> None:
        """Raises `Unavailable` where it has to be tried again."""
        record = self._spool.studies[study].record
        usable = {f: self._spool.path(study, f) for f in record.images.values() if f not in record.left_out}
        earlier = {file: code for file, code in record.left_out.items() if file in record.images.values()}
        if record.deaths >= _MOST_DEATHS or record.tries >= _MOST_TRIES:
            await self._give_up(study, record, usable, earlier)
            return
        # Counted first, so that a study is not tried for ever even if it kills this process.
        await asyncio.to_thread(self._spool.update, study, tries=record.tries + 1)
        chosen, left_out = await asyncio.to_thread(select, usable)
        left_out |= earlier
        try:
            answer = await self._draft(record, usable, chosen, left_out)
        except Unavailable as trouble:
            deaths = record.deaths + (trouble.code == "interrupted")
            await asyncio.to_thread(self._spool.update, study, tries=record.tries, deaths=deaths)
            raise
        async with self._decoding:
            await asyncio.to_thread(
                self._post, study, record, answer, {f: usable[f] for f in chosen}, left_out
            )

    async def _give_up(
        self, study: str, record: Record, usable: dict[str, Path], left_out: dict[str, str]
    ) -> None:
        """Any step may be the one that fails, so this selects nothing and trusts no header."""
        sound = await asyncio.to_thread(lambda: {f: path for f, path in usable.items() if _can_refuse(path)})
        if not sound:
            raise CxreportError(
                f"No refusal can be built from the images in the spool's open/{study}. "
                "Have the study read as usual, and delete that folder while the service is stopped."
            )
        answer = self._drafting.refuse(_KEEPS_FAILING, CHANNEL)
        left_out = left_out | dict.fromkeys(usable, _KEEPS_FAILING.code)
        await asyncio.to_thread(self._post, study, record, answer, sound, left_out)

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

    def _post(
        self,
        study: str,
        record: Record,
        answer: Answer | None,
        read: dict[str, Path],
        left_out: dict[str, str],
    ) -> None:
        examined = list(record.images.values())
        if answer is None:
            self._spool.update(study, examined=examined, left_out=left_out, tries=0, deaths=0)
            return
        number, images = record.results + 1, list(read.values())
        reports = [
            structured_report(answer, one, number, record.reports) for one in _by_patient(answer, images)
        ]
        captures = (
            heat_map_captures(answer, images, self._limits, number) if isinstance(answer, Draft) else []
        )
        # Every PACS takes this syntax, so the bytes of a name need never be converted.
        outbox = {
            f"result-{number}-{index}": as_file(result, ImplicitVRLittleEndian)
            for index, result in enumerate(reports + captures)
        }
        left_out = left_out | _blamed(answer, list(read))
        reduced = {}
        for file in [file for file in read if file not in left_out]:
            try:
                reduced[file + REDUCED] = self._reduce(read[file])
            except Refusal as refusal:
                left_out[file] = refusal.code
        self._spool.update(
            study,
            outbox | reduced,
            examined=examined,
            read=[file for file in read if file not in left_out],
            left_out=left_out,
            refused=isinstance(answer, Refused),
            results=number,
            reports=[Reference.to(report) for report in reports],
            tries=0,
            deaths=0,
            outbox=list(outbox),
        )

    def _reduce(self, image: Path) -> bytes:
        """What a late image will be read with, once this one is deleted."""
        model = json.loads((self._drafting.supervisor.version.bundle / "model.json").read_bytes())
        radiograph = read_radiograph(image, PixelRecipe(**model["pixels"]), self._limits)
        return reduced_file(header_of(image), radiograph)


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


def _by_patient(answer: Answer, images: Sequence[Path]) -> list[Sequence[Path]]:
    """A PACS may file a study with two patient ids as two studies, and neither must be left in silence."""
    if isinstance(answer, Draft):
        return [images]
    groups: dict[str, list[Path]] = {}
    for image in images:
        groups.setdefault(text(header_of(image), "PatientID"), []).append(image)
    return list(groups.values())
