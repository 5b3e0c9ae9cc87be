import pandas as pd
import pytest

from cxreport.errors import CxreportError
from cxreport.stages import prepare
from cxreport.text.settings import TextSettings
from cxreport.text.vocabulary import UNKNOWN
from cxreport.workspace import Workspace

BOTH_VIEWS = ["frontal", "lateral"]


def manifest():
    rows = [
        ("a", "train", "The lungs are clear. The XXXX are intact.", "Normal chest x-XXXX.", BOTH_VIEWS),
        ("b", "train", "The lungs are clear. Small XXXX effusion at T4", "Normal chest x-ray.", ["frontal"]),
        ("c", "train", "Small effusion at T4.", "", BOTH_VIEWS),
        ("d", "train", "XXXX. ___.", "", BOTH_VIEWS),
        ("e", "train", "The lungs are clear.", "Normal.", ["lateral"]),
        ("f", "validation", "Small loculated effusion.", "Normal.", BOTH_VIEWS),
        ("g", "test", "Small loculated effusion.", "", BOTH_VIEWS),
        ("h", "test", "", "Loculated.", BOTH_VIEWS),
    ]
    table = pd.DataFrame(rows, columns=["study", "split", "findings", "impression", "views"])
    return table.assign(patient=table["study"], fold=0, indication="XXXX with cough")


def prepared(folder, studies, **settings):
    workspace = Workspace(folder)
    prepare.write(studies, TextSettings(min_patients=2, **settings), workspace)
    return prepare.texts(workspace).set_index("study"), prepare.vocabulary(workspace)


def test_training_text_is_mended_and_references_are_not(tmp_path):
    texts, vocabulary = prepared(tmp_path, manifest())
    assert texts.reference["a"] == "The lungs are clear. The XXXX are intact. Normal chest x-XXXX."
    assert list(texts.sentences["a"]) == ["The lungs are clear.", "Normal chest x-ray."]
    assert list(texts.sentences["b"]) == [
        "The lungs are clear.",
        "Small effusion at T4.",
        "Normal chest x-ray.",
    ]
    assert list(texts.sections["b"]) == [1, 1, 2]
    assert vocabulary.decode(texts.words["g"][0]) == ["small", "effusion"]
    assert vocabulary.decode(texts.indication["a"]) == ["with", "cough"]


def test_a_study_stays_even_if_none_of_its_words_is_known(tmp_path):
    texts, _ = prepared(tmp_path, manifest())
    assert [list(words) for words in texts.words["h"]] == [[UNKNOWN]]


def test_studies_left_out_are_counted_aloud(tmp_path, capsys):
    texts, _ = prepared(tmp_path, manifest())
    assert list(texts.index) == list("abcfgh")
    said = capsys.readouterr().err
    assert "1 of 8 studies: no frontal view" in said
    assert "1 of 8 studies: no findings or impression" in said


def test_blank_test_reports_change_nothing_for_other_studies(tmp_path):
    studies = manifest()
    texts, vocabulary = prepared(tmp_path / "full", studies)
    studies.loc[studies["split"] == "test", ["findings", "impression"]] = ""
    blanked, same_vocabulary = prepared(tmp_path / "blank", studies)
    assert vocabulary.words == same_vocabulary.words
    assert texts[texts["split"] != "test"].to_json() == blanked.to_json()


def test_the_benchmark_protocol_keeps_placeholders_and_drops_the_impression(tmp_path):
    texts, vocabulary = prepared(tmp_path, manifest(), sections="findings", tokens="r2gen", mend_gaps=False)
    assert "h" not in texts.index
    assert texts.reference["a"] == "The lungs are clear. The XXXX are intact."
    assert vocabulary.decode(texts.words["a"][1]) == ["the", "xxxx", "are", "<unk>"]


def test_the_papers_protocol_keeps_complete_studies_and_alphabetic_words(tmp_path):
    assert "t4" not in prepared(tmp_path, manifest(), alphabetic_only=True)[1]
    assert list(prepared(tmp_path, manifest(), complete_studies_only=True)[0].index) == ["a", "f"]


def test_a_split_with_no_usable_study_is_an_error(tmp_path):
    with pytest.raises(CxreportError, match="validation split"):
        prepared(tmp_path, manifest().query("study != 'f'"))
