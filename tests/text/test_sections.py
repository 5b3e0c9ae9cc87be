import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cxreport.text.sections import Report, parse_report, parse_sections

F, I, H = "The heart is large. A 1.5 cm nodule is seen.", "Cardiomegaly.", "Cough."  # noqa: E741
RULE = "_" * 60


@pytest.mark.parametrize(
    "text",
    [
        f"   FINAL REPORT\n EXAMINATION:  CHEST (PA AND LAT)\n \n INDICATION:  {H}\n \n"
        f" COMPARISON:  ___.\n \n FINDINGS: \n \n {F}\n \n IMPRESSION: \n \n {I}\n",
        f"History: {H} Findings: {F} Impression: {I}",
        f"Clinical history:\r\n{H}\r\nFindings\r\n--------------\r\n{F}\r\nConclusion\r\n{I}\r\n",
        f"**Reason for exam:** {H}\n\n**Findings:** {F}\n\n## Impression\n{I}",
        f"HISTORY - {H}\nFINDINGS - {F}\nOPINION. {I}",
        f"INDCATION: {H}\nFINDNGS: {F}\nIMPRESSON: {I}",
        f"IMPRESSION: {I}\nINDICATION: {H}\nFINDINGS: {F}",
        f"HISTORY: {H}\\.br\\FINDINGS: {F}<br>IMPRESSION: {I}",
        f"HISTORY: {H}\\r\\nFINDINGS: {F}\\nIMPRESSION: {I}",
        f"<p><b>History:</b>&nbsp;{H}</p><h3>Findings</h3><p class='a'>{F}<br/><U>IMPRESSION</U>: {I}</p>",
        f"HISTORY: {H}\n\nCHEST, TWO VIEWS: {F}\n\nIMPRESSION: {I}",
        f"HISTORY: {H}\n\nPA AND LATERAL CHEST: Two films.\n\nFINDINGS: {F}\n\nIMPRESSION: {I}",
        f"HISTORY: {H}\n\nCOMPARISON: None.\n\n{F}\n\nIMPRESSION: {I}",
        f"HISTORY: {H}\nFINDINGS:\nFINDINGS: {F}\nIMPRESSION: {I}\nIMPRESSION: {I}\nIMPRESSION:",
        f"HISTORY: {H}\nFINDINGS: {F}\nIMPRESSION: {I}\n\nRECOMMENDATION(S): CT.\n\nNOTIFICATION: Told Jo.",
        f" ADDENDUM: Told Jo.\n IMPRESSION: Same.\n{RULE}\n FINAL REPORT\n"
        f" HISTORY: {H}\n FINDINGS: {F}\n IMPRESSION: {I}",
        f" WET READ: ___ ___ 9:00 PM\n Fine.\n{RULE}\n HISTORY: {H}\n FINDINGS: {F}\n IMPRESSION: {I}",
        f"ADDENDUM: Told Jo.\n\nHISTORY: {H}\nFINDINGS: {F}\nIMPRESSION: {I}",
        f"HISTORY: {H}\nFINDINGS: {F}\nIMPRESSION: {I}\n\n*** ADDENDUM ***\nIMPRESSION: Told Jo.",
        f"HISTORY: {H}\nFINDINGS: {F}\nIMPRESSION: {I}\nADDENDUM 03/14/2021 10:30: Told Jo.",
        f"Mercy Hospital\nPatient: Jo Roe   MRN: 123\nHISTORY: {H}\nFINDINGS: {F}\nIMPRESSION: {I}\n\n"
        "Electronically signed by:\n\nAl Poe\nChief of Radiology",
    ],
)
def test_every_layout_gives_the_same_sections(text):
    assert parse_report(text) == Report(F, I, H)


def test_capitals_on_one_line_with_no_full_stops():
    text = "CLINICAL HISTORY: COUGH FINDINGS: BIG HEART IMPRESSION: CARDIOMEGALY"
    assert parse_report(text) == Report("BIG HEART", "CARDIOMEGALY", "COUGH")


@pytest.mark.parametrize(
    "text",
    [
        F,
        f"FINDINGS AND IMPRESSION: {F}",
        f"Findings/Impression: {F}",
        f"COMPARISON: None. {F}",
        f"TECHNIQUE: One view.\n\n{F}",
        f"CHEST: {F}",
    ],
)
def test_a_report_of_one_part_is_findings(text):
    assert parse_report(text) == Report(findings=F)


@pytest.mark.parametrize("start", ["FINDINGS:\n", "COMPARISON: None\n"])
def test_subheadings_stay_in_the_findings(start):
    report = parse_report(
        f"{start}LUNGS: Clear\nHEART: Large\nAORTA: Unfolded\nIMPRESSION:\n1. Big heart\n2. No mass"
    )
    assert report == Report("LUNGS: Clear. HEART: Large. AORTA: Unfolded", "1. Big heart. 2. No mass")


def test_a_repeated_section_loses_neither_part():
    assert parse_report("FINDINGS: Big heart.\nFINDINGS: No mass.").findings == "Big heart. No mass."


@pytest.mark.parametrize("case", [str, str.upper])
@given(width=st.integers(14, 79))
def test_hard_wraps_change_nothing(case, width):
    findings = case(
        "There is no change in comparison with the prior study. These are chronic findings. Given the "
        "history and examination this is a scar."
    )
    assert parse_report(f"FINDINGS:\n{textwrap.fill(findings, width)}\n\nIMPRESSION: {I}") == Report(
        findings, I
    )


@given(st.lists(st.sampled_from(["FINDINGS", "Lungs", ":", "\n", " ", ".", "-", RULE, "ADDENDUM", "1"])))
def test_any_text_gives_sections_of_one_line(parts):
    assert "\n" not in "".join(vars(parse_report("".join(parts))).values())


@pytest.mark.parametrize(
    "ending",
    [
        "\nAddendum by Dr. Jo Roe on 3/4/2021: Told Al.",
        "\n********ADDENDUM #1********\nTold Al.",
        " ADDENDUM: Told Al.",
        "\nFINAL ADDENDUM: Told Al.",
        "\n\nElectronically signed by Jo Roe on 3/4/21\nWorkstation: WEST12",
    ],
)
def test_what_follows_the_signed_report_stays_out_of_the_impression(ending):
    assert parse_report(f"FINDINGS: Clear.\nIMPRESSION: Normal.{ending}") == Report("Clear.", "Normal.")


@pytest.mark.parametrize(
    "opening",
    [
        "COMPARISON: None.\nThe heart is large. The lungs are clear.",
        "TECHNIQUE: One view.\nThe heart is large.\nThe lungs are clear.",
        "COMPARISON: None. The heart is large. The lungs are clear.",
        "COMPARISON: None\nThe heart is large. The lungs are clear.",
        "COMPARISON: CT. No older chest film is available. The heart is large. The lungs are clear.",
        "Referred by: Dr. Jo A. Roe\nMercy West\nThe heart is large. The lungs are clear.",
        "FINDINGS: The heart is large. Comparison: None. The lungs are clear.",
        "NARRATIVE: The heart is large. The lungs are clear.",
        "FINDINGS:\nComparison: None.\nThe heart is large. The lungs are clear.",
        "FINDINGS: The heart is large.\nComparison: None.\n\nThe lungs are clear.",
        "Signed by Jo Roe\nFINDINGS: The heart is large. The lungs are clear.",
    ],
)
def test_findings_are_not_lost_to_the_header_above_them(opening):
    report = parse_report(f"{opening}\nIMPRESSION: Cardiomegaly.")
    assert report == Report("The heart is large. The lungs are clear.", "Cardiomegaly.")


@pytest.mark.parametrize("findings", ["Large right pneumothorax.", "Coarse ribs. The trachea is midline."])
def test_terse_findings_after_a_comparison_are_kept(findings):
    assert parse_report(f"COMPARISON: None. {findings} IMPRESSION: As above.").findings == findings


@pytest.mark.parametrize(
    "more",
    [
        "\nCT of the chest and abdomen.",
        " Chest and ribs, 2019.",
        " It showed a mass.",
        " No other chest films are available.",
    ],
)
def test_a_second_sentence_of_comparisons_is_no_finding(more):
    assert parse_report(f"COMPARISON: Last week's film.{more}\nIMPRESSION: Normal.") == Report("", "Normal.")


def test_signs_that_html_uses_too_stay_in_plain_text():
    findings = "PA&LAT&notes: a nodule of <5 mm, and a heart >15 cm."
    assert parse_report(f"FINDINGS: {findings}").findings == findings


@pytest.mark.parametrize(
    "between", ["\nRecommendation: CT.\n", " Recommendation: CT. ", "\nComparison: None.\n\n"]
)
def test_a_numbered_impression_goes_on_after_an_interruption(between):
    assert (
        parse_report(f"IMPRESSION:\n1. Mass.{between}2. Pneumothorax.").impression
        == "1. Mass. 2. Pneumothorax."
    )


@pytest.mark.parametrize(
    "ending", ["RECOMMENDATIONS: 1. CT.\n2. Biopsy.", "Signed by: Al Poe\n12. Elm Street"]
)
def test_other_numbered_lines_do_not_continue_the_impression(ending):
    assert parse_report(f"IMPRESSION:\n1. Mass.\n{ending}").impression == "1. Mass."


@pytest.mark.parametrize("between", ["Recommendation: CT.", "Comparison: None."])
def test_subheadings_go_on_after_an_interruption(between):
    report = parse_report(f"FINDINGS:\nLungs: Mass.\n{between}\nPleura: Effusion.\nIMPRESSION: Mass.")
    assert report.findings == "Lungs: Mass. Pleura: Effusion."


def test_untitled_findings_below_the_history_do_not_reach_the_model_as_its_indication():
    report = parse_report(f"HISTORY: {H}\nThe heart is large. The lungs are clear.\nIMPRESSION: {I}")
    assert report == Report("The heart is large. The lungs are clear.", I, H)


@pytest.mark.parametrize("more", ["No heart or lung disease.", "There is a known effusion and a mass."])
def test_a_second_line_of_history_is_no_finding(more):
    assert parse_report(f"HISTORY: {H}\n{more}\nIMPRESSION: {I}") == Report("", I, f"{H} {more}")


@pytest.mark.parametrize(
    ("cell", "kept"),
    [
        ("Critical finding: tension pneumothorax.", "Critical finding: tension pneumothorax."),
        ("Lungs clear.\n-----------\nLarge left effusion.", "Lungs clear. Large left effusion."),
        ("Lungs clear.\n-----------\nMercy West Radiology.", "Lungs clear."),
        ("<div>There is no</div><div>pneumothorax.</div>", "There is no pneumothorax."),
        ("<style>p {margin: 0}</style><p>Small effusion.<o:p></o:p></p>", "Small effusion."),
        (r"Mass\nodule on the left.", r"Mass\nodule on the left."),
    ],
)
def test_a_cell_keeps_its_findings_and_nothing_else(cell, kept):
    assert parse_sections(cell, cell) == Report(kept, kept)


@pytest.mark.parametrize("before", ["TECHNIQUE: AP.", "COMPARISON: None."])
def test_what_this_film_showed_is_a_finding(before):
    findings = "The radiograph showed a large right pneumothorax. There is no effusion."
    assert parse_report(f"{before}\n{findings}").findings == findings


def test_a_numbered_name_below_a_signature_does_not_continue_the_impression():
    report = "IMPRESSION:\n1. No acute disease.\nElectronically signed by Al Poe\n2. Jane Roe, resident"
    assert parse_report(report).impression == "1. No acute disease."


def test_a_table_of_identity_in_html_is_left_out():
    report = "<table><tr><td>Patient:</td><td>Jane Roe</td></tr></table><p>The heart is large.</p>"
    assert parse_report(report) == Report("The heart is large.")
