import csv
import json

import pandas as pd
import pytest
from evidence import evidence_of, findings, reports
from programs import cxreport
from typer.testing import CliRunner

from cxreport.cli.main import app
from cxreport.errors import CxreportError
from cxreport.registry.gate import judge
from cxreport.registry.settings import PromoteSettings


@pytest.fixture
def score(tmp_path):
    def score(rows, *options, header=("id", "reference", "generated"), **dialect):
        with (tmp_path / "drafts.csv").open("w", newline="") as file:
            csv.writer(file, **dialect).writerows([header, *rows])
        arguments = ["score", str(tmp_path / "drafts.csv"), "--no-meteor", "--json", *options]
        return json.loads(CliRunner().invoke(app, arguments, catch_exceptions=False).stdout)

    return score


def test_perfect_drafts_score_one_and_beat_their_controls(score):
    found = score([(row, text, text) for row, text in enumerate(reports(findings(30)))])
    assert {found[key] for key in ("bleu_4", "rouge_l", "order_f", "micro_f1")} == {1}
    assert found["meteor"] is None
    leads = found["systems"]["generated"]["leads"]
    assert set(leads) == {"generated_shuffled", "constant", "constant_clinical", "random"}
    assert all(lead["micro_f1"]["low"] > 0 for lead in leads.values())


def test_a_handful_of_studies_shows_no_lead_beyond_chance(tmp_path):
    (tmp_path / "few.csv").write_text("id,reference,generated\n1,Edema.,Edema.\n2,Fracture.,Fracture.\n")
    table = CliRunner().invoke(app, ["score", str(tmp_path / "few.csv"), "--no-meteor"]).stdout
    assert table.endswith("no lead can be told from chance.\n")


def test_no_study_lends_its_own_reference_to_a_control(score):
    found = score([(1, "alpha beta", ""), (2, "gamma delta", "")], "--protocol", "as-is")
    assert {system["metrics"]["bleu_1"]["value"] for system in found["systems"].values()} == {0}


@pytest.mark.parametrize(("protocol", "expected"), [("as-is", 1 / 3), ("r2gen", 1)])
def test_as_is_changes_nothing_and_r2gen_cleans(score, protocol, expected):
    found = score([(1, "Lungs are clear.", "lungs are clear")], "--protocol", protocol)
    assert found["bleu_1"] == pytest.approx(expected, abs=1e-6)
    assert found["protocol"]["tokens"] == protocol


def test_a_table_saved_by_a_spreadsheet_scores_like_the_clean_one(score):
    rows = [(1, "Large heart.\nNo effusion.", "Large heart."), (2, "Clear lungs.", "")]
    assert score([*rows, ("", "", "")], header=("ID", "Reference", "Generated"), delimiter=";") == score(rows)


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([], "no rows"),
        ([(1, "a", "a"), (1, "b", "b")], "Line 3 .* repeats an earlier id"),
        ([(1, "", "a")], "Line 2 .* no reference"),
        ([(1, "a", "b " * 10_001)], "over 20,000 characters"),
    ],
)
def test_a_faulty_table_is_refused_with_its_line(score, rows, cause):
    with pytest.raises(CxreportError, match=cause):
        score(rows)


@pytest.mark.integration
def test_a_published_model_gets_its_published_scores_and_is_refused_by_the_gate(real_data, tmp_path):
    extras = real_data / "iu-xray-extras"
    test = json.loads((extras / "r2gen-annotation.json").read_text())["test"]
    drafts = pd.read_csv(extras / "cvt2distilgpt2-test-drafts.csv").set_axis(["generated", "id"], axis=1)
    table = drafts.merge(pd.DataFrame(test).rename(columns={"report": "reference"}), on="id")
    table.to_csv(tmp_path / "drafts.csv", index=False)

    found = json.loads(cxreport("score", tmp_path / "drafts.csv", "--json").stdout)
    published = {
        "bleu_1": 0.473,
        "bleu_2": 0.304,
        "bleu_3": 0.224,
        "bleu_4": 0.175,
        "meteor": 0.2,
        "rouge_l": 0.376,
        "cider": 0.694,
    }
    assert {metric: found[metric] for metric in published} == pytest.approx(published, abs=0.005)
    assert (found["studies"], found["distinct_reports"]) == (590, 4)

    verdict = judge(evidence_of(list(table["generated"]), list(table["reference"])), None, PromoteSettings())
    failed = [check.name for check in verdict.checks if check.outcome == "failed"]
    assert failed == ["shuffled", "constant", "variety"]
