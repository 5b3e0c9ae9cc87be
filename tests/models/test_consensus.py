from cxreport.models.consensus import Ballot, consensus
from cxreport.models.contract import FINDINGS, IMPRESSION, Written
from cxreport.text.vocabulary import Vocabulary


def elect(*slots, impression=(), cut_off=(), planned=None):
    """Each slot maps sentences to weights."""
    vocabulary = Vocabulary(word for slot in slots for sentence in slot for word in sentence.split())
    ballots = []
    for number, slot in enumerate(slots):
        section = IMPRESSION if number in impression else FINDINGS
        texts = [
            Written(section, tuple(vocabulary.encode(text.split())), text not in cut_off) for text in slot
        ]
        ballots.append(Ballot(texts, list(slot.values()), planned))
    return [" ".join(vocabulary.decode(sentence.words)) for sentence in consensus(ballots, vocabulary)]


def test_wordings_that_agree_outvote_a_likelier_loner():
    slot = {"ribs intact": 0.4, "the lungs are clear": 0.3, "the lungs are clear today": 0.3}
    assert elect(slot)[0].startswith("the lungs are clear")


def test_a_sentence_with_next_to_no_weight_cannot_win_by_borrowing_words():
    slots = {"ribs are intact": 0.999, "ribs are intact lungs are clear": 0.001}, {"lungs are clear": 1.0}
    assert elect(*slots) == ["ribs are intact", "lungs are clear"]


def test_a_second_choice_replaces_a_denial_that_was_already_made():
    slots = {"there is no pneumothorax": 1.0}, {"no pneumothorax is seen": 0.7, "ribs intact": 0.3}
    assert elect(*slots) == ["there is no pneumothorax", "ribs intact"]


def test_a_stated_finding_silences_its_denial():
    assert elect({"the heart is normal in size": 1.0}, {"cardiomegaly": 1.0}) == ["cardiomegaly"]


def test_a_slot_states_the_findings_and_the_side_of_its_majority():
    slot = {"there is a left effusion": 0.4, "right effusion": 0.3, "small right effusion": 0.3}
    assert "right" in elect(slot)[0]
    assert elect({"ribs intact": 0.6, "there is a left effusion": 0.4}) == ["ribs intact"]


def test_the_impression_may_restate_a_finding_but_not_word_for_word():
    slots = {"the heart is enlarged": 1.0}, {"cardiomegaly": 1.0}
    assert elect(*slots, impression=[1]) == ["the heart is enlarged", "cardiomegaly"]
    assert elect(slots[1], slots[1], impression=[1]) == ["cardiomegaly"]


def test_a_whole_sentence_beats_one_that_was_cut_off():
    assert elect({"the ribs and the": 0.8, "ribs intact": 0.2}, cut_off=["the ribs and the"]) == [
        "ribs intact"
    ]


def test_a_planned_finding_is_stated_even_by_a_minority():
    slot = {"ribs intact": 0.7, "right effusion": 0.2, "left effusion": 0.1}
    assert elect(slot, planned=frozenset({("Pleural Effusion", "left")})) == ["left effusion"]
