"""From text to words, and back to a readable sentence."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Literal

from cxreport.text.sentences import split_sentences
from cxreport.text.word_lists import word_set

Style = Literal["plain", "r2gen", "as-is"]

_PLAIN_WORD = re.compile(
    r"""
      (?:[a-z]\.){2,3}                              # "e.g."
    | \w+ (?: (?: [-'] | (?<=\d)[.:](?=\d) ) \w+ )*  # "x-ray" and "1.5" are one word each
    | [,;:/%?<>]
    """,
    re.VERBOSE,
)
_R2GEN_UNSEEN = str.maketrans("", "", "!\"%&'()*+,./:;<=>?@[\\]^_{}")
_CAPITALISED = {word.lower(): word for word in word_set("capitalised")}
_VERTEBRAE = re.compile(r"[ctls]\d{1,2}(?:-[ctls]?\d{1,2})?")
_LOOSE_SPACE = re.compile(r" (?=[,;:/%?])|(?<=/) ")


def tokenize(text: str, style: Style = "plain") -> list[str]:
    """In the styles "plain" and "r2gen", words are in lower case and each sentence ends in the token "."."""
    if style == "as-is":
        return text.split()
    if style == "r2gen":
        return _r2gen_tokens(text)
    return [token for sentence in split_sentences(text) for token in (*words_of(sentence, style), ".")]


def words_of(sentence: str, style: Style = "plain") -> list[str]:
    """One sentence without its full stop, as a model learns it."""
    if style == "plain":
        return _PLAIN_WORD.findall(sentence.lower().replace("\u2019", "'"))
    return [token for token in tokenize(sentence, style) if token != "."]


def detokenize(words: Iterable[str]) -> str:
    """One sentence, with its capitals and its full stop."""
    text = _LOOSE_SPACE.sub("", " ".join(map(_capitalise, words))).strip(" .,;:/")
    if not text:
        return ""
    return text[0].upper() + text[1:] + ("" if text.endswith("?") else ".")


@lru_cache(maxsize=8192)
def _capitalise(word: str) -> str:
    return word.upper() if _VERTEBRAE.fullmatch(word) else _CAPITALISED.get(word, word)


def _r2gen_tokens(text: str) -> list[str]:
    """Published IU X-ray scores depend on every quirk here: "1.5" becomes "15", and "T11. No" "t1no"."""
    text = re.sub(r"\.{2,8}", ".", text).replace("1. ", "")
    for lead in (". ", " "):
        for item in "2345":
            text = text.replace(f"{lead}{item}. ", ". ")
    tokens = []
    for sentence in text.strip().lower().split(". "):
        tokens += [*sentence.translate(_R2GEN_UNSEEN).split(), "."]
    return tokens
