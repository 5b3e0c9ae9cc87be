import gzip
import random
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from cxreport.data.download import fetch_iu
from cxreport.errors import CxreportError

ARCHIVE = gzip.compress(random.Random(0).randbytes(5000))


class Mirror(BaseHTTPRequestHandler):
    def do_GET(self):
        asked = self.headers.get("Range")
        self.server.ranges.append(asked)
        start = int(asked[6:-1]) if asked and self.server.resumes else 0
        body = self.server.content[start:]
        self.send_response(self.server.status or (416 if not body else 206 if start else 200))
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[: self.server.cut])

    def log_message(self, *_):
        pass


@pytest.fixture
def mirror(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Mirror) as server:
        vars(server).update(content=ARCHIVE, ranges=[], resumes=True, cut=None, status=None)
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize("resumes", [True, False])
def test_a_broken_download_goes_on_from_where_it_stopped(tmp_path, mirror, resumes):
    mirror.cut, mirror.resumes = 1000, resumes
    with pytest.raises(CxreportError, match="again to go on"):
        fetch_iu(tmp_path, mirror.url)
    assert not list(tmp_path.glob("*.tgz"))
    mirror.cut = None
    fetch_iu(tmp_path, mirror.url)
    fetch_iu(tmp_path, mirror.url)
    assert mirror.ranges == [None, "bytes=1000-", None]
    assert [path.read_bytes() for path in tmp_path.glob("*.tgz")] == [ARCHIVE, ARCHIVE]


def test_a_download_that_was_whole_but_not_renamed_is_kept(tmp_path, mirror):
    (tmp_path / "NLMCXR_png.tgz.partial").write_bytes(ARCHIVE)
    fetch_iu(tmp_path, mirror.url)
    assert (tmp_path / "NLMCXR_png.tgz").read_bytes() == ARCHIVE


@pytest.mark.parametrize(("status", "message"), [(None, "sound archive"), (404, "answered 404")])
def test_an_error_page_is_never_taken_for_an_archive(tmp_path, mirror, status, message):
    mirror.content, mirror.status = b"<html>Down for maintenance</html>", status
    with pytest.raises(CxreportError, match=message):
        fetch_iu(tmp_path, mirror.url)
    assert not list(tmp_path.glob("NLMCXR*"))
