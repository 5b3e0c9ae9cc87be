"""The Storage SCU, which takes results to one peer."""

from collections import Counter

from pydicom import Dataset, dcmread, uid
from pynetdicom import build_context, evt
from pynetdicom.association import Association
from pynetdicom.status import STATUS_SUCCESS, STATUS_WARNING, code_to_category

from cxreport.gateway.pacs.health import Health
from cxreport.gateway.pacs.receiver import application_entity, send_at_once
from cxreport.gateway.pacs.settings import Peer
from cxreport.gateway.pacs.spool import Spool

_CONTEXTS = [
    build_context(sop_class, syntax)
    for sop_class in (uid.BasicTextSRStorage, uid.SecondaryCaptureImageStorage)
    for syntax in (uid.ImplicitVRLittleEndian, uid.ExplicitVRLittleEndian)
]
_NOT_SUPPORTED, _OUT_OF_RESOURCES = 0x0122, range(0xA700, 0xA800)
_MOST_DECLINED = 10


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
        self._declined: Counter[str] = Counter()  # heat maps, by study

    def deliver(self, study: str) -> None:
        """Empties the study's outbox."""
        association = self._associate()
        try:
            self._send_outbox(association, study)
        finally:
            association.release()
        if self._spool.studies[study].record.outbox:
            raise Undelivered
        self._declined.pop(study, None)

    def stop(self) -> None:
        self._entity.shutdown()

    def _associate(self) -> Association:
        title, host, port = self.peer
        try:
            association = self._entity.associate(
                host, port or 0, _CONTEXTS, title, evt_handlers=[(evt.EVT_CONN_OPEN, send_at_once)]
            )
            if association.is_established:
                return association
            cause = "does not answer"
            if association.is_rejected or association.rejected_contexts:
                cause = "rejects our AE title, or takes no Basic Text SR"
        except OSError, UnicodeError:
            cause = "has a host name that cannot be looked up"
        self._health.trouble("peer_unreachable", f"{title}@{host}:{port} {cause}. Its results wait.")
        raise Unreachable

    def _send_outbox(self, association: Association, study: str) -> None:
        report_waits = False
        for file in self._spool.studies[study].record.outbox:  # the SR is first
            result = dcmread(self._spool.path(study, file))
            status = _store(association, result)
            is_report = result.SOPClassUID == uid.BasicTextSRStorage
            kind = "report" if is_report else "heat map"
            failure = f"{self.peer.title} did not take a {kind} (status {status:04X})."
            if code_to_category(status) in (STATUS_SUCCESS, STATUS_WARNING):
                self._health.count("delivered")
            elif is_report or report_waits or not self._is_final(study, status):
                report_waits |= is_report
                self._health.trouble("delivery_failed", f"{failure} It will be sent again.")
                continue
            else:
                self._health.trouble("heat_map_dropped", f"{failure} The SR stays without it.")
            self._spool.take_from_outbox(study, file)

    def _is_final(self, study: str, status: int) -> bool:
        """A peer that takes reports and never heat maps must not fill the spool."""
        if status in _OUT_OF_RESOURCES:
            return False
        self._declined[study] += 1
        return status == _NOT_SUPPORTED or self._declined[study] >= _MOST_DECLINED


def _store(association: Association, result: Dataset) -> int:
    """A lost association counts as a passing lack of resources."""
    if not association.is_established:
        return _OUT_OF_RESOURCES[0]
    if all(result.SOPClassUID != context.abstract_syntax for context in association.accepted_contexts):
        return _NOT_SUPPORTED
    return association.send_c_store(result).get("Status", _OUT_OF_RESOURCES[0])
