"""The HTTP routes for drafts, health and metrics."""

import asyncio
import os
import shutil
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic import BaseModel, ConfigDict, Field

from cxreport.errors import Refusal
from cxreport.gateway import formats
from cxreport.gateway.drafting import Drafting
from cxreport.gateway.keys import Keys
from cxreport.gateway.metrics import Metrics
from cxreport.gateway.previews import Previews
from cxreport.gateway.refusals import http_status
from cxreport.gateway.uploads import Uploads
from cxreport.inference.draft import Draft, ModelName, Refused
from cxreport.inference.study import MOST_VARIANTS
from cxreport.monitoring.log import PredictionLog
from cxreport.settings import Limits

_RETRY_AFTER = {"Retry-After": "2"}
_ADVICE = {401: {"WWW-Authenticate": "Bearer"}, 503: _RETRY_AFTER}
_ROOM_FOR_A_STUDY = 64 * 10**6


@dataclass(frozen=True)
class Gateway:
    """What the routes work with."""

    drafting: Drafting
    uploads: Uploads
    keys: Keys
    metrics: Metrics
    previews: Previews
    log: PredictionLog
    limits: Limits


class Extras(BaseModel):
    # An unknown parameter is refused: an indication sent this way must not be dropped in silence.
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)

    variants: int = Field(0, ge=0, le=MOST_VARIANTS)
    """How many other wordings to add."""
    heat_maps: bool = False
    """Whether each sentence comes with the regions that it rests on."""


class Health(BaseModel):
    status: Literal["Healthy", "Unhealthy"]  # TorchServe's words, which its clients look for
    model: ModelName
    problems: list[str]


def gateway_of(request: Request) -> Gateway:
    return request.app.state.gateway


async def require_key(
    request: Request,
    bearer: Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))],
) -> None:
    request.state.key = gateway_of(request).keys.name_of(bearer.credentials) if bearer else None
    if request.state.key is None:
        raise Refusal("unauthorized", "The API key is missing or wrong. Send `Authorization: Bearer KEY`.")


def refusal_response(request: Request, answer: Refused) -> Response:
    request.state.id, request.state.reason = answer.id, answer.reason.code
    status = http_status(answer.reason.code)
    return Response(answer.model_dump_json(), status, _ADVICE.get(status), "application/json")


def _documented_refusal(description: str) -> dict[str, Any]:
    schema = {"$ref": "#/components/schemas/Refused"}  # "model" would take on the route's own media type
    return {"description": description, "content": {"application/json": {"schema": schema}}}


def keyed_router() -> APIRouter:
    refused = _documented_refusal("Refused. The reason says what to change.")
    return APIRouter(dependencies=[Depends(require_key)], responses={"4XX": refused})


UNAVAILABLE = _documented_refusal("The trouble is the service's. Send it again after Retry-After.")

public = APIRouter()
keyed = keyed_router()

# The body is streamed rather than declared as parameters, so its schema is written out.
FILE = {"type": "string", "format": "binary"}
_FORM = {"image": {"type": "array", "items": FILE, "minItems": 1}, "indication": {"type": "string"}}
_STUDY = {
    "multipart/form-data": {"schema": {"type": "object", "properties": _FORM, "required": ["image"]}},
    "application/octet-stream": {"schema": FILE},
}
_DRAFTS: dict[str, Any] = {
    "openapi_extra": {"requestBody": {"required": True, "content": _STUDY}},
    "responses": {
        200: {"model": Draft, "description": "A draft.", "content": {name: {} for name in formats.RENDERERS}},
        503: {"model": Refused, "description": "Full or restarting. Send it again after Retry-After."},
    },
}


@keyed.put("/predictions/cxreport", include_in_schema=False)  # TorchServe's clients use `curl -T`
@keyed.post("/predictions/cxreport", **_DRAFTS)
async def draft_a_report(request: Request, extras: Annotated[Extras, Query()]) -> Response:
    """Takes one study as DICOM, PNG or JPEG: one image as the body, or several as a form."""
    return await _draft(request, extras, version=None)


@keyed.put("/predictions/cxreport/{version}", include_in_schema=False)
@keyed.post("/predictions/cxreport/{version}", **_DRAFTS)
async def draft_with_a_version(
    request: Request, version: str, extras: Annotated[Extras, Query()]
) -> Response:
    """The same, but refused unless this version is the one being served."""
    return await _draft(request, extras, version)


async def _draft(request: Request, extras: Extras, version: str | None) -> Response:
    gateway = gateway_of(request)
    try:
        media_type = formats.choose(request.headers.get("accept", ""))
        gateway.drafting.model(version)  # before the upload, so that a refusal is prompt
        async with gateway.uploads.receive(request) as received:
            job = received.model_copy(update=dict(extras))
            answer = await gateway.drafting.draft(job, "http", version)
            if isinstance(answer, Draft):
                request.state.id = answer.id
                body = await asyncio.to_thread(formats.RENDERERS[media_type], answer, job)
                return Response(body, headers={"Cache-Control": "no-store"}, media_type=media_type)
    except Refusal as refusal:
        answer = gateway.drafting.refuse(refusal, "http")
    return refusal_response(request, answer)


@public.head("/ping", include_in_schema=False)  # as many load balancers ask
@public.get("/ping", responses={503: {"model": Health, "description": "No draft can be made now."}})
async def ping(request: Request, response: Response) -> Health:
    """200 only while a worker that has run the model is up, and there is room for an upload."""
    gateway = gateway_of(request)
    supervisor, folder = gateway.drafting.supervisor, gateway.uploads.folder
    fatal = {
        "no_worker": not (supervisor.model and await supervisor.model.check()),
        "no_storage": not os.access(folder, os.W_OK) or shutil.disk_usage(folder).free < _ROOM_FOR_A_STUDY,
        "keys_unreadable": not gateway.keys.readable(),
    }
    others = {
        "deploy_failed": supervisor.deploy_failed,
        "log_failing": gateway.drafting.recorder.failing,
        "draft_store_failing": gateway.drafting.store.failing,
    }
    if unhealthy := any(fatal.values()):
        response.status_code = 503
        response.headers.update(_RETRY_AFTER)
    return Health(
        status="Unhealthy" if unhealthy else "Healthy",
        model=ModelName(name=supervisor.version.model, version=str(supervisor.version.number)),
        problems=[problem for problem, present in (fatal | others).items() if present],
    )


@keyed.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
async def metrics(request: Request) -> Response:
    """Counts, latency histograms and health, for Prometheus."""
    return Response(generate_latest(gateway_of(request).metrics.registry), media_type=CONTENT_TYPE_LATEST)
