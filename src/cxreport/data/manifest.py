"""The manifest: a table of studies and a table of images, with pseudonyms in place of identity."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray

from cxreport import atomic
from cxreport.data import splits
from cxreport.data.decoding import Failure, ImageFacts
from cxreport.data.reading import Reading
from cxreport.data.reasons import SET_ASIDE
from cxreport.data.rejections import Rejections
from cxreport.data.settings import DataSettings
from cxreport.data.site_key import SiteKey
from cxreport.data.study import SPLITS, Place, Study
from cxreport.data.summary import Summary
from cxreport.imaging.settings import PixelRecipe

_OLDEST = 90.0  # a greater age would help to identify the patient
_ROWS_AT_ONCE = 5_000
_TWICE = Failure("duplicate_image", "The study holds the same picture in another file.")
_NO_IMAGE = Failure("no_usable_image", "Every image of this study was rejected.")
_STUDIES = pa.schema(
    {
        **dict.fromkeys(["study", "patient", "public_id", "accession", "split"], pa.string()),
        "fold": pa.int64(),
        "source": pa.string(),
        "synthetic": pa.bool_(),
        **dict.fromkeys(["findings", "impression", "indication"], pa.large_string()),
        "age": pa.float64(),
        "sex": pa.string(),
        "device": pa.string(),
        "year": pa.int64(),
        "images": pa.list_(pa.string()),
        "views": pa.list_(pa.string()),
    }
)
_IMAGES = pa.schema(
    {
        **dict.fromkeys(["study", "image", "view", "view_from"], pa.string()),
        **dict.fromkeys(["rows", "columns"], pa.int64()),
        **dict.fromkeys(["mean", "std"], pa.float64()),
        "warnings": pa.int64(),
    }
)


class _Rows:
    """Rows of a table, packed into Arrow's columns as they come."""

    def __init__(self, schema: pa.Schema) -> None:
        self._schema = schema
        self._parts = [schema.empty_table()]
        self._loose: list[tuple[Any, ...]] = []

    def add(self, *row: Any) -> None:
        self._loose.append(row)
        if len(self._loose) == _ROWS_AT_ONCE:
            self._pack()

    def drain(self) -> pa.Table:
        self._pack()
        parts, self._parts = self._parts, []
        return pa.concat_tables(parts)

    def _pack(self) -> None:
        if self._loose:
            self._parts.append(pa.table(list(zip(*self._loose, strict=True)), schema=self._schema))
            self._loose.clear()


class _Origin(NamedTuple):
    """What is needed of a study to find that it leaks, and to reject it."""

    report: Place
    paths: tuple[str, ...]
    patient: str
    record: str


class Manifest:
    def __init__(self, key: SiteKey, settings: DataSettings, rejections: Rejections) -> None:
        self._key, self._settings, self._rejections = key, settings, rejections
        self._studies, self._images = _Rows(_STUDIES), _Rows(_IMAGES)
        self._origins: list[_Origin] = []

    def add(self, source: str, study: Study, reading: Reading) -> None:
        """Takes what is usable of a study, and rejects the rest."""
        kept: dict[str, tuple[ImageFacts, str]] = {}
        failures = []
        for image, facts in zip(study.images, reading.images, strict=True):
            if isinstance(facts, ImageFacts) and facts.image not in kept:
                kept[facts.image] = facts, image.file.path
                continue
            failure = facts if isinstance(facts, Failure) else _TWICE
            self._rejections.add(Place(image.file.path), "image", *failure)
            failures.append(failure)
        paths = tuple(path for _, path in kept.values())
        if not kept:
            set_aside = all(failure.reason in SET_ASIDE for failure in failures)
            self._rejections.add(study.place, "report", *(failures[0] if set_aside else _NO_IMAGE))
        elif reading.failure:
            self._rejections.add_whole(study.place, paths, *reading.failure)
        else:
            images = sorted((facts for facts, _ in kept.values()), key=lambda facts: facts.view)
            self._add_rows(source, study, reading, images)
            self._origins.append(_Origin(study.place, paths, study.patient, study.record))

    def _add_rows(self, source: str, study: Study, reading: Reading, images: list[ImageFacts]) -> None:
        pseudonym, patient = self._key.pseudonym("study", study.id), study.patient or study.id
        drawn = splits.draw(patient, self._settings)
        age = reading.age if study.age is None else study.age
        self._studies.add(
            pseudonym,
            self._key.pseudonym("patient", patient),
            study.public_id or pseudonym,
            study.accession and self._key.pseudonym("accession", study.accession),
            study.split or drawn.split,
            drawn.fold,
            source,
            reading.synthetic,
            reading.findings,
            reading.impression,
            reading.indication,
            None if age is None else min(float(int(age)), _OLDEST),  # whole years, so as to give no birthday
            study.sex or reading.sex,
            reading.device,
            reading.year,
            [facts.image for facts in images],
            [facts.view for facts in images],
        )
        for facts in images:
            self._images.add(pseudonym, *facts)

    def finish(self, recipe: PixelRecipe) -> tuple[pa.Table, pa.Table, Summary]:
        studies, images = self._studies.drain(), self._images.drain()
        rows = self._without_leaks(studies)
        # By content: the order must depend neither on the site key nor on what was cached.
        order = studies.select(["findings", "impression", "indication", "split", "fold", "study"])
        order = order.add_column(0, "images", pc.binary_join(studies["images"], " "))
        ranked = pc.sort_indices(order, [(name, "ascending") for name in order.column_names]).to_numpy()
        studies = studies.take(ranked[rows[ranked]])
        positions = pc.index_in(images["study"], studies["study"])
        images = images.take(pc.sort_indices(positions)[: len(images) - positions.null_count])

        has_patient = {bool(self._origins[row].patient) for row in np.flatnonzero(rows)}
        summary = Summary(
            studies=len(studies),
            images=len(images),
            rejected=self._rejections.counts(),
            splits=dict.fromkeys(SPLITS, 0) | _counts(studies["split"]),
            split_by="mixed" if len(has_patient) == 2 else "patient" if True in has_patient else "study",
            sources=_counts(studies["source"]),
            synthetic=bool(pc.any(studies["synthetic"]).as_py()),
            data_hash=_hash(studies),
            pixels=recipe,
        )
        return studies, images, summary

    def _without_leaks(self, studies: pa.Table) -> NDArray[np.bool_]:
        """Which rows stay. Of a patient or picture in two splits, the side nearer to training does.

        The other way round, a model could be judged on what it, or an earlier champion, was trained on.
        """
        rank = pc.index_in(studies["split"], pa.array(SPLITS)).to_numpy()
        stays = np.ones(len(studies), bool)
        every_row, owners = np.arange(len(studies)), pc.list_parent_indices(studies["images"]).to_numpy()
        for what, values, rows in (
            ("patient", _unpadded(origin.patient for origin in self._origins), every_row),
            ("patient", _unpadded(origin.record for origin in self._origins), every_row),
            ("picture", pc.list_flatten(studies["images"]), owners),
        ):
            earliest = pd.Series(rank[rows]).groupby(values.to_pandas()).transform("min").to_numpy()
            for row in np.unique(rows[(rank[rows] > earliest) & stays[rows]]):
                origin = self._origins[row]
                detail = f"This held-out study's {what} is in another split too, where it stays."
                self._rejections.add_whole(origin.report, origin.paths, f"{what}_in_two_splits", detail)
                stays[row] = False
        return stays


def write(folder: Path, studies: pa.Table, images: pa.Table, summary: Summary) -> None:
    for name, table in (("studies", studies), ("images", images)):
        with atomic.replacing(folder / f"{name}.parquet") as scratch:
            pq.write_table(table, scratch, row_group_size=10 * _ROWS_AT_ONCE)
    summary.save(folder)


def _unpadded(ids: Iterable[str]) -> pa.Array:
    """A missing id becomes a null, which joins no group."""
    return pa.array((one.lstrip("0") if one else None for one in ids), pa.string())


def _counts(column: pa.ChunkedArray) -> dict[str, int]:
    return {entry["values"]: entry["counts"] for entry in column.value_counts().to_pylist()}


def _hash(studies: pa.Table) -> str:
    total = hashlib.sha256()
    content = studies.select(["images", "views", "findings", "impression", "indication", "split", "fold"])
    for start in range(0, len(content), _ROWS_AT_ONCE):
        total.update(json.dumps(content.slice(start, _ROWS_AT_ONCE).to_pydict()).encode())
    return total.hexdigest()[:16]
