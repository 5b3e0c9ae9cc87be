"""The labeler's agreement with CheXbert and with MeSH codes on IU X-ray, and its speed.

python benchmarks/labeler.py DATA [train|validation]
python benchmarks/labeler.py DATA reports/drafts/MODEL.csv   # a model's drafts, against the MeSH codes

DATA holds iu-xray/indiana_reports.csv, and r2gen-annotation.json and chexbert-labels.csv in iu-xray-extras/.
Tune on train. No report is printed, so scoring validation gives nothing away.
"""

import json
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import precision_recall_fscore_support

from cxreport.text.findings import ABNORMAL, FINDINGS
from cxreport.text.labeler import VERSION, label, mentions, positives

# The MeSH terms that mean the same as a finding. The other findings have none.
MESH = {
    "Cardiomegaly": r"Cardiomegaly|Cardiac Shadow/(?:enlarged|borderline)",
    "Lung Opacity": r"Opacity|Airspace Disease|Infiltrate|Cicatrix",
    "Lung Lesion": r"Nodule|Mass/",
    "Edema": r"Pulmonary Edema|Pulmonary Congestion|Heart Failure",
    "Consolidation": r"Consolidation",
    "Pneumonia": r"Pneumonia",
    "Atelectasis": r"Atelectasis",
    "Pneumothorax": r"[Pp]neumothorax",
    "Pleural Effusion": r"Pleural Effusion|Hydropneumothorax|Hemothorax",
    "Pleural Other": r"Thickening/pleura|Fibrosis",
    "Fracture": r"Fractures, Bone",
    "Support Devices": r"Catheters|Tube, Inserted|Medical Device",
    "Hyperinflation": r"hyperdistention|hyperlucent|Emphysema|Chronic Obstructive|Diaphragm/[^;]*flattened",
    "Low Lung Volumes": r"hypoinflation",
    "Granuloma": r"Granuloma|Calcinosis/(?:lung|lymph|mediastinum)",
    "Degenerative Change": r"degenerative|Spondylosis|Osteophyte|Arthritis",
    "Scoliosis": r"Scoliosis",
    "Tortuous Aorta": r"Aorta[^;]*tortuous",
    "Calcified Aorta": r"Atherosclerosis|Calcinosis/aorta",
    "Hiatal Hernia": r"Hernia, Hiatal",
    "Elevated Hemidiaphragm": r"Diaphragm/[^;]*elevated|Eventration",
}
HOSTILE = {
    "one list": "no effusion, ",
    "cues": "not no without possible ",
    "backward cues": "effusion and resolved ",
    "pairs": "heart enlarged and mediastinum normal ",
    "sides": "left right opacity ",
    "unfinished phrases": "cannot be entirely ",
    "one word": "x",
    "line breaks": "\n ",
    "digits": "\n111111111",
}


def agreement(reference: pd.DataFrame, ours: pd.DataFrame, findings: list[str]) -> str:
    scores = precision_recall_fscore_support(reference[findings], ours[findings], average="micro")
    return "precision {:.3f}, recall {:.3f}, micro F1 {:.3f}".format(*scores[:3])


def per_finding(reference: pd.DataFrame, ours: pd.DataFrame) -> str:
    scores = precision_recall_fscore_support(reference, ours[reference.columns], zero_division=np.nan)
    table = pd.DataFrame(scores, ["precision", "recall", "F1", "positives"], reference.columns).T
    return table.astype({"positives": int}).round(2).to_string()


def named(texts: pd.Series) -> pd.DataFrame:
    found = [{mention.finding for mention in mentions(text) if mention.status} for text in texts]
    return pd.DataFrame({finding: [finding in names for names in found] for finding in MESH})


def against_chexbert(reports: pd.DataFrame, chexbert: pd.DataFrame) -> None:
    ours = pd.DataFrame(positives(reports["report"]), columns=FINDINGS)
    print(f"\nAgainst CheXbert\n{per_finding(chexbert, ours)}")
    print("Without Enlarged Cardiomediastinum:", agreement(chexbert, ours, list(ABNORMAL[1:])))
    print("With it:", agreement(chexbert, ours, list(ABNORMAL)))


def coded(ids: pd.Series, data: Path) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The collection's rows for R2Gen's ids, and the findings that their MeSH codes name."""
    studies = pd.read_csv(data / "iu-xray/indiana_reports.csv", index_col="uid").fillna("")
    studies = studies.loc[ids.str.extract(r"CXR(\d+)")[0].astype(int)]
    return studies, pd.DataFrame({name: studies["MeSH"].str.contains(terms) for name, terms in MESH.items()})


def drafts_against_mesh(file: Path, data: Path) -> None:
    drafts = pd.read_csv(file).fillna("")
    _, codes = coded(drafts["id"], data)
    ours, shared = named(drafts["generated"]), [finding for finding in MESH if finding in ABNORMAL]
    print(f"{per_finding(codes, ours)}\nCheXpert's findings:", agreement(codes, ours, shared))


def against_mesh(reports: pd.DataFrame, chexbert: pd.DataFrame, data: Path) -> None:
    studies, codes = coded(reports["id"], data)
    ours = named(studies["findings"] + "\n\n" + studies["impression"])
    shared = [finding for finding in MESH if finding in ABNORMAL]
    print(f"\nAgainst MeSH, from findings and impression\n{per_finding(codes, ours)}")
    print("CheXpert's findings:", agreement(codes, ours, shared))
    print("Other findings:", agreement(codes, ours, [finding for finding in MESH if finding not in shared]))
    print("From the findings section alone, ours:", agreement(codes, named(reports["report"]), shared))
    print("From the findings section alone, CheXbert:", agreement(codes, chexbert, shared))


def cpu_seconds(texts: list[str]) -> float:
    started = time.process_time()
    for text in texts:
        label(text)
    return time.process_time() - started


def speed(reports: pd.DataFrame) -> None:
    distinct = list(reports["report"].unique())
    print(f"\n{len(distinct) / cpu_seconds(distinct):,.0f} distinct reports a CPU second")
    print("CPU milliseconds for 20,000 and 200,000 characters of")
    for name, piece in HOSTILE.items():
        times = [cpu_seconds([piece * (size // len(piece))]) * 1000 for size in (20_000, 200_000)]
        print(f"  {name:20}{times[0]:6.1f}{times[1]:8.1f}")


def main(data: Path, split: str) -> None:
    if split.endswith(".csv"):
        drafts_against_mesh(Path(split), data)
        return
    annotation = json.loads((data / "iu-xray-extras/r2gen-annotation.json").read_text("utf-8"))
    reports = pd.DataFrame(annotation[{"train": "train", "validation": "val"}[split]])
    labels = pd.read_csv(data / "iu-xray-extras/chexbert-labels.csv", index_col="id")
    chexbert = labels.loc[reports["id"], list(ABNORMAL)].isin([1, -1])
    print(f"Labeler {VERSION} on {len(reports):,} {split} reports. Uncertain counts as present.")
    against_chexbert(reports, chexbert)
    against_mesh(reports, chexbert, data)
    speed(reports)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2] if len(sys.argv) > 2 else "train")
