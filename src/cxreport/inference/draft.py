"""A draft or a refusal, in the one form that Python, the command line and HTTP share."""

import uuid
from collections.abc import Sequence
from typing import Any, Literal, Protocol, Self, get_args

from pydantic import BaseModel, Field
from pydantic.json_schema import SkipJsonSchema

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
    confidence: float  # the calibrated probability that all of its claims hold
    heat_maps: list[Grid] | None = _on_request()  # one for each image


class Finding(BaseModel):
    present: bool
    probability: float
    side: Literal["left", "right", "bilateral"] | None = _on_request()


class RawSentence(BaseModel):
    section: Section
    text: str
    heat_maps: list[Grid] | None = _on_request()
    attention: list[WordAttention] | None = _on_request()


class Raw(BaseModel):
    """What the model wrote before the draft checks. It is for research, and is never served."""

    sentences: list[RawSentence]
    variants: list[str]

    def __str__(self) -> str:
        title = "Raw text, unchecked. It may deny what the model cannot see:"
        return "\n\n".join(
            [f"{title}\n{report_text(self.sentences)}", *_numbered("Raw variant", self.variants)]
        )


class Draft(BaseModel):
    id: str = Field(default_factory=_new_id)
    status: Literal["drafted"] = "drafted"
    report: str
    model: ModelName
    sentences: list[Sentence]
    findings: dict[str, Finding] = {}  # those that were assessed
    abnormal_probability: float | None = None
    not_assessed: list[str] = []
    images: list[Image] = []  # in the order in which they were given
    variants: list[str] | None = _on_request()
    raw: SkipJsonSchema[Raw | None] = _on_request()
    warnings: list[str] = []
    notice: str = NOTICE
    signals: SkipJsonSchema[dict[str, float]] = Field(default={}, exclude=True, repr=False)  # for the log

    def __str__(self) -> str:
        notes = [f"{self.notice} Model {self.model.name}, version {self.model.version}."]
        notes += [f"Warning: {warning}" for warning in self.warnings]
        extras = _numbered("Variant", self.variants or []) + ([str(self.raw)] if self.raw else [])
        return "\n\n".join(["\n".join(notes), self.report, *extras])


class Reason(BaseModel):
    code: str
    message: str
    image: int | None = _on_request()  # the index of the image at fault, where one is


class Refused(BaseModel):
    id: str = Field(default_factory=_new_id)
    status: Literal["refused"] = "refused"
    reason: Reason

    @classmethod
    def of(cls, refusal: Refusal) -> Self:
        return cls(reason=Reason(code=refusal.code, message=refusal.message, image=refusal.image))

    def __str__(self) -> str:
        return f"NO DRAFT ({self.reason.code}): {self.reason.message} This is not a normal result."


class _Said(Protocol):
    @property
    def section(self) -> Section: ...
    @property
    def text(self) -> str: ...


def report_text(sentences: Sequence[_Said]) -> str:
    """One line for each section that has any sentence."""
    bodies = {
        name: " ".join(one.text for one in sentences if one.section == name) for name in get_args(Section)
    }
    return "\n".join(f"{name.upper()}: {body}" for name, body in bodies.items() if body)


def _numbered(title: str, texts: list[str]) -> list[str]:
    return [f"{title} {number}:\n{text}" for number, text in enumerate(texts, start=1)]
