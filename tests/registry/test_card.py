from evidence import NORMAL, PROTOCOL

from cxreport.data.summary import Summary
from cxreport.evaluation.scoring import Comparison, System, score
from cxreport.imaging.settings import PixelRecipe
from cxreport.inference.bundle import Lineage
from cxreport.registry.card import model_card

DATA = Summary(
    studies=1200,
    images=1200,
    rejected={},
    splits={},
    split_by="patient",
    sources={},
    synthetic=False,
    data_hash="d",
    pixels=PixelRecipe(rendering="presentation"),
)
UNMEASURED = {"positives": 0, "auroc": None, "lower_bound": None, "recall": None, "assessed": False}


def test_an_archive_with_no_lateral_view_gets_its_frontal_figures_and_one_line_for_the_rare_findings():
    edema = {"positives": 40, "auroc": 0.6, "lower_bound": 0.5, "recall": None, "assessed": False}
    competence = {
        "frontal_only": {"Edema": edema, "Fracture": UNMEASURED},
        "with_lateral": {"Edema": UNMEASURED, "Fracture": UNMEASURED},
    }
    [scores] = score([Comparison(PROTOCOL, [NORMAL], ["one"], [System("vti", [NORMAL])])])
    lineage = Lineage(data_hash="d", code_version="1", code_hash="c", params={})
    card = model_card("vti", DATA, lineage, scores, competence)
    assert "| Edema | 40 | 0.600 | 0.500 |  | no | no |" in card
    assert "not assessed: Fracture." in card
    assert "phantoms" not in card
