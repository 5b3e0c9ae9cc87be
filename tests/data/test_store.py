import json
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cxreport.data import journal
from cxreport.data.store import ArrayStore
from cxreport.errors import CxreportError


def open_store(root, recipe="plain"):
    return ArrayStore(root, recipe, (2, 3), np.float16)


def rows(*values):
    return np.array(values, np.float16).reshape(-1, 1, 1) * np.ones((2, 3), np.float16)


@given(st.lists(st.lists(st.integers(0, 999), max_size=5), max_size=3), st.randoms())
def test_rows_come_back_by_key_in_any_order(tmp_path_factory, shards, random):
    store = open_store(tmp_path_factory.mktemp("store"))
    for shard in shards:
        store.append([str(value) for value in shard], rows(*shard))
    values = [value for shard in shards for value in shard]
    random.shuffle(values)
    copy = pickle.loads(pickle.dumps(store))
    assert np.array_equal(copy.get([str(value) for value in values]), rows(*values))


def test_writers_see_each_other_but_not_other_recipes(tmp_path):
    one, two = open_store(tmp_path), open_store(tmp_path)
    one.append(["a"], rows(1))
    assert two.missing(["b", "a", "b"]) == ["b"]
    one.append(["b"], rows(2))
    assert two.get(["b"])[0, 0, 0] == 2
    assert open_store(tmp_path, "other").missing(["a"]) == ["a"]


@pytest.mark.parametrize("keep_bytes", [None, 0, 20, -1])
def test_a_lost_or_cut_shard_is_missing_and_changes_the_generation(tmp_path, keep_bytes):
    before = journal.generation(tmp_path)
    open_store(tmp_path).append(["a"], rows(1))
    assert journal.generation(tmp_path) == before
    [shard] = tmp_path.rglob("*.shard")
    if keep_bytes is None:
        shard.unlink()
    else:
        shard.write_bytes(shard.read_bytes()[:keep_bytes])
    with pytest.raises(CxreportError, match="cxreport run"):
        open_store(tmp_path).get(["a"])
    assert before != journal.generation(tmp_path) == journal.generation(tmp_path)


def test_keep_only_frees_the_other_rows(tmp_path):
    store = open_store(tmp_path)
    store.append(["a", "b"], rows(1, 2))
    store.append(["c"], rows(3))
    store.keep_only({"b"})
    assert open_store(tmp_path).missing("abc") == ["a", "c"]
    assert np.array_equal(store.get(["b"]), rows(2))


def test_a_newer_format_is_refused(tmp_path):
    store = open_store(tmp_path)
    store.append(["a"], rows(1))
    (store.folder / "store.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(CxreportError, match="newer"):
        open_store(tmp_path)
