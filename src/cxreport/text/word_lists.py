"""Reads the word lists in text/words."""

import tomllib
from importlib.resources import files
from typing import Any

_FOLDER = files("cxreport.text") / "words"


def word_list(name: str) -> list[str]:
    """One entry a line, with # for a comment."""
    lines = (_FOLDER / f"{name}.txt").read_text(encoding="utf-8").splitlines()
    return [entry for line in lines if (entry := line.strip()) and not entry.startswith("#")]


def word_set(name: str) -> frozenset[str]:
    """For a list of single words, which may share a line."""
    return frozenset(word for entry in word_list(name) for word in entry.split())


def word_table(name: str) -> dict[str, Any]:
    """For a list with structure, which is written in TOML."""
    return tomllib.loads((_FOLDER / f"{name}.toml").read_text(encoding="utf-8"))
