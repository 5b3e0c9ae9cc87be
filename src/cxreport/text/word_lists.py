"""The word lists in text/words: one entry a line, with # for a comment."""

from importlib.resources import files


def word_list(name: str) -> list[str]:
    lines = (files("cxreport.text") / "words" / f"{name}.txt").read_text(encoding="utf-8").splitlines()
    return [entry for line in lines if (entry := line.strip()) and not entry.startswith("#")]


def word_set(name: str) -> frozenset[str]:
    """For a list of single words, which may share a line."""
    return frozenset(word for entry in word_list(name) for word in entry.split())
