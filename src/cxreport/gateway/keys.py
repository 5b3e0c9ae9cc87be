"""Named API keys. They are stored hashed, and last until they are revoked."""

import hashlib
import hmac
import os
import re
import secrets
import shlex
from datetime import UTC, datetime
from pathlib import Path

from filelock import FileLock
from pydantic import BaseModel, ValidationError

from cxreport import atomic
from cxreport.errors import CxreportError, check_format

FORMAT = 1
KEY_VARIABLE = "CXREPORT_API_KEY"
FIRST_KEY = "default"


class StoredKey(BaseModel):
    sha256: str  # a key is 256 random bits, so a slow or salted hash would add nothing
    created: datetime


class _Stored(BaseModel):
    format: int = FORMAT
    keys: dict[str, StoredKey] = {}


class Keys:
    """The file is read for every request, so a change holds at once in a running service."""

    def __init__(self, folder: Path) -> None:
        self.first_key_file = folder / "api-key"
        self._file = folder / "api-keys.json"
        self._lock = FileLock(folder / "api-keys.lock")

    def stored(self) -> dict[str, StoredKey]:
        try:
            stored = _Stored.model_validate_json(self._file.read_bytes())
        except FileNotFoundError:
            return {}
        except ValidationError as error:
            raise CxreportError(
                f"{self._file} is damaged. Restore it, or delete it and add new keys."
            ) from error
        check_format(self._file, stored.format, FORMAT)
        return stored.keys

    def readable(self) -> bool:
        try:
            self.stored()
        except CxreportError, OSError:
            return False
        return True

    def name_of(self, key: str) -> str | None:
        hashes = {name: stored.sha256 for name, stored in self.stored().items()}
        if from_environment := _from_environment():
            hashes[f"${KEY_VARIABLE}"] = _hash(from_environment)
        offered = _hash(key)
        return next((name for name, known in hashes.items() if hmac.compare_digest(known, offered)), None)

    def add(self, name: str) -> str:
        if not re.fullmatch(r"\w[\w.@-]{0,63}", name, re.ASCII):
            raise CxreportError("A key's name is up to 64 letters, digits and . _ - @, such as ward-3.")
        key = f"cxr_{secrets.token_urlsafe(32)}"
        with self._lock:
            keys = self.stored()
            if name in keys:
                raise CxreportError(f"There is a key '{name}' already. Revoke it, or choose another name.")
            self._save({**keys, name: StoredKey(sha256=_hash(key), created=datetime.now(UTC))})
        return key

    def revoke(self, name: str) -> None:
        with self._lock:
            keys = self.stored()
            if keys.pop(name, None) is None:
                raise CxreportError(f"There is no key '{name}'. `cxreport keys` lists them.")
            self._save(keys)
            if name == FIRST_KEY:
                self.first_key_file.unlink(missing_ok=True)

    def ensure_one(self) -> str:
        """Generates a key into a private file if there is none. Says where a caller's key is to be found."""
        with self._lock:
            if not self.stored() and not _from_environment():
                atomic.write_text(self.first_key_file, self.add(FIRST_KEY) + "\n")
        if _from_environment():
            return f"${KEY_VARIABLE}"
        file = self.first_key_file
        return f"$(cat {shlex.quote(str(file))})" if file.exists() else "YOUR_KEY"

    def _save(self, keys: dict[str, StoredKey]) -> None:
        atomic.write_text(self._file, _Stored(keys=keys).model_dump_json(indent=2))


def _from_environment() -> str:
    return os.environ.get(KEY_VARIABLE, "").strip()


def _hash(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()
