"""Shares the reading of an export among the workers, and keeps what they make so that it is made once."""

import inspect
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Self

import numpy as np

from cxreport import console
from cxreport.data import decoding, reading
from cxreport.data.cache import Cache
from cxreport.data.decoding import Decoded, Failure, ImageFacts, read_header
from cxreport.data.listing import File
from cxreport.data.reading import Done, Job, Reading, read_study
from cxreport.data.reasons import SET_ASIDE
from cxreport.data.site_key import SiteKey
from cxreport.data.store import image_store
from cxreport.data.study import Image, Study
from cxreport.data.workers import Workers
from cxreport.fingerprint import code_fingerprint
from cxreport.imaging import read, views
from cxreport.imaging.radiograph import Picture, Tags
from cxreport.imaging.settings import PixelRecipe
from cxreport.settings import Limits
from cxreport.text import scrub, sections

CACHE_FOLDER = "cache"
_TASK_JOBS = 128
_TASK_BYTES = _SHARD_BYTES = 16 << 20
_COMMIT_ENTRIES = 4096
_CRASHED = Failure("crashed_the_reader", "Reading this study killed a worker twice. Export it again.")


class Reader:
    """A context manager. Faults are never cached: the next run tries those files again."""

    def __init__(
        self, private: Path, key: SiteKey, recipe: PixelRecipe, limits: Limits, workers: Workers
    ) -> None:
        self._recipe, self._limits, self._workers = recipe, limits, workers
        self._store = image_store(private, recipe)
        self._unstored: dict[str, Picture] = {}
        folder = private / CACHE_FOLDER
        code = _code(decoding, read, views)
        # A default limit is written 256, and the same one from a file 256.0.
        pixels = f"{code} {recipe} {float(limits.request_megabytes)} {float(limits.image_megapixels)}"
        text = f"{_code(reading, scrub, sections)} {limits.report_characters} {limits.indication_characters}"
        self._headers = Cache[Tags | Failure](folder, "headers", code, key)
        self._images = Cache[Decoded | Failure](folder, "images", pixels, key)
        self._studies = Cache[Reading](folder, "studies", f"{pixels} {text}", key)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for cache in (self._headers, self._images, self._studies):
            cache.close()

    def headers(self, files: Sequence[File]) -> Iterator[tuple[File, Tags | Failure]]:
        """In no fixed order."""
        with console.progress("Reading headers", len(files)) as advance:
            new = []
            for file in files:
                if known := self._headers.get(file):
                    advance(1)
                    yield file, known
                else:
                    new.append(file)
            for file, tags in self._map(partial(read_header, limits=self._limits), ((f, f, 0) for f in new)):
                if isinstance(tags, Tags):
                    self._headers.put(file, tags)
                    self._commit_if_due()
                advance(1)
                yield file, tags or _CRASHED
        self._commit()

    def studies(self, studies: Iterable[Study]) -> Iterator[tuple[Study, Reading]]:
        """In no fixed order. Once it has ended, the store holds every picture that the readings name."""
        new = []
        for study in studies:
            known = self._studies.get((study.images, study.text))
            if known and all(map(self._is_stored, known.images)):
                yield study, known
            else:
                new.append(study)
        work = partial(read_study, recipe=self._recipe, limits=self._limits)
        for study, done in console.track(self._map(work, map(self._job, new)), "Reading studies", len(new)):
            if done:
                self._keep(study, done)
            yield study, done.reading if done else Reading([_CRASHED] * len(study.images), _CRASHED)
        self._commit()

    def keep_only(self, images: set[str]) -> None:
        """Frees all that is cached, except what spares these images from being decoded again."""
        self._store.keep_only(images)
        self._images.keep_only(lambda known: isinstance(known, Decoded) and known.facts.image in images)
        for file in self._images.path.parent.iterdir():
            if file != self._images.path:
                file.unlink()

    def _job(self, study: Study) -> tuple[Study, Job, int]:
        job = Job(study.images, study.text, [self._known(image) for image in study.images])
        new = (image for image, known in zip(job.images, job.known, strict=True) if not known)
        return study, job, sum(image.file.size + self._recipe.size**2 for image in new)

    def _known(self, image: Image) -> Decoded | Failure | None:
        known = self._images.get(image)
        return None if isinstance(known, Decoded) and not self._is_stored(known.facts) else known

    def _is_stored(self, image: ImageFacts | Failure) -> bool:
        return isinstance(image, Failure) or image.image in self._store

    def _keep(self, study: Study, done: Done) -> None:
        self._unstored |= done.pixels
        for image, decoded in zip(study.images, done.decoded, strict=True):
            if _lasts(decoded) and (isinstance(decoded, Failure) or decoded.facts.image in done.pixels):
                self._images.put(image, decoded)
        if all(map(_lasts, [*done.decoded, done.reading.failure])):
            self._studies.put((study.images, study.text), done.reading)
        self._commit_if_due()

    def _commit_if_due(self) -> None:
        entries = self._headers.uncommitted + self._images.uncommitted + self._studies.uncommitted
        if entries >= _COMMIT_ENTRIES or len(self._unstored) * self._recipe.size**2 >= _SHARD_BYTES:
            self._commit()

    def _commit(self) -> None:
        if keys := [key for key in self._unstored if key not in self._store]:
            self._store.append(keys, np.stack([self._unstored[key] for key in keys]))
        self._unstored.clear()
        for cache in (self._headers, self._images, self._studies):
            cache.commit()

    def _map[T, J, R](
        self, function: Callable[[J], R], jobs: Iterable[tuple[T, J, int]]
    ) -> Iterator[tuple[T, R | None]]:
        """Each job comes with its owner and its weight in bytes. One that kills its worker gives None."""
        owners: deque[T] = deque()

        def tasks() -> Iterator[_Task[J]]:
            for batch in _batches(jobs):
                owners.extend(owner for owner, _ in batch)
                yield _Task([job for _, job in batch])

        def lost(_: _Task[J]) -> list[R | None]:
            return [None]

        def one_by_one(task: _Task[J]) -> list[R | None]:
            singles = (_Task([job]) for job in task.jobs)
            return [results[0] for results in self._workers.map(run, singles, crashed=lost)]

        run: Callable[[_Task[J]], list[R | None]] = partial(_run, function)
        for results in self._workers.map(run, tasks(), crashed=one_by_one):
            for result in results:
                yield owners.popleft(), result


@dataclass(frozen=True, repr=False)  # Dask logs the arguments of a task that fails
class _Task[J]:
    jobs: list[J]


def _run[J, R](function: Callable[[J], R], task: _Task[J]) -> list[R | None]:
    return [function(job) for job in task.jobs]


def _batches[T, J](jobs: Iterable[tuple[T, J, int]]) -> Iterator[list[tuple[T, J]]]:
    batch, total = [], 0
    for owner, job, weight in jobs:
        batch.append((owner, job))
        total += weight
        if len(batch) == _TASK_JOBS or total >= _TASK_BYTES:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch


def _lasts(outcome: Decoded | Failure | None) -> bool:
    return not isinstance(outcome, Failure) or outcome.reason in SET_ASIDE or outcome.reason == "empty_report"


def _code(own: ModuleType, *used: ModuleType) -> str:
    """Narrower than `own`'s whole fingerprint, so that a change to the text code decodes no image again."""
    return inspect.getsource(own) + "".join(code_fingerprint(module.__name__) for module in used)
