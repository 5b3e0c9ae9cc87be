"""Each model's bundle from the tiny run, on phantoms that it never saw."""

import pytest
from PIL import Image

from cxreport.data.phantoms.study import phantom_study
from cxreport.inference.overlays import write_overlays
from cxreport.inference.predictor import SYNTHETIC, Predictor, Study
from cxreport.text.claims import claims_of
from cxreport.text.comparisons import compares

pytestmark = pytest.mark.integration

PHANTOMS = [phantom_study(5, index) for index in range(12)]
STUDIES = [Study(one.files, one.indication) for one in PHANTOMS]


@pytest.fixture(scope="module", params=["grounded", "vti", "orthogonal"])
def predictor(request, trained_workspace):
    return Predictor.load(trained_workspace / "work" / "package" / request.param / "bundle")


def contents(results):
    return [result.model_dump(exclude={"id"}) for result in results]


def test_a_draft_claims_just_what_was_assessed_and_says_what_was_not(predictor):
    for draft in predictor.predict(STUDIES):
        claims = {pair for sentence in draft.sentences for pair in claims_of(sentence.text).pairs}
        assert claims <= {(finding, one.present) for finding, one in draft.findings.items()}
        assert claims >= {(finding, True) for finding, one in draft.findings.items() if one.present}
        assert not any(compares(sentence.text) for sentence in draft.sentences)
        assert "Pneumothorax" in draft.not_assessed  # no phantom has one
        last_line = draft.report.splitlines()[-1]
        assert last_line.startswith("Not assessed") and "pneumothorax" in last_line
        assert SYNTHETIC in draft.warnings and "raw" not in draft.model_dump()


def test_neither_neighbours_nor_a_bad_one_among_them_change_a_draft(predictor):
    bad = [Study([b"a text file"]), Study([]), Study(PHANTOMS[0].files, "x" * 2001), Study([b""] * 17)]
    results = predictor.predict([*STUDIES[:2], *bad, *STUDIES[2:4]])
    codes = [result.reason.code for result in results[2:6]]
    assert codes == ["unsupported_format", "no_image", "indication_too_long", "too_many_images"]
    assert contents(results[:2] + results[6:]) == contents(predictor.predict([one])[0] for one in STUDIES[:4])


def test_heat_maps_follow_the_order_of_the_images(predictor, tmp_path):
    files = next(one.files for one in PHANTOMS if len(one.files) == 2)
    forward, backward = predictor.predict(
        Study(images, variants=2, heat_maps=True, raw=True) for images in (files, files[::-1])
    )
    assert [image.view for image in backward.images] == ["lateral", "frontal"]
    assert (forward.report, len(forward.variants)) == (backward.report, 2)
    assert forward.sentences[0].heat_maps == backward.sentences[0].heat_maps[::-1]

    write_overlays(forward, files, tmp_path)
    assert len(list(tmp_path.glob("sentence-*.png"))) == len(forward.sentences)
    assert (tmp_path / "raw-sentence-1.png").exists() == (predictor.saved.name != "grounded")
    assert (tmp_path / "raw-words-1.png").exists() or predictor.saved.name != "vti"
    assert Image.open(tmp_path / "sentence-1.png").mode == "RGB"
