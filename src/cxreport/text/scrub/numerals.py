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
_LATE_DAY = r"(?:3[01]|2\d|1[3-9])"
_MONTH_NUMBER = r"(?:1[0-2]|0?[1-9])"
_YEAR = r"(?:19|20)\d\d"
_GAP = r"[\s,./-]{0,3}"
# What follows a number that is neither a measurement nor a count.
_NO_UNIT = r"(?!\w|[.,]\d|\s?(?:[cm]m|ml|cc|mg|%|x\s?\d|degrees|ribs?\b|of\b|views?\b))"
_PHONE_END = rf"(?:\s?x\s?\d{{2,5}})?{_NO_UNIT}"  # with its extension
_START = r"(?<![^\W_])(?<!\d[.,])"  # not within a word or a number


def _either(*patterns: str) -> re.Pattern[str]:
    return re.compile(f"{_START}(?:{'|'.join(patterns)})", re.IGNORECASE)


def _after(*cues: str) -> str:
    return "(?:" + "|".join(rf"(?<=\b{cue}\s)" for cue in cues) + ")"


_HAS_MONTH = re.compile(rf"(?<![a-z])(?:{_MONTH})")
_DATE_IN_WORDS = _either(
    rf"{_YEAR}{_GAP}{_MONTH}(?:{_GAP}{_DAY}{_NO_UNIT})?",  # 2021 Mar 14
    rf"{_NAMED_DAY}(?:\sof)?{_GAP}{_MONTH}{_GAP}(?:{_YEAR}|'?\d\d){_NO_UNIT}",  # 14-MAR-21
    # 14th of March, but not "rib 5 may be broken"
    rf"{_NAMED_DAY}(?:\sof\smay\b|(?:\sof)?{_GAP}(?!(?-i:may|MAY\s[A-Z])){_MONTH})",
    # March 14, 2021
    rf"{_MONTH}{_GAP}(?:the\s)?{_NAMED_DAY}(?:[\s,./-]{{1,3}}(?:{_YEAR}|'?\d\d))?{_NO_UNIT}",
    rf"{_MONTH}{_GAP}(?:of\s)?(?:{_YEAR}|'\d\d){_NO_UNIT}",  # Mar 2021
    rf"(?:{_FULL_MONTH})\b",
    rf"{_after('in', 'since', 'from', 'last')}{_MONTH}(?<!\.)",  # since May
)
_DATE_IN_DIGITS = _either(
    rf"{_YEAR}(?P<iso>[-/. ])\d\d?(?P=iso)\d\d?(?:T[\d:.]{{4,15}}Z?)?(?!\d)",  # 2021-03-14T10:30
    rf"{_DAY}(?P<gap>\s?[-/.]\s?|\s){_DAY}(?P=gap){_YEAR}(?!\d|\s?[cm]m\b)",  # 3/14/2021
    rf"(?P<short>\d\d?(?P<mark>[-/.]){_DAY}(?P=mark)\d\d){_NO_UNIT}",  # 14.03.21
    rf"(?:{_MONTH_NUMBER}[-/.]{_YEAR}|{_YEAR}[-/](?:1[0-2]|0[1-9])){_NO_UNIT}",  # 03/2021
    rf"(?:{_MONTH_NUMBER}/{_LATE_DAY}|{_LATE_DAY}/{_MONTH_NUMBER}){_NO_UNIT}",  # 3/14 is no fraction
    # 3/4 may be one, so it needs a cue.
    _after("on", "since", "from", "dated", "dob", "comparison", "compared to", "compared with")
    + rf"{_DAY}/{_DAY}{_NO_UNIT}",
    r"[012]?\d:[0-5]\d(?::[0-5]\d)?(?!\d)",  # 10:30
    r"[01]?\d(?:\.?[0-5]\d)?(?=\s?[ap]\.?m\b)",  # 2.30 pm
    r"[012]\d[0-5]\d(?=\s?(?:hours|hrs)\b)",  # 1430 hours
)
_RATIO = re.compile(r"\b(?:ratio|CTR)(?: is| of|:)? $", re.IGNORECASE)
_BONES = re.compile(r"\b(?:ribs?|vertebra[el]?|levels?)\b", re.IGNORECASE)
_NUMBER = _either(
    r"\d+(?:\.\d+){4,}+",  # a DICOM UID
    # (617) 555-0199
    rf"(?:\+\d{{1,3}}[ .-]?)?(?:\(\d{{2,5}}\)[ .-]?|\d{{2,5}}[ .-])\d{{2,4}}[ .-]\d{{3,4}}{_PHONE_END}",
    r"\+\d(?:[ .()-]{0,2}\d){6,14}",  # +44 20 7946 0958
    rf"\d{{3}}-\d{{4}}{_PHONE_END}",  # 555-0199
    r"\d{2,4}(?:-\d{2,4}){3,6}",  # 01-23-45-67
    r"(?:[a-z\d]{1,12}-){0,3}[a-z\d]{0,20}\d{5}[a-z\d]*+(?:-\d++)*+",  # any code with five digits in a row
)
_LABELLED_NUMBER = _either(
    r"(?P<label>(?:mrn|id|acc|accession|record|account|ssn|nhs|pager|beeper|ext|extension|phone|tel|fax"
    r"|room|bed|dob|born)\b\.?(?:\s(?:number|no|in))?[\s.:#]{1,4})"
    r"(?=[a-z\d-]{0,20}\d[ -]?\d[ -]?\d)"  # with three digits at least
    r"[a-z\d][a-z\d-]*+(?: \d{2,}+)*" + _NO_UNIT
)
_OVER_89 = r"(?:9\d|1[01]\d|ninety(?:[- ](?:one|two|three|four|five|six|seven|eight|nine))?|(?:one )?hundred)"
_AGE = _either(
    rf"0?{_OVER_89}(?=[\s-]{{0,3}}(?:years?|yrs?|y[./ ]?o[mf]?|y|[mf]|male|female|man|woman)\b)",
    rf"(?P<label>age[ds]?(?:\sof)?[\s:]{{1,3}}){_OVER_89}\b",
)
_ADDRESS_ONLINE = re.compile(
    r"(?<![\w.+-])[\w.+-]++@[\w-]++(?:\.[\w-]++)++|\b(?:https?://|www\.)\S*\w", re.IGNORECASE
)
_DIGIT = re.compile(r"\d")


def mask_numerals(text: str) -> str:
    """The tests before each pattern only save time: most reports have no digit."""
    lower = text.lower()
    if "@" in text or "//" in text or "www." in lower:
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
    """Spares "CTR 12/29", and "ribs 9/10/11", where the numbers count upwards close to a bone's name."""
    if _RATIO.search(date.string[max(date.start() - 20, 0) : date.start()]) and len(date[0]) <= len("12/29"):
        return date[0]
    if date["short"]:
        first, second, third = map(int, date["short"].split(date["mark"]))
        nearby = date.string[max(date.start() - 20, 0) : date.end() + 20]
        if first + 1 == second == third - 1 and _BONES.search(nearby):
            return date[0]
    return MASK


def _mask_after_label(found: re.Match[str]) -> str:
    return (found["label"] or "") + MASK
