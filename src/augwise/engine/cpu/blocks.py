"""Memory for results. Fresh pages cost more to fault in than to fill, so large blocks are used again."""

import weakref
from collections import deque
from math import prod

import numpy as np

from augwise.engine.cpu.kernel.memory import CACHE_LINE

SMALLEST = 1 << 20  # under this, the allocator keeps freed memory itself
LARGEST = 1 << 27

_free: deque[memoryview] = deque(maxlen=4)  # its appends and pops are atomic, so threads and forks need no lock
_lent: dict[int, tuple[object, memoryview]] = {}  # `weakref.finalize` would do, in four times as long


def empty(shape: tuple[int, ...], dtype: np.dtype) -> np.ndarray:
    """As `numpy.empty`. A block returns once nothing refers to the array, a view of it or a tensor made from it."""
    size = prod(shape) * dtype.itemsize
    if not SMALLEST <= size <= LARGEST:
        return np.empty(shape, dtype)
    block = _take(size)
    # It is a memoryview, so NumPy makes `flat`, and not the block, the base of every later view.
    flat = np.frombuffer(block, dtype)
    watch = weakref.ref(flat, _give_back)
    _lent[id(watch)] = watch, block
    return flat.reshape(shape)


def _give_back(watch: "weakref.ref[np.ndarray]") -> None:
    _free.append(_lent.pop(id(watch))[1])


def _take(size: int) -> memoryview:
    for _ in range(len(_free)):
        try:
            block = _free.pop()
        except IndexError:
            break
        if len(block) == size:
            return block
        _free.appendleft(block)
    whole = np.empty(size + CACHE_LINE, np.uint8)
    return whole.data[-whole.ctypes.data % CACHE_LINE :][:size]
