"""A trained model on disk, with all that it needs to read a study as it did in training."""

import json
import shutil
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import torch
from safetensors.torch import load_file, save_file

from cxreport.errors import check_format
from cxreport.imaging.settings import PixelRecipe
from cxreport.models.catalog import build_model
from cxreport.models.contract import ReportModel
from cxreport.models.encoder import ENCODER_FILE, Blueprint, Encoder, best_device
from cxreport.models.grounded import NAME as GROUNDED
from cxreport.models.grounded import Grounded
from cxreport.models.settings import ModelsSettings
from cxreport.text.settings import TextSettings
from cxreport.text.vocabulary import Vocabulary

FORMAT = 1
DESCRIPTION_FILE, WEIGHTS_FILE, VOCABULARY_FILE = "model.json", "weights.safetensors", "vocabulary.json"


@dataclass(frozen=True)
class SavedModel:
    name: str
    model: ReportModel | Grounded
    settings: ModelsSettings
    vocabulary: Vocabulary
    text: TextSettings
    pixels: PixelRecipe
    synthetic: bool
    encoder_file: Path
    frozen_encoder: bool  # True if the encoder is the workspace's shared one, which `save` does not copy
    device: torch.device | str = "cpu"

    @cached_property
    def encoder(self) -> Encoder:
        return Encoder.load(self.encoder_file).frozen_on(self.device)

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        description = {
            "format": FORMAT,
            "name": self.name,
            "settings": getattr(self.settings, self.name).model_dump(mode="json", exclude={"fit"}),
            "text": self.text.model_dump(mode="json"),
            "pixels": self.pixels.model_dump(mode="json"),
            "synthetic": self.synthetic,
            "frozen_encoder": self.frozen_encoder,
        }
        (folder / DESCRIPTION_FILE).write_text(json.dumps(description, indent=2) + "\n")
        if isinstance(self.model, Grounded):
            self.model.save(folder / WEIGHTS_FILE)
        else:  # copied, since safetensors refuses tensors that share memory, as tied weights do
            weights = {name: one.cpu().contiguous().clone() for name, one in self.model.state_dict().items()}
            save_file(weights, folder / WEIGHTS_FILE)
        self.vocabulary.save(folder / VOCABULARY_FILE)
        if not self.frozen_encoder and self.encoder_file != folder / ENCODER_FILE:
            shutil.copyfile(self.encoder_file, folder / ENCODER_FILE)

    @classmethod
    def load(
        cls, folder: Path, device: torch.device | str | None = None, encoder_file: Path | None = None
    ) -> Self:
        """`encoder_file` is the shared encoder, for a folder that holds none."""
        description = json.loads((folder / DESCRIPTION_FILE).read_bytes())
        check_format(folder, description["format"], FORMAT)
        if encoder_file is None or not description["frozen_encoder"]:
            encoder_file = folder / ENCODER_FILE
        name = description["name"]
        settings = ModelsSettings.model_validate({name: description["settings"]})
        vocabulary = Vocabulary.load(folder / VOCABULARY_FILE)
        device = device or best_device()
        model: ReportModel | Grounded
        if name == GROUNDED:
            model = Grounded.load(folder / WEIGHTS_FILE)
        else:
            regions, width = Blueprint.read(encoder_file).shape
            with torch.random.fork_rng(devices=[]):
                model = build_model(name, settings, vocabulary, width, regions)
            model.load_state_dict(load_file(folder / WEIGHTS_FILE))
            model.to(device).eval()
        return cls(
            name,
            model,
            settings,
            vocabulary,
            TextSettings.model_validate(description["text"]),
            PixelRecipe.model_validate(description["pixels"]),
            description["synthetic"],
            encoder_file,
            description["frozen_encoder"],
            device,
        )
