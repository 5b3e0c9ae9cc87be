"""The review page, and the two routes that it needs besides drafts and feedback."""

from pathlib import Path

from fastapi import APIRouter, HTTPException, Request, Response

from cxreport.errors import Refusal
from cxreport.gateway.api import FILE, UNAVAILABLE, gateway_of, keyed_router
from cxreport.settings import Limits

_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_FILES = {file.name: file for file in Path(__file__).with_name("page").iterdir() if file.suffix in _TYPES}
_POLICY = (
    "default-src 'none'",
    *(f"{kind}-src 'self'" for kind in ("script", "style", "img", "connect")),
    *(f"{directive} 'none'" for directive in ("base-uri", "form-action", "frame-ancestors", "trusted-types")),
    "require-trusted-types-for 'script'",  # so the browser itself refuses to turn a string into markup
)
_HEADERS = {
    "Content-Security-Policy": "; ".join(_POLICY),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",  # or the Back button could bring a study back after Lock
}

public = APIRouter(include_in_schema=False)
keyed = keyed_router()


@public.get("/")
async def page() -> Response:
    return await page_file("index.html")


@public.get("/page/{name}")
async def page_file(name: str) -> Response:
    if not (file := _FILES.get(name)):
        raise HTTPException(404)
    return Response(file.read_bytes(), headers=_HEADERS, media_type=_TYPES[file.suffix])


@keyed.get("/limits")
async def limits(request: Request) -> Limits:
    """What one request may hold. It is also the cheapest way to try a key."""
    return gateway_of(request).limits


@keyed.post(
    "/previews",
    response_class=Response,
    openapi_extra={
        "requestBody": {"required": True, "content": {"application/octet-stream": {"schema": FILE}}}
    },
    responses={200: {"description": "The picture.", "content": {"image/png": {}}}, 503: UNAVAILABLE},
)
async def preview_an_image(request: Request) -> Response:
    """Takes one DICOM, PNG or JPEG file, and gives a PNG at reading size. Nothing is kept."""
    gateway = gateway_of(request)
    async with gateway.uploads.receive(request) as job:
        if len(job.images) > 1:
            raise Refusal("too_many_images", "A preview is of one image. Send each by itself.")
        png = await gateway.previews.of(job.images[0])
    return Response(png, headers={"Cache-Control": "no-store"}, media_type="image/png")
