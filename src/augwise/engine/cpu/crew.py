"""Threads that run the launches of a batch while its own thread describes further ones.

They stay in compiled code for good. Threads that each did a small sample's Python would queue for the GIL, and drag the
interpreter's objects from cache to cache, which can make two of them slower than one.
"""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import numpy as np

from augwise.engine.cpu.kernel import tickets as T
from augwise.engine.cpu.kernel.atomics import new_bell
from augwise.engine.cpu.launch import Arguments, call_kernel

_NAP = 1e-4  # seconds
_MOST_HELD = 1 << 23  # bytes of overlays, fields and curves that may wait
_SCRATCH = 5 << 20  # bytes for each thread, of which only the pages that are used take memory


class Crew:
    def __init__(self) -> None:
        self.busy = threading.RLock()  # so that an interrupt which leaves it held doesn't lock its own thread out
        self._post, self._serve = T.posting().call, T.serving().call
        self._board, self._scratch = np.zeros(T.SIZE, np.int64), np.empty(_SCRATCH, np.uint8)
        self._helpers = self._held = 0
        self._posted: list[Arguments] = []  # keeps their buffers alive, even past an interrupt

    def call_up(self, helpers: int) -> None:
        for number in range(self._helpers, helpers):
            self._board[T.BELLS + number], self._helpers = new_bell(), number + 1
            arguments = number, threading.get_native_id()
            threading.Thread(target=self._help, args=arguments, name="augwise-crew", daemon=True).start()
        self._board[T.HELPERS], self._board[T.RESTING] = helpers, 0

    def make_way(self) -> None:
        """Helpers then sleep as soon as no launch waits, and so leave their cores to other threads."""
        self._board[T.RESTING] = 1

    def _help(self, number: int, poster: int) -> None:
        if threading.get_native_id() != poster:  # under gevent it is no thread, and would never hand back
            self._serve(self._board, np.empty_like(self._scratch), number)

    @property
    def behind(self) -> bool:
        """Whether every helper has a further launch waiting."""
        return bool(self._board[T.POSTED] - self._board[T.TAKEN] >= self._board[T.HELPERS])

    def post(self, arguments: Arguments) -> None:
        """As `call_kernel`, but the result is there only after `wait_for` or `finish`."""
        if len(self._posted) == T.SLOTS or self._held > _MOST_HELD:
            self.finish()
        kernel, given = arguments
        self._held += given[2].nbytes
        self._posted.append(arguments)
        self._post(self._board, kernel.address, given)

    @property
    def launches(self) -> int:
        """How many were ever posted."""
        return int(self._board[T.POSTED])

    def finish(self) -> None:
        self.wait_for(self.launches)

    def wait_for(self, count: int) -> None:
        """Takes its share of the launches, until the first `count` that were ever posted are done."""
        board, first = self._board, self.launches - len(self._posted)
        board[T.AWAITED] = end = max(count, first)
        while not self._serve(board, self._scratch, T.POSTER):
            time.sleep(_NAP)
        done, self._posted = self._posted[: end - first], self._posted[end - first :]
        if not self._posted:
            self._held = 0
        if board[T.REFUSED]:  # they need more scratch memory than the crew has
            board[T.REFUSED] = 0
            for ticket, arguments in enumerate(done, first):
                if board[T.slot_of(ticket) + T.RESULT]:
                    call_kernel(arguments)


_crew = cache(Crew)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_crew.cache_clear)  # a child inherits the crew, but not its threads


@contextmanager
def helped_by(helpers: int) -> Iterator[Crew | None]:
    """The crew, whose launches are done when the block ends. None while it serves another batch."""
    crew = _crew()
    if not crew.busy.acquire(blocking=False):
        yield None
        return
    try:
        crew.call_up(min(helpers, T.MOST_HELPERS))
        try:
            yield crew
        finally:
            crew.finish()
    finally:
        crew.busy.release()
