"""The key of a call that was given none: (rank, PyTorch's worker seed, call count)."""

import itertools
import os
import sys
import zlib
from collections.abc import Iterator
from functools import cache


def in_loader_worker() -> bool:
    return _worker_seed() is not None


def _worker_seed() -> int | None:
    worker = getattr(sys.modules.get("torch.utils.data"), "get_worker_info", lambda: None)()
    return worker.seed if worker else None


def _rank() -> int:
    distributed = sys.modules.get("torch.distributed")
    if distributed and getattr(distributed, "is_initialized", bool)():  # it has none where it isn't built in
        return int(distributed.get_rank())
    return int(next(filter(None, map(os.environ.get, ("RANK", "SLURM_PROCID", "LOCAL_RANK"))), 0))


@cache
def _process() -> tuple[int, int, Iterator[int] | None]:
    """The rank, what tells this process from its siblings, and its own call counter if it needs one."""
    seed, pools = _worker_seed(), sys.modules.get("multiprocessing")
    if seed is None and pools and pools.parent_process():
        # Any other pool has no seed to offer, and may get a fresh copy of the pipeline with each task.
        return _rank(), zlib.crc32(pools.current_process().name.encode()), itertools.count()
    return _rank(), seed or 0, None


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_process.cache_clear)


def next_key(calls: Iterator[int], entropy: int) -> tuple[int, int, int]:
    """`calls` counts the pipeline's calls. `entropy` is 0 for a pipeline with a seed."""
    rank, worker, own_calls = _process()
    return rank, worker ^ entropy, next(own_calls or calls)
