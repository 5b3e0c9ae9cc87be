"""Pixels are read in another process, so that a decoder which crashes or hangs leaves the service up."""

from collections.abc import Callable

import anyio
import anyio.to_process

from cxreport.gateway.refusals import Unavailable

_PATIENCE_SECONDS = 60


class DecoderStopped(Unavailable):
    pass


class Decoder:
    """One image at a time, since a full-size one takes much memory."""

    def __init__(self) -> None:
        self._turn = anyio.Lock()

    async def run[T](self, read: Callable[..., T], *arguments: object) -> T:
        try:
            async with self._turn:
                with anyio.fail_after(_PATIENCE_SECONDS):
                    return await anyio.to_process.run_sync(read, *arguments, cancellable=True)
        except (anyio.BrokenWorkerProcess, TimeoutError) as error:
            raise DecoderStopped("interrupted", "The image decoder crashed or hung.") from error
