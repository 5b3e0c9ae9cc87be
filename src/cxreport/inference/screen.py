"""The input gate: which studies a model may read, and which of those lie far from what it learned on."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

from cxreport.errors import CxreportError, Refusal
from cxreport.imaging.radiograph import Radiograph, View
from cxreport.imaging.views import view_of
from cxreport.inference.screen_tags import check_tags

FORMAT = 1
SCREEN_FILE = "screen.safetensors"
UNFAMILIAR = (
    "This study is unfamiliar: it looks unlike nearly all that the model learned from, "
    "so the draft is less reliable."
)


class Admitted(NamedTuple):
    features: np.ndarray
    """[V, K, D], in the order of the images."""
    views: list[View]
    warnings: list[str]


@dataclass(frozen=True, eq=False)
class Screen:
    centre: np.ndarray
    whitener: np.ndarray
    farthest: np.ndarray
    youngest: np.ndarray

    @classmethod
    def load(cls, file: Path) -> Self:
        with safe_open(file, "np") as opened:
            if int(opened.metadata()["format"]) > FORMAT:
                raise CxreportError(f"{file} was written by a newer cxreport. Upgrade this one.")
        return cls(**load_file(file))

    def save(self, file: Path) -> None:
        arrays = {name: np.array(value, np.float32, order="C") for name, value in asdict(self).items()}
        save_file(arrays, file, {"format": str(FORMAT)})

    def admit(
        self, radiographs: Sequence[Radiograph], encode: Callable[[np.ndarray], np.ndarray]
    ) -> Admitted:
        """Raises a `Refusal` for a study that must not be read. `encode` is the shared, frozen encoder."""
        check_tags([one.tags for one in radiographs], float(self.youngest))
        views = [view_of(one) for one in radiographs]
        if "frontal" not in views:
            raise Refusal("no_frontal_view", "The study has no frontal view. Send the PA or AP image too.")
        features = encode(np.stack([one.pixels for one in radiographs]))
        look = features[views.index("frontal")].mean(axis=0, dtype=np.float32)
        distance = np.linalg.norm((look - self.centre) @ self.whitener)
        return Admitted(features, views, [UNFAMILIAR] * bool(distance > self.farthest))
