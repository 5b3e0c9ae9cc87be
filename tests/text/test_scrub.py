import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cxreport.text.scrub import scrub

KNOWN = ["O'QUIXOTE^ZÉBULON^T", "0048213", "AB-77-Q9", "19580312", "5"]


@pytest.mark.parametrize(
    "identity",
    [
        "Zebulon O'Quixote",
        "o\u2019quixote, zébulon t",
        "O'QUIXOTE^ZEBULON^T",
        "Ze\u0301bulon",
        "zebulon_oquixote",
        "Quix\u00adote",
        "Z. O'Quixote",
        "48213",
        "ab77q9",
        "AB 77 Q9",
    ],
)
def test_known_identifiers_go_in_any_order_case_or_form(identity):
    assert scrub(f"Film of {identity} shows rib 5.", KNOWN).replace("_", "") == "Film of  shows rib 5."


@pytest.mark.parametrize(
    "secret",
    [
        *("3/14/2021", "14.03.21", "2021-03-14", "2021/3/14", "2021-03-14T10:30:00", "20210314", "03/2021"),
        *("March 14, 2021", "14 March 2021", "14-MAR-21", "14MAR2021", "Mar. 14th", "14th of March"),
        *("march 2021", "May 3", "3 May 2021", "May 2021", "third of May", "March", "2021 Mar 14", "3/14"),
        *("14 03 2021", "March\n14, 2021", "10:30", "00123456", "H1234567", "123-45-6789", "(617) 555-0199"),
        *("617.555.0199", "555-0199", "+44 20 7946 0958", "1.2.840.99.1.77", "jo.roe@example.org"),
        *("12 Elm Street", "St. Brendan's Hospital", "WWW.EXAMPLE.ORG", "Jan"),
        *("555-0199 x123", "617-555-0199x4411"),
    ],
)
def test_dates_and_numbers_go_in_any_spelling(secret):
    assert scrub(f"Unchanged from {secret}, as before.") == "Unchanged from ___, as before."


@pytest.mark.parametrize(
    ("text", "scrubbed"),
    [
        ("93-year-old, 101 y/o, 95F, aged 90", "___-year-old, ___ y/o, ___F, aged ___"),
        ("A ninety-two year old", "A ___ year old"),
        ("MRN: 4821, pager #123", "MRN: ___, pager #___"),
        ("MRN#12-34-56", "MRN#___"),
        (
            "Compared to 3/4, and the films of 3/14 and 14/3.",
            "Compared to ___, and the films of ___ and ___.",
        ),
        ("At 1430 hours, 2 pm and 2.30p.m.", "At ___ hours, ___ pm and ___p.m."),
        ("Clear since Jan. No mass.", "Clear since ___. No mass."),
        ("Dr. Small saw a small effusion.", "Dr. ___ saw a small effusion."),
        ("Sent by Dr J. van der Berg-Roe for cough.", "Sent by Dr ___ for cough."),
        ("Ask Drs. Roe and Poe.", "Ask Drs. ___."),
        ("MRS. ROE HAS A LARGE EFFUSION.", "MRS. ___ HAS A LARGE EFFUSION."),
        ("per dr. jane roe\nsmall effusion", "per dr. ___\nsmall effusion"),
        ("Patient: Roe, Jane. Cough.", "Patient: ___. Cough."),
        ("Patient Jane Roe has a cough.", "Patient ___ has a cough."),
        ("Clear.\nJack Frost\nConsultant Radiologist", "Clear.\n___\nConsultant Radiologist"),
        ("Clear. /s/ Jack Frost", "Clear. /s/ ___"),
        ("Referred by Roe (MRN 12 345, born 58-03-12).", "Referred by ___ (MRN ___, born ___)."),
        ("No pneumothorax. Mary A. Long, M.D.", "No pneumothorax. ___, M.D."),
    ],
)
def test_unknown_names_and_great_ages_go(text, scrubbed):
    assert scrub(text) == scrubbed


@pytest.mark.parametrize(
    "line",
    [
        " Findings were discussed with jane roe at 10:30 a.m. by phone.",
        " Dr. J. Roe was notified.",
        " Results were given to Jane Roe.",
        " Critical result acknowledged by Roe.",
        " Results called to Jane in the ER by Al.",
        "\nElectronically signed by Mary Small on 3/14/21",
        "\n\nSIGNED BY:\n\nMARY LONG",
        " Dictated by: Roe, Jane A. Reviewed by: Poe, Al.",
    ],
)
@pytest.mark.parametrize("report", ["Large effusion.", "LARGE EFFUSION."])
def test_signatures_and_notifications_go(report, line):
    assert scrub(report + line) == report


def test_a_finding_outlives_the_notification_that_holds_it():
    text = "Large left pneumothorax, discussed with jane roe. No effusion\nSigned by Al Poe"
    assert scrub(text) == "Large left pneumothorax, discussed with ___. No effusion"
    assert scrub("Free air, called to Kate White.") == "Free air, called to ___."


@pytest.mark.parametrize("case", [str, str.upper, str.lower])
@pytest.mark.parametrize(
    "text",
    [
        "Small effusion on the chart. A long line ends near the heart. White out of the left lung.",
        "Heart and lung transplant. No mass. Low lung volumes.",
        "A 1.5 x 2.0 x 10.5 cm mass, 3-4 mm nodules, 100-1000 ml of fluid and a 90 degree curve.",
        "Fractures of ribs 9/10/11, the 5th-7th ribs, T10-11, L4/5 and 2/3 of the sternum.",
        "Tube position is verified by radiograph.",
        "Rib 5 may be broken. Decreased since 2019.",
        "An 89-year-old with COVID-19, fever of 101.5, pressure 120/80 and saturation 92%.",
        "Severe MR. The lungs are clear. MR imaging is advised. See a doctor for this.",
        "Plug in the RLL, MD aware. The base is obscured by Bochdalek herniation.",
        "1. The tube is obscured by Harrington rods.\n\n2. Nodules, if any, do not show.",
    ],
)
def test_findings_survive_a_patient_with_an_ordinary_name(text, case):
    known = ["SMALL^HART", "Long, An", "White^Low^May", "Heart and Lung Institute", "5", "11"]
    assert scrub(case(text), known) == case(text)


@pytest.mark.parametrize("name", ["Mary Small", "SMALL, MARY", "Small"])
def test_an_ordinary_word_goes_where_it_is_the_name(name):
    assert scrub(f"Film of {name} shows a small mass.", ["SMALL^MARY"]) == "Film of ___ shows a small mass."


@given(
    st.lists(st.text("qzjkvwé", min_size=3, max_size=9), min_size=2, max_size=3),
    st.sampled_from([str.upper, str.lower, str.title]),
    st.sampled_from([" ", ", ", "^", "_", "-", "\n", "/"]),
)
def test_no_part_of_a_known_name_is_left(parts, case, separator):
    scrubbed = scrub(f"Big heart ({case(separator.join(reversed(parts)))}).", ["^".join(parts)])
    assert "".join(filter(str.isalpha, scrubbed)) == "Bigheart"


@pytest.mark.integration
def test_the_benchmarks_references_come_through_unchanged(real_data):
    splits = json.loads((real_data / "iu-xray-extras" / "r2gen-annotation.json").read_bytes())
    reports = [study["report"] for studies in splits.values() for study in studies]
    assert len(reports) == 2955
    assert [scrub(report) for report in reports] == reports


def test_what_was_reported_to_be_so_is_no_notification():
    assert scrub("Previously reported to be 5 mm.") == "Previously reported to be 5 mm."


def test_a_signers_name_goes_even_if_it_is_made_of_ordinary_words():
    assert scrub("NO EFFUSION REPORT WAS SIGNED BY MARK SMALL") == "NO EFFUSION REPORT WAS"


@pytest.mark.parametrize("text", ["Cardiothoracic ratio 12/29.", "The CTR is 12/29."])
def test_a_cardiothoracic_ratio_is_no_date(text):
    assert scrub(text) == text
