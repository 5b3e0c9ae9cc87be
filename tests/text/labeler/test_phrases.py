import pytest

from cxreport.text.labeler.phrases import Phrases, spellings


def test_braces_expand_as_in_a_shell():
    assert list(spellings("{o,}edema{, fluid}")) == ["oedema", "oedema fluid", "edema", "edema fluid"]


def test_the_longest_phrase_wins_and_only_whole_words_match():
    phrases = Phrases([("short", ["air"]), ("long", ["air space disease"])])
    found = phrases.find("Air-space disease, fair air space")
    assert [(meaning, start, end) for meaning, start, end, *_ in found] == [
        ("long", 0, 17),
        ("short", 24, 27),
    ]


def test_a_phrase_with_two_meanings_is_an_error():
    with pytest.raises(ValueError, match="'mass' two meanings"):
        Phrases([(1, ["mass"]), (2, ["mass{,es}"])])
