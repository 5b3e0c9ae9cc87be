"""Small models and a few made-up studies for them."""

import torch

from cxreport.models.batching import collate_targets
from cxreport.models.catalog import build_model
from cxreport.models.contract import FINDINGS, IMPRESSION, Corpus, Inputs
from cxreport.models.settings import ModelsSettings
from cxreport.text.vocabulary import Vocabulary

REGIONS, WIDTH = 4, 12
REPORTS = [
    ["heart is enlarged", "lungs are clear", "cardiomegaly"],
    ["heart is normal", "no disease"],
    ["small left effusion", "heart is normal", "no pneumothorax", "left effusion"],
]
VOCABULARY = Vocabulary(word for report in REPORTS for sentence in report for word in sentence.split())
WORDS = [[VOCABULARY.encode(sentence.split()) for sentence in report] for report in REPORTS]
TARGETS = collate_targets(WORDS, [[FINDINGS] * (len(report) - 1) + [IMPRESSION] for report in REPORTS])
INPUTS = Inputs(
    torch.randn(3, 3, REGIONS, WIDTH, generator=torch.Generator().manual_seed(0)),
    views=torch.tensor([[1, 2, 0], [1, 0, 0], [1, 2, 1]]),
    indication=torch.tensor([[4, 5, 0], [0, 0, 0], [6, 7, 8]]),
)
_SMALL = {
    "size": 24,
    "word_size": 16,
    "attention_size": 8,
    "findings_sentences": 4,
    "impression_sentences": 2,
    "sentence_words": 6,
    "dropout": 0,
    "feature_dropout": 0,
}


def toy_model(name, **changes):
    """Prepared, untrained and in evaluation mode."""
    torch.manual_seed(0)
    model = build_model(name, ModelsSettings(**{name: _SMALL | changes}), VOCABULARY, WIDTH, REGIONS)
    model.prepare(Corpus(WORDS, VOCABULARY.words, INPUTS.features.flatten(0, 1)))
    return model.eval()
