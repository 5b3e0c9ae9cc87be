"""Trains each model in one process and then in two, and saves the gradient of every update.

It is a script because Lightning starts the second process by running the first one's command again.
A batch of 5 studies is split 3 to 2, and the batch of 1 after it leaves the second process without any.
"""

import os
import sys
from dataclasses import replace
from pathlib import Path

import torch
from torch.optim.optimizer import register_optimizer_step_post_hook
from training import archive

from cxreport.models.catalog import MODELS
from cxreport.models.encoder import Encoder
from cxreport.training import learner
from cxreport.training.trainer import train


def record(optimizer, *_):
    weights = (weight for group in optimizer.param_groups for weight in group["params"])
    gradients.append(torch.cat([weight.grad.flatten() for weight in weights]))


# Each process draws its own noise, so only a run without noise can match. Clipping would hide a wrong scale.
randn = torch.randn  # a first weight is drawn with no device, and a training step's noise with one
torch.randn = lambda *shape, **options: randn(*shape, **options) * ("device" not in options)
learner.augment = lambda pixels: pixels
learner._GRADIENT_NORM = 1e9
register_optimizer_step_post_hook(record)

folder, results = Path(sys.argv[1]), {}
is_second = "LOCAL_RANK" in os.environ
for devices in (2,) if is_second else (1, 2):
    for run in [*MODELS, "fine-tuned"]:
        name, blocks = (run, 0) if run in MODELS else ("img_attn", 1)
        changes = archive.without_noise(name), {"train": {"devices": devices}}
        own = archive.settings(name, *changes, batch=5, learning_rate=1e-4, rebalance=2, fine_tune=blocks)
        data = (archive.with_pixels if blocks else archive.with_features)(folder)
        data = replace(data, training=[*archive.STUDIES, archive.STUDIES[0]])
        gradients = []
        trained = train(
            name, own.models, own.train, data, Encoder.create(own.encoder) if blocks else None, folder
        )
        if trained:
            processes = torch.distributed.get_world_size() if devices > 1 else 1
            results[run, devices] = {
                "gradients": gradients,
                "history": trained.history,
                "processes": processes,
            }
if not is_second:
    torch.save(results, folder / "results.pt")
