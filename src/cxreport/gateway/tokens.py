"""TorchServe's own keys. They lapse and it never renews them, so we do, when one is turned down."""

import asyncio
import json
from collections.abc import AsyncGenerator
from pathlib import Path
from typing import Literal

import httpx

Kind = Literal["inference", "management"]


class Token(httpx.Auth):
    def __init__(self, key_file: Path, management_url: str, renewing: asyncio.Lock, kind: Kind) -> None:
        """A server's two tokens share `renewing`, since each renewal rewrites the one key file."""
        self._kind = kind
        self._key_file = key_file
        self._renewal_url = f"{management_url}/token?type={kind}"
        self._renewing = renewing
        self._header = ""

    async def async_auth_flow(self, request: httpx.Request) -> AsyncGenerator[httpx.Request, httpx.Response]:
        if not self._header:
            async with self._renewing:
                self._header = self._read(self._kind)
        used = request.headers["Authorization"] = self._header
        reply = yield request
        if reply.status_code != 400 or b"InvalidKeyException" not in await reply.aread():
            return
        async with self._renewing:
            if self._header == used:  # a second renewal would end the key that the first one gave
                headers = {"Authorization": self._read("API")}
                yield httpx.Request("GET", self._renewal_url, headers=headers, extensions=request.extensions)
                self._header = self._read(self._kind)
        request.headers["Authorization"] = self._header
        yield request

    def _read(self, kind: str) -> str:
        try:
            return f"Bearer {json.loads(self._key_file.read_bytes())[kind]['key']}"
        except (OSError, ValueError) as error:  # to its callers, TorchServe is then out of reach
            raise httpx.TransportError("TorchServe's key file cannot be read.") from error
