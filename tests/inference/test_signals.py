from collections import defaultdict

import numpy as np
import pandas as pd
import pytest

from cxreport.data.site_key import SiteKey
from cxreport.imaging.radiograph import Radiograph, Tags
from cxreport.imaging.read import read_tags
from cxreport.inference.bundle import Bundle
from cxreport.inference.draft import Draft, Finding, Image, ModelName, Sentence
from cxreport.inference.signals import Observed, measure
from cxreport.monitoring.devices import device_label
from cxreport.stages import ingest
from cxreport.text.vocabulary import Vocabulary
from cxreport.workspace import Workspace


def test_a_draft_is_measured_by_its_served_sentences_and_what_is_unknown_is_left_out():
    texts = {"The heart is enlarged.": 0.7, "The lungs are clear today.": 0.9}
    draft = Draft(
        report="",
        model=ModelName(name="vti", version="1"),
        sentences=[Sentence(section="findings", text=text, confidence=sure) for text, sure in texts.items()],
        findings={"Cardiomegaly": Finding(present=True, probability=0.7)},
        images=[Image(view="frontal")],
    )
    frontal = Radiograph(np.array([[0, 100], [0, 100]], np.uint8), Tags(age=97.5), 2, 2)
    draft.signals = measure(Observed(draft, Vocabulary(["the"]), frontal, np.array([3, 4] + [0] * 6)))
    expected = {
        **{"report_words": 9, "sentence_count": 2, "sentence_words": 4.5, "distinct_words": 8},
        **{"confidence": 0.7, "cardiomegaly": 1, "has_lateral": 0, "age": 90},
        **{"brightness": 50, "contrast": 50, "embedding_distance": 5, "embedding_2": 4},
    }
    assert {name: draft.signals[name] for name in expected} == expected
    assert not {"sex", "edema", "abnormal_probability"} & set(draft.signals)
    assert "signals" not in draft.model_dump()


@pytest.mark.integration
def test_a_bundles_reference_is_what_its_validation_studies_give_when_they_are_served(trained_workspace):
    from cxreport.inference.predictor import Predictor, Study

    workspace = Workspace(trained_workspace)
    key = SiteKey.open(workspace.private("site.key"))
    wanted = set(ingest.studies(workspace).query("split == 'validation'")["accession"])
    files, devices = defaultdict(list), {}
    export = workspace.private("phantoms").rglob("*")
    for file in sorted(file for file in export if file.is_file() and file.suffix != ".csv"):
        tags = read_tags(file)
        if key.pseudonym("accession", tags.accession) in wanted:
            files[tags.accession].append(file)
            devices[tags.accession] = device_label(tags.device)

    folder = workspace.output("package", "grounded") / "bundle"
    drafts = zip(devices.values(), Predictor.load(folder).predict(map(Study, files.values())), strict=True)
    served = pd.DataFrame(
        {**draft.signals, "device": name} for name, draft in drafts if draft.status == "drafted"
    )
    reference = pd.DataFrame(Bundle.open(folder).reference)[served.columns]
    tables = (one.sort_values(["brightness", "contrast"], ignore_index=True) for one in (served, reference))
    pd.testing.assert_frame_equal(*tables, atol=0.05)
