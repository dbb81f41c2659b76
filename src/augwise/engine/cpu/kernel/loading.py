"""Turns a kernel's entry point into machine code, once."""

import gc
import hashlib
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from augwise.engine.compiling import jit
from augwise.engine.cpu.kernel.lanes import CHECK_BOUNDS
from augwise.engine.cpu.kernel.layout import DTYPES

_lock = threading.Lock()
if hasattr(os, "register_at_fork"):  # a child would wait for ever for a compilation that another thread had begun
    os.register_at_fork(before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release)


class Compiled(NamedTuple):
    call: Callable[..., Any]
    address: int  # for other compiled code to call, by Numba's convention


@contextmanager
def _without_collecting() -> Iterator[None]:
    """Numba makes millions of objects, and searching them for cycles would take a tenth of its time."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if collecting:
            gc.enable()


def on_first_use(entry: Callable[[str], Callable[..., Any]], signature: Any, **options: Any) -> Callable[[], Compiled]:
    """A function that gives the compiled code. That checks no types, so arguments must match the signature exactly.

    Numba keys its cache on closures, but notices edits to one file only. So `entry` is given a digest of this whole
    folder, and returns a function that closes over it.
    """

    @cache
    def build() -> Compiled:
        digest = hashlib.sha256(b"checked" if CHECK_BOUNDS else b"")
        for path in sorted(Path(__file__).parent.glob("*.py")):
            digest.update(path.read_bytes())
        function = jit(entry(digest.hexdigest()), **options)
        with _without_collecting():
            call, code = function.compile(signature), function.get_compile_result(signature)
        return Compiled(call, code.library.get_pointer_to_function(code.fndesc.llvm_func_name))

    @cache
    def get() -> Compiled:
        with _lock:  # threads that arrive together would each compile
            return build()

    return get


def for_each_dtype(
    entry: Callable[[Any, str], Callable[..., Any]], signature: Any, **options: Any
) -> dict[np.dtype, Callable[[], Compiled]]:
    """As `on_first_use`, for an entry that is also given a NumPy scalar type. Few users need more than one."""

    def typed(dtype: np.dtype, sources: str) -> Callable[..., Any]:
        function = entry(dtype.type, sources)
        function.__qualname__ += f"_{dtype}"  # or they would share a symbol, and a cache file that has no lock
        return function

    return {dtype: on_first_use(partial(typed, dtype), signature, **options) for dtype in DTYPES}
