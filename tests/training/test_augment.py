import torch

from cxreport.training.augment import augment


def test_a_mark_moves_but_never_changes_its_side():
    torch.manual_seed(0)
    pixels = torch.zeros(300, 32, 32, dtype=torch.uint8)
    pixels[:, 6:10, 6:10] = 255
    moved = augment(pixels)
    assert moved[:, :, 16:].max() == moved[:, 16:].max() == 0
    assert moved.amax(dim=(1, 2)).min() > 250
    assert len(moved.flatten(1).unique(dim=0)) == 300
