"""A long-lived process that holds one library's `Bench`, and the handle that drives it."""

import os
import subprocess
import sys
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from typing import Any

from benchmarks.bench import Bench
from benchmarks.environments import ROOT, python_for
from benchmarks.libraries import Unsupported

ENVIRONMENT = {
    **dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), "1"),
    "NO_ALBUMENTATIONS_UPDATE": "1",
    "ALBUMENTATIONS_NO_TELEMETRY": "1",
    # glibc keeps freed frames, as it learns to in a long run. Otherwise page faults depend on what ran before.
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(1 << 30),
}


class Worker:
    """Calls to it raise `Unsupported`, with the reason, whatever went wrong on the other side."""

    def __init__(self, library: str, pinned: bool = True, **environment: str) -> None:
        self.library = library
        self.connection, theirs = Pipe()
        # Warnings and tracebacks quote source lines, and AlbumentationsX's must stay unread.
        command = [str(python_for(library)), "-W", "ignore", "-m", __name__, library, str(theirs.fileno())]
        self.process = subprocess.Popen(
            command, cwd=ROOT, env=os.environ | ENVIRONMENT | environment, pass_fds=[theirs.fileno()], stdout=sys.stderr
        )
        theirs.close()
        self.pinned = pinned and hasattr(os, "sched_setaffinity")

    def send(self, method: str, *args: Any) -> None:
        if self.pinned:  # not sooner, so that workers import side by side
            os.sched_setaffinity(self.process.pid, {max(os.sched_getaffinity(0))})
            self.pinned = False
        try:
            self.connection.send((method, args))
        except OSError:
            raise Unsupported("its process died") from None

    def receive(self) -> Any:
        try:
            reply = self.connection.recv()
        except (EOFError, OSError):
            raise Unsupported("its process died") from None
        if isinstance(reply, Unsupported):
            raise reply
        return reply

    def ask(self, method: str, *args: Any) -> Any:
        self.send(method, *args)
        return self.receive()

    def __enter__(self) -> "Worker":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()
        self.connection.close()


def _reason(error: Exception) -> Unsupported:
    if isinstance(error, Unsupported):
        return error
    return Unsupported(f"{type(error).__name__}: {' '.join(str(error).split())[:160]}")


def _serve(library: str, connection: Connection) -> None:
    bench: Bench | Unsupported
    try:
        bench = Bench(library)
    except Exception as error:
        bench = _reason(error)
    while True:
        try:
            method, args = connection.recv()
        except EOFError:
            return
        try:
            connection.send(bench if isinstance(bench, Unsupported) else getattr(bench, method)(*args))
        except Exception as error:
            connection.send(_reason(error))


if __name__ == "__main__":
    sys.tracebacklimit = 0
    _serve(sys.argv[1], Connection(int(sys.argv[2])))
