"""What a worker does with one study: decodes its images, and cleans its report."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from cxreport.data.decoding import Decoded, Failure, ImageFacts, decode
from cxreport.data.listing import File
from cxreport.data.study import Image, Text
from cxreport.errors import Refusal
from cxreport.imaging.radiograph import Picture, Tags
from cxreport.imaging.refusals import refusal
from cxreport.imaging.settings import PixelRecipe
from cxreport.settings import Limits
from cxreport.text.scrub import scrub
from cxreport.text.sections import parse_report


class Reading(NamedTuple):
    """A study with the identity taken out."""

    images: list[ImageFacts | Failure]
    failure: Failure | None = None
    """Why the report cannot be used."""
    findings: str = ""
    impression: str = ""
    indication: str = ""
    synthetic: bool = False
    age: float | None = None
    sex: str | None = None
    device: str | None = None
    year: int | None = None


@dataclass(frozen=True, repr=False)
class Job:
    images: list[Image]
    text: Text
    known: list[Decoded | Failure | None]
    """For each image, what an earlier run made of it."""


@dataclass(frozen=True, repr=False)
class Done:
    reading: Reading
    decoded: list[Decoded | Failure]
    pixels: dict[str, Picture]
    """The pictures that were decoded just now, by content key."""


def read_study(job: Job, recipe: PixelRecipe, limits: Limits) -> Done:
    pixels: dict[str, Picture] = {}
    decoded = [
        known or decode(image, recipe, limits, pixels)
        for image, known in zip(job.images, job.known, strict=True)
    ]
    images = [one.facts if isinstance(one, Decoded) else one for one in decoded]
    tags = [one.tags for one in decoded if isinstance(one, Decoded)]
    try:
        findings, impression, indication = _sections(job.text, tags, limits)
    except Refusal as refused:
        return Done(Reading(images, Failure(refused.code, refused.message)), decoded, pixels)
    reading = Reading(
        images,
        findings=findings,
        impression=impression,
        indication=indication,
        synthetic=any(tag.synthetic for tag in tags),
        age=next((tag.age for tag in tags if tag.age is not None), None),
        sex=next((tag.sex for tag in tags if tag.sex), None),
        device=device_of(tags),
        year=next((int(tag.study_date[:4]) for tag in tags if tag.study_date), None),
    )
    return Done(reading, decoded, pixels)


def device_of(headers: list[Tags]) -> str | None:
    """A study's device, for ingestion and serving alike, unless it holds one of the header's identifiers."""
    for tags in headers:
        if tags.device and scrub(tags.device, tags.identifiers) == scrub(tags.device):
            return tags.device
    return None


def _sections(text: Text, tags: list[Tags], limits: Limits) -> tuple[str, str, str]:
    free = _text_in(text.file, limits) if text.file else text.free
    _check_length(max(len(free), len(text.findings) + len(text.impression)), "report", limits)
    _check_length(len(text.indication), "indication", limits)
    parsed = parse_report(free)
    identifiers = [*text.identifiers, *(value for tag in tags for value in tag.identifiers)]
    identifiers = list(dict.fromkeys(identifiers))
    findings = scrub(text.findings or parsed.findings, identifiers)
    impression = scrub(text.impression or parsed.impression, identifiers)
    if not (findings or impression):
        raise Refusal("empty_report", "The report has neither findings nor an impression.")
    return findings, impression, scrub(text.indication or parsed.indication, identifiers)


def _text_in(file: File, limits: Limits) -> str:
    try:
        with Path(file.path).open(encoding="utf-8-sig", errors="replace") as report:
            return report.read(limits.report_characters + 1)
    except OSError:
        raise refusal("unreadable_file") from None


def _check_length(length: int, part: str, limits: Limits) -> None:
    if length > (limit := getattr(limits, f"{part}_characters")):
        message = f"The {part} has over {limit:,} characters. To keep it, raise limits.{part}_characters."
        raise Refusal(f"{part}_too_long", message)
