"""A phantom's report: varied in wording, and true to what is drawn."""

from numpy.random import Generator

from cxreport.data.phantoms.subject import Drawn
from cxreport.data.phantoms.wording import pick

_READING_ORDER = ("pacemaker", "cardiomegaly", "consolidation", "nodule", "effusion")


def findings(drawn: Drawn, rng: Generator) -> str:
    sentences = []
    for name in _READING_ORDER:
        if getattr(drawn, name):
            sentences.append(_sentence(drawn, name, "present", rng))
        elif name != "pacemaker":  # nobody reports that there is no pacemaker
            sentences.append(_sentence(drawn, name, "absent", rng))
    sentences += [pick(rng, "always", topic) for topic in ("pneumothorax", "bones") if rng.random() < 0.6]
    return " ".join(sentences)


def impression(drawn: Drawn, rng: Generator) -> str:
    sentences = [_sentence(drawn, name, "impression", rng) for name in _READING_ORDER if getattr(drawn, name)]
    return " ".join(sentences) or pick(rng, "normal", "impression")


def _sentence(drawn: Drawn, name: str, kind: str, rng: Generator) -> str:
    return pick(rng, name, kind).format(side=getattr(drawn, name)).capitalize()
