"""Masks dates, times, record and phone numbers, and ages over 89. Measurements and counts stay."""

import re

from cxreport.text.lexicon import MASK

_FULL_MONTH = "january|february|march|april|june|july|august|september|october|november|december"
_MONTH = rf"(?:{_FULL_MONTH}|may|(?:jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)\.?)(?![a-z])"
_ORDINAL = (
    r"(?:(?:twenty|thirty)[- ])?(?:first|second|third|(?:four|fif|six|seven|eigh|nin|ten|eleven|twelf"
    r"|(?:thir|four|fif|six|seven|eigh|nine)teen|twentie|thirtie)th)"
)
_DAY = r"(?:3[01]|[12]\d|0?[1-9])"
_NAMED_DAY = rf"(?:{_DAY}(?:st|nd|rd|th)?|{_ORDINAL})"
_YEAR = r"(?:19|20)\d\d"
_GAP = r"[\s,./-]{0,3}"
_NO_UNIT = r"(?!\w|[.,]\d|\s?(?:[cm]m|ml|cc|mg|%|x\s?\d|degrees|ribs?\b|of\b|views?\b))"
_START = r"(?<![^\W_])(?<!\d[.,])"


def _either(*patterns: str) -> re.Pattern[str]:
    return re.compile(f"{_START}(?:{'|'.join(patterns)})", re.IGNORECASE)


_HAS_MONTH = re.compile(rf"(?<![a-z])(?:{_MONTH})")
_DATE_IN_WORDS = _either(
    rf"{_YEAR}{_GAP}{_MONTH}(?:{_GAP}{_DAY}{_NO_UNIT})?",
    rf"{_NAMED_DAY}(?:\sof)?{_GAP}{_MONTH}{_GAP}(?:{_YEAR}|'?\d\d){_NO_UNIT}",
    # "Rib 5 may be broken" holds no date.
    rf"{_NAMED_DAY}(?:\sof\smay\b|(?:\sof)?{_GAP}(?!(?-i:may|MAY\s[A-Z])){_MONTH})",
    rf"{_MONTH}{_GAP}(?:the\s)?{_NAMED_DAY}(?:[\s,./-]{{1,3}}(?:{_YEAR}|'?\d\d))?{_NO_UNIT}",
    rf"{_MONTH}{_GAP}(?:of\s)?(?:{_YEAR}|'\d\d){_NO_UNIT}",
    rf"(?:{_FULL_MONTH})\b",
    r"(?:(?<=\bin\s)|(?<=since\s)|(?<=from\s)|(?<=last\s))may\b",
)
_DATE_IN_DIGITS = _either(
    rf"{_YEAR}(?P<iso>[-/. ])\d\d?(?P=iso)\d\d?(?:T[\d:.]{{4,15}}Z?)?(?!\d)",
    rf"{_DAY}(?P<gap>\s?[-/.]\s?|\s){_DAY}(?P=gap){_YEAR}(?!\d|\s?[cm]m\b)",
    rf"(?P<short>\d\d?(?P<mark>[-/.]){_DAY}(?P=mark)\d\d){_NO_UNIT}",
    rf"(?:(?:1[0-2]|0?[1-9])[-/.]{_YEAR}|{_YEAR}[-/](?:1[0-2]|0[1-9])){_NO_UNIT}",
    rf"(?:(?<=\bon\s)|(?<=since\s)|(?<=from\s)|(?<=dated\s)|(?<=\bdob\s)){_DAY}/{_DAY}{_NO_UNIT}",
    r"[012]?\d:[0-5]\d(?::[0-5]\d)?(?!\d)",
)
_BONES = re.compile(r"\b(?:ribs?|vertebra[el]?|levels?)\b", re.IGNORECASE)
_NUMBER = _either(
    r"\d+(?:\.\d+){4,}+",  # a DICOM UID
    rf"(?:\+\d{{1,3}}[ .-]?)?(?:\(\d{{2,5}}\)[ .-]?|\d{{2,5}}[ .-])\d{{2,4}}[ .-]\d{{3,4}}{_NO_UNIT}",
    r"\+\d(?:[ .()-]{0,2}\d){6,14}",
    rf"\d{{3}}-\d{{4}}{_NO_UNIT}",
    r"\d{2,4}(?:-\d{2,4}){3,6}",
    r"(?:[a-z\d]{1,12}-){0,3}[a-z\d]{0,20}\d{5}[a-z\d]*+(?:-\d++)*+",
)
_LABELLED_NUMBER = _either(
    r"(?P<label>(?:mrn|id|acc|accession|record|account|ssn|nhs|pager|beeper|ext|extension|phone|tel|fax"
    r"|room|bed|dob|born)\b\.?(?:\s(?:number|no|in))?[\s.:#]{1,4})"
    r"(?=[a-z\d-]{0,20}\d ?\d ?\d)[a-z\d][a-z\d-]*+(?: \d{2,}+)*" + _NO_UNIT
)
_OVER_89 = r"(?:9\d|1[01]\d|ninety(?:[- ](?:one|two|three|four|five|six|seven|eight|nine))?|(?:one )?hundred)"
_AGE = _either(
    rf"0?{_OVER_89}(?=[\s-]{{0,3}}(?:years?|yrs?|y[./ ]?o[mf]?|y|[mf]|male|female|man|woman)\b)",
    rf"(?P<label>age[ds]?(?:\sof)?[\s:]{{1,3}}){_OVER_89}\b",
)
_ADDRESS_ONLINE = re.compile(r"(?<![\w.+-])[\w.+-]++@[\w-]++(?:\.[\w-]++)++|\b(?:https?://|www\.)\S*\w")
_DIGIT = re.compile(r"\d")


def mask_numerals(text: str) -> str:
    lower = text.lower()
    if "@" in text or "//" in text or "www." in text:
        text = _ADDRESS_ONLINE.sub(MASK, text)
    if _HAS_MONTH.search(lower):
        text = _DATE_IN_WORDS.sub(MASK, text)
    if _DIGIT.search(text):
        text = _DATE_IN_DIGITS.sub(_mask_date, text)
        text = _NUMBER.sub(MASK, text)
        text = _LABELLED_NUMBER.sub(_mask_after_label, text)
    if _DIGIT.search(text) or "ninety" in lower or "hundred" in lower:
        text = _AGE.sub(_mask_after_label, text)
    return text


def _mask_date(date: re.Match[str]) -> str:
    """In "ribs 9/10/11" the numbers count upwards, and bones are named close by."""
    if date["short"]:
        first, second, third = map(int, date["short"].split(date["mark"]))
        nearby = date.string[max(date.start() - 20, 0) : date.end() + 20]
        if first + 1 == second == third - 1 and _BONES.search(nearby):
            return date[0]
    return MASK


def _mask_after_label(found: re.Match[str]) -> str:
    return (found["label"] or "") + MASK
