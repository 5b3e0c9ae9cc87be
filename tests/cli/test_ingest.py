import json

import pytest
from canary import canaries_in, leaks, write_canary_export
from exports import run_ingest, write_hospital
from programs import cxreport, dvc

from cxreport import params

pytestmark = pytest.mark.integration


def test_a_dask_cluster_gives_the_same_manifest_as_local_processes(tmp_path):
    from distributed import LocalCluster

    export = write_hospital(tmp_path / "export", 140)
    printed = json.loads(
        cxreport("ingest", export, "--out", tmp_path / "a", "--set", "pixels.size=32").stdout
    )
    assert printed == json.loads((tmp_path / "a/summary.json").read_text())
    assert (printed["studies"], printed["images"], printed["rejected"]) == (140, 140, {})

    (tmp_path / "b/.cxreport").mkdir(parents=True)
    (tmp_path / "a/.cxreport/site.key").rename(tmp_path / "b/.cxreport/site.key")
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        run_ingest(tmp_path / "b", export, workers={"scheduler": cluster.scheduler_address})
        assert cluster.scheduler.n_tasks == 4  # two batches of headers, and two of studies
    for name in ("studies.parquet", "images.parquet", "summary.json"):
        assert (tmp_path / "a" / name).read_bytes() == (tmp_path / "b" / name).read_bytes()


def test_dvc_records_no_identity_and_rebuilds_a_lost_shard(tmp_path):
    export, workspace = write_canary_export(tmp_path / "export", studies=4), tmp_path / "workspace"
    cxreport("init", workspace)
    data = {"path": str(export), "workers": {"processes": 1}}
    params.save(params.overlay(params.Params(), {"data": data}), workspace / "params.yaml")
    log = dvc("repro", "ingest", cwd=workspace)
    assert canaries_in((log.stdout + log.stderr).encode()) == []
    assert leaks(workspace) == {}

    [shard] = workspace.rglob("*.shard")
    shard.unlink()
    dvc("repro", "ingest", cwd=workspace)
    cxreport("gc", cwd=workspace)
    assert len(list(workspace.rglob("*.shard"))) == 1
