"""A draft or a refusal, in the one form that Python, the command line and HTTP share."""

import uuid
from typing import Literal

from pydantic import BaseModel, Field


def _new_id() -> str:
    return uuid.uuid4().hex


class ModelName(BaseModel):
    name: str
    version: str


class Sentence(BaseModel):
    section: Literal["findings", "impression"]
    text: str
    confidence: float


class Draft(BaseModel):
    id: str = Field(default_factory=_new_id)
    status: Literal["drafted"] = "drafted"
    report: str
    model: ModelName
    sentences: list[Sentence]
    warnings: list[str] = []


class Reason(BaseModel):
    code: str
    message: str


class Refused(BaseModel):
    id: str = Field(default_factory=_new_id)
    status: Literal["refused"] = "refused"
    reason: Reason
