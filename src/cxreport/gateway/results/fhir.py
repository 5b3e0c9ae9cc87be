"""A FHIR R4 DiagnosticReport. It names its patient, order and study by identifier, not by any server's id."""

from base64 import b64encode
from collections.abc import Sequence
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Any

from cxreport.gateway.results import wording
from cxreport.gateway.results.instance import source_of
from cxreport.imaging.header import tags_of
from cxreport.inference.draft import Draft

_HL7 = "http://terminology.hl7.org/CodeSystem"


def diagnostic_report(draft: Draft, images: Sequence[Path]) -> dict[str, Any]:
    text = "\n".join(wording.whole(draft))
    report: dict[str, Any] = {
        "resourceType": "DiagnosticReport",
        "id": draft.id,
        "status": "partial",  # "preliminary" would say that it has been verified
        "category": [_concept(f"{_HL7}/v2-0074", "RAD", "Radiology")],
        "code": _concept("http://loinc.org", "18748-4", "Diagnostic imaging study"),
        "issued": datetime.now(UTC).isoformat(timespec="seconds"),
        "conclusion": text,
        "presentedForm": [
            {
                "contentType": "text/plain; charset=utf-8",
                "language": "en",
                "title": "AI draft, unverified",
                "data": b64encode(text.encode()).decode(),
            }
        ],
    }
    tags = tags_of(source_of(images))
    if tags.patient_id:
        report["subject"] = _reference("Patient", tags.patient_id, "MR", "Medical record number")
    if tags.accession:
        report["basedOn"] = [_reference("ServiceRequest", tags.accession, "ACSN", "Accession ID")]
    if tags.study_uid:
        study = {"system": "urn:dicom:uid", "value": f"urn:oid:{tags.study_uid}"}
        report["imagingStudy"] = [{"type": "ImagingStudy", "identifier": study}]
    if tags.study_date:
        report["effectiveDateTime"] = date.fromisoformat(tags.study_date).isoformat()
    return report


def _reference(resource: str, value: str, code: str, display: str) -> dict[str, Any]:
    return {
        "type": resource,
        "identifier": {"type": _concept(f"{_HL7}/v2-0203", code, display), "value": value},
    }


def _concept(system: str, code: str, display: str) -> dict[str, Any]:
    return {"coding": [{"system": system, "code": code, "display": display}]}
