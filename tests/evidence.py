"""Made-up studies, and the evidence of models that read them more or less well."""

import numpy as np

from cxreport.evaluation.controls import shuffles
from cxreport.evaluation.evidence import Evidence
from cxreport.evaluation.protocol import Protocol
from cxreport.text import labeler

PROTOCOL = Protocol(split="validation", sections="both", tokens="plain", uncertain_is_present=True)
SENTENCES = [
    "There is cardiomegaly.",
    "There is a pleural effusion.",
    "There is a pneumothorax.",
    "There is atelectasis.",
    "There is a rib fracture.",
]
NORMAL = "The trachea is midline. The lungs are clear."


def findings(studies=150, seed=0):
    """[studies, 5]: which of SENTENCES hold."""
    return np.random.default_rng(seed).random((studies, len(SENTENCES))) < [0.35, 0.3, 0.03, 0.2, 0.2]


def reports(present):
    return [
        " ".join(["The trachea is midline.", *np.compress(row, SENTENCES)]) if row.any() else NORMAL
        for row in present
    ]


def misread(present, share, seed=1):
    return present ^ (np.random.default_rng(seed).random(present.shape) < share)


def evidence_of(drafts, references, model="reader", protocol=PROTOCOL):
    count = len(drafts)
    donors = shuffles(count, 20)
    labels = {
        "reference": labeler.positives(references),
        "draft": labeler.positives(drafts),
        "shuffled": labeler.positives(drafts)[donors],
        "constant": labeler.positives([NORMAL] * count),
        "constant_clinical": labeler.positives([" ".join(SENTENCES[:2])] * count),
    }
    studies, patients = ([f"{kind}-{row}" for row in range(count)] for kind in ("study", "patient"))
    shuffled = [drafts[row] for row in donors[0]]
    return Evidence(model, protocol, studies, patients, references, drafts, shuffled, labels, drafts, 0.0)
