"""Lets threads take turns in Python without sleeping.

A thread that finds the GIL taken sleeps, and waking it can take longer than a whole pass. So a kernel that ends first
spins, briefly, until the thread in Python has started its own kernel. The flag is only a hint: a stale one costs
one short spin.
"""

import platform

import numpy as np
from llvmlite import ir
from numba.core import types

from augwise.engine.cpu.kernel.lanes import call_llvm, inline
from augwise.engine.cpu.kernel.memory import BYTE, Call, define

IN_PYTHON = np.zeros(1, np.uint8)
_MOST_SPINS = 3000  # about 60 microseconds


def _emit_swap(call: Call) -> ir.Value:
    return call.builder.atomic_rmw("xchg", call.array(0).data, call.builder.trunc(call.index(1), BYTE), "seq_cst")


def _emit_pause(call: Call) -> None:
    if platform.machine() in ("x86_64", "AMD64"):
        call_llvm(call.builder, "llvm.x86.sse2.pause", ir.VoidType())


_swap = define(lambda flag, value: types.uint8, _emit_swap)
_pause = define(lambda: types.none, _emit_pause)


@inline
def leave_python(flag: np.ndarray) -> None:
    _swap(flag, 0)


@inline
def wait_for_python(flag: np.ndarray) -> None:
    for _ in range(_MOST_SPINS):
        if not _swap(flag, 1):
            return
        _pause()
