"""The findings that a report can name, and what it can say of them."""

from enum import IntEnum
from typing import Literal

NO_FINDING = "No Finding"

# CheXpert's labels, in the order of CheXbert's output.
ABNORMAL = (
    "Enlarged Cardiomediastinum",
    "Cardiomegaly",
    "Lung Opacity",
    "Lung Lesion",
    "Edema",
    "Consolidation",
    "Pneumonia",
    "Atelectasis",
    "Pneumothorax",
    "Pleural Effusion",
    "Pleural Other",
    "Fracture",
    "Support Devices",
)
FINDINGS = (*ABNORMAL, NO_FINDING)
DISEASES = tuple(finding for finding in ABNORMAL if finding != "Support Devices")

# Common in reports, but outside CheXpert's labels and every score built on them.
OTHER_FINDINGS = (
    "Hyperinflation",
    "Low Lung Volumes",
    "Granuloma",
    "Degenerative Change",
    "Scoliosis",
    "Kyphosis",
    "Osteopenia",
    "Vertebral Deformity",
    "Tortuous Aorta",
    "Calcified Aorta",
    "Hiatal Hernia",
    "Elevated Hemidiaphragm",
    "Surgical Change",
    "Interstitial Prominence",
    "Vascular Prominence",
    "Blunted Costophrenic Angle",
    "Hilar Enlargement",
    "Lymphadenopathy",
    "Airway Disease",
    "Pneumoperitoneum",
    "Pneumomediastinum",
    "Subcutaneous Emphysema",
)

Side = Literal["left", "right", "bilateral"]


class Status(IntEnum):
    """The values are CheXpert's."""

    PRESENT = 1
    ABSENT = 0
    UNCERTAIN = -1
