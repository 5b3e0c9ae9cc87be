import pytest
from hypothesis import given
from hypothesis import strategies as st

from cxreport.errors import Refusal
from cxreport.gateway.formats import RENDERERS, choose


@pytest.mark.parametrize(
    ("accept", "chosen"),
    [
        ("", "application/json"),
        ("*/*", "application/json"),
        ("application/json, text/plain, */*", "application/json"),
        ("text/html, image/gif, *; q=.2, */*; q=.2", "application/json"),
        ("Text/Plain; charset=UTF-8", "text/plain"),
        ("text/*", "text/plain"),
        ("application/json;q=0.5, text/plain", "text/plain"),
    ],
)
def test_the_accept_header_chooses_the_format(accept, chosen):
    assert choose(accept) == chosen


@pytest.mark.parametrize("accept", ["image/png", "text/plain;q=0", "nonsense"])
def test_a_format_that_is_not_offered_is_refused_with_those_that_are(accept):
    with pytest.raises(Refusal, match="application/json, text/plain"):
        choose(accept)


@given(st.text('tex/plain*;q=.10, "\\'))
def test_any_header_gives_a_format_or_a_refusal(accept):
    try:
        assert choose(accept) in RENDERERS
    except Refusal as refusal:
        assert refusal.code == "not_acceptable"
