"""One pool for every pipeline's batches. Kernels release the GIL, so plain threads run them side by side."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache
from numbers import Integral

from augwise.errors import InputError
from augwise.pipeline.calls import in_loader_worker


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(max(cores(), 8), thread_name_prefix="augwise")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)  # a child inherits the pool, but not its threads


def count_threads(threads: int | None) -> int:
    """By default up to eight cores, but inside a DataLoader worker its own thread alone."""
    if threads is None:
        return 1 if in_loader_worker() else min(cores(), 8)
    if not isinstance(threads, Integral) or threads < 1:
        raise InputError(f"threads must be at least 1, and a whole number, not {threads!r}.")
    return threads


def for_each(work: Callable[[int], None], indices: range, threads: int | None) -> None:
    waiting = iter(indices)

    def drain() -> None:
        for index in waiting:
            work(index)

    others = [_pool().submit(drain) for _ in range(min(count_threads(threads), len(indices)) - 1)]
    try:
        drain()
    finally:
        wait([other for other in others if not other.cancel()])
    for other in others:
        if not other.cancelled():
            other.result()
