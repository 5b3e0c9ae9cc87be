"""A PACS for tests, on loopback, and ways to look at what it gets."""

import io
import shutil
import subprocess
from contextlib import suppress

import pydicom
import pytest
from pydicom import uid
from pynetdicom import AE, build_context, evt

from cxreport.data.phantoms.study import phantom_study
from cxreport.gateway.results.capture import PANEL, heat_map_captures
from cxreport.gateway.torchserve import free_ports
from cxreport.imaging.read import read_radiograph
from cxreport.inference.draft import Draft, ModelName, Sentence
from cxreport.settings import Limits

SR, CAPTURE = uid.BasicTextSRStorage, uid.SecondaryCaptureImageStorage
NOT_ASSESSED = "Not assessed: this draft does not evaluate for pneumothorax."
WARNING = "This study is unfamiliar."


class Pacs:
    def __init__(self, title="PACS", takes=(SR, CAPTURE)):
        [self.port] = free_ports(1)
        self.title, self.takes = title, takes
        self.peer = f"{title}@127.0.0.1:{self.port}"
        self.stored, self.status = [], 0
        self._entity = AE(title)

    def start(self):
        contexts = [build_context(sop_class) for sop_class in self.takes]
        handlers = [(evt.EVT_C_STORE, self._store)]
        self._entity.start_server(("127.0.0.1", self.port), False, None, handlers, contexts=contexts)
        return self

    def stop(self):
        self._entity.shutdown()

    def of(self, image, sop_class=SR):
        """What it holds in that image's study."""
        wanted = (image.StudyInstanceUID, sop_class)
        return [one for one in self.stored if (one.StudyInstanceUID, one.SOPClassUID) == wanted]

    def _store(self, event):
        if not self.status:
            self.stored.append(pydicom.dcmread(io.BytesIO(event.encoded_dataset())))
        return self.status


def send(port, *objects, title="PACS", called="CXREPORT"):
    """Each object's status. It is None where the association was refused or broken off."""
    contexts = [build_context(one.SOPClassUID, one.file_meta.TransferSyntaxUID) for one in objects]
    association = AE(title).associate("127.0.0.1", port, contexts, called)
    statuses = [None] * len(objects)
    with suppress(RuntimeError):
        for index, one in enumerate(objects):
            statuses[index] = association.send_c_store(one).get("Status")
    association.release()
    return statuses


def two_views(index=0, **tags):
    """A phantom's frontal and lateral, in a study that nothing has seen."""
    studies = (phantom_study(5, number).files for number in range(100 * index, 100 * index + 100))
    images = [pydicom.dcmread(io.BytesIO(file)) for file in next(one for one in studies if len(one) == 2)]
    study = uid.generate_uid()
    for image in images:
        image.update({"StudyInstanceUID": study, "SOPInstanceUID": uid.generate_uid(), **tags})
    return images


def a_draft(images=1, sentences=("There is a left pleural effusion.", "The heart size is normal.")):
    maps = [[[0.0, 0.0], [0.0, 1.0]]] * images
    written = [("findings", text) for text in sentences] + [("impression", "Effusion.")] * bool(sentences)
    lines = [f"FINDINGS: {' '.join(sentences)}", "IMPRESSION: Effusion."] if sentences else ["No sentences."]
    return Draft(
        report="\n".join([*lines, NOT_ASSESSED]),
        model=ModelName(name="grounded", version="3"),
        sentences=[
            Sentence(section=name, text=text, confidence=0.8, heat_maps=maps) for name, text in written
        ],
        warnings=[WARNING],
    )


def captures(draft, files):
    return heat_map_captures(draft, files, [read_radiograph(file, PANEL, Limits()) for file in files])


def sections(report):
    """The texts under each heading of an SR."""
    return {
        item.ConceptNameCodeSequence[0].CodeMeaning: [
            one.TextValue for one in item.ContentSequence if one.ValueType == "TEXT"
        ]
        for item in report.ContentSequence
        if item.ValueType == "CONTAINER"
    }


def words(report):
    return "\n".join(text for texts in sections(report).values() for text in texts)


def evidence(report):
    [study] = report.CurrentRequestedProcedureEvidenceSequence
    series = study.ReferencedSeriesSequence
    return [one.ReferencedSOPInstanceUID for each in series for one in each.ReferencedSOPSequence]


def program(name):
    return (
        shutil.which(name) or shutil.which(name, path="/usr/sbin") or pytest.skip(f"{name} is not installed")
    )


def faults(file):
    """The errors that dciodvfy finds."""
    done = subprocess.run([program("dciodvfy"), file], capture_output=True, text=True, errors="replace")
    lines = done.stderr.splitlines()
    assert {"BasicTextSR", "SCImage"} & set(lines), done.stderr
    return [line for line in lines if "Error" in line]
