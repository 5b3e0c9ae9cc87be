"""Made-up X-ray units. Each stores the same picture in its own way, as real ones do."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from pydicom import Dataset, FileMetaDataset, uid

from cxreport.data.phantoms.canvas import Layer
from cxreport.imaging.radiograph import SYNTHETIC_MANUFACTURER

# The picture fills the middle of the stored range, so it looks flat until its window or LUT is applied.
_BLACK, _WHITE = 0.2, 0.8


@dataclass(frozen=True)
class Detector:
    model: str
    modality: str
    bits: int
    inverted: bool = False
    lut: bool = False
    states_view: bool = True

    def record(self, absorbed: Layer, rng: Generator) -> Dataset:
        shown = _exposed(absorbed, rng)
        shown = 1 - shown if self.inverted else shown
        black, white = round(_BLACK * 2**self.bits), round(_WHITE * 2**self.bits)
        # The LUT is a square, so its input is a root.
        stored = black + (white - black) * (np.sqrt(shown) if self.lut else shown)

        image = Dataset()
        image.file_meta = FileMetaDataset()
        photometric = "MONOCHROME1" if self.inverted else "MONOCHROME2"
        image.set_pixel_data(
            stored.round().astype(np.uint16), photometric, self.bits, generate_instance_uid=False
        )
        image.Manufacturer, image.ManufacturerModelName = SYNTHETIC_MANUFACTURER, self.model
        image.Modality = self.modality
        if self.modality == "DX":
            image.SOPClassUID = uid.DigitalXRayImageStorageForPresentation
            image.PresentationIntentType = "FOR PRESENTATION"
            image.PresentationLUTShape = "INVERSE" if self.inverted else "IDENTITY"
        else:
            image.SOPClassUID = uid.ComputedRadiographyImageStorage
        if self.lut:
            image.VOILUTSequence = [_square_lut(black, white)]
        else:
            image.WindowCenter, image.WindowWidth = (black + white + 1) / 2, white - black + 1
        return image


DETECTORS = (
    Detector("Alder", "DX", bits=12),
    Detector("Birch", "CR", bits=12, inverted=True, lut=True, states_view=False),
    Detector("Cedar", "DX", bits=15, inverted=True),
    Detector("Damson", "CR", bits=10),
)


def _exposed(absorbed: Layer, rng: Generator) -> Layer:
    """Brightness from 0 to 1, with a varied dose and contrast, and quantum noise."""
    brightness = np.tanh(rng.uniform(1.25, 1.5) * np.maximum(absorbed + 0.03, 0) ** rng.uniform(1.05, 1.3))
    noise = rng.uniform(0.003, 0.009) * rng.standard_normal(absorbed.shape, np.float32)
    return np.clip(1.12 * brightness + noise, 0, 1)


def _square_lut(first: int, last: int) -> Dataset:
    entries = 65535 * np.linspace(0, 1, last - first + 1) ** 2
    lut = Dataset()
    lut.add_new("LUTDescriptor", "US", [len(entries), first, 16])
    lut.add_new("LUTData", "OW", entries.round().astype("<u2").tobytes())
    return lut
