"""Running a function over many files on all cores. Decoders release the GIL, so threads are enough."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from typing import TypeVar

from augwise.pipeline.threads import cores
from augwise.progress import track

T = TypeVar("T")
R = TypeVar("R")


def ahead(function: Callable[[T], R], items: Iterable[T], threads: int | None = None) -> Generator[R, None, None]:
    """Yields the results in order, while threads work on the next few. Memory stays bounded, however many there are."""
    threads = threads or cores()
    pending: deque[Future[R]] = deque()
    pool = ThreadPoolExecutor(threads, thread_name_prefix="augwise-data")
    try:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > threads + 1:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def each(function: Callable[[T], R], items: Sequence[T], label: str = "Reading") -> Generator[R, None, None]:
    """As `ahead`, with progress, and in small chunks where the items are many, to spread the cost of a hand-over."""
    size = min(max(len(items) // 256, 1), 16)
    starts = range(0, len(items), size)
    chunks = ahead(lambda start: [function(item) for item in items[start : start + size]], starts)
    with track(label, len(items)) as bar, closing(chunks):
        for results in chunks:
            yield from results
            bar.advance(len(results))
