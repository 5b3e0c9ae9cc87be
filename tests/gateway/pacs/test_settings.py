import pytest
from pydantic import ValidationError

from cxreport.gateway.pacs.settings import DicomSettings, Peer


@pytest.mark.parametrize(
    ("text", "peer"),
    [
        ("PACS@127.0.0.1:104", ("PACS", "127.0.0.1", 104)),
        (" MAIN PACS@pacs-1.example:11112 ", ("MAIN PACS", "pacs-1.example", 11112)),
        ("CR@2@[::1]", ("CR@2", "::1", None)),
    ],
)
def test_a_peer_is_an_ae_title_a_host_and_perhaps_a_port(text, peer):
    assert Peer.parse(text) == peer


@pytest.mark.parametrize(
    "peers",
    [
        ["host:104"],
        ["@host:104"],
        ["A@host:0"],
        ["A@host:x"],
        ["A" * 17 + "@host:1"],
        ["A@host"],
        ["A@a:1", "A@b:2"],
    ],
)
def test_peers_that_could_not_work_are_refused_at_the_start(peers):
    with pytest.raises(ValidationError, match="AE"):
        DicomSettings(peers=peers)


def test_a_result_goes_back_to_its_sender_or_else_to_the_first_peer_that_takes_results():
    settings = DicomSettings(peers=["UNIT@unit", "MAIN@main:104", "OTHER@other:104"])
    assert [settings.destination(title).title for title in ("OTHER", "UNIT")] == ["OTHER", "MAIN"]
