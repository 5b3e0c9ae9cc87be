"""What is expected of the manifest, the images and the reports."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import great_expectations.expectations as gxe
import pandas as pd

from cxreport.data.study import SPLITS
from cxreport.data.validation_settings import ValidationSettings

_SEE_REJECTED = "See .cxreport/rejected.csv for what ingestion left out, and why."
_CHECK_COLUMNS = "Check that the report table holds the text, and name its column in data.columns."
_CHECK_PIXELS = "Look at a few files with `cxreport preview`, or raise validation.max_odd_share."
_INGEST_AGAIN = "Write the manifest afresh with `dvc repro --force --single-item ingest`."


@dataclass(frozen=True)
class Check:
    claim: str
    remedy: str
    expectation: Any


@dataclass(frozen=True)
class Suite:
    name: str
    rows: str  # what a row of the table is, in the plural
    table: pd.DataFrame
    checks: list[Check]


def suites(
    studies: pd.DataFrame, images: pd.DataFrame, settings: ValidationSettings, splits: Sequence[str] = SPLITS
) -> list[Suite]:
    """`splits` are those that must hold studies."""
    return [
        _manifest(studies, settings),
        _splits(studies, images, settings, splits),
        _images(images, settings),
        _reports(studies, settings),
    ]


def _manifest(studies: pd.DataFrame, settings: ValidationSettings) -> Suite:
    table = studies[["study", "patient", "split"]].astype(object)
    table = table.mask(table == "").assign(
        frontal=[views is not None and "frontal" in views for views in studies["views"]]
    )
    checks = [
        Check("There are studies", _SEE_REJECTED, gxe.ExpectTableRowCountToBeBetween(min_value=1)),
        *_filled("study", {"study": "an id", "patient": "a patient", "split": "a split"}),
        Check("No study is listed twice", _INGEST_AGAIN, gxe.ExpectColumnValuesToBeUnique(column="study")),
        Check(
            "Every split is train, validation or test",
            _INGEST_AGAIN,
            gxe.ExpectColumnValuesToBeInSet(column="split", value_set=SPLITS),
        ),
        Check(
            f"At least {settings.min_usable_share:.0%} of studies have a frontal view",
            "Check the export's views, or lower validation.min_usable_share.",
            gxe.ExpectColumnValuesToBeInSet(
                column="frontal", value_set=[True], mostly=settings.min_usable_share
            ),
        ),
    ]
    return Suite("Manifest", "studies", table, checks)


def _splits(
    studies: pd.DataFrame, images: pd.DataFrame, settings: ValidationSettings, splits: Sequence[str]
) -> Suite:
    """One row of counts."""
    pictures = images[["study", "image"]].astype(object).merge(studies[["study", "split"]].astype(object))
    counts = {split: (studies["split"] == split).sum() for split in splits} | {
        "shared_patients": (studies.groupby("patient")["split"].nunique() > 1).sum(),
        "shared_pictures": (pictures.groupby("image")["split"].nunique() > 1).sum(),
    }
    checks = [
        Check(
            f"The {split} split has at least {settings.min_studies:,} studies",
            "Add data, check that patients do not all share one id, or check data.split_file, "
            "data.validation_share and data.test_share.",
            gxe.ExpectColumnSumToBeBetween(column=split, min_value=settings.min_studies),
        )
        for split in splits
    ]
    checks += [
        Check(
            "No patient is in two splits",
            "Give each patient one split in the split file, or the scores would flatter the model.",
            gxe.ExpectColumnSumToBeBetween(column="shared_patients", max_value=0),
        ),
        Check(
            "No picture is in two splits",
            "Remove the copies from the export.",
            gxe.ExpectColumnSumToBeBetween(column="shared_pictures", max_value=0),
        ),
    ]
    return Suite("Splits", "", pd.DataFrame([counts]), checks)


def _images(images: pd.DataFrame, settings: ValidationSettings) -> Suite:
    table = images[["image", "view"]].assign(
        side=images[["rows", "columns"]].astype(float).min(axis=1),
        mean=images["mean"].astype(float),
        std=images["std"].astype(float),
    )
    needed = {
        "image": "a key",
        "view": "a view",
        "side": "a size",
        "mean": "a brightness",
        "std": "a contrast",
    }
    checks = [
        Check("There are images", _SEE_REJECTED, gxe.ExpectTableRowCountToBeBetween(min_value=1)),
        *_filled("image", needed),
        Check(
            "Every view is frontal or lateral",
            _INGEST_AGAIN,
            gxe.ExpectColumnValuesToBeInSet(column="view", value_set=["frontal", "lateral"]),
        ),
        _mostly(
            f"images measure {settings.min_image_side:,} pixels or more each way",
            "Export the images and not their thumbnails, or lower validation.min_image_side.",
            settings,
            column="side",
            min_value=settings.min_image_side,
        ),
        _mostly(
            "images are neither nearly black nor nearly white",
            _CHECK_PIXELS,
            settings,
            column="mean",
            min_value=15,
            max_value=240,
        ),
        _mostly("images have contrast", _CHECK_PIXELS, settings, column="std", min_value=8),
    ]
    return Suite("Images", "images", table, checks)


def _reports(studies: pd.DataFrame, settings: ValidationSettings) -> Suite:
    """The test split's reports are not read: nothing before evaluation may depend on them."""
    sections = studies.loc[studies["split"] != "test", ["findings", "impression"]].astype("str").fillna("")
    text = (sections["findings"] + " " + sections["impression"]).str.strip()
    text = text.mask(text == "")
    table = pd.DataFrame({"text": text.factorize()[0], "words": text.str.count(r"\S+").astype(float)})
    table["text"] = table["text"].mask(table["text"] < 0)
    checks = [
        Check(
            f"At least {settings.min_usable_share:.0%} of studies have findings or an impression",
            _CHECK_COLUMNS,
            gxe.ExpectColumnValuesToNotBeNull(column="words", mostly=settings.min_usable_share),
        ),
        Check(
            f"At least {settings.min_usable_share:.0%} of reports have two words or more",
            _CHECK_COLUMNS,
            gxe.ExpectColumnValuesToBeBetween(column="words", min_value=2, mostly=settings.min_usable_share),
        ),
        Check(
            "There are at least 2 different reports",
            _CHECK_COLUMNS,
            gxe.ExpectColumnUniqueValueCountToBeBetween(column="text", min_value=2),
        ),
    ]
    return Suite("Reports", "train and validation studies", table, checks)


def _filled(row: str, columns: dict[str, str]) -> list[Check]:
    """Every other kind of expectation skips nulls, and so passes a column that holds nothing else."""
    return [
        Check(f"Every {row} has {what}", _INGEST_AGAIN, gxe.ExpectColumnValuesToNotBeNull(column=column))
        for column, what in columns.items()
    ]


def _mostly(claim: str, remedy: str, settings: ValidationSettings, **between: Any) -> Check:
    share = 1 - settings.max_odd_share
    expectation = gxe.ExpectColumnValuesToBeBetween(mostly=share, **between)
    return Check(f"At least {100 * share:g}% of {claim}", remedy, expectation)
