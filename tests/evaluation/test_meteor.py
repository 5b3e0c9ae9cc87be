import numpy as np
import pytest
from pycocoevalcap.meteor.meteor import Meteor

from cxreport.evaluation import meteor


@pytest.mark.integration
def test_meteor_is_pycocoevalcaps_whatever_the_locale(monkeypatch):
    pairs = [
        ("the heart is big .", "the hearts are large ."),
        ("no effusion is seen .", "no effusion is seen ."),
        ("there is a 5 µm nodule in the lung .", "a lung nodule of 5 µm is present ."),
        ("the lungs are clear .", ""),
        ("The U.S. is well-known ; it doesn't change .", "america is famous ; it is unchanged ."),
        ("a number of nodules , for example", "several nodules , e.g. one"),
        ("ribs ||| spine", "spine ||| ribs"),
    ]
    references, drafts = (
        {i: [text.replace("|||", "")] for i, text in enumerate(each)} for each in zip(*pairs, strict=True)
    )
    expected, _ = Meteor().compute_score(references, drafts)

    monkeypatch.setenv("JAVA_TOOL_OPTIONS", "-Duser.language=de -Duser.country=DE")
    monkeypatch.setenv("LC_ALL", "C")
    tally = meteor.tally(list(meteor.count(pairs).values()))
    assert tally.scores(np.sum(tally.counts, axis=0)[None])["meteor"][0] == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("script", ["exit 1", "echo 0,5"])
def test_a_java_that_dies_or_babbles_gives_no_score(script, tmp_path, monkeypatch):
    (tmp_path / "java").write_text(f"#!/bin/sh\n{script}\n")
    (tmp_path / "java").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(meteor, "_paraphrases", lambda text: [])  # reading them takes seconds
    with pytest.raises(meteor.MeteorUnavailable, match="java -version"):
        meteor.count([("clear lungs", "clear lungs")])
