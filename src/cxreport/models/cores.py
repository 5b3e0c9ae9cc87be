"""An item on each core, which scales better than every core on one item, whose many small steps each sync."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

import torch


def across_cores[T, R](function: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """Results in order, on as many threads as torch may use. A call inside another stays on its thread."""
    cores = torch.get_num_threads()
    if min(cores, len(items)) < 2:
        return [function(item) for item in items]
    try:
        with ThreadPoolExecutor(cores, initializer=torch.set_num_threads, initargs=(1,)) as threads:
            return list(threads.map(function, items))
    finally:
        torch.set_num_threads(cores)
