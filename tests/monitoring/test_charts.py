from cxreport.monitoring.charts import readings


def test_a_finding_that_is_no_longer_stated_is_charted_at_zero(site):
    site.serve(site.studies(60).assign(cardiomegaly=0.0, lung_opacity=[1.0, 0.0] * 30))
    found = readings(site.monitor.check(60, now=site.now))
    assert (found["Findings stated", "Cardiomegaly"], found["Findings stated", "Lung Opacity"]) == (0, 0.5)
    assert ("Findings stated", "Fracture") not in found
