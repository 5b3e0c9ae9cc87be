"""What is measured on a report, the same way for a bundle's reference and for the prediction log."""

from collections.abc import Sequence

from cxreport.text.tokens import words_of


def length_signals(sentences: Sequence[str]) -> dict[str, float]:
    words = sum(word[0].isalnum() for sentence in sentences for word in words_of(sentence))
    return {
        "report_words": words,
        "sentence_count": len(sentences),
        "sentence_words": round(words / max(len(sentences), 1), 2),
    }


def finding_signal(finding: str) -> str:
    return finding.lower().replace(" ", "_")
