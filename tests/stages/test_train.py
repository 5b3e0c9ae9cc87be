import pandas as pd
import pytest

from cxreport.errors import CxreportError
from cxreport.stages import ingest, prepare, train
from cxreport.workspace import Workspace


def test_the_first_fold_of_the_training_split_is_set_aside():
    texts = pd.DataFrame(
        {"split": ["train", "validation", "train", "test", "train"], "fold": [3, 0, 2, 2, 2]}
    )
    assert list(train.set_aside(texts).index) == [2, 4]


def test_one_fold_is_too_few_to_train_on():
    with pytest.raises(CxreportError, match="too few patients"):
        train.set_aside(pd.DataFrame({"split": ["train", "train", "validation"], "fold": [4, 4, 5]}))


@pytest.mark.integration
def test_training_sees_only_the_training_split_and_stops_on_other_patients(trained_workspace):
    workspace = Workspace(trained_workspace)
    by_image = ingest.studies(workspace).explode("images").set_index("images")
    learned, held_out = (
        by_image.loc[[study.images[0] for study in part]] for part in train._studies(workspace)
    )
    assert set(learned["split"]) == set(held_out["split"]) == {"train"}
    assert set(learned["patient"]).isdisjoint(held_out["patient"])
    assert len(learned) + len(held_out) == (prepare.texts(workspace)["split"] == "train").sum()


@pytest.mark.integration
def test_a_run_leaves_a_curve_point_for_each_epoch_and_no_checkpoint(trained_workspace):
    workspace = Workspace(trained_workspace)
    curves = workspace.output("curves", "orthogonal") / "plots" / "metrics"
    recall, score = (
        pd.read_csv(curves / name, sep="\t")["step"].tolist()
        for name in ("pretrain/held_out/recall.tsv", "held_out/clinical_score.tsv")
    )
    assert len(recall) > 0 and len(score) > 0
    assert recall + score == list(range(1, len(recall + score) + 1))
    assert not list(workspace.private("checkpoints").glob("*"))
