"""The site's one secret, which turns identifiers into pseudonyms for ingestion and serving alike."""

import hashlib
import secrets
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from filelock import FileLock

from cxreport import atomic
from cxreport.errors import CxreportError

FILE_NAME = "site.key"


@dataclass(frozen=True)
class SiteKey:
    secret: bytes = field(repr=False)

    @classmethod
    def open(cls, path: Path) -> Self:
        """Makes the key on first use. A record beside it shows when it has been lost or replaced since."""
        record = path.with_name(f"{path.name}.fingerprint")
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_name(f"{path.name}.lock")):
            if not path.exists() and not record.exists():
                atomic.write_text(path, secrets.token_hex(32) + "\n")
            text = path.read_bytes().strip() if path.exists() else b""
            key = cls(hashlib.sha256(text).digest())
            if record.exists() and record.read_text().strip() != key.fingerprint:
                raise CxreportError(
                    f"The site key {path} is missing or has changed, so new pseudonyms would not match the "
                    f"old ones. Restore it from a backup, or delete {record} to go on with a new key."
                )
            if len(text) < 32:
                raise CxreportError(f"The site key {path} is too short. Delete it, and a new one is made.")
            if not record.exists():
                atomic.write_text(record, key.fingerprint + "\n")
        return key

    @property
    def fingerprint(self) -> str:
        """Tells keys apart, and gives nothing away."""
        return self.pseudonym("key", "")

    def pseudonym(self, kind: str, value: str) -> str:
        """`kind` is "patient", "study" or "accession". Letter case and outer spaces do not count."""
        return self.digest(kind, value.strip().upper().encode(errors="surrogatepass"))[:10].hex()

    def digest(self, purpose: str, message: bytes) -> bytes:
        """32 bytes of keyed BLAKE2, unrelated from one purpose to another."""
        return hashlib.blake2b(message, key=self.secret, person=purpose.encode(), digest_size=32).digest()
