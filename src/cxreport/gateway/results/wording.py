"""The words around a draft's sentences, which every output carries."""

from cxreport.inference.draft import NOTICE, Draft


def opening(draft: Draft) -> list[str]:
    return [NOTICE, *(f"Warning: {warning}" for warning in draft.warnings)]


def beyond_sections(draft: Draft) -> list[str]:
    """The report's other lines, such as what was not assessed."""
    return [line for line in draft.report.splitlines() if not line.startswith(("FINDINGS:", "IMPRESSION:"))]


def provenance(draft: Draft) -> str:
    return f"Model {draft.model.name}, version {draft.model.version}. Draft {draft.id}."


def whole(draft: Draft) -> list[str]:
    return [*opening(draft), *draft.report.splitlines(), provenance(draft)]
