"""The TorchServe handler: a batch of requests in, and one answer out for each."""

import json
import logging
import os
import sys
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from ts.context import Context

from cxreport.errors import Refusal
from cxreport.gateway.job import BATCH_HEADER, LIMITS_VARIABLE, SIGNALS_HEADER, Answer, Job
from cxreport.gateway.refusals import http_status, internal_error
from cxreport.inference.draft import Refused
from cxreport.inference.predictor import Predictor
from cxreport.inference.study import Study
from cxreport.settings import Limits

# The boundary and headers of one multipart field are smaller than this, and a radiograph is larger.
_BYTES_AROUND_A_FIELD = 1024


def handle(requests: Sequence[Mapping[str, Any]] | None, context: Context) -> list[str]:
    """TorchServe calls this once with no requests, and reports the worker ready when that returns."""
    predictor = _load(context.system_properties["model_dir"], context.system_properties["gpu_id"])
    answers: dict[int, Answer] = {}
    studies: dict[int, Study] = {}
    for index, fields in enumerate(requests or []):
        try:
            studies[index] = study_from(fields, context.get_all_request_header(index))
        except Refusal as refusal:
            answers[index] = Refused.of(refusal)
    if studies:
        answers.update(zip(studies, answer_each(predictor, list(studies.values())), strict=True))
    for index, answer in answers.items():
        context.set_response_content_type(index, "application/json")
        context.set_response_header(index, BATCH_HEADER, str(len(answers)))
        if isinstance(answer, Refused):
            context.set_response_status(http_status(answer.reason.code), "Refused", index)
        elif LIMITS_VARIABLE in os.environ:
            context.set_response_header(index, SIGNALS_HEADER, json.dumps(answer.signals))
    return [answers[index].model_dump_json() for index in sorted(answers)]


@cache
def _load(folder: str, gpu: int | None) -> Predictor:
    limits = Limits.model_validate_json(os.environ.get(LIMITS_VARIABLE, "{}"))
    predictor = Predictor.load(Path(folder), "cpu" if gpu is None else f"cuda:{gpu}", limits=limits)
    predictor.warm_up()
    if LIMITS_VARIABLE in os.environ:
        logging.getLogger().setLevel(logging.WARNING)  # TorchServe would pass the JVM two lines a batch
    return predictor


def study_from(fields: Mapping[str, Any], headers: Mapping[str, Any]) -> Study:
    """The gateway sends a Job. A stock TorchServe hands over the caller's body or form fields."""
    if LIMITS_VARIABLE in os.environ:
        job = Job.model_validate(fields["body"])
        return Study(**dict(job))
    # TorchServe has already decoded whatever was labelled as text or JSON.
    parts = {
        name: bytes(value) if isinstance(value, bytearray) else str(value).encode()
        for name, value in fields.items()
    }
    sent = next((int(value) for name, value in headers.items() if name.lower() == "content-length"), 0)
    if "body" not in parts and sent > sum(len(part) + _BYTES_AROUND_A_FIELD for part in parts.values()):
        raise Refusal(
            "malformed_request",
            "TorchServe keeps only the last file of a field. Give each image a field name of its own.",
        )
    indication = parts.pop("indication", b"").decode(errors="replace")
    return Study(list(parts.values()), indication)


def answer_each(predictor: Predictor, studies: Sequence[Study]) -> Sequence[Answer]:
    """A study that meets a bug fails alone, where TorchServe would fail its whole batch."""
    try:
        return predictor.predict(studies)
    except Exception as error:
        refusal = internal_error(error)
    try:
        predictor.warm_up()
    except Exception:
        sys.exit("This worker can no longer draft, so it makes way for a new one.")
    if len(studies) == 1:
        return [Refused.of(refusal)]
    return [answer for study in studies for answer in answer_each(predictor, [study])]
