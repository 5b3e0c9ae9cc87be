"""The allow-list: what is measured on a draft and kept in the prediction log."""

from collections.abc import Callable, Mapping

from cxreport.inference.draft import Draft
from cxreport.inference.signals import length_signals


def _lengths(draft: Draft) -> Mapping[str, float]:
    return length_signals([sentence.text for sentence in draft.sentences])


# Each gives numbers by name. `cxreport monitor` tests every name that the bundle's reference has too.
SIGNALS: list[Callable[[Draft], Mapping[str, float]]] = [
    _lengths,
]


def measure(draft: Draft) -> dict[str, float]:
    return {name: value for signal in SIGNALS for name, value in signal(draft).items()}
