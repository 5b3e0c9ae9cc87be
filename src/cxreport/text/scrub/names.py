"""Masks the names of people and places: the known ones, and those that their surroundings give away."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import permutations

from cxreport.text.gaps import is_placeholder
from cxreport.text.lexicon import GRAMMAR, MASK, WORD, is_clinical, is_ordinary

Span = tuple[int, int]

_SHORTEST_NUMBER = 4  # a study id of "5" must not take the fifth rib with it
_BETWEEN_PARTS = re.compile(r"[\s,^=_'\u2019-]{1,4}")
_CODE = re.compile(r"(?<![^\W_])[^\W_]++(?:[-_./][^\W_]++)++")

_NAME_WORD = r"[^\W\d_]{1,30}+(?:['\u2019-][^\W\d_]{2,30}+){0,3}+"
_NEXT_WORD = re.compile(rf"(?P<gap>[\s,^.]{{0,6}}+)(?P<second>(?:and|AND|&)\s)?(?P<word>{_NAME_WORD})(?!\w)")
_PARTICLES = frozenset(
    {"al", "bin", "da", "de", "del", "den", "der", "di", "du", "el", "la", "le", "van", "von"}
)
_MOST_WORDS = 5
_ROLE = "(?i:patient|radiologist|physician|provider|resident|attending|technologist)"
_BEFORE_NAME = re.compile(
    rf"""\b(?=[AbCDMNOPRSTacdmnoprst])  # a quick way past most words
          (?: (?P<title> (?:[Dd][Rr][Ss]?|Mr|MRS|[Mm]rs|Ms|Mx|Prof|PROF|Professor|Miss)\b\.? | mr\. )
             | (?P<label> (?:{_ROLE}|(?i:name|pt|cc)) [ ]?: )
             | (?i:mr|ms|miss|prof|doctor|nurse)\b\.? | (?:RN|NP)\b
             | (?:{_ROLE}|named|[Pp]er|(?i:referred|requested|ordered|seen|sent)[ ]by) (?=[ ][A-Z][a-z])
             | by (?=[ ][A-Z][a-z]+[ ][A-Z]) | (?<=/)s/ )
    """,
    re.VERBOSE,
)
_DEGREE = re.compile(
    r"\b(?:M\.?D|D\.O|Ph\.?D|MBBS|MBChB|FRCR|FRCPC|R\.?N|NP|APRN|PA-C|(?<=, )DO(?! [A-Z]{2})"
    r"|(?:Consultant |Staff |Attending |Resident )?Radiologist)\b"
)
_WORDS_BEFORE_DEGREE = re.compile(rf"(?<![\w'-])(?:(?:[A-Z]\.[ ]?|{_NAME_WORD},?(?:[ ]|\n\Z))){{1,4}}\Z")
_PLACE = re.compile(
    r"\b(?:\d{1,5} (?:[A-Z][a-z]{1,20} ){1,3}(?:Street|St|Avenue|Ave|Road|Rd|Lane|Drive|Boulevard|Blvd)"
    r"|(?:St\.? )?(?:[A-Z][a-z']{1,20} ){1,3}(?:Hospital|Clinic|Infirmary|Medical Cent(?:er|re)))\b"
)


def mask_known(text: str, identifiers: Iterable[str]) -> str:
    """An identifier is found in any order, case and punctuation, but only as whole words."""
    known, glued = _spellings(tuple(identifiers))
    if not known:
        return text
    spans = [code.span() for code in _CODE.finditer(text) if "".join(_parts(code[0])).lstrip("0") in glued]
    present = {word.lstrip("0") for word in _parts(text)}
    for parts in [*known, *({word} for word in glued & present)]:
        if any(len(word) > 1 for word in parts & present):
            runs = (run for run in _runs(text, parts) if _is_identifier(run, len(parts)))
            spans += ((run[0].start(), run[-1].end()) for run in runs)
    return _mask(text, spans)


def mask_unknown(text: str) -> str:
    """After a title or a label, before a degree, and in an address or a hospital's name."""
    spans = [span for cue in _BEFORE_NAME.finditer(text) for span in _name_after(cue)]
    spans += (span for degree in _DEGREE.finditer(text) for span in _name_before(degree))
    return _PLACE.sub(MASK, _mask(text, spans))


@lru_cache(maxsize=16)  # a study's sections share their identifiers
def _spellings(identifiers: tuple[str, ...]) -> tuple[list[set[str]], set[str]]:
    """The parts of each identifier, and parts glued into one word, as in "janeroe". Leading zeros go."""
    known = [parts for identifier in identifiers if (parts := _parts(identifier))]
    orders = (order for parts in known for order in (parts, *permutations(parts[:_MOST_WORDS], 2)))
    glued = {"".join(order).lstrip("0") for order in orders}
    return (
        [{part.lstrip("0") for part in parts} for parts in known],
        {word for word in glued if len(word) >= _SHORTEST_NUMBER and not is_ordinary(word)},
    )


def _parts(text: str) -> list[str]:
    return WORD.findall(_fold(text))


def _fold(text: str) -> str:
    """Lower case, without accents."""
    if text.isascii():
        return text.lower()
    return "".join(c for c in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(c))


def _runs(text: str, wanted: set[str]) -> Iterator[list[re.Match[str]]]:
    """The wanted words, grouped where they stand side by side."""
    run: list[re.Match[str]] = []
    for word in WORD.finditer(text):
        if _fold(word[0]).lstrip("0") in wanted:
            if run and not _BETWEEN_PARTS.fullmatch(text, run[-1].end(), word.start()):
                yield run
                run = []
            run.append(word)
    if run:
        yield run


def _is_identifier(run: list[re.Match[str]], parts: int) -> bool:
    """A patient called Small has small effusions too. Such a word goes only where it is used as a name."""
    words = [_fold(word[0]) for word in run]
    if any(map(_is_distinctive, words)):
        return True
    text, start, end = run[0].string, run[0].start(), run[-1].end()
    if not all(word.isalpha() for word in words) or max(map(len, words)) == 1:
        return False
    in_capitals = all(word[0][0].isupper() for word in run)
    whole = len(set(words)) == parts > 1 and (in_capitals or "^" in text[start:end])
    mid_sentence = re.search(r"\b[a-z]+ \Z", text[max(start - 20, 0) : start]) and run[0][0].istitle()
    possessive = in_capitals and text.startswith(("'s", "'S"), end)
    return bool(whole or mid_sentence or possessive)


def _is_distinctive(word: str) -> bool:
    return len(word) >= (2 if word.isalpha() else _SHORTEST_NUMBER) and not is_ordinary(word)


def _name_after(cue: re.Match[str]) -> Iterator[Span]:
    """The words after "Dr" or "Patient:", for as long as they look like a name."""
    text, end = cue.string, cue.end()
    names: list[re.Match[str]] = []
    while len(names) < _MOST_WORDS and (found := _NEXT_WORD.match(text, end)):
        word = found["word"]
        if is_placeholder(word) or _DEGREE.match(text, found.start("word")):
            break
        if not (_continues_name(found, names[-1]["word"], cue) if names else _starts_name(found, cue)):
            break
        names.append(found)
        end = found.end()
    if names:
        yield names[0].start("word"), end


def _starts_name(found: re.Match[str], cue: re.Match[str]) -> bool:
    word = found["word"]
    if found["gap"].strip() or found["second"]:
        return False
    if cue["title"] or cue["label"]:
        capital = word[0].isupper() and word.lower() not in GRAMMAR
        return capital or word.istitle() or not is_ordinary(word)
    # "MR" and "doctor" are often no titles.
    return not is_ordinary(word) and (word[0].isupper() or cue.string.islower())


def _continues_name(found: re.Match[str], previous: str, cue: re.Match[str]) -> bool:
    word, gap = found["word"], found["gap"]
    if ("." in gap and len(previous) > 1) or ("," in gap and not cue["label"]) or is_clinical(word):
        return False
    if word.lower() in _PARTICLES or (word.istitle() and "\n" not in gap and word.lower() not in GRAMMAR):
        return True
    return not is_ordinary(word) and (word[0].isupper() or previous.islower())


def _name_before(degree: re.Match[str]) -> Iterator[Span]:
    """The capitalised words before "MD"."""
    text = degree.string
    words = _WORDS_BEFORE_DEGREE.search(text, max(degree.start() - 60, 0), degree.start())
    names = []
    for word in reversed(list(WORD.finditer(text, *words.span())) if words else []):
        initial = len(word[0]) == 1
        if not word[0][0].isupper() or is_clinical(word[0]) or is_placeholder(word[0]):
            break
        if word[0].lower() in GRAMMAR and not initial:
            break
        names.append(word)
    if any(name[0].istitle() or not is_ordinary(name[0]) for name in names):
        yield names[-1].start(), names[0].end()


def _mask(text: str, spans: list[Span]) -> str:
    pieces, done = [], 0
    for start, end in sorted(spans):
        if start >= done:
            pieces += [text[done:start], MASK]
        done = max(done, end)
    return "".join(pieces) + text[done:]
