"""The route that takes the signed report for a draft."""

import asyncio
from dataclasses import asdict
from uuid import UUID

from fastapi import Request
from pydantic import BaseModel, ConfigDict, ValidationError

from cxreport.errors import CxreportError, Refusal
from cxreport.gateway.api import UNAVAILABLE, gateway_of, keyed_router
from cxreport.gateway.edits import Content, Edits
from cxreport.gateway.refusals import Unavailable
from cxreport.gateway.uploads import chunks_of
from cxreport.monitoring.log import Feedback

_MOST_JSON_BYTES_IN_A_CHARACTER = 12


class Signed(BaseModel):
    model_config = ConfigDict(extra="forbid")

    report: str


router = keyed_router()


# FastAPI would read a declared body whole, before it checked the key. So the schema is written out.
@router.post(
    "/feedback/{draft_id}",
    openapi_extra={
        "requestBody": {
            "required": True,
            "content": {"application/json": {"schema": Signed.model_json_schema()}},
        }
    },
    responses={503: UNAVAILABLE},
)
async def give_the_signed_report(request: Request, draft_id: UUID) -> Feedback:
    """Logs how far the signed report is from the draft. Neither text is kept after that."""
    gateway = gateway_of(request)
    text = await _report_in(request, gateway.limits.report_characters)
    signed = await asyncio.to_thread(Content.of, text)
    if not signed.words:
        raise Refusal("no_report", "The text holds no findings and no impression. Send the whole report.")
    edits = Edits.between(gateway.drafting.store.wordings(draft_id.hex), signed)
    feedback = Feedback(id=draft_id.hex, **asdict(edits))
    try:
        await asyncio.to_thread(gateway.log.append, [feedback])
    except CxreportError as error:
        raise Unavailable("log_down", "The prediction log is down. Send the report again later.") from error
    gateway.drafting.store.delete(feedback.id)
    request.state.id = feedback.id
    return feedback


async def _report_in(request: Request, most_characters: int) -> str:
    too_long = Refusal(
        "report_too_long",
        f"The report is over {most_characters:,} characters. Shorten it, or raise limits.report_characters.",
    )
    body = bytearray()
    async for chunk in chunks_of(request):
        body += chunk
        if len(body) > (most_characters + 10) * _MOST_JSON_BYTES_IN_A_CHARACTER:
            raise too_long
    try:
        report = Signed.model_validate_json(body).report
    except ValidationError:
        raise Refusal("malformed_request", 'The body must be {"report": "TEXT"}, as JSON in UTF-8.') from None
    if len(report) > most_characters:
        raise too_long
    return report
