"""From exports on disk to a manifest, an image store and an account of what was left out."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from filelock import FileLock

from cxreport import console
from cxreport.data import manifest, site_key
from cxreport.data.manifest import Manifest
from cxreport.data.reader import Reader
from cxreport.data.rejections import Rejections, summarise
from cxreport.data.settings import DataSettings
from cxreport.data.site_key import SiteKey
from cxreport.data.sources.catalog import open_sources
from cxreport.data.sources.source import Source
from cxreport.data.splits import SplitFile
from cxreport.data.study import Study
from cxreport.data.summary import Summary
from cxreport.data.workers import Workers
from cxreport.imaging.settings import PixelRecipe, Rendering
from cxreport.settings import Limits

LOCK_NAME = "ingest.lock"
# Each loses more of the original grey levels than the one before. Sources that differ meet at the last.
_RENDERINGS: list[Rendering] = ["presentation", "percentile", "equalised"]


def ingest(
    folders: Sequence[Path],
    settings: DataSettings,
    recipe: PixelRecipe,
    limits: Limits,
    *,
    split_file: Path | None,
    private: Path,
    out: Path,
    rejected: Path,
) -> Summary:
    """`private` holds what lasts between runs. `rejected` is written even if there are too many to go on."""
    key = SiteKey.open(private / site_key.FILE_NAME)
    rejections = Rejections()
    benchmark = SplitFile(split_file, rejections) if split_file else None
    sources = open_sources(folders, settings, private, rejections)
    if recipe.rendering == "auto":
        asked = max((source.rendering() for source in sources), key=_RENDERINGS.index)
        recipe = recipe.model_copy(update={"rendering": asked})

    found = Manifest(key, settings, rejections)
    seen: set[str] = set()
    with (
        FileLock(private / LOCK_NAME),
        Workers(settings.workers) as workers,
        Reader(private, key, recipe, limits, workers) as reader,
    ):
        for source in sources:
            listed = _claimed(source, reader)
            chosen = _admitted(benchmark.select(listed) if benchmark else listed, seen, limits, rejections)
            for study, reading in reader.studies(chosen):
                found.add(source.name, study, reading)
            source.export.reject_the_rest()
    if benchmark:
        benchmark.reject_unseen()

    studies, images, summary = found.finish(recipe)
    rejections.write(rejected)
    rejections.check(summary.images, summary.studies, settings.max_rejected_share, rejected)
    manifest.write(out, studies, images, summary)
    _tell(summary, rejected)
    return summary


def _claimed(source: Source, reader: Reader) -> Iterator[Study]:
    for study in source.studies(reader):
        source.export.claim(study.place.path)
        for image in study.images:
            source.export.claim(image.file.path)
        yield study


def _admitted(
    studies: Iterable[Study], seen: set[str], limits: Limits, rejections: Rejections
) -> Iterator[Study]:
    """Those worth decoding."""
    too_many = (
        f"The study has over {limits.images_per_study} images. Raise limits.images_per_study to keep it."
    )
    for study in studies:
        if not study.images:
            rejections.add_study(study, "no_images", "The export has no image for this report.")
        elif len(study.images) > limits.images_per_study:
            rejections.add_study(study, "too_many_images", too_many)
        elif study.id in seen:
            rejections.add_study(study, "duplicate_study", "An earlier row or source has this study.")
        else:
            seen.add(study.id)
            yield study


def _tell(summary: Summary, rejected: Path) -> None:
    by = {
        "patient": "by patient",
        "study": "by study, as the source has no patient ids",
        "mixed": "by patient, and by study where there is no patient id",
    }
    sources = ", ".join(summary.sources)
    splits = ", ".join(f"{count:,} {split}" for split, count in summary.splits.items())
    console.say(f"Ingested {summary.studies:,} studies with {summary.images:,} images ({sources}).")
    console.say(f"Split {by[summary.split_by]}: {splits}.")
    if summary.rejected:
        console.say(f"Left out, and listed in {rejected}: {summarise(summary.rejected)}.")
