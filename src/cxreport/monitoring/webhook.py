"""The message that tells the site's webhook what has opened and cleared."""

import json
from datetime import datetime

import httpx

from cxreport.console import say
from cxreport.monitoring.alerts import News

_OF_AN_ALERT = {"__all__": {"family", "device", "text"}}


def message(news: News, version: int | None, now: datetime) -> str | None:
    """Chat services show `text`, and pass over the rest."""
    if not news.lines:
        return None
    text = "\n".join([f"cxreport, version {version}:" if version else "cxreport:", *news.lines])
    alerts = news.model_dump(include={"opened": _OF_AN_ALERT, "cleared": _OF_AN_ALERT})
    return json.dumps({"text": text, "time": now.isoformat(), "version": version, **alerts})


def deliver(body: str, url: str) -> bool:
    try:
        reply = httpx.post(url, content=body, headers={"Content-Type": "application/json"}, timeout=10)
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        cause = type(error).__name__  # its message may hold the URL, which may hold a secret
    else:
        if reply.is_success:
            return True
        cause = f"status {reply.status_code}"
    say(f"The webhook did not take an alert ({cause}). The next check sends it again.")
    return False
