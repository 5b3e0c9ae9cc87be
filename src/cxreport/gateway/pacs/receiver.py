"""The Verification and Storage SCP."""

import logging
import re
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from socketserver import BaseServer
from typing import Any

from pydicom import Dataset, uid
from pynetdicom import AE, _config, build_context, evt
from pynetdicom.events import Event
from pynetdicom.presentation import PresentationContext
from pynetdicom.service_class import ServiceClass, StorageServiceClass
from pynetdicom.sop_class import register_uid, uid_to_service_class
from pynetdicom.transport import ThreadedAssociationServer

from cxreport.errors import CxreportError, Refusal
from cxreport.gateway.pacs.health import Health
from cxreport.gateway.pacs.settings import AE_TITLE, DicomSettings, Peer
from cxreport.gateway.pacs.spool import Spool, SpoolFull
from cxreport.gateway.refusals import internal_error
from cxreport.gateway.results.instance import dataset_of, is_ours
from cxreport.imaging.dicom_file import sop_class, text
from cxreport.imaging.read import read_header
from cxreport.settings import Limits

_SUCCESS, _OUT_OF_RESOURCES, _DOES_NOT_MATCH, _CANNOT_UNDERSTAND = 0x0000, 0xA700, 0xA900, 0xC000
_VERIFICATION = "1.2.840.10008.1.1"
_CALLER_NOT_RECOGNISED = (0x01, 0x01, 0x03)  # permanent, from the service user
# Where a sender offers several, the earliest wins: a lossy one only if nothing else is on offer.
_SYNTAXES = [
    *(uid.ExplicitVRLittleEndian, uid.ImplicitVRLittleEndian, uid.ExplicitVRBigEndian),
    *(uid.JPEGLosslessSV1, uid.JPEGLossless, uid.JPEGLSLossless, uid.JPEG2000Lossless, uid.RLELossless),
    *(uid.HTJ2KLossless, uid.HTJ2KLosslessRPCL, uid.DeflatedExplicitVRLittleEndian),
    *(uid.JPEG2000, uid.HTJ2K, uid.JPEGLSNearLossless, uid.JPEGExtended12Bit, uid.JPEGBaseline8Bit),
]


def application_entity() -> AE:
    # pynetdicom logs UIDs, and the messages of errors that quote a data set.
    logging.getLogger("pynetdicom").setLevel(logging.CRITICAL)
    _config.LOG_HANDLER_LEVEL = "none"
    entity = AE(AE_TITLE)
    entity.connection_timeout = 5
    entity.maximum_pdu_size = 2**20  # the default of 16 kB makes a radiograph a thousand messages
    return entity


def send_at_once(event: Event) -> None:
    """Or a data set waits for TCP to acknowledge its command, which the other side puts off for 40 ms."""
    connection: Any = event.assoc.dul.socket
    connection.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)


class Receiver:
    """Its methods run on the threads of the associations."""

    def __init__(self, spool: Spool, health: Health, settings: DicomSettings, limits: Limits) -> None:
        self._spool = spool
        self._health = health
        self._settings = settings
        self._limits = limits
        self._bytes = threading.local()

    @contextmanager
    def listening(self) -> Iterator[None]:
        entity = application_entity()
        entity.require_called_aet = True
        entity.require_calling_aet = list(self._settings.listed)
        entity.add_supported_context(_VERIFICATION)
        handlers: list[Any] = [
            (evt.EVT_CONN_OPEN, send_at_once),
            (evt.EVT_REQUESTED, self._on_request),
            (evt.EVT_REJECTED, self._on_rejection),
            (evt.EVT_DATA_RECV, self._on_data),
            (evt.EVT_DIMSE_RECV, lambda _: setattr(self._bytes, "count", 0)),
            (evt.EVT_C_STORE, self._on_store),
        ]
        address = (self._settings.host, self._settings.port)
        try:
            server = entity.make_server(
                address, evt_handlers=handlers, server_class=ThreadedAssociationServer
            )
        except OSError as error:
            raise CxreportError(
                f"Cannot listen for DICOM on {address[0]}, port {address[1]}: {error.strerror}. "
                "Choose another with --dicom-port or --dicom-host."
            ) from error
        server.verify_request = self._is_listed_host  # type: ignore[method-assign,assignment]
        threading.Thread(target=server.serve_forever, name="DICOM", daemon=True).start()
        try:
            yield
        finally:
            BaseServer.shutdown(server)
            server.server_close()
            entity.shutdown()

    def _is_listed_host(self, _: socket.socket, client: tuple[str, int]) -> bool:
        """No byte is read from any other."""
        if not (listed := any(_is_at(peer, client[0]) for peer in self._settings.listed.values())):
            self._health.trouble("unlisted_peer", f"{client[0]} is the address of none of serve.dicom.peers.")
        return listed

    def _on_request(self, event: Event) -> None:
        association = event.assoc
        request: Any = association.requestor.primitive
        peer = self._settings.listed.get(request.calling_ae_title)
        if peer and _is_at(peer, association.requestor.address):
            association.acceptor.supported_contexts = _contexts(request.presentation_context_definition_list)
        else:
            association.acse.send_reject(*_CALLER_NOT_RECOGNISED)
            self._on_rejection(event)
            association.kill()

    def _on_rejection(self, event: Event) -> None:
        request: Any = event.assoc.requestor.primitive
        reply: Any = event.assoc.acceptor.primitive
        caller = f"{request.calling_ae_title}@{event.assoc.requestor.address}"
        self._health.trouble(
            "association_rejected", f"{caller} called {request.called_ae_title}: {reply.reason_str}."
        )

    def _on_data(self, event: Event) -> None:
        """An object is held in memory until it is whole, so the limit has to apply as it comes."""
        self._bytes.count = getattr(self._bytes, "count", 0) + len(event.data)
        if self._bytes.count > self._limits.request_megabytes * 1e6:
            self._health.trouble("too_large", "An object is larger than limits.request_megabytes.")
            event.assoc.abort()

    def _on_store(self, event: Event) -> Dataset | int:
        content = event.encoded_dataset()
        try:
            header = read_header(content, self._limits)
            if is_ours(header) or not _is_image(header):
                self._health.count("ignored")
            elif not (study := text(header, "StudyInstanceUID")):
                return self._failure(_DOES_NOT_MATCH, "no_study", "The image has no Study Instance UID.")
            else:
                image = text(header, "SOPInstanceUID") or text(header.file_meta, "MediaStorageSOPInstanceUID")
                sender = event.assoc.requestor.ae_title
                self._spool.add(study, image, sender, content, text(header, "PatientID"))
                self._health.count("received")
        except SpoolFull, OSError:
            return self._failure(
                _OUT_OF_RESOURCES, "spool_full", "The spool or its disk is full. Send it later."
            )
        except Exception as error:
            refusal = error if isinstance(error, Refusal) else internal_error(error)
            return self._failure(
                _CANNOT_UNDERSTAND, refusal.code, f"The object is unreadable: {refusal.code}."
            )
        return _SUCCESS

    def _failure(self, status: int, code: str, comment: str) -> Dataset:
        self._health.trouble(code, comment)
        return dataset_of(Status=status, ErrorComment=comment)


def _contexts(proposed: list[PresentationContext]) -> list[PresentationContext]:
    """Every storage class in every syntax: a PACS may give up on a study if one object is declined."""
    syntaxes = list(dict.fromkeys(_SYNTAXES + [name for one in proposed for name in one.transfer_syntax]))
    classes = {one.abstract_syntax for one in proposed if one.abstract_syntax}
    storage = [
        name for name in classes if not name.keyword or re.search("Storage(?!Commitment)", name.keyword)
    ]
    for name in storage:
        if uid_to_service_class(name) is ServiceClass:  # private, retired, or newer than pynetdicom
            register_uid(name, "Storage_" + re.sub(r"\W", "_", name), StorageServiceClass)
    return [build_context(name, [*syntaxes]) for name in [_VERIFICATION, *storage]]


def _is_image(header: Dataset) -> bool:
    return "Rows" in header or "Image Storage" in uid.UID(sop_class(header)).name


def _is_at(peer: Peer, address: str) -> bool:
    """The name is looked up each time, since its address may change while we run."""
    with suppress(OSError, UnicodeError):
        return address.removeprefix("::ffff:") in {
            found[4][0] for found in socket.getaddrinfo(peer.host, None)
        }
    return False
