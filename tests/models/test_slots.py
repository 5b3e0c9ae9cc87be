import torch
from toy_reports import TARGETS, VOCABULARY

from cxreport.models.settings import SentenceSettings
from cxreport.models.slots import Slots

SETTINGS = SentenceSettings(findings_sentences=2, impression_sentences=2, size=1, cue_weight=0)


def test_the_impression_has_slots_of_its_own_and_surplus_sentences_share_the_last():
    plan = Slots(SETTINGS, VOCABULARY).given(torch.zeros(3, 4, 1), TARGETS).plan
    assert plan.study.tolist() == [0, 0, 0, 1, 1, 2, 2, 2, 2]
    assert plan.slot.tolist() == [0, 1, 2, 0, 2, 0, 1, 1, 2]


def test_likely_slots_are_filled_and_no_study_goes_without():
    slots = Slots(SETTINGS, VOCABULARY)
    slots.filled = torch.nn.Identity()
    plan = slots.choose(torch.tensor([[-0.5, -3, 1, -0.5], [-3, -3, -3, -3]])[..., None])
    assert (plan.study.tolist(), plan.slot.tolist()) == ([0, 0, 1], [0, 2, 0])
