"""Arrays of one shape, found by key, in append-only memory-mapped shards.

A shard is one file: its keys in NumPy's .npy format, padding, then the raw rows. It appears whole or not at
all and never changes, so readers and writers need no lock.
"""

import hashlib
import json
import math
import uuid
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from cxreport import atomic
from cxreport.data import journal
from cxreport.errors import CxreportError, check_format
from cxreport.imaging.settings import PixelRecipe

FORMAT = 1
_ALIGNMENT = 64


class ArrayStore:
    """Stores with different recipes share a `root`, each in a folder of its own."""

    def __init__(self, root: Path, recipe: str, shape: Sequence[int], dtype: DTypeLike) -> None:
        self.root = root
        self.recipe = recipe
        self.shape = tuple(int(length) for length in shape)
        self.dtype = np.dtype(dtype)
        self._contents = {"recipe": recipe, "shape": self.shape, "dtype": self.dtype.str}
        self.folder = root / hashlib.sha256(json.dumps(self._contents).encode()).hexdigest()[:16]
        self._row_bytes = math.prod(self.shape) * self.dtype.itemsize
        self._rows: dict[str, tuple[Path, int]] = {}  # key -> shard, offset in it
        self._indexed: set[Path] = set()
        self._description = self.folder / "store.json"
        if self._description.exists():
            check_format(self.folder, json.loads(self._description.read_bytes())["format"], FORMAT)

    def __reduce__(self) -> tuple[type[Self], tuple[Any, ...]]:
        return type(self), (self.root, self.recipe, self.shape, self.dtype)

    def __contains__(self, key: str) -> bool:
        """Quick, but blind to what other writers have added since the first look. `missing` sees that."""
        if not self._indexed:
            self._index_new_shards()
        return key in self._rows

    def missing(self, keys: Iterable[str]) -> list[str]:
        """The keys that have no row yet, once each and in order."""
        self._index_new_shards()
        return [key for key in dict.fromkeys(keys) if key not in self._rows]

    def append(self, keys: Sequence[str], array: NDArray[Any]) -> None:
        """Writes one shard, so give it a few hundred rows at a time."""
        if array.shape != (len(keys), *self.shape):
            raise ValueError(f"{len(keys)} rows of shape {self.shape} were expected, not {array.shape}")
        if not len(keys):
            return
        if not self._description.exists():
            atomic.write_text(self._description, json.dumps({"format": FORMAT, **self._contents}))
        shard = self.folder / f"{uuid.uuid4().hex}.shard"
        with atomic.replacing(shard) as scratch, scratch.open("wb") as file:
            np.save(file, np.array(keys, dtype="S"))
            file.write(bytes(-file.tell() % _ALIGNMENT))
            file.write(np.ascontiguousarray(array, self.dtype).data)
        journal.record(self.root, shard)
        if self._indexed:
            self._index(shard)

    def get(self, keys: Sequence[str]) -> NDArray[Any]:
        """A fresh array with one row for each key."""
        if any(key not in self._rows for key in keys) and (lost := self.missing(keys)):
            raise CxreportError(
                f"The store {self.folder} lacks {len(lost)} of the rows asked for. "
                "Run `cxreport run` to rebuild them."
            )
        wanted = defaultdict(list)
        for position, key in enumerate(keys):
            shard, offset = self._rows[key]
            wanted[shard].append((position, offset))
        result = np.empty((len(keys), *self.shape), self.dtype)
        for shard, places in wanted.items():
            # Mapped only for the copy: lasting maps would each hold a file open, and swell resident memory.
            mapped = np.memmap(str(shard), mode="r")
            for position, offset in places:
                result[position] = np.ndarray(self.shape, self.dtype, mapped, offset)
        return result

    def keep_only(self, keys: Collection[str]) -> None:
        """Frees every other row, and second copies. A kill halfway loses none of `keys`."""
        self._index_new_shards()
        kept = defaultdict(list)
        for key in keys:
            if key in self._rows:
                kept[self._rows[key][0]].append(key)
        for shard in list(self._indexed):
            if not kept[shard] or len(kept[shard]) < len(self._read_keys(shard)[0]):
                self.append(kept[shard], self.get(kept[shard]))
                shard.unlink()
        for scratch in self.folder.glob(".*.shard.*"):  # left by a writer that was killed
            scratch.unlink()
        self._index_new_shards()

    def _index_new_shards(self) -> None:
        shards = set(self.folder.glob("*.shard"))
        if not self._indexed <= shards:
            self._rows, self._indexed = {}, set()
        for shard in sorted(shards - self._indexed):
            self._index(shard)

    def _index(self, shard: Path) -> None:
        keys, start = self._read_keys(shard)
        self._rows.update((key, (shard, start + row * self._row_bytes)) for row, key in enumerate(keys))
        self._indexed.add(shard)

    def _read_keys(self, shard: Path) -> tuple[list[str], int]:
        """The keys, and where the rows start. A damaged shard has no keys, so its rows get made again."""
        with shard.open("rb") as file:
            try:
                keys = np.load(file).astype(str).tolist()
            except ValueError, EOFError:
                return [], 0
            start = file.tell() + -file.tell() % _ALIGNMENT
        whole = shard.stat().st_size == start + len(keys) * self._row_bytes
        return (keys if whole else []), start


def image_store(private: Path, recipe: PixelRecipe) -> ArrayStore:
    """A picture's key is its content, so every rendering of one size can share a store."""
    return ArrayStore(private / journal.FOLDER_NAME, "images", (recipe.size, recipe.size), np.uint8)
