"""The traits of studies that scores are broken down by. None is unknown."""

import pandas as pd

_AGES = {"0 to 17": 18, "18 to 39": 40, "40 to 59": 60, "60 to 79": 80, "80 and over": float("inf")}
_SEXES = {"F": "female", "M": "male"}


def traits(studies: pd.DataFrame) -> dict[str, list[str | None]]:
    return {
        "view": [
            "frontal and lateral" if "lateral" in views else "frontal only" for views in studies["views"]
        ],
        "sex": [_SEXES.get(sex) for sex in studies["sex"]],
        "age": [_age_band(age) for age in studies["age"].astype(float)],
        "device": [None if pd.isna(device) else device for device in studies["device"]],
    }


def _age_band(age: float) -> str | None:
    return next((band for band, limit in _AGES.items() if age < limit), None)
