"""The words that a model knows, and their ids."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Self

from cxreport.errors import check_format

PAD, START, END, UNKNOWN = 0, 1, 2, 3
SPECIAL_WORDS = ("<pad>", "<start>", "<end>", "<unk>")
FORMAT = 1


class Vocabulary:
    def __init__(self, words: Iterable[str]) -> None:
        self.words = list(dict.fromkeys((*SPECIAL_WORDS, *words)))
        """By id, so the four special words come first."""
        self._ids = {word: index for index, word in enumerate(self.words)}

    @classmethod
    def fit(cls, texts: Iterable[tuple[str, Iterable[str]]], min_patients: int) -> Self:
        """`texts` are pairs of a patient and words. One patient's many reports never make a word common."""
        uses: Counter[str] = Counter()
        patients: defaultdict[str, set[str]] = defaultdict(set)
        for patient, words in texts:
            distinct = set(words)
            uses.update(distinct)
            for word in distinct:
                if len(patients[word]) < min_patients:
                    patients[word].add(patient)
        common = (word for word in uses if len(patients[word]) == min_patients)
        return cls(sorted(common, key=lambda word: (-uses[word], word)))

    def __len__(self) -> int:
        return len(self.words)

    def __contains__(self, word: str) -> bool:
        return word in self._ids

    def encode(self, words: Iterable[str]) -> list[int]:
        return [self._ids.get(word, UNKNOWN) for word in words]

    def decode(self, ids: Iterable[int]) -> list[str]:
        """Padding and the marks of a sentence's start and end are left out."""
        return [self.words[index] for index in ids if index >= UNKNOWN]

    def save(self, path: Path) -> None:
        path.write_text(json.dumps({"format": FORMAT, "words": self.words}, indent=0), encoding="utf-8")

    @classmethod
    def load(cls, path: Path) -> Self:
        saved = json.loads(path.read_bytes())
        check_format(path, saved["format"], FORMAT)
        return cls(saved["words"])
