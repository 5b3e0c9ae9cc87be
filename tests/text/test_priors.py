import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cxreport.text.comparisons import compares
from cxreport.text.encoding import read_sentences, reference
from cxreport.text.labeler import label
from cxreport.text.settings import TextSettings
from cxreport.text.tokens import detokenize


def learnt(findings, **changes):
    return " ".join(detokenize(s.words) for s in read_sentences(findings, "", TextSettings(**changes)))


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("Stable right pneumothorax.", "Right pneumothorax."),
        ("There is a new opacity at the left apex.", "There is an opacity at the left apex."),
        ("A small left effusion is unchanged from the prior study.", "A small left effusion is present."),
        ("Again seen is a nodule in the lingula.", "There is a nodule in the lingula."),
        ("Healed clavicle fracture, unchanged.", "Healed clavicle fracture."),
        ("There is a left effusion which is unchanged.", "There is a left effusion."),
        ("Both lungs remain clear.", "Both lungs are clear."),
        ("The heart is unchanged. No edema.", "No edema."),
        ("The left effusion has resolved.", "No pleural effusion."),
        ("Unchanged hilar outline and a tortuous aorta.", "The aorta is tortuous."),
        ("Left effusion and the heart is stable.", "There is a left pleural effusion."),
        ("The right pneumothorax has increased in size.", "There is a right pneumothorax."),
        ("Left basal opacity. No new opacity or effusion.", "Left basal opacity. No pleural effusion."),
        ("Scarring from prior surgery.", "Scarring from prior surgery."),
    ],
)
def test_a_comparison_goes_and_its_finding_stays(written, expected):
    assert learnt(written) == expected


def test_references_and_the_paper_setting_keep_their_comparisons():
    assert reference("Stable left effusion.", "", TextSettings()) == "Stable left effusion."
    assert learnt("Stable left effusion.", drop_comparisons=False) == "Stable left effusion."


_SENTENCES = st.builds(
    str.format,
    st.sampled_from(
        [
            *("Stable {}.", "{} is unchanged.", "No new {}.", "{} has resolved.", "There is {}.", "No {}."),
            *("Possible new {}.", "{} is again seen.", "No change in the {}.", "Worsening {} and {}."),
            *("{}, improved since yesterday, without {}.", "No interval change.", "The lungs remain clear."),
        ]
    ),
    *[st.sampled_from(["left effusion", "edema", "heart size", "PICC line", "tortuous aorta", "chest"])] * 2,
)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.lists(_SENTENCES, min_size=1, max_size=4).map(" ".join), st.sampled_from(["plain", "r2gen"]))
def test_a_rewritten_report_has_its_labels_some_text_and_no_comparison(report, tokens):
    rewritten = learnt(report, tokens=tokens)
    assert rewritten
    assert not compares(rewritten)
    assert label(rewritten) == label(learnt(report, tokens=tokens, drop_comparisons=False))
