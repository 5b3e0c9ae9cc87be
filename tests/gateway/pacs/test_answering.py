import asyncio
from types import SimpleNamespace

import pytest
from pacs import words
from pydicom import dcmread

from cxreport.data.phantoms.study import phantom_study
from cxreport.data.site_key import SiteKey
from cxreport.errors import CxreportError, Refusal
from cxreport.gateway.pacs import answering
from cxreport.gateway.pacs.settings import DicomSettings
from cxreport.gateway.pacs.spool import Spool
from cxreport.inference.draft import Refused
from cxreport.settings import Limits

FRONTAL = phantom_study(7, 0).files[0]
DAMAGED = b""


@pytest.fixture
def site(tmp_path):
    spool, logged = Spool(tmp_path, SiteKey(b"a key"), DicomSettings()), []

    def refuse(refusal, _):
        logged.append(refusal.code)
        return Refused.of(refusal)

    def answer():
        [study] = spool.studies
        asyncio.run(answering.Answering(spool, SimpleNamespace(refuse=refuse), Limits()).answer(study))
        return [dcmread(spool.path(study, file)) for file in spool.studies[study].record.outbox]

    def fail_ten_times(*images):
        for number, image in enumerate(images):
            spool.add("1", f"1.{number}", "PACS", image)
        for _ in range(10):
            with pytest.raises((Refusal, ZeroDivisionError)):
                answer()

    return SimpleNamespace(**locals())


def test_a_study_whose_selection_keeps_failing_is_refused(site, monkeypatch):
    monkeypatch.setattr(answering, "select", lambda _: 1 / 0)
    site.fail_ten_times(FRONTAL)
    [report] = site.answer()
    assert words(report).startswith("NO DRAFT (keeps_failing)")


def test_a_refusal_is_built_without_the_image_whose_header_fails_and_the_study_closes(site):
    site.fail_ten_times(DAMAGED, FRONTAL)
    [report] = site.answer()
    assert words(report).startswith("NO DRAFT (keeps_failing)")
    site.spool.update(*site.spool.studies, outbox=[])
    site.spool.close(*site.spool.studies)
    assert not site.spool.studies


def test_a_study_with_no_sound_header_waits_for_the_operator_and_fills_no_log(site):
    site.fail_ten_times(DAMAGED)
    with pytest.raises(CxreportError, match="No refusal can be built"):
        site.answer()
    assert site.spool.studies and not site.logged
