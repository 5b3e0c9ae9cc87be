"""Decides how far each negation and hedge reaches within a clause."""

from dataclasses import dataclass
from itertools import takewhile

from cxreport.text.findings import Status
from cxreport.text.labeler.terms import Term, items

_STATUS_OF_CUE = {
    "negation": Status.ABSENT,
    "not": Status.ABSENT,
    "hedge": Status.UNCERTAIN,
    "inference": Status.UNCERTAIN,
    "question": None,
    "heading": None,
}
_CLAIMS = ("finding", "quality")
_LOOK_AHEAD = 6  # terms


@dataclass(slots=True)
class _Reach:
    """A cue that is still in force."""

    cue: str
    used: bool = False  # it has met something to apply to
    complete: bool = False  # and a verb has followed: "no effusion is seen"

    @property
    def denies(self) -> bool:
        return _STATUS_OF_CUE[self.cue] is Status.ABSENT


def apply_cues(clause: list[Term]) -> None:
    """Sets the status of every finding and quality in the clause."""
    _point_cues(clause)
    _reach_forward(clause)
    for index, term in enumerate(clause):
        if term.kind == "after" or (term.kind == "before" and _answers_heading(clause, index)):
            _reach_back(clause, index)
    for item in items(clause):
        _doubt_alternatives(item)


def _point_cues(clause: list[Term]) -> None:
    """Tells "resolved effusion" from "effusion resolved", and "effusion?" from "opacity ?pneumonia"."""
    named = False
    for index, term in enumerate(clause):
        if term.kind == "beside":
            queries_next = term.name == "hedge" and _kind_at(clause, index + 1) == "finding"
            trails = named or (index > 0 and index == len(clause) - 1)
            term.kind = "after" if trails and not queries_next else "before"
        elif term.kind == "answer":
            term.kind, term.name = (
                ("after", "negation") if _answers_name(clause, index) else ("quality", "normal")
            )
        named = term.kind == "finding" or (named and term.kind != "joint")


def _answers_name(clause: list[Term], index: int) -> bool:
    """As in "Pneumothorax negative", but not "Mass PET negative" or "Cardiomegaly negative chest"."""
    name = clause[index - 1]
    follows_name = name.kind == "finding" and name.end_word == clause[index].first_word
    return follows_name and _kind_at(clause, index + 1) in (None, "joint")


def _answers_heading(clause: list[Term], index: int) -> bool:
    """As in "Pneumothorax: no", but not "Effusion: no change" or "Effusion: no loculation"."""
    if index < 2 or clause[index].name != "negation" or clause[index - 1].name != "colon":
        return False
    rest = clause[index + 1 : index + _LOOK_AHEAD]
    return not rest or any(term.name == clause[index - 2].name for term in rest if term.kind == "finding")


def _reach_forward(clause: list[Term]) -> None:
    last_or = max((index for index, term in enumerate(clause) if term.name == "or"), default=-1)
    reach = None
    for index, term in enumerate(clause):
        if reach and reach.cue == "heading":
            term.status = None
        elif term.kind == "before":
            reach = _Reach(reach.cue if reach and _overrules(reach, term) else term.name)
        elif reach is None or _ends(reach, clause, index, or_ahead=index < last_or):
            reach = None
        elif term.kind in _CLAIMS and term.name != "stable":
            term.status, reach.used = _STATUS_OF_CUE[reach.cue], True
        elif term.name == "verb":
            reach.complete = reach.used


def _overrules(reach: _Reach, cue: Term) -> bool:
    """A hedge within a denial or a question adds nothing: "no opacity to suggest pneumonia"."""
    if _STATUS_OF_CUE[cue.name] is not Status.UNCERTAIN:
        return False
    return reach.cue == "question" or (reach.denies and (cue.name == "inference" or not reach.used))


def _ends(reach: _Reach, clause: list[Term], index: int, or_ahead: bool) -> bool:
    term, previous = clause[index], clause[index - 1]
    match term.name:
        case "change":  # "no change in the effusion" denies only the change
            return reach.denies and not reach.used and _name_at(clause, index + 1) != "or"
        case "with":
            return reach.used or reach.denies
        case "verb":  # "evaluation of the bases shows atelectasis"
            return reach.cue == "question"
        case "normal":  # "no effusion normal heart size"
            return reach.used
        case "affirming" | "stable":  # "no pneumothorax, small effusion"
            starts_item = previous.name in ("comma", "and") or previous.kind == "finding"
            return reach.used and starts_item and not (reach.cue == "inference" and or_ahead)
        case "comma" | "and":
            if previous.name == "modifier" or _name_at(clause, index + 1) == "or":
                return False
            return reach.complete or not (or_ahead or _list_goes_on(reach, clause, index))
    return term.kind == "after"


def _list_goes_on(reach: _Reach, clause: list[Term], joint: int) -> bool:
    """With no "or" to come, whether the next item is one more name or a statement of its own."""
    if reach.cue == "not" or (reach.cue == "hedge" and clause[joint].name == "comma"):
        return False
    item = list(takewhile(lambda term: term.kind != "joint", clause[joint + 1 : joint + 1 + _LOOK_AHEAD]))
    if not item or not reach.denies:
        return True
    names = {term.name for term in item}
    has_subject = item[0].kind == "structure" and ("verb" in names or item[0].name == "heart")
    is_specific = item[0].name in ("new", "low", "increased") or any(term.kind == "side" for term in item)
    return not (has_subject or is_specific or names & {"stable", "standing"})


def _reach_back(clause: list[Term], index: int) -> None:
    cue = clause[index]
    found = None  # the kind of the cue's subject
    in_list = False  # an "and" or "or" stands before that
    for position in range(index - 1, -1, -1):
        term = clause[position]
        if term.kind in ("before", "after"):
            return
        if term.kind in _CLAIMS and term.name not in ("normal", "stable"):
            term.status = None if term.status is None else _STATUS_OF_CUE[cue.name]
            found = "finding"
        elif term.kind == "structure":
            found = found or "structure"
        elif term.name == "or" or (term.name == "and" and found == "finding" and _is_bare(clause, position)):
            in_list = True
        elif term.kind == "joint" and not found:
            if cue.first_word - term.end_word > 1:  # "effusion, now resolved" has no other subject
                return
        elif found and (term.name in ("verb", "with", "and") or (term.name == "comma" and not in_list)):
            return


def _is_bare(clause: list[Term], joint: int) -> bool:
    """Whether the item before a joint is only a name, and so may share the verb that comes later."""
    nearest_first = reversed(clause[max(joint - _LOOK_AHEAD, 0) : joint])
    item = takewhile(lambda term: term.kind != "joint", nearest_first)
    return not any(term.name in ("verb", "affirming", "stable", "standing") for term in item)


def _doubt_alternatives(item: list[Term]) -> None:
    """Of "atelectasis or pneumonia", neither is certain."""
    if any(term.name == "change" for term in item):  # "no change in the edema or effusion"
        return
    terms = [term for term in item if term.kind == "finding" or term.name == "or"]
    for first, joint, second in zip(terms, terms[1:], terms[2:], strict=False):
        if joint.name == "or" and first.kind == second.kind == "finding":
            for term in (first, second):
                if term.status is Status.PRESENT:
                    term.status = Status.UNCERTAIN


def _name_at(clause: list[Term], index: int) -> str | None:
    return clause[index].name if index < len(clause) else None


def _kind_at(clause: list[Term], index: int) -> str | None:
    return clause[index].kind if index < len(clause) else None
