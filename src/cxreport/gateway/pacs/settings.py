"""How the DICOM node runs, and whom it talks to."""

import re
from typing import NamedTuple, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, field_validator

from cxreport.settings import Settings

AE_TITLE = "CXREPORT"

# An AE title is up to 16 printable ASCII characters, without a backslash. An IPv6 address goes in brackets.
_PEER = re.compile(
    r"(?P<title>[!-\[\]-~][ -\[\]-~]{0,15})@(?P<host>[\w.-]+|\[[\da-fA-F:.]+\])(:(?P<port>\d+))?", re.ASCII
)


class Peer(NamedTuple):
    title: str
    host: str
    port: int | None
    """None for one that only sends."""

    @classmethod
    def parse(cls, text: str) -> Self:
        match = _PEER.fullmatch(text.strip())
        if not match or not 0 < int(match["port"] or 1) < 2**16:
            raise ValueError(f"'{text}' is not AE@HOST:PORT, with an AE title of at most 16 characters")
        return cls(match["title"].strip(), match["host"].strip("[]"), int(match["port"] or 0) or None)


class DicomSettings(Settings):
    peers: list[str] = Field(default=[])
    """Who may send, as AE@HOST:PORT. With no PORT, its results go to the first that has one."""
    host: str = "127.0.0.1"
    """The address to listen on. DICOM is not encrypted, so go beyond loopback only on a trusted network."""
    port: int = Field(11112, ge=1, le=65535)
    quiet_seconds: NonNegativeFloat = 30
    """A study is drafted once no new image of it has come for this long."""
    spool_megabytes: PositiveFloat = 20_000
    """With this much waiting for its result to be delivered, more images are refused."""
    remember_days: PositiveFloat = 30
    """How long after its result a study can take a late image, and a resent one is known."""

    @field_validator("peers")
    @classmethod
    def _check_peers(cls, texts: list[str]) -> list[str]:
        peers = [Peer.parse(text) for text in texts]
        if len({peer.title for peer in peers}) < len(peers):
            raise ValueError("each peer needs an AE title of its own")
        if peers and not any(peer.port for peer in peers):
            raise ValueError("one peer must take the results: give it as AE@HOST:PORT")
        return texts

    @property
    def listed(self) -> dict[str, Peer]:
        return {peer.title: peer for peer in map(Peer.parse, self.peers)}

    def destination(self, sender: str) -> Peer | None:
        """Where the results go for a study that came from this AE title. Nowhere, once it is not listed."""
        if sender not in self.listed:
            return None
        receivers = {title: peer for title, peer in self.listed.items() if peer.port}
        return receivers.get(sender) or next(iter(receivers.values()))
