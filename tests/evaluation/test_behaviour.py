import pytest

from cxreport.evaluation import behaviour


def habit(name, *texts, training=frozenset()):
    tally = behaviour.tally(texts, training)
    return tally.scores(tally.counts.sum(axis=0)[None])[name][0]


def test_case_and_punctuation_do_not_make_a_report_distinct():
    assert behaviour.distinct_reports(["No effusion.", "no  effusion .", "NO EFFUSION", "An effusion."]) == 2


def test_a_report_is_novel_unless_training_has_it_word_for_word():
    training = {behaviour.wording("The lungs are clear.")}
    assert habit("novel", "the lungs are clear .", "The lungs are dark.", training=training) == 0.5


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("repeats", "No effusion. Normal heart. no effusion.", 1),
        ("repeats", "No effusion. No pneumothorax.", 0),
        ("contradicts", "There is a left pleural effusion. No pleural effusion.", 1),
        ("contradicts", "There is a left pleural effusion. No left pleural effusion.", 1),
        ("contradicts", "There is a left pleural effusion. No right pleural effusion.", 0),
        ("compares", "The effusion is larger than on the prior study.", 1),
        ("compares", "The effusion is large.", 0),
        ("empty", " . ", 1),
        ("words", "No effusion, no pneumothorax .", 4),
    ],
)
def test_habits_are_seen(name, text, expected):
    assert habit(name, text) == expected
