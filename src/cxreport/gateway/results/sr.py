"""A Basic Text SR on TID 2000, Basic Diagnostic Imaging Report."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from highdicom import sr
from pydicom import Dataset
from pydicom.sr.codedict import codes
from pydicom.sr.coding import Code
from pydicom.uid import BasicTextSRStorage

from cxreport.gateway.job import Answer
from cxreport.gateway.results import wording
from cxreport.gateway.results.instance import (
    MANUFACTURER,
    Reference,
    dataset_of,
    new_instance,
    plain,
    references,
)
from cxreport.inference.draft import NOTICE, Draft

_DEVICE_UID = "2.25.203815749916243081570392716845302217963"
_CONTAINS = sr.RelationshipTypeValues.CONTAINS


def structured_report(
    answer: Answer, images: Sequence[Path], number: int = 1, supersedes: Sequence[Reference] = ()
) -> Dataset:
    """`number` counts the study's results."""
    title = "AI draft, unverified" if isinstance(answer, Draft) else "NO AI DRAFT: not a normal result"
    report = new_instance(images, BasicTextSRStorage, title, number)
    evidence = references(images)
    root = sr.ContainerContentItem(codes.LN.DiagnosticImagingReport, False, template_id="2000")
    content = [
        *sr.LanguageOfContentItemAndDescendants(sr.CodedConcept("en", "RFC5646", "English")),
        *sr.ObserverContext(
            codes.DCM.Device, sr.DeviceObserverIdentifyingAttributes(_DEVICE_UID, name=MANUFACTURER)
        ),
        *_sections(answer, superseding=bool(supersedes)),
        *_section(codes.LN.CurrentProcedureDescriptions, map(_image, evidence)),
    ]
    report.update(root)
    report.ContentSequence = content
    report.PreliminaryFlag, report.VerificationFlag = "PRELIMINARY", "UNVERIFIED"
    report.CompletionFlag = "PARTIAL"  # no draft assesses everything
    report.PerformedProcedureCodeSequence = []
    report.ReferencedPerformedProcedureStepSequence = []
    if evidence:
        report.CurrentRequestedProcedureEvidenceSequence = [_in_study(report, evidence)]
    if supersedes:
        report.PredecessorDocumentsSequence = [_in_study(report, supersedes)]
    return report


def _sections(answer: Answer, superseding: bool) -> list[Dataset]:
    later = ["This supersedes the earlier AI result in this study: its images have changed."] * superseding
    if not isinstance(answer, Draft):
        # No Findings or Impressions heading, which a reader could take for an empty, normal one.
        lines = [str(answer), "Read the images as usual.", *later, NOTICE, f"Refusal {answer.id}."]
        return _section(codes.LN.Summary, _comments(lines))
    findings, impression = (
        [_text(concept, sentence.text) for sentence in answer.sentences if sentence.section == section]
        for section, concept in [("findings", codes.DCM.Finding), ("impression", codes.DCM.Impression)]
    )
    summary = _comments([*wording.opening(answer), *later, wording.provenance(answer)])
    # What was not assessed goes with the last sentences, for a system that imports only those.
    (impression or findings or summary).extend(_comments(wording.beyond_sections(answer)))
    return [
        *_section(codes.LN.Summary, summary),
        *_section(codes.LN.Findings, findings),
        *_section(codes.LN.Impressions, impression),
    ]


def _section(heading: Code, content: Iterable[Dataset]) -> list[Dataset]:
    """None, if it would be empty."""
    section = sr.ContainerContentItem(heading, False, relationship_type=_CONTAINS)
    section.add_new("ContentSequence", "SQ", list(content))
    return [section] if section.ContentSequence else []


def _comments(lines: Iterable[str]) -> list[Dataset]:
    return [_text(codes.DCM.Comment, line) for line in lines if line]


def _text(concept: Code, words: str) -> Dataset:
    return sr.TextContentItem(concept, plain(words), _CONTAINS)


def _image(image: Reference) -> Dataset:
    purpose = codes.DCM.SourceImageForImageProcessingOperation
    return sr.ImageContentItem(purpose, image.sop_class, image.sop_instance, relationship_type=_CONTAINS)


def _in_study(report: Dataset, objects: Sequence[Reference]) -> Dataset:
    by_series: dict[str, list[Dataset]] = {}
    for one in objects:
        by_series.setdefault(one.series, []).append(one.item())
    series = [
        dataset_of(SeriesInstanceUID=uid, ReferencedSOPSequence=items) for uid, items in by_series.items()
    ]
    return dataset_of(StudyInstanceUID=report.StudyInstanceUID, ReferencedSeriesSequence=series)
