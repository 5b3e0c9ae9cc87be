"""How the service runs."""

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from cxreport.gateway.pacs.settings import DicomSettings
from cxreport.settings import Settings


class ServeSettings(Settings):
    host: str = "127.0.0.1"
    """The address to listen on. Beyond loopback it needs TLS: a certificate here, or a proxy in front."""
    port: int = Field(8080, ge=1, le=65535)
    certificate: str = ""
    """A PEM file with the TLS certificate chain."""
    private_key: str = ""
    """A PEM file with the certificate's key, unless the certificate file holds it."""
    behind_tls_proxy: bool = False
    """True where only a proxy that provides TLS can reach the address."""
    draft_retention_days: NonNegativeFloat = 14
    """How long a draft's text waits for the signed report. 0 keeps none, and so turns feedback off."""
    workers: PositiveInt = 1
    """Model processes. They share the cores equally, and each holds its own copy of the model."""
    batch_size: PositiveInt = 8
    """The most waiting studies that a worker takes at once. It waits only a millisecond for more."""
    studies_in_flight: PositiveInt = 64
    """Past this or the next two, callers are told to come back. A lone study is always let in."""
    megabytes_in_flight: PositiveFloat = 2048
    megapixels_in_flight: PositiveFloat = 1000
    dicom: DicomSettings = DicomSettings()
    """The node that takes studies from a PACS. It runs where there are peers."""
