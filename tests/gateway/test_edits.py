import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cxreport.gateway.edits import Content, Edits
from cxreport.inference.checks import not_assessed_line

# Ten words.
DRAFT = "FINDINGS: The heart is enlarged. No pleural effusion seen.\nIMPRESSION: Enlarged heart."
SERVED = f"{DRAFT}\n{not_assessed_line(['Pneumothorax', 'Edema'])}"


def edits(signed, *wordings):
    return Edits.between(wordings or [SERVED], Content.of(signed))


@pytest.mark.parametrize(
    "signed",
    [
        SERVED,
        DRAFT,
        SERVED.upper(),
        "\r\n".join(textwrap.fill(line, 40) for line in SERVED.splitlines()),
        "INDICATION: Query pneumonia.\n\nFindings:\nThe heart is enlarged.\nNo pleural effusion seen.\n\n"
        "Conclusion:\n1. Enlarged heart.\n\nElectronically signed by: Dr Doe",
    ],
)
def test_layout_other_sections_and_the_not_assessed_line_are_not_edits(signed):
    assert edits(signed) == Edits(0, [], [])


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("seen", "visible", Edits(0.1, [], [])),
        ("No pleural", "Left pleural", Edits(0.1, ["Pleural Effusion"], [])),
        ("seen.", "seen. Possible pneumothorax.", Edits(round(2 / 12, 4), ["Pneumothorax"], [])),
        (DRAFT, "The heart is normal. No pleural effusion seen.", Edits(0.3, [], ["Cardiomegaly"])),
    ],
)
def test_changed_words_are_counted_and_changed_findings_named(old, new, expected):
    assert edits(DRAFT.replace(old, new)) == expected


def test_a_reader_who_took_a_variant_made_no_edit():
    variant = "FINDINGS: There is cardiomegaly.\nIMPRESSION: Cardiomegaly."
    assert edits(variant, SERVED, variant).edit_rate == 0


@given(st.lists(st.sampled_from([*SERVED.split(), "\n", "edema", "é", "no"])).map(" ".join))
def test_any_text_has_a_rate_from_0_to_1_and_none_against_itself(text):
    assert 0 <= edits(text).edit_rate <= 1
    assert edits(text, text) == Edits(0, [], [])
