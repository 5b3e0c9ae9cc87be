"""What a workspace's input gate makes of real images. Run it in the workspace, after the screen stage."""

import argparse
import io
import json
import time
from collections import Counter
from collections.abc import Iterable
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from cxreport.errors import Refusal
from cxreport.imaging.read import read_radiograph
from cxreport.imaging.settings import PixelRecipe
from cxreport.inference.screen import MIRRORED, UNFAMILIAR, Screen
from cxreport.inference.study import Study, read_study
from cxreport.models.encoder import Encoder
from cxreport.models.features import encode_pixels
from cxreport.settings import Limits
from cxreport.stages import encode, ingest
from cxreport.stages.screen import screen_file
from cxreport.workspace import Workspace

SPOILED = 30
SPOILS = {
    "turned left": np.rot90,
    "turned right": partial(np.rot90, k=3),
    "upside down": partial(np.rot90, k=2),
    "transposed": np.transpose,
    "inverted": np.invert,
    "mirrored": np.fliplr,
}


def pictures(files: Iterable[Path]) -> Iterable[np.ndarray]:
    """Of those files that hold one."""
    for file in files:
        try:
            yield read_radiograph(file, PixelRecipe(size=512), Limits()).pixels
        except Refusal:
            continue


def png(pixels: np.ndarray) -> bytes:
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "PNG", compress_level=0)
    return file.getvalue()


def main(data: Path, half: str) -> None:
    workspace = Workspace.here()
    screen, recipe = Screen.load(screen_file(workspace)), PixelRecipe(**ingest.summary(workspace)["pixels"])
    encoder = partial(encode_pixels, Encoder.load(encode.encoder_file(workspace)).frozen_on("cpu"))

    def show(name: str, images: Iterable[Path | bytes]) -> None:
        counts: Counter[str] = Counter()
        for image in images:
            try:
                warnings = screen.admit(read_study(Study([image]), recipe, Limits()), encoder).warnings
                counts.update(admitted=1, unfamiliar=UNFAMILIAR in warnings, mirrored=MIRRORED in warnings)
            except Refusal as refusal:
                counts[refusal.code] += 1
        print(f"{name:30}", dict(+counts), flush=True)

    print(f"{'validation':30}", json.loads((workspace.output("screen") / "validation.json").read_text()))
    for folder in ("dicom/chest", "dicom/not-chest"):
        files = sorted((data / folder).iterdir())
        show(folder, files)
        show(f"{folder} as PNG", map(png, pictures(files)))
    icu = sorted((data / "icu-chest").iterdir())
    icu = icu[: len(icu) // 2] if half == "first" else icu[len(icu) // 2 :]
    show(f"icu-chest, {half} half", icu)
    for name, spoil in SPOILS.items():
        show(f"{SPOILED} of those, {name}", (png(spoil(pixels)) for pixels in pictures(icu[:SPOILED])))

    radiographs = read_study(Study(icu[:2]), recipe, Limits())
    features = encoder(np.stack([one.pixels for one in radiographs]))
    started = time.process_time()
    for _ in range(1000):
        screen.admit(radiographs, lambda _: features)
    print(f"{time.process_time() - started:.2f} CPU-ms for a study of two images, beyond the encoder")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds dicom/ and icu-chest/")
    parser.add_argument("--half", choices=["first", "second"], default="first", help="of icu-chest, by name")
    main(**vars(parser.parse_args()))
