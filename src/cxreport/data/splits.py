"""Which split a study is in."""

import hashlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from cxreport.data.annotation import read_annotation
from cxreport.data.rejections import Rejections
from cxreport.data.settings import DataSettings
from cxreport.data.study import Place, Split, Study

FOLDS = 10
_NAMES: dict[str, Split] = {
    "train": "train",
    "val": "validation",
    "valid": "validation",
    "validate": "validation",
    "test": "test",
}


class Draw(NamedTuple):
    split: Split
    fold: int


def draw(patient: str, settings: DataSettings) -> Draw:
    """It depends on the patient's id alone, so neither new data nor another site key moves a patient.

    Leading zeros do not count, since one device pads a record number and the next does not.
    """
    digest = hashlib.sha256(patient.upper().lstrip("0").encode(errors="surrogatepass")).digest()
    point, fold = int.from_bytes(digest[:4]) / 2**32, int.from_bytes(digest[4:8]) % FOLDS
    # The two shares grow from opposite ends, so that changing one leaves the other's patients alone.
    if point < settings.test_share:
        return Draw("test", fold)
    return Draw("validation" if point >= 1 - settings.validation_share else "train", fold)


def split_named(name: str) -> Split | None:
    return _NAMES.get(name.lower())


class SplitFile:
    """Imposes a benchmark's splits and ids on the studies of any source."""

    def __init__(self, path: Path, rejections: Rejections) -> None:
        self._path = path
        self._rejections = rejections
        self._entries = read_annotation(path)
        self._unseen = set(self._entries)

    def select(self, studies: Iterable[Study]) -> Iterator[Study]:
        for study in studies:
            name = study.id if study.id in self._entries else study.accession
            if entry := self._entries.get(name):
                self._unseen.discard(name)
                study.split, study.public_id = entry.split, entry.public_id
                yield study
            else:
                self._rejections.add_study(study, "not_in_split_file", "data.split_file omits this study.")

    def reject_unseen(self) -> None:
        for name in self._unseen:
            detail = f"The export lacks the study {self._entries[name].public_id}."
            self._rejections.add(Place(str(self._path)), "report", "not_in_export", detail)
