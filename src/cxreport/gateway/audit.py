"""One line for every HTTP request: who asked, when, and what came of it. It holds no patient data."""

import json
import time
from datetime import UTC, datetime
from http import HTTPMethod
from pathlib import Path
from typing import Any

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from cxreport.console import say
from cxreport.gateway.metrics import Metrics

# What a route may add to the line, by setting it on `request.state`.
_NOTED = ("key", "id", "reason")


class Audit:
    """Middleware. It names the route and not the URL, into which a caller can put anything."""

    def __init__(self, app: ASGIApp, folder: Path, metrics: Metrics) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._app = app
        self._folder = folder
        self._metrics = metrics
        self._failing = False
        metrics.watch("audit_failing", "1 while audit lines cannot be written.", lambda: self._failing)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started, status = time.monotonic(), 500
        noted = scope.setdefault("state", {})

        async def send_and_note(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self._app(scope, receive, send_and_note)
        finally:
            seconds = time.monotonic() - started
            route = getattr(scope.get("route"), "path", "other")
            self._metrics.request_seconds.labels(route, status).observe(seconds)
            self._write(
                client=scope["client"][0] if scope.get("client") else None,
                method=scope["method"] if scope["method"] in HTTPMethod else "other",
                route=route,
                status=status,
                milliseconds=round(seconds * 1000),
                **{name: noted.get(name) for name in _NOTED},
            )

    def _write(self, **fields: Any) -> None:
        now = datetime.now(UTC)
        try:
            with (self._folder / f"{now:%Y-%m-%d}.jsonl").open("a") as file:
                file.write(json.dumps({"time": now.isoformat(timespec="milliseconds"), **fields}) + "\n")
            self._failing = False
        except OSError as error:
            if not self._failing:
                say(f"The audit trail cannot be written: {error}")
            self._failing = True
