import json
import multiprocessing
import os
import signal
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest
from bundles import sealed

from cxreport.errors import CxreportError
from cxreport.inference.bundle import Bundle
from cxreport.registry import promotion
from cxreport.registry.registry import Registry

fork = multiprocessing.get_context("fork")


@pytest.fixture
def registry(tmp_path):
    (tmp_path / "evidence").mkdir()
    return Registry(tmp_path / "registry")


def add(registry, label, name="vti"):
    home = registry.root.parent
    folder = home / f"bundle-{label}"
    bundle = Bundle.open(folder) if folder.exists() else sealed(folder, name, str(label).encode())
    return registry.add(bundle, home / "evidence")


def crown(registry, label):
    version = add(registry, label)
    promotion.force(registry, version, "a test")
    return version


def test_a_bundle_is_registered_once_and_the_registry_keeps_its_own_copy(registry, tmp_path):
    assert [add(registry, label).number for label in "aba"] == [1, 2, 1]
    (tmp_path / "bundle-b" / "weights.safetensors").unlink()
    assert Bundle.open(registry.find("vti").bundle).verify().version == "2"
    with zipfile.ZipFile(registry.find(2).mar) as mar:
        assert json.loads(mar.read("MAR-INF/MANIFEST.json"))["model"]["modelVersion"] == "2"
        assert mar.read("weights.safetensors") == b"b"


def test_a_new_champion_is_not_served_in_place_of_a_deployed_version(registry):
    first = crown(registry, "a")
    assert registry.serving() == first
    registry.deploy()
    crown(registry, "b")
    assert registry.serving() == first


def test_rollbacks_walk_back_through_the_deployments(registry):
    for label in "abc":
        crown(registry, label)
        registry.deploy()
    assert [registry.rollback().number, registry.rollback().number] == [2, 1]
    with pytest.raises(CxreportError, match="no earlier deployment"):
        registry.rollback()
    assert registry.serving().number == 1


def test_a_first_deployment_rolls_back_to_the_champion_before_it(registry):
    crown(registry, "a")
    crown(registry, "b")
    registry.deploy()
    assert registry.rollback().number == 1
    assert str(registry.history.events()[-1]).endswith("rolled back to version 1.")


def test_what_never_was_champion_cannot_be_deployed(registry):
    add(registry, "a")
    with pytest.raises(CxreportError, match="cxreport promote 1"):
        registry.deploy("1")


def test_forcing_needs_a_reason_and_records_it(registry):
    version = add(registry, "a")
    with pytest.raises(CxreportError, match="--reason"):
        promotion.force(registry, version, " ")
    promotion.force(registry, version, "for a demonstration")
    assert [(event.action, event.reasons) for event in registry.history.events()] == [
        ("forced", ["for a demonstration"])
    ]


def test_a_damaged_version_is_neither_promoted_nor_deployed(registry):
    version = crown(registry, "a")
    weights = version.bundle / "weights.safetensors"
    weights.chmod(0o600)
    weights.write_bytes(b"x")
    with pytest.raises(CxreportError, match="damaged"):
        registry.deploy()
    with pytest.raises(CxreportError, match="damaged"):
        promotion.force(registry, version, "a test")


def test_a_damaged_history_is_an_error_that_names_the_file(registry):
    crown(registry, "a")
    (registry.history.folder / "00000001.json").write_text("{")
    with pytest.raises(CxreportError, match=r"damaged at .*00000001\.json"):
        registry.champion()


def test_promotions_at_once_all_get_their_own_version_and_event(registry):
    with ThreadPoolExecutor(4) as writers:  # each opens the lock's file anew, as a process would
        list(writers.map(lambda label: crown(Registry(registry.root), label), range(4)))
    assert sorted(event.version for event in registry.history.events()) == [1, 2, 3, 4]
    assert {(one.bundle / "weights.safetensors").read_text() for one in registry.versions()} == set("0123")


def promote_until_killed(root, step):
    steps = count()

    def kill_before_a_change(event, _):
        if event in {"os.rename", "os.mkdir", "shutil.copyfile", "tempfile.mkstemp"} and next(steps) == step:
            os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(kill_before_a_change)
    crown(Registry(root), "b")


@pytest.mark.filterwarnings("ignore:.*use of fork")  # the child needs none of the other threads' locks
def test_a_kill_at_any_step_leaves_the_registry_whole(tmp_path):
    for step in count():
        (tmp_path / f"{step}" / "evidence").mkdir(parents=True)
        registry = Registry(tmp_path / f"{step}" / "registry")
        crown(registry, "a")
        sealed(registry.root.parent / "bundle-b", weights=b"b")
        writer = fork.Process(target=promote_until_killed, args=(registry.root, step))
        writer.start()
        writer.join()
        assert all(Bundle.open(one.bundle).verify() and one.mar.exists() for one in registry.versions())
        assert registry.champion().number == (1 if writer.exitcode else 2)
        assert crown(registry, "b").number == 2
        if not writer.exitcode:
            break
    assert step > 5


def test_an_archive_is_whole_whatever_the_workspace_is_called(tmp_path):
    home = tmp_path / "St Mary's, west [2]"
    (home / "evidence").mkdir(parents=True)
    with zipfile.ZipFile(add(Registry(home / "registry"), "a").mar) as mar:
        assert {"bundle.json", "weights.safetensors", "handler.py", "model-config.yaml"} < {*mar.namelist()}
