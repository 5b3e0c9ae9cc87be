"""The Storage SCU, which takes results to one peer."""

from pydicom import dcmread, uid
from pynetdicom import build_context
from pynetdicom.association import Association
from pynetdicom.status import STATUS_SUCCESS, STATUS_WARNING, code_to_category

from cxreport.gateway.pacs.health import Health
from cxreport.gateway.pacs.receiver import application_entity
from cxreport.gateway.pacs.settings import Peer
from cxreport.gateway.pacs.spool import Spool

_CONTEXTS = [
    build_context(sop_class, syntax)
    for sop_class in (uid.BasicTextSRStorage, uid.SecondaryCaptureImageStorage)
    for syntax in (uid.ImplicitVRLittleEndian, uid.ExplicitVRLittleEndian)
]
_NOT_SUPPORTED, _OUT_OF_RESOURCES = 0x0122, range(0xA700, 0xA800)


class Unreachable(Exception):
    """The peer takes nothing now."""


class Undelivered(Exception):
    """It did not take all of one study's result."""


class Courier:
    def __init__(self, peer: Peer, spool: Spool, health: Health) -> None:
        self.peer = peer
        self._spool = spool
        self._health = health
        self._entity = application_entity()

    def deliver(self, study: str) -> None:
        """Empties the study's outbox."""
        association = self._associate()
        try:
            done = [self._send(association, study, file) for file in self._spool.studies[study].record.outbox]
        finally:
            association.release()
        if not all(done):
            raise Undelivered

    def stop(self) -> None:
        self._entity.shutdown()

    def _associate(self) -> Association:
        title, host, port = self.peer
        try:
            association = self._entity.associate(host, port or 0, _CONTEXTS, title)
            if association.is_established:
                return association
            cause = "does not answer"
            if association.is_rejected or association.rejected_contexts:
                cause = "rejects our AE title, or takes no Basic Text SR"
        except (OSError, UnicodeError):
            cause = "has a host name that cannot be looked up"
        self._health.trouble("peer_unreachable", f"{title}@{host}:{port} {cause}. Its results wait.")
        raise Unreachable

    def _send(self, association: Association, study: str, file: str) -> bool:
        if not association.is_established:
            return False
        result = dcmread(self._spool.path(study, file))
        status = _NOT_SUPPORTED
        if any(result.SOPClassUID == context.abstract_syntax for context in association.accepted_contexts):
            status = association.send_c_store(result).get("Status", _OUT_OF_RESOURCES[0])
        refusal = f"{self.peer.title} did not take a {result.SOPClassUID.name} object (status {status:04X})."
        if code_to_category(status) in (STATUS_SUCCESS, STATUS_WARNING):
            self._health.count("delivered")
        elif result.SOPClassUID == uid.BasicTextSRStorage or status in _OUT_OF_RESOURCES:
            self._health.trouble("delivery_failed", f"{refusal} It will be sent again.")
            return False
        else:  # or a PACS that takes no captures would fill the spool
            self._health.trouble("heat_map_dropped", f"{refusal} The SR goes without it.")
        self._spool.take_from_outbox(study, file)
        return True
