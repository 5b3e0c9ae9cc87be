"""The real service, with two workers, and Debian's Orthanc, both on loopback."""

import io
import json
import subprocess
from contextlib import suppress

import httpx
import pydicom
import pytest
from dicom_files import saved
from pacs import CAPTURE, SR, evidence, faults, program, sections, two_views, words
from service import WORKER, change_settings, serving, serving_copy, wait_for

from cxreport.gateway.torchserve import free_ports
from cxreport.inference.draft import NOTICE

pytestmark = pytest.mark.integration


class Orthanc:
    def __init__(self, folder):
        http, dicom, self.node_port = free_ports(3)
        self.peer = f"ORTHANC@127.0.0.1:{dicom}"
        self.client = httpx.Client(base_url=f"http://127.0.0.1:{http}", trust_env=False, timeout=60)
        self.folder = folder
        configuration = {
            "StorageDirectory": str(folder),
            "HttpPort": http,
            "DicomPort": dicom,
            "DicomModalities": {"node": ["CXREPORT", "127.0.0.1", self.node_port]},
            "RemoteAccessAllowed": False,
            "DicomAlwaysAllowEcho": False,
            "DicomAlwaysAllowStore": False,
            "DicomCheckModalityHost": True,
        }
        (folder / "orthanc.json").write_text(json.dumps(configuration))

    def start(self):
        command = [program("Orthanc"), f"--logfile={self.folder / 'log'}", self.folder / "orthanc.json"]
        self.process = subprocess.Popen(command)
        wait_for(lambda: self.answers("GET", "/system"))

    def stop(self):
        self.process.terminate()
        self.process.wait(60)

    def answers(self, method, path):
        with suppress(httpx.TransportError):
            return self.client.request(method, path).is_success

    def route(self, *images):
        """Files the images, and sends them on to the node."""
        ids = [self.client.post("/instances", content=saved(image)).json()["ID"] for image in images]
        self.client.post("/modalities/node/store", json=ids).raise_for_status()
        return ids[0]

    def beside(self, instance, sop_class):
        """The files of that class which Orthanc holds in the same study of the same patient."""
        study = self.client.get(f"/instances/{instance}/study").json()["ID"]
        ids = [one["ID"] for one in self.client.get(f"/studies/{study}/instances").json()]
        files = [self.client.get(f"/instances/{one}/file").content for one in ids]
        return sorted(
            (f for f in files if read(f).SOPClassUID == sop_class), key=lambda f: read(f).SeriesNumber
        )


def read(file):
    return pydicom.dcmread(io.BytesIO(file))


@pytest.fixture
def orthanc(tmp_path_factory):
    orthanc = Orthanc(tmp_path_factory.mktemp("orthanc"))
    orthanc.start()
    yield orthanc
    orthanc.stop()


def test_every_acknowledged_study_gets_its_result_through_a_kill_and_an_outage(
    orthanc, trained_workspace, tmp_path
):
    folder = serving_copy(trained_workspace, tmp_path / "workspace")
    options = ["--dicom-port", orthanc.node_port, "--dicom-peer", orthanc.peer, "--quiet-seconds", 1]
    frontal, lateral = two_views(0, SpecificCharacterSet="ISO_IR 192", PatientName="王^小東")
    early, late = two_views(1)
    blank, _ = two_views(2)
    blank.PixelData = bytes(len(blank.PixelData))

    with serving(folder, *options) as service:
        wait_for(lambda: service.health() and orthanc.answers("POST", "/modalities/node/echo"))
        cut_off = orthanc.route(frontal)
        service.process.kill()

    change_settings(folder, workers=2)
    with serving(folder, *options) as service:
        wait_for(lambda: service.health() and orthanc.answers("POST", "/modalities/node/echo"))
        orthanc.route(lateral)
        superseded, refused = orthanc.route(early), orthanc.route(blank)
        orthanc.stop()
        wait_for(lambda: service.health() and "peer_unreachable" in service.output.read_text())
        orthanc.start()
        wait_until_delivered(folder)
        orthanc.route(early, late)
        wait_until_delivered(folder)
        assert len(service.children(WORKER)) == 2
        draft = service.draft(saved(early), saved(late)).json()
        over_http = service.draft(saved(frontal), headers={"Accept": "application/dicom"})
        fhir = service.draft(saved(frontal), headers={"Accept": "application/fhir+json"})

    assert evidence(read(orthanc.beside(cut_off, SR)[-1])) == [frontal.SOPInstanceUID, lateral.SOPInstanceUID]
    assert {str(read(file).PatientName) for file in orthanc.beside(cut_off, CAPTURE)} == {"王^小東"}
    first, second = map(read, orthanc.beside(superseded, SR))
    assert (len(evidence(first)), len(evidence(second))) == (1, 2)
    assert sections(second)["Findings"] == [
        s["text"] for s in draft["sentences"] if s["section"] == "findings"
    ]
    assert all(text in words(second) for text in (NOTICE, "synthetic phantoms", "Not assessed:"))
    assert words(read(*orthanc.beside(refused, SR))).startswith("NO DRAFT (blank)")
    assert read(over_http.content).PatientName == "王^小東"
    assert (fhir.headers["content-type"], fhir.json()["status"]) == ("application/fhir+json", "partial")
    stored = [
        orthanc.beside(study, kind) for study in (cut_off, superseded, refused) for kind in (SR, CAPTURE)
    ]
    for file in [over_http.content, *(file for files in stored for file in files)]:
        (tmp_path / "result").write_bytes(file)
        assert faults(tmp_path / "result") == []


def wait_until_delivered(folder):
    wait_for(lambda: not any((folder / ".cxreport" / "spool" / "open").iterdir()))
