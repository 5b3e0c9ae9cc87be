"""The record of the shards under one root, which lets a scan notice a lost one without opening any."""

import secrets
from pathlib import Path

from filelock import FileLock

from cxreport import atomic

FOLDER_NAME = "stores"


def record(root: Path, shard: Path) -> None:
    with FileLock(root / "journal.lock"), (root / "journal").open("a") as journal:
        journal.write(f"{shard.relative_to(root)} {shard.stat().st_size}\n")


def generation(root: Path) -> str:
    """A token that changes whenever a shard has been lost, so that the stages which fill the stores rerun."""
    root.mkdir(parents=True, exist_ok=True)
    journal, token = root / "journal", root / "generation"
    with FileLock(root / "journal.lock"):
        written = journal.read_text().splitlines(keepends=True) if journal.exists() else []
        whole = [line for line in written if _is_whole(root, line)]
        if whole != written or not token.exists():
            atomic.write_text(token, secrets.token_hex(8))
            atomic.write_text(journal, "".join(whole))
        return token.read_text()


def _is_whole(root: Path, line: str) -> bool:
    name, _, size = line.strip().partition(" ")
    return (root / name).is_file() and str((root / name).stat().st_size) == size
