"""Where trials run: in this process, in local worker processes, or on a Dask cluster. Each is an `Executor`."""

import logging
import os
import queue
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import loky
import psutil

from augwise.errors import InputError

log = logging.getLogger(__name__)

_MEMORY_PER_WORKER = 2 << 30


@dataclass(frozen=True)
class Workers:
    executor: Executor
    count: Callable[[], int]
    """How many trials can run at once. A cluster's size may change."""
    threads: int


@contextmanager
def started(workers: int | None, scheduler: str | None, device: str | None, trials: int) -> Iterator[Workers]:
    """One thread for each trial and a trial on each core: small models gain little from more threads.

    A thread count changes rounding, so it is 1, as on a cluster, unless something else holds the workers back.
    """
    if scheduler:
        with _cluster(scheduler) as (executor, size):
            yield Workers(executor, lambda: min(size(), workers or sys.maxsize), 1)
        return
    cores, gpus = loky.cpu_count(), _gpus(device)
    room = max(1, psutil.virtual_memory().available // _MEMORY_PER_WORKER)
    count = workers or min(trials, room, len(gpus) or cores)
    threads = max(1, cores // count) if gpus or count < min(trials, cores) else 1
    executor = _InProcess() if workers == 1 else _Processes([gpus[i % len(gpus)] if gpus else {} for i in range(count)])
    try:
        yield Workers(executor, lambda: count, threads)
    finally:
        executor.shutdown(cancel_futures=True)


def _gpus(device: str | None) -> list[dict[str, str]]:
    """For each accelerator to use, the environment that gives a worker that one."""
    if device not in (None, "cuda"):
        return [] if device == "cpu" else [{}]
    import torch

    if not torch.cuda.is_available():
        return [{}] if torch.backends.mps.is_available() else []
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    names = visible.split(",") if visible else map(str, range(torch.cuda.device_count()))
    return [{"CUDA_VISIBLE_DEVICES": name} for name in names]


class _InProcess(Executor):
    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future:
        future: Future = Future()
        try:
            future.set_result(fn(*args, **kwargs))
        except Exception as error:
            future.set_exception(error)
        return future


class _Processes(Executor):
    """A pool of one process for each worker, since a process that dies breaks its whole pool."""

    def __init__(self, environments: list[dict[str, str]]) -> None:
        self._environments = environments
        self._pools = [self._pool(environment) for environment in environments]
        self._free: queue.SimpleQueue[int] = queue.SimpleQueue()
        for worker in range(len(environments)):
            self._free.put(worker)
        self._waiters = ThreadPoolExecutor(len(environments))
        self._closed = False

    @staticmethod
    def _pool(environment: dict[str, str]) -> loky.ProcessPoolExecutor:
        quiet = {"OPENBLAS_NUM_THREADS": "1", "HF_HUB_DISABLE_PROGRESS_BARS": "1"}
        return loky.ProcessPoolExecutor(1, initializer=_follow, initargs=(os.getpid(),), env=quiet | environment)

    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future:
        return self._waiters.submit(self._call, fn, args, kwargs)

    def _call(self, fn: Callable[..., Any], args: tuple, kwargs: dict[str, Any]) -> Any:
        worker = self._free.get()
        try:
            for _ in range(2):
                try:
                    return self._pools[worker].submit(fn, *args, **kwargs).result()
                except loky.BrokenProcessPool:
                    if self._closed:
                        raise
                    self._pools[worker] = self._pool(self._environments[worker])
            raise RuntimeError("Its worker process died twice. If memory ran out, lower --workers or --batch-size.")
        finally:
            self._free.put(worker)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._closed = True
        self._waiters.shutdown(wait=False, cancel_futures=cancel_futures)
        for pool in self._pools:
            pool.shutdown(wait=wait, kill_workers=cancel_futures)


def _follow(parent: int) -> None:
    """Leaves Ctrl-C to the parent, and ends this worker when the parent is gone."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.dup2(2, 1)  # Standard output is for the command's result alone.

    def watch() -> None:
        while psutil.Process().ppid() == parent and psutil.pid_exists(parent):
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def _cluster(address: str) -> Iterator[tuple[Executor, Callable[[], int]]]:
    from distributed import Client

    try:
        client = Client(address, timeout=15, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"--scheduler {address}: no Dask scheduler answers there ({error}).") from None

    def size() -> int:
        """Asked before each trial is sent, since workers come and go."""
        threads = client.nthreads().values()
        # A trial seeds PyTorch's global generator, so two in one process would spoil each other.
        if max(threads, default=1) > 1:
            raise InputError(f"--scheduler {address}: its workers have several threads. Start them with --nthreads 1.")
        return max(1, len(threads))

    with client:
        if not client.nthreads():
            log.info("Waiting for a worker to join the scheduler at %s.", address)
            client.wait_for_workers(1)
        yield client.get_executor(pure=False), size
