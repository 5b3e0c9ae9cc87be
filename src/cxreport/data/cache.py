"""Results that outlive a run, so that a rerun, or a run after a kill, does only what is new.

Entries hold DICOM tags and report text. They are found by a keyed hash and encrypted with the site key,
so the file shows no path and no identity.
"""

import json
import os
import pickle
import sqlite3
from collections.abc import Callable
from pathlib import Path
from typing import Any

from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from cxreport.data.site_key import SiteKey

_NONCE_BYTES = 12


class Cache[T]:
    """`recipe` names all that the results depend on, code included. Each recipe has a file of its own."""

    def __init__(self, folder: Path, name: str, recipe: str, key: SiteKey) -> None:
        self.path = folder / f"{name}-{key.digest('recipe', recipe.encode()).hex()[:16]}.sqlite"
        self._key = key
        self._cipher = AESGCM(key.digest("cache", b""))
        self._new: list[tuple[bytes, bytes]] = []
        folder.mkdir(parents=True, exist_ok=True)
        self.path.touch(mode=0o600)
        self._database = sqlite3.connect(self.path)
        self._database.execute("PRAGMA locking_mode = EXCLUSIVE")  # or each `get` would lock the file anew
        self._database.execute("CREATE TABLE IF NOT EXISTS entries (id BLOB PRIMARY KEY, value BLOB)")

    def get(self, question: Any) -> T | None:
        entry = self._id(question)
        row = self._database.execute("SELECT value FROM entries WHERE id = ?", (entry,)).fetchone()
        return self._unseal(entry, row[0]) if row else None

    def put(self, question: Any, answer: T) -> None:
        """It lasts from the next `commit` on."""
        entry, nonce = self._id(question), os.urandom(_NONCE_BYTES)
        self._new.append((entry, nonce + self._cipher.encrypt(nonce, pickle.dumps(answer), entry)))

    @property
    def uncommitted(self) -> int:
        return len(self._new)

    def commit(self) -> None:
        with self._database:
            self._database.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?)", self._new)
        self._new.clear()

    def keep_only(self, wanted: Callable[[T], bool]) -> None:
        rows = self._database.execute("SELECT id, value FROM entries")
        unwanted = [(entry,) for entry, value in rows if not wanted(self._unseal(entry, value))]
        with self._database:
            self._database.executemany("DELETE FROM entries WHERE id = ?", unwanted)
        self._database.execute("VACUUM")

    def close(self) -> None:
        self._database.close()

    def _id(self, question: Any) -> bytes:
        return self._key.digest("entry", json.dumps(question).encode())[:16]

    def _unseal(self, entry: bytes, sealed: bytes) -> T:
        # The cipher authenticates, so only what a holder of the site key wrote is ever unpickled.
        return pickle.loads(self._cipher.decrypt(sealed[:_NONCE_BYTES], sealed[_NONCE_BYTES:], entry))
