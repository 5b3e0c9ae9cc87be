"""Takes comparisons with earlier studies out of training text, or a model would learn to invent them."""

import re
from collections.abc import Iterable, Sequence
from functools import cache

from cxreport.text import phrasing
from cxreport.text.comparisons import compares
from cxreport.text.findings import NO_FINDING, Status
from cxreport.text.labeler import Mention, blanket_negatives, label, mentions
from cxreport.text.tokens import words_of
from cxreport.text.word_lists import word_table

_JOINT = re.compile(r"[,;]|\b(?:and|but|with|without|no|which|that)\b")
_ARTICLE = re.compile(r"\ban? (?=([a-z]))")


def without_comparisons(report: Sequence[list[str]]) -> list[list[list[str]]]:
    """For each sentence's lower-case words, the sentences that take its place. The labels stay the same."""
    texts = [" ".join(words) for words in report]
    rewritten = [[words] for words in report]
    comparing = [place for place, text in enumerate(texts) if compares(text)]
    if not comparing:
        return rewritten
    whole = " . ".join(texts)
    asserted = {mention.finding for mention in mentions(whole) if mention.status is not Status.ABSENT}
    for place in comparing:
        rewritten[place] = [words_of(sentence) for sentence in _rewrite(texts[place], asserted)]
    # "Stable chest" is a normal report, and a study cannot be learnt from no text at all.
    left = " . ".join(" ".join(words) for sentences in rewritten for words in sentences)
    if NO_FINDING in label(whole) and NO_FINDING not in label(left):
        rewritten[-1].append(words_of("No finding is described."))
    elif not left:
        rewritten[-1].append(words_of("Nothing is described."))
    return rewritten


def _rewrite(sentence: str, asserted: set[str]) -> list[str]:
    """In the sentence's own words where an edit will do, and otherwise in plain ones."""
    # Beside an old opacity, "no new opacity" must not become "no opacity".
    claims = [
        mention
        for mention in mentions(sentence)
        if mention.status is not Status.ABSENT or mention.finding not in asserted
    ]
    edited = _edit(sentence)
    if not compares(edited) and _gist(mentions(edited)) == _gist(claims):
        return [edited] if claims or blanket_negatives(edited) else []
    stated = [
        phrasing.assertion(claim.finding, claim.side, claim.status is Status.UNCERTAIN)
        for claim in claims
        if claim.status is not Status.ABSENT
    ]
    denied = {claim.finding for claim in claims if claim.status is Status.ABSENT}
    return [*dict.fromkeys(stated), *map(phrasing.denial, phrasing.denial_groups(denied))]


def _gist(claims: Iterable[Mention]) -> set[tuple[str, Status, str | None]]:
    return {(claim.finding, claim.status, claim.side) for claim in claims}


def _edit(sentence: str) -> str:
    for pattern, replacement in _edits("anywhere"):
        sentence = pattern.sub(replacement, sentence)
    for pattern, replacement in _edits("of_a_finding"):
        for found in reversed(list(pattern.finditer(sentence))):
            if _asserts_around(sentence, found.start()):
                sentence = sentence[: found.start()] + replacement + sentence[found.end() :]
    return _ARTICLE.sub(lambda article: "an " if article[1] in "aeiou" else "a ", sentence)


@cache
def _edits(table: str) -> list[tuple[re.Pattern[str], str]]:
    """A table of words/priors.toml. It is compiled late, since drafting never needs it."""
    tables = word_table("priors")

    def expand(pattern: str) -> str:
        return re.sub(r"<(\w+)>", lambda part: expand(tables["parts"][part[1]]), pattern)

    return [(re.compile(expand(pattern)), replacement) for pattern, replacement in tables[table].items()]


def _asserts_around(sentence: str, place: int) -> bool:
    """Whether the phrase that holds this place asserts a finding."""
    joints = [joint.start() for joint in _JOINT.finditer(sentence)]
    start = max((joint for joint in joints if joint < place), default=0)
    end = min((joint for joint in joints if joint > place), default=len(sentence))
    return any(
        mention.status is not Status.ABSENT and mention.start < end and mention.end > start
        for mention in mentions(sentence)
    )
