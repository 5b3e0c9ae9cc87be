"""How report text is prepared."""

from typing import Literal

from pydantic import PositiveInt

from cxreport.settings import Settings


class TextSettings(Settings):
    sections: Literal["both", "findings"] = "both"
    """What is learnt and scored: findings and impression (both), or findings."""
    tokens: Literal["plain", "r2gen"] = "plain"
    """plain keeps commas and decimals, so drafts read well. r2gen is the benchmark's cleaning."""
    min_patients: PositiveInt = 3
    """A word is known once this many training patients have it."""
    alphabetic_only: bool = False
    """Every word with a digit or a hyphen is unknown."""
    mend_gaps: bool = True
    """Keeps XXXX, ___ and unknown words out of the training sentences. References are never changed."""
    drop_comparisons: bool = True
    """Rewrites "stable effusion" as "effusion" in the training sentences. References are never changed."""
    complete_studies_only: bool = False
    """Keeps only studies with exactly two images, findings and an impression."""
    max_sentences: PositiveInt = 14
    """For each training report."""
    max_words: PositiveInt = 36
    """For each training sentence, and for an indication."""
