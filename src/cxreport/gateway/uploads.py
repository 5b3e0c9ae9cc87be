"""A request's body, streamed into one private file for each image. It is never whole in memory."""

import asyncio
import shutil
import tempfile
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import ExitStack, asynccontextmanager, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from filelock import FileLock, Timeout
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import MultipartParser, parse_options_header
from starlette.requests import ClientDisconnect, Request

from cxreport.errors import Refusal
from cxreport.gateway.admission import Budget
from cxreport.gateway.job import Job
from cxreport.gateway.refusals import Unavailable
from cxreport.gateway.settings import ServeSettings
from cxreport.settings import Limits

_STALL_SECONDS = 60
_MOST_BYTES_IN_A_CHARACTER = 4


@contextmanager
def own_folder(parent: Path) -> Iterator[Path]:
    """A folder for one running service. Those that killed services left behind, with their images, go."""
    parent.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        with FileLock(parent / "lock"):
            for other in parent.glob("service-*"):
                with suppress(Timeout), FileLock(other / "lock", timeout=0):
                    shutil.rmtree(other)
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="service-", dir=parent)))
            stack.enter_context(FileLock(folder / "lock"))
        yield folder


async def chunks_of(request: Request) -> AsyncIterator[bytes]:
    stream = request.stream()
    while True:
        try:
            async with asyncio.timeout(_STALL_SECONDS):
                chunk = await anext(stream, None)
        except TimeoutError as error:
            message = f"No data came for {_STALL_SECONDS} seconds. Send it again."
            raise Refusal("upload_stalled", message) from error
        except ClientDisconnect as error:
            raise Refusal("malformed_request", "The body is cut short. Send it again.") from error
        if chunk is None:
            return
        yield chunk


class Uploads:
    def __init__(self, folder: Path, settings: ServeSettings, limits: Limits) -> None:
        self.folder = folder
        self.requests = Budget(settings.studies_in_flight, "uploads")
        self.bytes = Budget(settings.megabytes_in_flight * 1e6, "bytes")
        self._limits = limits

    @asynccontextmanager
    async def receive(self, request: Request) -> AsyncIterator[Job]:
        """The job's files last as long as the block."""
        declared = self._within_limit(int(request.headers.get("content-length", 0)))
        with ExitStack() as stack:
            stack.enter_context(self.requests.claim(1))
            raise_claim = stack.enter_context(self.bytes.claim(declared))
            try:
                folder = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=self.folder)))
                job = await self._read(request, folder, raise_claim)
            except OSError as error:
                message = f"The service cannot store the upload: {error.strerror}. Tell its operator."
                raise Unavailable("storage_failed", message) from error
            except FormParserError as error:
                raise _malformed("The body is cut short, or is not valid multipart.") from error
            yield job

    async def _read(self, request: Request, folder: Path, raise_claim: Callable[[int], None]) -> Job:
        media_type, options = parse_options_header(request.headers.get("content-type"))
        with ExitStack() as files:
            body = _Body(folder, files, self._limits)
            multipart = media_type.lower().startswith(b"multipart/")
            write = body.multipart(options.get(b"boundary", b"")) if multipart else body.new_image().write
            received = 0
            async for chunk in chunks_of(request):
                received = self._within_limit(received + len(chunk))
                raise_claim(received)
                write(chunk)
        if not (received and body.images):
            raise Refusal(
                "no_image", "The request holds no image. Send one as the body, or several as files."
            )
        if multipart and not body.ended:  # a lateral view may be missing, and nothing else would say so
            raise FormParserError
        return Job(images=body.images, indication=body.indication.decode(errors="replace"))

    def _within_limit(self, size: int) -> int:
        if size > self._limits.request_megabytes * 1e6:
            raise Refusal(
                "too_large",
                f"The request is over {self._limits.request_megabytes:g} MB. "
                "Send fewer or compressed images, or raise limits.request_megabytes.",
            )
        return size


class _Body:
    """Starlette's form parser would hold a megabyte of each part in memory, and give its files no path."""

    def __init__(self, folder: Path, files: ExitStack, limits: Limits) -> None:
        self.images: list[Path] = []
        self.indication = bytearray()
        self.ended = False
        self._folder = folder
        self._files = files
        self._limits = limits
        self._header_name = bytearray()
        self._headers: dict[bytes, bytes] = {}
        self._has_indication = False
        self._write: Callable[[memoryview], object] = self._add_to_indication

    def new_image(self) -> BinaryIO:
        if len(self.images) == self._limits.images_per_study:
            raise Refusal(
                "too_many_images",
                f"A study may have {self._limits.images_per_study} images. "
                "Send each study by itself, or raise limits.images_per_study.",
            )
        self.images.append(self._folder / f"image-{len(self.images) + 1}")
        return self._files.enter_context(self.images[-1].open("wb"))

    def multipart(self, boundary: bytes) -> Callable[[bytes], int]:
        if not boundary:
            raise _malformed("The multipart Content-Type names no boundary.")
        parser = MultipartParser(boundary)
        parser.callbacks = {
            "on_part_begin": self._headers.clear,
            "on_header_field": lambda data, start, end: self._header_name.extend(data[start:end].lower()),
            "on_header_value": self._add_to_header,
            "on_header_end": self._header_name.clear,
            "on_headers_finished": self._begin_part,
            "on_part_data": self._add_to_part,
            "on_end": lambda: setattr(self, "ended", True),
        }
        return parser.write

    def _add_to_header(self, data: bytes, start: int, end: int) -> None:
        name = bytes(self._header_name)
        self._headers[name] = self._headers.get(name, b"") + data[start:end]

    def _begin_part(self) -> None:
        _, disposition = parse_options_header(self._headers.get(b"content-disposition"))
        if disposition.get(b"name", b"").lower() == b"indication":
            if self._has_indication:
                raise _malformed("The form has two indications.")
            self._has_indication, self._write = True, self._add_to_indication
        elif b"filename" in disposition or b"content-type" in self._headers:
            self._write = self.new_image().write
        else:
            raise _malformed("The form has a text field other than 'indication'.")

    def _add_to_part(self, data: bytes, start: int, end: int) -> None:
        self._write(memoryview(data)[start:end])

    def _add_to_indication(self, data: memoryview) -> None:
        self.indication += data
        if len(self.indication) > self._limits.indication_characters * _MOST_BYTES_IN_A_CHARACTER:
            raise Refusal(
                "indication_too_long",
                f"The indication is over {self._limits.indication_characters:,} characters. "
                "Shorten it, or raise limits.indication_characters.",
            )


def _malformed(cause: str) -> Refusal:
    return Refusal(
        "malformed_request",
        f"{cause} Send the images as files, as `curl -F image=@FILE -F indication=TEXT` does.",
    )
