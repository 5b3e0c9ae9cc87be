"""From stored images to a saved model: picks the model's encoder, trains, and writes the folder."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from cxreport.imaging.settings import PixelRecipe
from cxreport.models.encoder import ENCODER_FILE, Encoder
from cxreport.models.encoder_settings import EncoderSettings
from cxreport.models.features import encode_missing
from cxreport.models.saved import SavedModel
from cxreport.models.settings import ModelsSettings
from cxreport.text.settings import TextSettings
from cxreport.training.batches import TrainingData
from cxreport.training.learner import Epoch
from cxreport.training.settings import TrainSettings
from cxreport.training.trainer import Trained, train


@dataclass(frozen=True)
class Job:
    name: str
    models: ModelsSettings
    settings: TrainSettings
    encoder: EncoderSettings
    text: TextSettings
    pixels: PixelRecipe
    synthetic: bool

    def run(
        self,
        data: TrainingData,
        shared_encoder: Path,
        folder: Path,
        checkpoints: Path | None = None,
        on_epoch: Callable[[Sequence[Epoch]], None] = lambda history: None,
    ) -> Trained | None:
        """`data.store` holds pixels. Under DDP, only the first process writes `folder` and gets a result."""
        fit = self.models.of(self.name).fit
        is_shared = not (fit.encoder or fit.fine_tune)
        with TemporaryDirectory() as scratch:  # each DDP process has its own
            own_encoder = Path(scratch) / ENCODER_FILE
            if fit.encoder:
                Encoder.create(self.encoder.model_copy(update={"name": fit.encoder})).save(own_encoder)
            first_encoder = own_encoder if fit.encoder else shared_encoder

            learning = Encoder.load(first_encoder, to_unfreeze=True) if fit.fine_tune else None
            if not learning:
                keys = (key for study in (*data.training, *data.held_out) for key in study.images)
                data = replace(data, store=encode_missing(first_encoder, data.store, keys))
            trained = train(self.name, self.models, self.settings, data, learning, checkpoints, on_epoch)
            if not trained:
                return None

            if learning:
                learning.save(own_encoder)
            SavedModel(
                name=self.name,
                model=trained.model,
                settings=self.models,
                vocabulary=data.vocabulary,
                text=self.text,
                pixels=self.pixels,
                synthetic=self.synthetic,
                encoder_file=shared_encoder if is_shared else own_encoder,
                frozen_encoder=is_shared,
            ).save(folder)
        if trained.checkpoint:
            trained.checkpoint.unlink(missing_ok=True)
        return trained
