"""The phantoms' word lists."""

from functools import cache
from pathlib import Path

from numpy.random import Generator
from ruamel.yaml import YAML


def pick(rng: Generator, topic: str, kind: str) -> str:
    choices = _lists()[topic][kind]
    return choices[rng.integers(len(choices))]


@cache
def _lists() -> dict[str, dict[str, list[str]]]:
    return YAML(typ="safe").load(Path(__file__).with_suffix(".yaml"))
