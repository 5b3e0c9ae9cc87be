"""When the scheduled check last worked. It cannot report its own silence, so others read this."""

import math
import time

from cxreport.workspace import Workspace

_FILE = "last-check"


def beat(workspace: Workspace) -> None:
    workspace.private(_FILE).touch()


def seconds_since_check(workspace: Workspace) -> float:
    try:
        return time.time() - workspace.private(_FILE).stat().st_mtime
    except FileNotFoundError:
        return math.inf


def in_words(workspace: Workspace) -> str:
    hours = seconds_since_check(workspace) / 3600
    if math.isinf(hours):
        return "No scheduled check has worked here yet, so no alert is being sent. See `cxreport schedule`."
    return f"The scheduled check last worked {hours:,.1f} hours ago."
