import shutil

import pytest
from exports import REPORT, add_exam, run_ingest, write_hospital, write_table

from cxreport.data import decoding, reader
from cxreport.data.store import image_store
from cxreport.data.workers import Workers
from cxreport.settings import Limits


@pytest.fixture
def decoded(monkeypatch):
    """The study folders of the files that get decoded."""
    folders, read = [], decoding.read_radiograph

    def spy(path, *arguments):
        folders.append(path.parent.name)
        return read(path, *arguments)

    monkeypatch.setattr(decoding, "read_radiograph", spy)
    return folders


def test_a_rerun_decodes_only_new_and_changed_files_and_equals_a_fresh_run(tmp_path, decoded):
    export = write_hospital(tmp_path / "export", 3)
    run_ingest(tmp_path / "out", export)
    add_exam(export, 2, seed=200)
    add_exam(export, 4)
    rows = [("000001", "IMPRESSION: Small left effusion."), *((f"00000{n}", REPORT) for n in (2, 3, 4))]
    write_table(export / "reports.csv", ["Accession", "Report"], rows)
    decoded.clear()
    again = run_ingest(tmp_path / "out", export)
    assert sorted(decoded) == ["ST2", "ST4"]
    assert "Small left effusion." in set(again.studies["impression"])
    assert again.summary == run_ingest(tmp_path / "fresh", export).summary


@pytest.mark.parametrize(("package", "expected"), [("cxreport.text", []), ("cxreport.imaging", ["ST1"])])
def test_images_are_decoded_again_only_by_new_image_code(tmp_path, monkeypatch, decoded, package, expected):
    export = write_hospital(tmp_path / "export", 1)
    run_ingest(tmp_path / "out", export)
    decoded.clear()
    installed = reader.code_fingerprint
    monkeypatch.setattr(
        reader, "code_fingerprint", lambda module: "new" if module.startswith(package) else installed(module)
    )
    run_ingest(tmp_path / "out", export)
    assert decoded == expected


def test_default_limits_that_are_spelt_out_decode_nothing_again(tmp_path, decoded):
    export = write_hospital(tmp_path / "export", 1)
    run_ingest(tmp_path / "out", export)
    run_ingest(tmp_path / "out", export, limits=Limits(**Limits().model_dump()))
    assert decoded == ["ST1"]


def test_a_lost_shard_is_rebuilt(tmp_path):
    export = write_hospital(tmp_path / "export", 2)
    run_ingest(tmp_path / "out", export)
    shutil.rmtree(tmp_path / "out/.cxreport/stores")
    result = run_ingest(tmp_path / "out", export)
    store = image_store(tmp_path / "out/.cxreport", result.summary.pixels)
    assert store.get(list(result.studies["images"].explode())).shape == (2, 32, 32)


def test_a_file_that_could_not_be_read_is_tried_again(tmp_path, monkeypatch):
    export = write_hospital(tmp_path / "export", 2)
    read = decoding.read_radiograph
    with monkeypatch.context() as outage:
        outage.setattr(
            decoding, "read_radiograph", lambda p, *a: read(p / "gone" if "ST1" in p.parts else p, *a)
        )
        assert run_ingest(tmp_path / "out", export).summary.rejected["unreadable_file"] == 1
    assert run_ingest(tmp_path / "out", export).summary.studies == 2


def test_a_study_that_kills_its_worker_is_rejected_alone(tmp_path, monkeypatch):
    def map_dying_on_study_2(self, function, tasks, crashed):
        for task in tasks:
            dies = any("ST2" in image.file.path for job in task.jobs for image in getattr(job, "images", []))
            yield crashed(task) if dies else function(task)

    monkeypatch.setattr(Workers, "map", map_dying_on_study_2)
    result = run_ingest(tmp_path / "out", write_hospital(tmp_path / "export", 3))
    assert result.summary.studies == 2
    assert result.summary.rejected == {"crashed_the_reader": 1, "no_usable_image": 1}


def test_an_interrupted_run_keeps_what_it_had_committed(tmp_path, monkeypatch, decoded):
    export = write_hospital(tmp_path / "export", 5)
    monkeypatch.setattr(reader, "_TASK_JOBS", 1)
    monkeypatch.setattr(reader, "_SHARD_BYTES", 2 * 32 * 32)
    read = decoding.read_radiograph

    def interrupt_the_fourth(*arguments):
        if len(decoded) == 3:
            raise KeyboardInterrupt
        return read(*arguments)

    with monkeypatch.context() as first, pytest.raises(KeyboardInterrupt):
        first.setattr(decoding, "read_radiograph", interrupt_the_fourth)
        run_ingest(tmp_path / "out", export)
    decoded.clear()
    assert run_ingest(tmp_path / "out", export).summary.studies == 5
    assert decoded == ["ST3", "ST4", "ST5"]
