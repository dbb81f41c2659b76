"""Turns a kernel's entry point into machine code, once."""

import hashlib
import threading
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from augwise.engine.compiling import jit
from augwise.engine.cpu.kernel.lanes import CHECK_BOUNDS

_lock = threading.Lock()


def on_first_use(entry: Callable[[str], Callable[..., Any]], signature: Any, **options: Any) -> Callable[[], Any]:
    """A function that gives the compiled code. That checks no types, so arguments must match the signature exactly.

    Numba keys its cache on closures, but notices edits to one file only. So `entry` is given a digest of this whole
    folder, and returns a function that closes over it.
    """

    @cache
    def build() -> Any:
        digest = hashlib.sha256(b"checked" if CHECK_BOUNDS else b"")
        for path in sorted(Path(__file__).parent.glob("*.py")):
            digest.update(path.read_bytes())
        return jit(entry(digest.hexdigest()), **options).compile(signature)

    @cache
    def get() -> Any:
        with _lock:  # threads that arrive together would each compile
            return build()

    return get
