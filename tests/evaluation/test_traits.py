import pandas as pd

from cxreport.evaluation.traits import traits


def test_unknown_traits_join_no_group():
    studies = pd.DataFrame(
        {
            "views": [["frontal"], ["frontal", "lateral"], ["frontal", "frontal"]],
            "sex": ["F", None, "M"],
            "age": [39.9, None, 80],
            "device": [None, "Acme DR", None],
        }
    )
    assert traits(studies) == {
        "view": ["frontal only", "frontal and lateral", "frontal only"],
        "sex": ["female", None, "male"],
        "age": ["18 to 39", None, "80 and over"],
        "device": [None, "Acme DR", None],
    }
