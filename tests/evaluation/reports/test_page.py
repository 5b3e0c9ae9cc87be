from evidence import NORMAL, PROTOCOL, evidence_of, findings, reports

from cxreport.evaluation.reports.page import evaluation_page
from cxreport.evaluation.reports.recency import Recency
from cxreport.evaluation.scoring import Comparison, System, score
from cxreport.registry.gate import judge
from cxreport.registry.settings import PromoteSettings


def test_the_verdict_names_only_the_models_that_pass_and_a_device_name_stays_text():
    references, normal = reports(findings(60)), [NORMAL] * 60
    drafts = {"reader": references, "parrot": normal}
    systems = [System(model, texts, ["constant"]) for model, texts in drafts.items()]
    systems += [
        System(name, normal)
        for name in ("reader_shuffled", "parrot_shuffled", "constant", "constant_clinical")
    ]
    systems.append(System("reader_served", normal, facts={"sentences_withheld": 0.5}))
    cards = score(
        [Comparison(PROTOCOL, references, list(map(str, range(60))), systems, {"device": ["<b>DR"] * 60})]
    )
    verdicts = {
        model: judge(evidence_of(texts, references), None, PromoteSettings())
        for model, texts in drafts.items()
    }

    page = " ".join(
        evaluation_page(cards, verdicts, {}, False, Recency({2024: 60}, 0, 2024, 0), ["Edema"]).split()
    )
    assert "The model <i>reader</i> reads the images better than chance." in page
    assert "It has collapsed to 1 distinct report" in page
    assert "synthetic" not in page
    assert "device: &lt;b&gt;DR" in page
    assert "Served drafts do not assess Edema." in page
    assert "<b>100%</b>of abnormal studies" not in page  # the raw text catches all, and the served none
    assert page.count("<b>0%</b>of abnormal studies") == 2
