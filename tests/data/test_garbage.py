import shutil

import numpy as np
from exports import run_ingest, write_hospital

from cxreport.data import decoding, garbage
from cxreport.data.store import ArrayStore, image_store
from cxreport.settings import Limits


def test_what_the_manifest_no_longer_names_is_freed_and_the_rest_is_not_decoded_again(tmp_path, monkeypatch):
    export, out = write_hospital(tmp_path / "export", 3), tmp_path / "out"
    private = out / ".cxreport"
    other_size = run_ingest(out, export, size=40).summary.pixels
    old = set(run_ingest(out, export).studies["images"].explode())
    features = ArrayStore(private / "stores", "features", (1,), np.float16)
    features.append(list(old), np.ones((3, 1)))
    shutil.rmtree(export / "DICOM/ST3")
    result = run_ingest(out, export)
    kept = set(result.studies["images"].explode())

    garbage.collect(private, kept, result.summary.pixels, Limits(), features)

    assert image_store(private, result.summary.pixels).missing(old) == features.missing(old) == [*old - kept]
    assert not image_store(private, other_size).folder.exists()
    monkeypatch.delattr(decoding, "read_radiograph")
    assert run_ingest(out, export).summary == result.summary
