"""Decides which finding or structure each "left" and "right" belongs to."""

from typing import cast

from cxreport.text.findings import Side
from cxreport.text.labeler.terms import Term, items


def sides_in(clause: list[Term]) -> dict[int, Side]:
    """The side of each finding and structure, by its start: the one named before it, else the one after."""
    sides: dict[int, Side] = {}
    if not any(term.kind == "side" for term in clause):
        return sides
    side: Side | None = None
    for item in items(clause):
        unsided: list[Term] = []
        taken = False  # a noun has used the side, so the next "right" is no part of "left and right"
        for term in item:
            if term.kind == "side":
                side = cast(Side, term.name) if taken or side in (None, term.name) else "bilateral"
                sides |= {earlier.start: side for earlier in unsided}
                taken, unsided = bool(unsided), []
            elif term.name == "negation" and taken:  # "left effusion without pneumothorax"
                side = None
            elif term.kind in ("finding", "structure"):
                if side:
                    sides[term.start], taken = side, True
                else:
                    unsided.append(term)
        if taken:  # otherwise the side waits for its noun: "small right and large left effusions"
            side = None
    return sides
