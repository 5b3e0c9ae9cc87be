"""Who a phantom is, and what is wrong with them."""

from dataclasses import dataclass
from datetime import date, timedelta
from typing import Literal, Self

from numpy.random import Generator

from cxreport.data.phantoms.wording import pick

Side = Literal["left", "right"]

_NORMAL_SHARE = 0.37
_CHANCE_OF_EACH = 0.3  # which puts each finding in about 23% of all studies


@dataclass(frozen=True)
class Patient:
    id: str
    name: str
    born: date
    sex: str
    width: float
    """Of the chest, against the average."""
    height: float
    bulk: float
    """How much the soft tissue absorbs, against the average."""

    @classmethod
    def random(cls, id: str, rng: Generator) -> Self:
        sex = "FM"[rng.integers(2)]
        return cls(
            id=id,
            name=f"{pick(rng, 'names', 'family')}^{pick(rng, 'names', sex)}",
            born=date(1938, 1, 1) + timedelta(days=int(rng.integers(62 * 365))),
            sex=sex,
            width=rng.uniform(0.92, 1.03) + (0.04 if sex == "M" else 0),
            height=rng.uniform(0.96, 1.05),
            bulk=rng.uniform(0.88, 1.12),
        )


@dataclass(frozen=True)
class Drawn:
    """The findings. A side is the patient's own."""

    cardiomegaly: bool = False
    pacemaker: bool = False
    effusion: Side | None = None
    nodule: Side | None = None
    consolidation: Side | None = None

    @classmethod
    def random(cls, rng: Generator) -> Self:
        def present() -> bool:
            return bool(rng.random() < _CHANCE_OF_EACH)

        def side() -> Side | None:
            return ("left" if rng.random() < 0.5 else "right") if present() else None

        drawn = cls()
        if rng.random() > _NORMAL_SHARE:
            while drawn == cls():
                drawn = cls(present(), present(), side(), side(), side())
        return drawn
