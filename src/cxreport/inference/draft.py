"""A draft or a refusal, in the one form that Python, the command line and HTTP share."""

import uuid
from typing import Any, Literal

from pydantic import BaseModel, Field

from cxreport.errors import Refusal

NOTICE = "Unverified research draft, for a radiologist to correct. Not a medical device."

Section = Literal["findings", "impression"]
Grid = list[list[float]]  # rows of values from 0 to 1, spread evenly over a whole image


def _new_id() -> str:
    return uuid.uuid4().hex


def _on_request() -> Any:
    return Field(default=None, exclude_if=lambda value: value is None)


class ModelName(BaseModel):
    name: str
    version: str


class Image(BaseModel):
    view: Literal["frontal", "lateral"]


class WordAttention(BaseModel):
    word: str
    maps: list[Grid]  # one for each image


class Sentence(BaseModel):
    section: Section
    text: str
    confidence: float
    heat_maps: list[Grid] | None = _on_request()  # one for each image
    attention: list[WordAttention] | None = _on_request()


class Draft(BaseModel):
    id: str = Field(default_factory=_new_id)
    status: Literal["drafted"] = "drafted"
    report: str
    model: ModelName
    sentences: list[Sentence]
    images: list[Image] = []  # in the order in which they were given
    variants: list[str] | None = _on_request()
    warnings: list[str] = []
    notice: str = NOTICE

    def __str__(self) -> str:
        variants = [f"Variant {number}:\n{text}" for number, text in enumerate(self.variants or [], start=1)]
        notes = [f"Warning: {warning}" for warning in self.warnings]
        notes.append(f"{self.notice} Model {self.model.name}, version {self.model.version}.")
        return "\n\n".join([self.report, *variants, "\n".join(notes)])


class Reason(BaseModel):
    code: str
    message: str


class Refused(BaseModel):
    id: str = Field(default_factory=_new_id)
    status: Literal["refused"] = "refused"
    reason: Reason

    @classmethod
    def of(cls, refusal: Refusal) -> "Refused":
        return cls(reason=Reason(code=refusal.code, message=refusal.message))

    def __str__(self) -> str:
        return f"NO DRAFT ({self.reason.code}): {self.reason.message} This is not a normal result."


def report_text(sentences: list[tuple[Section, str]]) -> str:
    """One line for each section that has any sentence."""
    sections: tuple[Section, ...] = ("findings", "impression")
    bodies = {name: " ".join(text for section, text in sentences if section == name) for name in sections}
    return "\n".join(f"{name.upper()}: {body}" for name, body in bodies.items() if body)
