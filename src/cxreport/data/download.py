"""Downloads Open-i's two archives, going on from where an earlier try stopped."""

import gzip
import zlib
from pathlib import Path

import httpx

from cxreport import console
from cxreport.errors import CxreportError

_ARCHIVES = ("NLMCXR_reports.tgz", "NLMCXR_png.tgz")
_CHUNK = 1 << 20


def fetch_iu(folder: Path, mirror: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    if not any(folder.iterdir()):
        (folder / ".gitignore").write_text("*\n")  # the folder is often inside a workspace
    for name in _ARCHIVES:
        if not (folder / name).exists():
            _fetch(f"{mirror.rstrip('/')}/{name}", folder / name)


def _fetch(url: str, path: Path) -> None:
    """`path` appears only once it is whole, as gzip's own checksum shows."""
    partial = path.with_name(f"{path.name}.partial")
    try:
        _append_the_rest(url, partial)
    except httpx.HTTPStatusError as error:
        status = error.response.status_code
        raise CxreportError(f"{url} answered {status}. Try again later, or give --mirror.") from error
    except (httpx.RequestError, httpx.InvalidURL) as error:
        raise CxreportError(
            f"The download of {url} stopped ({error}). Run the command again to go on from there."
        ) from error
    try:
        with gzip.open(partial) as archive:
            while archive.read(_CHUNK):
                pass
    except (gzip.BadGzipFile, zlib.error, EOFError) as error:
        partial.unlink()
        raise CxreportError(f"{url} did not give a sound archive. Run the command again.") from error
    partial.rename(path)


def _append_the_rest(url: str, partial: Path) -> None:
    have = partial.stat().st_size if partial.exists() else 0
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={have}-"} if have else {})
    with httpx.stream("GET", url, headers=headers, follow_redirects=True, timeout=60) as response:
        if have and response.status_code == httpx.codes.REQUESTED_RANGE_NOT_SATISFIABLE:
            return
        response.raise_for_status()
        resumed = response.status_code == httpx.codes.PARTIAL_CONTENT  # a server may ignore the range
        left = int(response.headers.get("Content-Length", 0))
        with (
            partial.open("ab" if resumed else "wb") as file,
            console.progress(f"Downloading {partial.stem}", left) as advance,
        ):
            for chunk in response.iter_raw():
                advance(file.write(chunk))
    if not partial.stat().st_size:
        raise CxreportError(f"{url} gave an empty file. Try again later, or give --mirror.")
