import pytest
from evidence import NORMAL, PROTOCOL, findings, misread, reports

from cxreport.evaluation.scoring import Comparison, System, score
from cxreport.evaluation.table import text_table

TRUTH = findings(40)
REFERENCES = reports(TRUTH)
PATIENTS = list(map(str, range(40)))


def scorecard(*systems, traits=None, protocol=PROTOCOL, references=REFERENCES, **options):
    return score([Comparison(protocol, references, PATIENTS, systems, traits or {})], **options)[0]


def test_comparisons_are_paired_so_a_twin_differs_by_exactly_nothing():
    drafts = reports(misread(TRUTH, 0.2))
    model = scorecard(System("model", drafts, ["twin"]), System("twin", drafts)).systems["model"]
    assert model.metrics["micro_f1"].low < model.metrics["micro_f1"].high
    assert {(lead.low, lead.high) for lead in model.leads["twin"].values()} == {(0, 0)}


def test_groups_are_scored_apart_and_small_or_unknown_ones_are_left_out():
    sexes = ["F"] * 15 + ["M"] * 12 + ["X"] * 2 + [None] * 11
    card = scorecard(System("model", REFERENCES[:15] + [NORMAL] * 25), traits={"sex": sexes})
    assert card.groups == {"sex: F": 15, "sex: M": 12}
    assert [scores["micro_f1"].value for scores in card.systems["model"].groups.values()] == [1, 0]


@pytest.mark.parametrize(("present", "expected"), [(True, 1), (False, 0)])
def test_the_policy_for_hedges_is_applied_and_printed(present, expected):
    protocol = PROTOCOL.model_copy(update={"uncertain_is_present": present})
    card = scorecard(
        System("model", ["Possible pneumonia."] * 40), protocol=protocol, references=["Pneumonia."] * 40
    )
    assert card.systems["model"].metrics["micro_f1"].value == expected
    assert f"uncertain counts as {'present' if present else 'absent'}" in text_table(card)


def test_without_java_meteor_is_missing_and_not_zero(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    card = scorecard(System("model", REFERENCES), with_meteor=True)
    assert "meteor" not in card.systems["model"].metrics
    assert "METEOR is missing: it needs Java" in text_table(card)
