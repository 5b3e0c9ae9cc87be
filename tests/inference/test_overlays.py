import numpy as np
from dicom_files import raster, scene
from PIL import Image

from cxreport.inference.draft import Draft, ModelName, Sentence
from cxreport.inference.overlays import write_overlays

TOP_RIGHT = [[0, 1], [0, 0]]


def painted(folder, text):
    """With the paths as strings, which a `Study` takes too."""
    (folder / "frontal.png").write_bytes(raster(scene()))
    sentence = Sentence(section="findings", text=text, confidence=0.5, heat_maps=[TOP_RIGHT])
    draft = Draft(report=text, model=ModelName(name="vti", version="1"), sentences=[sentence])
    write_overlays(draft, [f"{folder}/frontal.png"], f"{folder}/maps")
    return np.asarray(Image.open(folder / "maps" / "sentence-1.png")).astype(int)


def test_the_colour_lies_where_the_map_is_warm(tmp_path):
    picture = painted(tmp_path, "Cardiomegaly.")
    redness = picture[..., 0] - picture[..., 2]
    assert redness[100, -50] > 50
    assert redness[100, 50] == redness[-50, -50] == 0


def test_a_long_caption_takes_more_lines_and_is_not_cut(tmp_path):
    short = painted(tmp_path, "Cardiomegaly.")
    long = painted(
        tmp_path, "No cardiomegaly, atelectasis or pleural effusion; other disease is not excluded."
    )
    assert len(long) > len(short)
    assert not long[: len(long) - len(short) + 20, -3:].any()
