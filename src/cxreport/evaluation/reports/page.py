"""The evaluation page, for a clinical lead. It is aggregate: no report, image or study id is on it."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from cxreport.evaluation.clinical import MIN_POSITIVES
from cxreport.evaluation.reports import plots
from cxreport.evaluation.reports.recency import Recency
from cxreport.evaluation.scorecard import Scorecard
from cxreport.evaluation.scoring import MIN_GROUP_PATIENTS
from cxreport.evaluation.settings import MIN_PATIENTS
from cxreport.pages.render import render


def evaluation_page(
    cards: Sequence[Scorecard],
    verdicts: Mapping[str, object],
    curves: Mapping[str, Path],
    synthetic: bool,
    recency: Recency,
    not_assessed: Sequence[str],
) -> str:
    """`cards` starts with validation. `verdicts` has the gate's word on each model, champion aside."""
    return render(
        Path(__file__).with_name("page.html"),
        cards=cards,
        verdicts=verdicts,
        synthetic=synthetic,
        recency=recency,
        not_assessed=not_assessed,
        finding_plots=[plots.findings(card) for card in cards],
        length_plots=[plots.lengths(card) for card in cards],
        curves={model: plot for model, folder in curves.items() if (plot := plots.curves(folder))},
        min_positives=MIN_POSITIVES,
        min_patients=MIN_PATIENTS,
        min_group=MIN_GROUP_PATIENTS,
    )
