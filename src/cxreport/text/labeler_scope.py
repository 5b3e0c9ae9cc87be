"""Decides how far each negation and hedge reaches within a clause."""

from cxreport.text.findings import Status
from cxreport.text.labeler_terms import Term, items

_STATUS_OF_CUE = {
    "negation": Status.ABSENT,
    "hedge": Status.UNCERTAIN,
    "inference": Status.UNCERTAIN,
    "question": None,
    "heading": None,
}
_CLAIMS = ("finding", "quality")
_CUES = ("before", "after", "beside")


def apply_cues(clause: list[Term]) -> None:
    """Sets the status of every finding and quality in the clause."""
    _point_cues(clause)
    _reach_forward(clause)
    for index, term in enumerate(clause):
        if term.kind == "after":
            _reach_back(clause, index)
    for item in items(clause):
        _doubt_alternatives(item)


def _point_cues(clause: list[Term]) -> None:
    """Tells "resolved effusion" from "effusion resolved", and "no effusion" from "Effusion: no"."""
    named = False
    for term in clause:
        if term.kind == "beside":
            term.kind = "after" if named else "before"
        named = term.kind == "finding" or (named and term.kind != "joint")
    if len(clause) > 2 and clause[-2].name == "colon" and clause[-1].name == "negation":
        clause[-1].kind = "after"


def _reach_forward(clause: list[Term]) -> None:
    last_or = max((index for index, term in enumerate(clause) if term.name == "or"), default=-1)
    cue = None
    used = False  # the cue has met something to apply to
    complete = False  # and a verb has followed: "no effusion is seen"
    for index, term in enumerate(clause):
        if cue == "heading":
            term.status = None
        elif term.kind == "before":
            # What is inferred from a denied sign is denied: "no opacity to suggest pneumonia".
            inherits = cue == "question" or (cue == "negation" and (term.name == "inference" or not used))
            if not inherits or term.name in ("negation", "heading"):
                cue = term.name
            used = complete = False
        elif cue is None:
            continue
        elif term.kind in _CLAIMS and term.name != "stable":
            if used and term.name == "normal":
                cue = None  # "no effusion, normal heart size"
            else:
                term.status, used = _STATUS_OF_CUE[cue], True
        elif term.name == "verb":
            complete = used
        elif _ends_reach(clause, index, cue, used, complete, or_ahead=index < last_or):
            cue = None


def _ends_reach(clause: list[Term], index: int, cue: str, used: bool, complete: bool, or_ahead: bool) -> bool:
    term, previous = clause[index], clause[index - 1]
    following = clause[index + 1].name if index + 1 < len(clause) else None
    if term.name == "change":  # "no change in the effusion" denies only the change
        return cue == "negation" and not used and following != "or"
    if term.name == "with":
        return used and cue != "question"
    if term.name in ("comma", "and"):
        list_goes_on = or_ahead or (used and (cue != "hedge" or term.name == "and"))
        return (complete and following != "or") or not (list_goes_on or previous.name == "modifier")
    starts_item = used and (previous.name in ("comma", "and") or previous.kind == "finding")
    if term.name in ("affirming", "stable"):  # "no pneumothorax, small effusion"
        return starts_item and not (cue == "inference" and or_ahead)
    if term.kind == "side":
        return starts_item and not or_ahead and following != "verb" and previous.kind != "finding"
    return term.kind == "after"


def _reach_back(clause: list[Term], index: int) -> None:
    cue = clause[index]
    found = in_list = False
    for position in range(index - 1, -1, -1):
        term = clause[position]
        if term.kind in _CUES:
            return
        if term.kind in _CLAIMS:
            if term.status is not None and term.name not in ("normal", "stable"):
                term.status = _STATUS_OF_CUE[cue.name]
            found = found or term.kind == "finding"
        elif term.name == "or" or (term.name == "and" and found):
            in_list = True
            if term.name == "and" and not _is_bare(clause, position):
                return
        elif term.name in ("verb", "with") and found:
            return
        elif term.name == "and" or (term.name == "comma" and found and not in_list):
            return


def _is_bare(clause: list[Term], joint: int) -> bool:
    """Whether the item before a joint is only a name, and so may share the verb that comes later."""
    for position in range(joint - 1, -1, -1):
        term = clause[position]
        if term.kind == "joint":
            break
        if term.name in ("verb", "affirming", "stable", "placed"):
            return False
    return True


def _doubt_alternatives(item: list[Term]) -> None:
    """Of "atelectasis or pneumonia", neither is certain."""
    findings = [term for term in item if term.kind == "finding" or term.name == "or"]
    for first, joint, second in zip(findings, findings[1:], findings[2:], strict=False):
        if joint.name == "or" and first.kind == second.kind == "finding":
            for term in (first, second):
                if term.status is Status.PRESENT:
                    term.status = Status.UNCERTAIN
