import torch
from toy_reports import TARGETS

from cxreport.models.settings import NetworkSettings
from cxreport.models.slots import Slots

SETTINGS = NetworkSettings(findings_sentences=2, impression_sentences=2, size=1)


def test_the_impression_has_slots_of_its_own_and_surplus_sentences_share_the_last():
    placed, _ = Slots(SETTINGS).place(TARGETS)
    assert placed.study.tolist() == [0, 0, 0, 1, 1, 2, 2, 2, 2]
    assert placed.slot.tolist() == [0, 1, 2, 0, 2, 0, 1, 1, 2]


def test_likely_slots_are_filled_and_no_study_goes_without():
    slots = Slots(SETTINGS)
    slots.filled = torch.nn.Identity()
    placed = slots.choose(torch.tensor([[2.0, -1, 1, -1], [-1, -1, -1, -1]])[..., None])
    assert (placed.study.tolist(), placed.slot.tolist()) == ([0, 0, 1], [0, 2, 0])
