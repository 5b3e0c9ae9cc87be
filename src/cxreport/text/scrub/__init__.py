"""Takes identity out of report text. docs/text.md says what this cannot promise."""

import re
import unicodedata
from collections.abc import Iterable

from cxreport.text.lexicon import MASK, WORD, describes_film, is_ordinary
from cxreport.text.scrub.names import mask_known, mask_unknown
from cxreport.text.scrub.numerals import mask_numerals

_SIGNATURE = (
    r"(?:electronically|digitally)\s(?:co)?(?:signed|verified|approved)|signed\s?:|signature\b"
    r"|(?:signed|dictated|transcribed|authenticated|authori[sz]ed|approved|verified|finali[sz]ed|reported"
    r"|reviewed|interpreted|read)\s{1,3}(?:off\s)?by\b"
)
_NOTIFICATION = (
    r"(?:discussed|spoke|spoken)\s{1,3}(?:\w{1,12}\s{1,3}){0,3}?with\b|reviewed\swith\b|d/w\b|spoke\sto\b"
    r"|(?:called|phoned|reported|faxed)\s{1,3}to\b(?!\s(?:be|have)\b)"
    r"|communicated|conveyed|relayed|notified|informed|telephoned|paged|read\s?back|acknowledged"
    r"|(?:results?|findings?|report)\s(?:was\s|were\s)?(?:given|sent)\sto\b"
)
_CUE = re.compile(rf"\b(?:{_SIGNATURE}|{_NOTIFICATION})")
_SENTENCE_GAP = re.compile(
    # After a full stop, unless it is an initial's or a title's.
    r"((?<=[.!?])(?<!\b[A-Z]\.)(?<!\b[DdMm][Rrs]\.)(?<!\b[DM]rs\.)(?<![ap]\.m\.)\s++"
    # A blank line, unless it parts "Signed by:" from the name.
    r"|(?<=[^:\s])[ \t]*+\n\s*?\n\s*+"
    # Before a signature, which often follows the last sentence with no full stop. A film signs nothing.
    r"|(?<=\S)(?<!ally)(?<!ALLY)\s++(?!VERIFIED\sBY\s(?:THE\s)?(?:RADIOGRAPH|X-?RAY|FILM|CT\b))"
    rf"(?=(?=[A-Z])(?i:{_SIGNATURE})))"
)
_INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200b\u200c\u200d\u2060\ufeff"))
_SURNAME_AFTER_MASK = re.compile(rf"{MASK} [A-Z][a-z]+")
_MASKS_AND_INITIALS = re.compile(rf"(?:\b[A-Z]\. ){{0,2}}{MASK}(?:[ ^'-](?:[A-Z]\.? )?{MASK})*")


def scrub(text: str, identifiers: Iterable[str] = ()) -> str:
    """Names, dates and numbers become ___, and signature and notification sentences go.

    `identifiers` are the names and ids known to belong to the study, such as those in its DICOM headers.
    """
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).translate(_INVISIBLE).replace("\u00a0", " ")
    text = mask_unknown(mask_known(mask_numerals(text), identifiers))
    if _CUE.search(text.lower()):
        pieces = [*_SENTENCE_GAP.split(text), ""]  # each sentence, then the gap after it
        sentences, gaps = map(_without_people, pieces[::2]), pieces[1::2]
        text = "".join(kept + gap for kept, gap in zip(sentences, gaps, strict=True) if kept).rstrip()
    return _MASKS_AND_INITIALS.sub(MASK, text) if MASK in text else text


def _without_people(sentence: str) -> str:
    """A sentence on who signed or was told goes. If it also states a finding, its known words stay."""
    if not _CUE.search(sentence.lower()):
        return sentence
    if not describes_film(sentence):
        return ""
    return _SURNAME_AFTER_MASK.sub(MASK, WORD.sub(_mask_if_strange, sentence))


def _mask_if_strange(word: re.Match[str]) -> str:
    return MASK if word[0].isalpha() and not is_ordinary(word[0]) else word[0]
