"""How far drafts share their references' words. BLEU, ROUGE-L and CIDEr are pycocoevalcap's."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from pycocoevalcap.bleu.bleu_scorer import cook_refs, cook_test
from pycocoevalcap.cider.cider import Cider
from pycocoevalcap.rouge.rouge import Rouge

from cxreport.evaluation.bootstrap import Floats, Samples, Tally, ratio
from cxreport.evaluation.clinical import f1
from cxreport.text.sentences import split_sentences
from cxreport.text.tokens import Style, tokenize


@dataclass(frozen=True)
class Tokenised:
    line: str
    """All the tokens, with one space between them."""
    spans: dict[str, tuple[int, int]]
    """For each word, the first and the last sentence that holds it."""

    @classmethod
    def of(cls, text: str, style: Style) -> Self:
        spans: dict[str, tuple[int, int]] = {}
        for number, sentence in enumerate(split_sentences(text)):
            for word in tokenize(sentence, style):
                if any(map(str.isalnum, word)):
                    spans[word] = (spans.get(word, (number,))[0], number)
        # R2Gen's cleaning would miss a full stop before a line break, and give an empty draft one.
        text = " ".join(text.split())
        return cls(" ".join(tokenize(text, style)) if text else "", spans)


def ngrams(references: Sequence[Tokenised], drafts: Sequence[Tokenised]) -> Tally:
    """BLEU-1 to 4 over the corpus, and the mean F1 of ROUGE-1 and ROUGE-2, from one count of matches."""
    rows = []
    for reference, draft in zip(references, drafts, strict=True):
        cooked = cook_test(draft.line, cook_refs([reference.line]))
        rows.append([*cooked["correct"], *cooked["guess"], *cooked["reflen"]])
    counts = np.array(rows, dtype=float)
    matched, written, expected = np.hsplit(counts, [4, 8])
    rouge = f1(matched[:, :2], np.maximum(expected - [0, 1], 0), written[:, :2])

    def scores(totals: Floats) -> Samples:
        matched, written, expected, rouge, studies = np.hsplit(totals, [4, 8, 9, 11])
        return {
            **{f"bleu_{n}": values for n, values in enumerate(bleu(matched, written, expected).T, 1)},
            **{f"rouge_{n}": values for n, values in enumerate(ratio(rouge, studies).T, 1)},
        }

    return Tally(np.hstack([counts, rouge, np.ones_like(expected)]), scores)


def bleu(matched: Floats, written: Floats, expected: Floats) -> Floats:
    """From n-gram totals, [rows, 4], and the references' length, [rows, 1], to BLEU-1 to 4, [rows, 4]."""
    brevity = np.exp(np.minimum(0, 1 - ratio(expected, written[:, :1], undefined=np.inf)))
    return brevity * np.cumprod(ratio(matched, written, undefined=0), axis=1) ** (1 / np.arange(1, 5))


def rouge_l(references: Sequence[Tokenised], drafts: Sequence[Tokenised]) -> Tally:
    score = Rouge().calc_score
    pairs = zip(references, drafts, strict=True)
    return Tally.means(rouge_l=[score([draft.line], [ref.line]) if draft.line else 0 for ref, draft in pairs])


def cider(references: Sequence[Tokenised], drafts: Sequence[Tokenised]) -> Tally:
    """Its n-gram weights come from all the references, and stay as they are in resamples and subgroups."""
    expected, written = ({row: [text.line] for row, text in enumerate(each)} for each in (references, drafts))
    if not any(reference.line for reference in references):
        return Tally.means(cider=np.zeros(len(references)))
    return Tally.means(cider=Cider().compute_score(expected, written)[1])


def ordering(references: Sequence[Tokenised], drafts: Sequence[Tokenised]) -> Tally:
    """Compares the sets of word pairs (u, v) that have u in an earlier sentence than v."""
    rows = []
    for reference, draft in zip(references, drafts, strict=True):
        words = list(reference.spans.keys() & draft.spans.keys())
        shared = _precedes(reference, words) & _precedes(draft, words)
        rows.append([shared.sum(), *(_precedes(text, list(text.spans)).sum() for text in (reference, draft))])
    hits, expected, written = np.array(rows).T
    undefined = np.where(expected == 0, np.nan, 0)  # a reference of one sentence has no order to get right
    return Tally.means(
        order_precision=ratio(hits, written, undefined=0) + undefined,
        order_recall=ratio(hits, expected),
        order_f=f1(hits, expected, written) + undefined,
    )


def _precedes(text: Tokenised, words: list[str]) -> NDArray[np.bool_]:
    first, last = np.array([text.spans[word] for word in words]).reshape(-1, 2).T
    return first[:, None] < last


METRICS = [ngrams, rouge_l, cider, ordering]
