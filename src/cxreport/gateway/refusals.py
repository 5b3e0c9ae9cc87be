"""How the service says no: the HTTP status of each reason, and bugs told without patient data."""

import traceback

from cxreport.console import say
from cxreport.errors import CxreportError, Refusal

# Any other reason is about the study itself, and is a 422.
_STATUS = {
    "malformed_request": 400,
    "no_image": 400,
    "unauthorized": 401,
    "not_found": 404,
    "version_not_served": 404,
    "draft_not_found": 404,
    "method_not_allowed": 405,
    "not_acceptable": 406,
    "upload_stalled": 408,
    "too_large": 413,
    "too_many_images": 413,
    "indication_too_long": 413,
    "report_too_long": 413,
    "internal_error": 500,
    "busy": 503,
    "not_ready": 503,
    "interrupted": 503,
    "storage_failed": 503,
    "log_down": 503,
}


class Unavailable(Refusal):
    """The trouble is the service's, so the same study is worth sending again."""


def http_status(code: str) -> int:
    return _STATUS.get(code, 422)


def internal_error(error: Exception) -> Refusal:
    """Tells the operator where a bug struck. A message not our own is left out: it may quote the input."""
    trace = "".join(traceback.format_tb(error.__traceback__))
    say(str(error) if isinstance(error, CxreportError) else f"Unexpected {type(error).__name__}:\n{trace}")
    return Refusal(
        "internal_error", "This study met a fault in cxreport, and has no draft. Tell the service's operator."
    )
