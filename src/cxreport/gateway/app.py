"""The HTTP application: its routes, its docs, and one form for every error."""

from http import HTTPStatus
from importlib.metadata import version
from pathlib import Path

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException
from starlette.middleware.exceptions import ExceptionMiddleware
from starlette.types import ASGIApp

from cxreport.errors import Refusal
from cxreport.gateway import api, feedback, review
from cxreport.gateway.audit import Audit
from cxreport.gateway.refusals import internal_error
from cxreport.inference.draft import Refused

ROUTERS = [api.public, api.keyed, feedback.router, review.public, review.keyed]


def build_app(gateway: api.Gateway, audit_folder: Path) -> ASGIApp:
    app = FastAPIOffline(
        title="cxreport",
        version=version("cxreport"),
        description="Unverified research drafts of chest X-ray reports, for a radiologist to correct.",
        redoc_url=None,
        redirect_slashes=False,  # behind a TLS proxy, it could send a study on to plain HTTP
        telemetry={"auto_configure": False, "tracing": False, "metrics": False, "logs": False},
    )
    app.state.gateway = gateway
    for router in ROUTERS:
        app.include_router(router)
    for kind in (Refusal, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, _answer_error)
    # Starlette's own last resort raises the error again, and the server would then log its message.
    app.add_middleware(ExceptionMiddleware, handlers={Exception: _answer_error})
    return Audit(app, audit_folder, gateway.metrics)


async def _answer_error(request: Request, error: Exception) -> Response:
    response = api.refusal_response(request, Refused.of(_as_refusal(error)))
    if isinstance(error, HTTPException):
        response.status_code = error.status_code
        response.headers.update(error.headers or {})
    return response


def _as_refusal(error: Exception) -> Refusal:
    if isinstance(error, Refusal):
        return error
    if isinstance(error, HTTPException):
        status = HTTPStatus(error.status_code)
        return Refusal(status.name.lower(), f"{status.phrase}. /docs lists what this service answers.")
    if isinstance(error, RequestValidationError):
        faults = " ".join(f"{fault['loc'][-1]}: {fault['msg']}." for fault in error.errors())
        return Refusal("malformed_request", f"{faults} /docs gives the form of this request.")
    return internal_error(error)
