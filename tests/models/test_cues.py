import torch
from toy_reports import INPUTS, TARGETS, VOCABULARY, toy_model

from cxreport.models.cues import CUED, CUES, KINDS, Cues

HEART, EFFUSION = "Cardiomegaly", "Pleural Effusion"


def named(cues):
    sides = {cue: side for side, cue in CUES.items()}
    return [{CUED[column]: sides[cue] for column, cue in enumerate(row) if cue} for row in cues.tolist()]


def decide(*slots, first_impression=3):
    """Each slot gives the probabilities of some (finding, side) pairs."""
    chances = torch.zeros(1, len(slots), len(CUED), KINDS)
    for number, slot in enumerate(slots):
        for (finding, side), chance in slot.items():
            chances[0, number, CUED.index(finding), CUES[side]] = chance
    cues = Cues(size=1, threshold=0.2, vocabulary=VOCABULARY)
    cues.log_probabilities = torch.log
    return named(cues.decide(chances, torch.ones(1, len(slots)), first_impression)[0])


def test_a_sentence_cues_what_it_states_and_not_what_it_denies():
    stated = Cues(1, 0.2, VOCABULARY).stated(TARGETS.words[2])
    assert named(stated) == [{EFFUSION: "left"}, {}, {}, {EFFUSION: "left"}]


def test_chances_add_up_over_the_slots_and_the_likeliest_slot_speaks():
    assert decide({(HEART, None): 0.1}, {(HEART, None): 0.15}, {}) == [{}, {HEART: None}, {}]
    assert decide({(HEART, None): 0.1}, {(HEART, None): 0.1}, {}) == [{}, {}, {}]


def test_a_minor_finding_must_be_likelier_than_not():
    assert decide({("Scoliosis", None): 0.4}, {("Granuloma", None): 0.6}) == [{}, {"Granuloma": None}]


def test_findings_share_a_sentence_only_when_sure():
    assert decide({(HEART, None): 0.4, (EFFUSION, None): 0.4}, {}) == [{HEART: None}, {EFFUSION: None}]
    assert decide({(HEART, None): 0.9, (EFFUSION, None): 0.9}, {}) == [{HEART: None, EFFUSION: None}, {}]


def test_a_doubtful_side_is_left_out_and_the_sections_never_disagree():
    left, right = (EFFUSION, "left"), (EFFUSION, "right")
    assert decide({left: 0.3, right: 0.3, (EFFUSION, None): 0.1}) == [{EFFUSION: None}]
    assert decide({left: 0.9}, {right: 0.6}, first_impression=1) == [{EFFUSION: "left"}] * 2


def test_a_sentence_with_an_unlikely_finding_reads_as_unlikely():
    model = toy_model("orthogonal")
    before = model.read(INPUTS, TARGETS).log_probabilities[0].sum(1)
    with torch.no_grad():
        model.slots.cues.classifier.bias.view(-1, KINDS)[CUED.index(HEART), 1:] -= 4
    after = model.read(INPUTS, TARGETS).log_probabilities[0].sum(1)
    assert (after - before).round().tolist() == [-4, 0, -4, 0]
