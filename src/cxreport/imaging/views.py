"""Frontal or lateral."""

import numpy as np
from PIL import Image

from cxreport.imaging.radiograph import Picture, Radiograph, View


def view_of(radiograph: Radiograph) -> View:
    return radiograph.tags.view or view_in(radiograph.pixels)


def view_in(picture: Picture) -> View:
    """A frontal chest has a bright mediastinum between two dark lungs."""
    small = np.asarray(Image.fromarray(picture).resize((32, 32), Image.Resampling.BOX), np.float32)
    columns = small[8:20].mean(axis=0)
    ridge = max(
        columns[x] - max(columns[x - 8 : x - 2].mean(), columns[x + 3 : x + 9].mean()) for x in range(12, 20)
    )
    return "frontal" if ridge > 25 else "lateral"
