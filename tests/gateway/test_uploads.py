import asyncio

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from starlette.requests import Request

from cxreport.errors import Refusal
from cxreport.gateway.settings import ServeSettings
from cxreport.gateway.uploads import Uploads, own_folder
from cxreport.settings import Limits

LIMITS = Limits(request_megabytes=0.01, images_per_study=3, indication_characters=50)
FORM = {"content-type": "multipart/form-data; boundary=edge"}


@pytest.fixture(scope="module")
def uploads(tmp_path_factory):
    return Uploads(tmp_path_factory.mktemp("uploads"), ServeSettings(), LIMITS)


def form(images, **fields):
    files = [("image", ("DOE^JANE.dcm", image)) for image in images]
    return httpx.Request("POST", "http://127.0.0.1", files=files, data=fields, headers=FORM).read()


def receive(uploads, chunks, headers):
    """The images and the indication. Whatever happens, no file and no claim may be left."""
    chunks = iter(chunks)

    async def next_message():
        chunk = next(chunks, b"")
        return {"type": "http.request", "body": chunk, "more_body": bool(chunk)}

    async def read():
        scope = {
            "type": "http",
            "headers": [(key.encode(), value.encode()) for key, value in headers.items()],
        }
        async with uploads.receive(Request(scope, next_message)) as job:
            return [image.read_bytes() for image in job.images], job.indication

    try:
        return asyncio.run(read())
    finally:
        assert (list(uploads.folder.iterdir()), uploads.bytes.used, uploads.requests.used) == ([], 0, 0)


_NEAR_A_BOUNDARY = st.lists(st.sampled_from([b"\r\n", b"--", b"edg", b"\0\xff"]), max_size=20).map(b"".join)


@given(st.lists(_NEAR_A_BOUNDARY, min_size=1, max_size=3), st.text(max_size=50), st.integers(1, 300))
def test_files_under_one_field_name_arrive_whole_however_the_body_is_cut(uploads, images, indication, size):
    body = form(images, indication=indication)
    chunks = [body[start : start + size] for start in range(0, len(body), size)]
    assert receive(uploads, chunks, FORM) == (images, indication)


@pytest.mark.parametrize(
    "media_type", ["application/x-www-form-urlencoded", "application/dicom", "text/plain"]
)
def test_a_plain_body_is_one_image_whatever_it_is_labelled(uploads, media_type):
    assert receive(uploads, [b"a=\xff", b"&b"], {"content-type": media_type}) == ([b"a=\xff&b"], "")


def test_multipart_related_needs_no_field_names(uploads):
    part = b"--edge\r\nContent-Type: application/dicom\r\n\r\n%s\r\n"
    headers = {"content-type": 'Multipart/Related; type="application/dicom"; boundary="edge"'}
    assert receive(uploads, [part % b"pa", part % b"ll", b"--edge--"], headers) == ([b"pa", b"ll"], "")


@pytest.mark.parametrize(
    ("body", "headers", "code"),
    [
        (b"", {}, "no_image"),
        (form([b"a", b"b"])[:-60], FORM, "malformed_request"),
        (form([b"a"], history="cough"), FORM, "malformed_request"),
        (form([b"a"], indication=["cough", "fever"]), FORM, "malformed_request"),
        (form([b"a"]), {"content-type": "multipart/form-data"}, "malformed_request"),
        (form([b"a"] * 4), FORM, "too_many_images"),
        (form([b"a"], indication="x" * 201), FORM, "indication_too_long"),
    ],
)
def test_a_bad_body_is_refused_for_its_cause(uploads, body, headers, code):
    with pytest.raises(Refusal) as caught:
        receive(uploads, [body], headers)
    assert caught.value.code == code


@pytest.mark.parametrize(("headers", "read"), [({"content-length": "20000"}, 0), ({}, 11)])
def test_reading_stops_at_the_size_limit_and_never_starts_if_the_size_is_declared(uploads, headers, read):
    chunks = iter([bytes(1000)] * 20)
    with pytest.raises(Refusal, match=r"over 0\.01 MB"):
        receive(uploads, chunks, headers)
    assert len(list(chunks)) == 20 - read


def test_images_left_by_a_killed_service_go_and_those_of_a_running_one_stay(tmp_path):
    (tmp_path / "service-killed").mkdir()
    (tmp_path / "service-killed" / "image-1").touch()
    with own_folder(tmp_path) as first, own_folder(tmp_path) as second:
        assert set(tmp_path.glob("service-*")) == {first, second}
    assert not list(tmp_path.glob("service-*"))
