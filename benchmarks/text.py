"""CPU time of the text pipeline on made-up reports, and on input that is meant to make it slow.

python benchmarks/text.py [REPORTS]
"""

import csv
import random
import resource
import sys
import tempfile
import textwrap
import time
from collections.abc import Callable
from pathlib import Path

from cxreport.data.tables import read_table
from cxreport.stages import prepare
from cxreport.text.scrub import scrub
from cxreport.text.sections import parse_report
from cxreport.text.sentences import split_sentences
from cxreport.text.settings import TextSettings
from cxreport.workspace import Workspace

IDENTIFIERS = ["SMALL^JANE^A", "0048213", "19580312", "Mercy General Hospital"]
SENTENCES = [
    "The heart is mildly enlarged and the aorta is unfolded.",
    "There is a small left pleural effusion with adjacent atelectasis.",
    "No focal consolidation, pneumothorax or pulmonary edema is seen.",
    "The endotracheal tube ends {n} mm above the carina.",
    "Degenerative changes of the thoracic spine are unchanged since ___.",
    "The mediastinal and hilar contours are within normal limits.",
    "Lung volumes are low, which may crowd the vessels at both bases.",
    "An opacity in the right lower lobe could be pneumonia in the right setting.",
    "No displaced rib fracture is identified.",
]
# Each is repeated to fill a report.
HOSTILE = [
    *("a", "A", "1", " ", "\n", ".", "_", "a ", "A ", "Aa ", "1 ", "1.", "1. ", "1-", "a-", "a.", "a@", "A."),
    *(" \n", "Dr. ", "Dr. A ", "MD ", "Aa, MD ", "Jane ", "Small ", "a:", "\na:", "  a", "FINDINGS: "),
    *("may ", "May 1 ", "signed by ", "discussed ", "mrn ", "+1 ", "é", "'", "\n-", "\n\t", "ninety "),
    *("first ", "\nFINDINGS"),
]


def report(chance: random.Random) -> str:
    def section(sentences: int) -> str:
        text = " ".join(chance.sample(SENTENCES, sentences))
        return textwrap.fill(text.format(n=chance.randint(9, 80)), 79)

    return (
        f"EXAMINATION: CHEST (PA AND LAT)\n\nINDICATION: {chance.randint(18, 99)}-year-old with cough.\n\n"
        f"COMPARISON: 3/14/2021.\n\nFINDINGS:\n\n{section(6)}\n\nIMPRESSION:\n\n{section(2)}\n\n"
        "Electronically signed by Al Poe, MD\n"
    )


def seconds(work: Callable[..., object], *arguments: object) -> float:
    started = time.process_time()
    work(*arguments)
    return time.process_time() - started


def megabytes() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024


def clean(text: str) -> list[str]:
    return [scrub(section, IDENTIFIERS) for section in vars(parse_report(text)).values()]


def ordinary(count: int, folder: Path) -> None:
    chance, path = random.Random(0), folder / "reports.csv"
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "report"])
        writer.writerows((f"{row:08}", report(chance)) for row in range(count))
    before, started = megabytes(), time.process_time()
    table = read_table(path, {"study": ["id"], "report": ["report"]})
    print(f"{count:,} reports, {path.stat().st_size >> 20} MB")
    print(f"read_table: {time.process_time() - started:.1f} s, {megabytes() - before} MB more at the peak")

    started = time.process_time()
    table[["findings", "impression", "indication"]] = [clean(text) for text in table.pop("report")]
    print(f"parse and scrub: {time.process_time() - started:.1f} s")

    splits = ["train" if row % 50 else "validation" for row in range(count)]
    table = table.assign(patient=table["study"], split=splits, fold=0, views=[["frontal"]] * count)
    print(f"prepare: {seconds(prepare.write, table, TextSettings(), Workspace(folder)):.1f} s")


def hostile() -> None:
    def everything(text: str) -> None:
        parse_report(text)
        scrub(f"Notified: {text}", IDENTIFIERS)
        split_sentences(text)

    def cost(unit: str, length: int) -> float:
        return seconds(everything, unit * (length // len(unit)))

    for worst, unit in sorted(((cost(unit, 20_000), unit) for unit in HOSTILE), reverse=True)[:5]:
        print(f"{unit!r}: {worst:.3f} s at 20,000 characters, {cost(unit, 80_000):.3f} s at 80,000")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        ordinary(int(sys.argv[1]) if sys.argv[1:] else 227_000, Path(scratch))
    hostile()
