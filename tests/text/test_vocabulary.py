import pytest

from cxreport.errors import CxreportError
from cxreport.text.vocabulary import END, PAD, START, UNKNOWN, Vocabulary


def test_one_patients_many_reports_do_not_make_a_word_known():
    texts = [("ann", ["roe", "clear", "lungs"])] * 9 + [("bob", ["lungs", "clear"]), ("cy", ["lungs"])]
    assert Vocabulary.fit(texts, min_patients=2).words[UNKNOWN + 1 :] == ["lungs", "clear"]


def test_ids_survive_saving(tmp_path):
    Vocabulary(["no", "œdema"]).save(tmp_path / "words.json")
    vocabulary = Vocabulary.load(tmp_path / "words.json")
    assert vocabulary.encode(["œdema", "rare"]) == [5, UNKNOWN]
    assert vocabulary.decode([START, 4, UNKNOWN, END, PAD]) == ["no", "<unk>"]


def test_a_newer_format_is_refused(tmp_path):
    (tmp_path / "words.json").write_text('{"format": 99}')
    with pytest.raises(CxreportError, match="newer"):
        Vocabulary.load(tmp_path / "words.json")
