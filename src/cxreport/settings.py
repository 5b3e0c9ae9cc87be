"""The base of every group of settings, and the limits that all parts share."""

import difflib
from typing import Any

from pydantic import BaseModel, ConfigDict, PositiveFloat, PositiveInt, model_validator


class Settings(BaseModel):
    """A field's docstring becomes its comment in params.yaml."""

    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, values: Any) -> Any:
        for key in values if isinstance(values, dict) else ():
            if key not in cls.model_fields:
                nearest = difflib.get_close_matches(str(key).lower(), cls.model_fields, n=1, cutoff=0)[0]
                raise ValueError(f"there is no setting '{key}'; the nearest is '{nearest}'")
        return values


class Limits(Settings):
    request_megabytes: PositiveFloat = 256
    """The largest request, and the largest image file."""
    images_per_study: PositiveInt = 16
    image_megapixels: PositiveFloat = 100
    report_characters: PositiveInt = 20_000
    indication_characters: PositiveInt = 2_000
