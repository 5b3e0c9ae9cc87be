import threading

import pytest
import torch

from cxreport.models.cores import across_cores


@pytest.fixture(autouse=True)
def two_cores():
    before = torch.get_num_threads()
    torch.set_num_threads(2)
    yield
    torch.set_num_threads(before)


def test_items_run_side_by_side_with_one_thread_each_and_come_back_in_order():
    both = threading.Barrier(2, timeout=60)

    def meet(item):
        both.wait()
        return item, torch.get_num_threads()

    assert across_cores(meet, "ab") == [("a", 1), ("b", 1)]


def test_a_call_inside_another_starts_no_more_threads():
    def threads_used(_):
        return {threading.get_ident(), *across_cores(lambda _: threading.get_ident(), "xy")}

    assert [len(used) for used in across_cores(threads_used, "ab")] == [1, 1]


def test_a_failure_is_raised_and_the_cores_are_given_back():
    with pytest.raises(ValueError, match="'b'"):
        across_cores(int, ["1", "b"])
    assert torch.get_num_threads() == 2
