import re
from pathlib import Path

import pandas as pd

from cxreport.evaluation.reports import recency
from cxreport.evaluation.reports.recency import Recency
from cxreport.pages.render import render


def shown(validation, archive, drafted=0):
    found = Recency.of(pd.Series(validation, dtype=float), pd.Series(archive, dtype=float), drafted)
    html = render(Path(recency.__file__).with_name("page_recency.html"), recency=found)
    return " ".join(re.sub("<.*?>", "", html).split())


def test_the_page_says_how_far_validation_lags_the_archive_and_why():
    text = shown([2021, 2019, 2021, None], [2019, 2024], drafted=1200)
    assert "The newest validation study is from 2021, though the archive goes on to 2024." in text
    assert "1 from 2019, 2 from 2021, and 1 with no date." in text
    assert "Another 1,200 are left out" in text


def test_fresh_validation_data_gets_no_caveat():
    assert shown([2024], [2020, 2024]) == (
        "The newest validation study is from 2024. Studies by year: 1 from 2024."
    )


def test_undated_studies_are_not_passed_off_as_fresh():
    assert "age of the validation data is unknown" in shown([None, None], [None, None])
