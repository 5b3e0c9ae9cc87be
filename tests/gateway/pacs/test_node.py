"""The node over real DICOM connections, with a scripted model. test_orthanc.py has the real one."""

import asyncio
import logging
import socket
import threading
from contextlib import ExitStack, suppress
from types import SimpleNamespace

import pytest
from crash import end_the_process
from dicom_files import dataset, jpeg_lossless, scene, wrapped
from pacs import CAPTURE, SR, Pacs, a_draft, evidence, send, words
from pydicom import uid
from pynetdicom import AE, build_context
from pynetdicom.sop_class import Verification
from service import add_hollow_champion, wait_for

from cxreport.errors import CxreportError, Refusal
from cxreport.gateway.job import Job
from cxreport.gateway.pacs import answering
from cxreport.gateway.pacs.delivery import Courier
from cxreport.gateway.pacs.node import open_node
from cxreport.gateway.pacs.receiver import Receiver
from cxreport.gateway.pacs.settings import DicomSettings, Peer
from cxreport.gateway.refusals import Unavailable
from cxreport.gateway.service import assemble
from cxreport.gateway.settings import ServeSettings
from cxreport.gateway.torchserve import free_ports
from cxreport.imaging.settings import PixelRecipe
from cxreport.inference.draft import Refused
from cxreport.inference.screen_tags import check_tags, of_image
from cxreport.inference.study import Study, read_study
from cxreport.monitoring.log import PredictionLog
from cxreport.monitoring.settings import MonitorSettings
from cxreport.settings import Limits
from cxreport.workspace import Workspace

pytestmark = pytest.mark.integration


class Model:
    """It goes by an image's Manufacturer: a hand is no chest, and poison fails all that is with it."""

    def __init__(self, version):
        self.version, self.ready = version, True
        self.batch, self.poisoned_batches = [], []

    async def check(self):
        return self.ready

    async def answer(self, job: Job):
        try:
            radiographs = read_study(Study(job.images), PixelRecipe(size=32), Limits())
            check_tags([one.tags for one in radiographs], youngest=0)
            devices = [one.tags.device for one in radiographs]
            if "hand" in devices:
                raise of_image(
                    Refusal("not_a_chest_radiograph", "No chest."), devices.index("hand"), len(devices)
                )
        except Refusal as refusal:
            return Refused.of(refusal), 1
        batch = self.batch
        batch.append(devices[0])
        while len(batch) == 1 and {"poison", "innocent"} & set(batch) and not self.poisoned_batches:
            await asyncio.sleep(0.01)
        self.batch = []
        if "poison" in batch:
            self.poisoned_batches.append(sorted(batch))
            raise Unavailable("interrupted", "The worker died.")
        return a_draft(len(devices)), 1


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("workspace"))
    version = add_hollow_champion(workspace)
    (version.bundle / "model.json").write_text('{"pixels": {"size": 32}}')
    pacs, plain = Pacs().start(), Pacs("PLAIN", takes=[SR]).start()
    [port] = free_ports(1)
    peers = [pacs.peer, plain.peer, "UNIT@localhost", "ELSEWHERE@127.0.0.2"]
    settings = DicomSettings(peers=peers, port=port, quiet_seconds=0)
    with ExitStack() as stack:
        log = PredictionLog.of(workspace, MonitorSettings())
        gateway = assemble(stack, workspace, ServeSettings(), Limits(), log)
        model = gateway.drafting.supervisor.model = Model(version)
        limits = Limits(request_megabytes=4)
        node = stack.enter_context(open_node(workspace, gateway.drafting, gateway.metrics, settings, limits))
        loop = asyncio.new_event_loop()
        task = loop.create_task(node.run())
        thread = threading.Thread(target=lambda: loop.run_until_complete(asyncio.wait([task])))
        thread.start()

        def store(*objects, **options):
            """Sends them as one quick burst, and waits until the node has nothing left to do."""
            model.ready = False
            assert send(port, *objects, **options) == [0] * len(objects)
            model.ready = True
            wait_for(lambda: not node.spool.studies, 60)

        def count(event):
            return (
                gateway.metrics.registry.get_sample_value("cxreport_dicom_events_total", {"event": event})
                or 0
            )

        yield SimpleNamespace(**locals())
        loop.call_soon_threadsafe(task.cancel)
        thread.join()
    pacs.stop()
    plain.stop()


def image(beside=None, **tags):
    study = beside.StudyInstanceUID if beside else uid.generate_uid()
    uids = {
        "StudyInstanceUID": study,
        "SeriesInstanceUID": uid.generate_uid(),
        "SOPInstanceUID": uid.generate_uid(),
    }
    return dataset(scene(), **{"PatientID": "P1", "SeriesNumber": 2 if beside else 1} | uids | tags)


def document(beside, sop_class):
    other = image(beside, SOPClassUID=sop_class)
    del other[0x00280000:]
    return other


def test_a_late_lateral_supersedes_the_draft_and_a_resent_image_changes_nothing(site):
    frontal = image()
    lateral = image(frontal)
    site.store(frontal)
    assert not any(site.workspace.private("spool").glob("open/*"))
    for images in [frontal], [lateral], [lateral, frontal]:
        site.store(*images)
    first, second = site.pacs.of(frontal)
    assert evidence(second) == [frontal.SOPInstanceUID, lateral.SOPInstanceUID]
    [series] = second.PredecessorDocumentsSequence[0].ReferencedSeriesSequence
    assert series.ReferencedSOPSequence[0].ReferencedSOPInstanceUID == first.SOPInstanceUID
    assert "supersedes" in words(second) and len(site.pacs.of(frontal, CAPTURE)) == 2


def test_what_else_a_pacs_holds_is_taken_and_never_read(site):
    frontal = image()
    classes = [uid.XRayRadiationDoseSRStorage, uid.EncapsulatedPDFStorage, "1.3.99.1"]
    documents = [document(frontal, one) for one in [*classes, uid.GrayscaleSoftcopyPresentationStateStorage]]
    twin = image(frontal, SOPClassUID=uid.DigitalXRayImageStorageForProcessing)
    site.store(*documents, twin, image(frontal, Manufacturer="hand"), frontal)
    [report] = site.pacs.of(frontal)
    assert evidence(report) == [frontal.SOPInstanceUID]
    assert "not read: 1 (not a chest radiograph); 1 (raw detector data)." in words(report)
    site.store(
        image(frontal, SOPClassUID=uid.SecondaryCaptureImageStorage), image(frontal, Manufacturer="hand")
    )
    assert site.pacs.of(frontal) == [report]


def test_our_own_results_are_ignored_even_in_a_study_that_is_not_remembered(site):
    site.store(frontal := image())
    ours, before = site.pacs.of(frontal) + site.pacs.of(frontal, CAPTURE), len(site.pacs.stored)
    for result in ours:
        result.StudyInstanceUID = "2.25.404"
    site.store(*ours)
    assert len(ours) == 2 and len(site.pacs.stored) == before


def test_a_refusal_goes_back_and_the_mended_image_then_gets_its_draft(site):
    frontal = image()
    whole, frontal.PixelData = frontal.PixelData, frontal.PixelData[:100]
    site.store(frontal)
    frontal.PixelData = whole
    site.store(frontal)
    refusal, draft = site.pacs.of(frontal)
    assert words(refusal).startswith("NO DRAFT (truncated)") and "pleural effusion" in words(draft)


def test_a_repeat_film_is_read_without_the_image_that_was_refused(site):
    blank = image(PixelData=bytes(scene().size))
    site.store(blank)
    site.store(repeat := image(blank))
    _, draft = site.pacs.of(blank)
    assert evidence(draft) == [repeat.SOPInstanceUID] and "not read: 1 (refused as blank)" in words(draft)


def test_a_study_with_two_patients_is_refused_to_both(site):
    one = image()
    site.store(one, image(one, PatientID="P2"))
    reports = {report.PatientID: words(report) for report in site.pacs.of(one)}
    assert set(reports) == {"P1", "P2"} and all("two_patients" in text for text in reports.values())


def test_a_study_that_kills_the_worker_is_tried_alone_and_refused_and_its_batchmate_is_drafted(site):
    poison, innocent = image(Manufacturer="poison"), image(Manufacturer="innocent")
    site.store(poison, innocent)
    assert site.model.poisoned_batches == [["innocent", "poison"]] * 2 + [["poison"]] * 2
    [refusal], [draft] = site.pacs.of(poison), site.pacs.of(innocent)
    assert words(refusal).startswith("NO DRAFT (keeps_failing)") and "pleural effusion" in words(draft)


def test_a_study_that_crashes_the_decoder_is_refused_and_the_next_is_drafted(site, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(answering, "read_radiograph", end_the_process)
        site.store(poison := image())
    site.store(sound := image())
    assert words(*site.pacs.of(poison)).startswith("NO DRAFT (keeps_failing)")
    assert "pleural effusion" in words(*site.pacs.of(sound))
    assert site.count("decoder_stopped") == 3


@pytest.mark.parametrize(("kills", "expected"), [(9, "pleural effusion"), (10, "keeps_failing")])
def test_a_study_that_was_in_hand_whenever_the_service_died_is_refused_at_last(site, kills, expected):
    site.model.ready, frontal = False, image()
    send(site.port, frontal)
    site.node.spool.update(*site.node.spool.studies, tries=kills)
    site.store(frontal)
    assert expected in words(*site.pacs.of(frontal))


def test_a_result_that_the_pacs_turns_down_is_sent_until_it_is_taken(site):
    site.pacs.status, frontal = 0x0110, image()
    assert send(site.port, frontal) == [0]
    wait_for(lambda: site.count("delivery_failed") >= 4)
    site.pacs.status = 0
    wait_for(lambda: not site.node.spool.studies)
    assert (len(site.pacs.of(frontal)), len(site.pacs.of(frontal, CAPTURE))) == (1, 1)


def test_a_result_is_sent_without_nagles_delay(site):
    association = Courier(Peer.parse(site.pacs.peer), None, None)._associate()
    at_once = association.dul.socket.socket.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)
    association.release()
    assert at_once


def test_a_peer_that_takes_no_captures_gets_the_sr_and_the_loss_is_counted(site):
    site.store(frontal := image(), title="PLAIN")
    assert len(site.plain.of(frontal)) == 1 and not site.pacs.of(frontal)
    assert site.count("heat_map_dropped") == 1


def test_an_x_ray_unit_that_offers_only_jpeg_lossless_has_its_result_sent_to_the_pacs(site):
    frontal = image()
    wrapped(frontal, uid.JPEGLosslessSV1, jpeg_lossless(scene(), 8))
    site.store(frontal, title="UNIT")
    assert "pleural effusion" in words(site.pacs.of(frontal)[0])


def test_a_sender_that_offers_a_lossy_syntax_first_is_asked_for_a_lossless_one(site):
    offer = build_context(uid.ComputedRadiographyImageStorage, [uid.JPEGBaseline8Bit, uid.JPEGLSLossless])
    association = AE("PACS").associate(
        "127.0.0.1", site.port, [offer, build_context(Verification)], "CXREPORT"
    )
    assert association.accepted_contexts[0].transfer_syntax == [uid.JPEGLSLossless]
    assert association.send_c_echo().Status == 0
    association.release()


@pytest.mark.parametrize("caller", [{"title": "STRANGER"}, {"title": "ELSEWHERE"}, {"called": "ANOTHER"}])
def test_only_a_listed_title_from_its_own_address_is_let_in(site, caller):
    before = site.count("association_rejected")
    assert send(site.port, image(), **caller) == [None]
    wait_for(lambda: site.count("association_rejected") == before + 1, 10)


def test_a_host_that_is_no_peer_is_not_heard_and_a_port_in_use_is_a_clear_error(site):
    [port] = free_ports(1)
    health = SimpleNamespace(trouble=lambda event, _: events.append(event))
    receiver, events = (
        Receiver(None, health, DicomSettings(peers=["PACS@127.0.0.2:104"], port=port), Limits()),
        [],
    )
    with receiver.listening():
        assert send(port, image()) == [None] and events == ["unlisted_peer"]
        with pytest.raises(CxreportError, match="--dicom-port"), receiver.listening():
            pass


def test_an_image_that_cannot_be_kept_is_not_acknowledged(site, monkeypatch):
    large = image()
    large.PixelData = bytes(6 * 10**6)
    assert send(site.port, image(StudyInstanceUID=""), large) == [0xA900, None]
    monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=10**6))
    assert send(site.port, image()) == [0xA700] and not site.node.spool.studies


def test_identity_goes_back_byte_for_byte_and_reaches_no_log_or_file(site, capfd, caplog, recwarn):
    name = "Canary^Jörg".encode("latin-1")
    tags = {"PatientID": "canary", "PatientBirthDate": "canary", "SpecificCharacterSet": "ISO_IR 192"}
    frontal = image(PatientName=name, StudyInstanceUID="../canary", SOPInstanceUID="../../canary", **tags)
    recwarn.clear()
    with caplog.at_level(logging.DEBUG):
        site.store(frontal)
    assert site.pacs.of(frontal)[0].get_item("PatientName").value.rstrip() == name
    traces = [*capfd.readouterr(), caplog.text, *(str(one.message) for one in recwarn)]
    for file in site.workspace.root.rglob("*"):
        with suppress(OSError):
            traces += [file.name, str(file.read_bytes())]
    assert not [trace for trace in traces if "canary" in trace.lower()]
