from dataclasses import replace

import numpy as np
import pytest
from evidence import NORMAL, PROTOCOL, evidence_of, findings, misread, reports
from pydantic import ValidationError

from cxreport.errors import CxreportError
from cxreport.registry.gate import judge
from cxreport.registry.settings import PromoteSettings

TRUTH = findings()
REFERENCES = reports(TRUTH)


def model(present, **changes):
    return replace(evidence_of(reports(present), REFERENCES), **changes)


def outcomes(candidate, champion=None, **settings):
    verdict = judge(candidate, champion, PromoteSettings(**settings))
    named = {check.name: check.outcome for check in verdict.checks}
    assert verdict.passed == ("failed" not in named.values())
    return named


def failures(*args, **settings):
    return {name for name, outcome in outcomes(*args, **settings).items() if outcome == "failed"}


def test_a_model_that_reads_the_images_passes():
    assert failures(model(misread(TRUTH, 0.1))) == set()


def test_a_constant_model_fails_on_every_count():
    assert failures(evidence_of([NORMAL] * len(TRUTH), REFERENCES)) == {"shuffled", "constant", "variety"}


def test_varied_drafts_that_ignore_the_images_fail():
    assert failures(model(findings(seed=9))) == {"shuffled", "constant"}


def test_a_model_that_reads_a_little_must_still_beat_naming_the_commonest_findings():
    only_fractures = TRUTH & [False, False, False, False, True]
    assert failures(model(only_fractures), min_distinct_reports=1) == {"constant"}


def test_an_accurate_model_with_four_reports_has_collapsed():
    verdict = judge(model(TRUTH & [True, True, False, False, False]), None, PromoteSettings())
    assert verdict.objections == ["It has collapsed to 4 distinct reports for 150 studies; 10 are needed."]


def test_many_studies_of_a_few_patients_are_too_little_evidence():
    assert failures(model(TRUTH, patients=["a", "b", "c"] * 50)) == {"evidence"}


def test_the_gate_refuses_to_read_the_test_split():
    with pytest.raises(CxreportError, match="validation only"):
        outcomes(model(TRUTH, protocol=PROTOCOL.model_copy(update={"split": "test"})))


def test_a_model_may_trail_the_champion_by_the_margin_and_no_more():
    weaker = TRUTH.copy()
    weaker[:, 4] = False  # it misses a fifth of the findings, so F1 is about 0.9
    assert failures(model(weaker), model(TRUTH), min_distinct_reports=1) == {"champion"}
    assert failures(model(weaker), model(TRUTH), min_distinct_reports=1, margin=0.2) == set()
    assert failures(model(TRUTH), model(TRUTH), margin=0, critical_margin=0) == set()


def test_a_better_model_that_loses_a_critical_finding_fails():
    candidate, champion = TRUTH.copy(), misread(TRUTH, 0.3)
    candidate[::2, 1], champion[:, 1] = False, TRUTH[:, 1]
    assert failures(model(candidate), model(champion)) == {"Pleural Effusion"}


@pytest.mark.parametrize("champion", [None, model(TRUTH)])
def test_a_rare_critical_finding_is_undecidable_and_blocks_nothing(champion):
    blind = TRUTH & [True, True, False, True, True]
    named = outcomes(model(blind), champion, margin=0.1)
    assert named["Pneumothorax"] == "undecidable"
    assert "failed" not in named.values()


def test_only_studies_of_both_validation_splits_count_against_the_champion():
    candidate = TRUTH.copy()
    candidate[100:] = False
    champion = evidence_of(REFERENCES[:100], REFERENCES[:100])
    backwards = replace(champion, studies=champion.studies[::-1], drafts=champion.drafts[::-1])
    (check,) = (
        c for c in judge(model(candidate), backwards, PromoteSettings()).checks if c.name == "champion"
    )
    assert "On 100 shared studies its clinical score is 1.000 and the champion's 1.000" in check.reason


def test_a_champion_labelled_by_an_older_labeler_is_labelled_again():
    champion = model(TRUTH, protocol=PROTOCOL.model_copy(update={"labeler": "older"}))
    stale = replace(champion, labels={name: np.zeros_like(each) for name, each in champion.labels.items()})
    assert "champion" in failures(model(misread(TRUTH, 0.1)), stale)
    assert failures(model(TRUTH), stale) == set()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"protocol": PROTOCOL.model_copy(update={"sections": "findings"})}, "sections"),
        ({"studies": [f"study-{row}" for row in range(140, 290)]}, "share 10 patients"),
    ],
)
def test_a_champion_that_cannot_be_compared_keeps_its_place(change, cause):
    (objection,) = judge(model(TRUTH), model(misread(TRUTH, 0.3), **change), PromoteSettings()).objections
    assert cause in objection


def test_a_misspelt_critical_finding_is_an_error():
    with pytest.raises(ValidationError, match="nearest is 'Edema'"):
        PromoteSettings(critical_findings=["oedema"])
