"""The forms that a draft can take, and the choice among them by the Accept header."""

import json
from collections.abc import Callable
from contextlib import suppress

import mimeparse

from cxreport.errors import Refusal
from cxreport.gateway.job import Job
from cxreport.gateway.results.fhir import diagnostic_report
from cxreport.gateway.results.instance import as_file
from cxreport.gateway.results.sr import structured_report
from cxreport.inference.draft import Draft

# The job's files still exist while it runs, for a format that needs the patient's identity.
Renderer = Callable[[Draft, Job], bytes]


def as_json(draft: Draft, job: Job) -> bytes:
    return draft.model_dump_json().encode()


def as_text(draft: Draft, job: Job) -> bytes:
    return f"{draft}\nDraft {draft.id}\n".encode()


def as_fhir(draft: Draft, job: Job) -> bytes:
    return json.dumps(diagnostic_report(draft, job.images)).encode()


def as_dicom(draft: Draft, job: Job) -> bytes:
    return as_file(structured_report(draft, job.images))


# Of those that a caller likes equally, the earliest wins.
RENDERERS: dict[str, Renderer] = {
    "application/json": as_json,
    "text/plain": as_text,
    "application/fhir+json": as_fhir,
    "application/dicom": as_dicom,
}


def choose(accept: str) -> str:
    # mimeparse breaks ties towards the last, and matches a caller's charset only if we state ours.
    offered = [f"{media_type};charset=utf-8" for media_type in reversed(RENDERERS)]
    with suppress(ValueError):
        if best := mimeparse.best_match(offered, accept.lower().strip() or "*/*"):
            return best.partition(";")[0]
    raise Refusal("not_acceptable", f"The Accept header must allow one of {', '.join(RENDERERS)}.")
