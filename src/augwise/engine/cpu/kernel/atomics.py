"""What compiled threads need to share memory and to wait for each other."""

import ctypes
import platform
from typing import Any

from llvmlite import ir
from numba.core import types

from augwise.engine.cpu.kernel.lanes import I32, call_llvm
from augwise.engine.cpu.kernel.memory import BYTE, INDEX, Call, define

_ORDER = "seq_cst"


def _item(call: Call) -> ir.Value:
    return call.builder.gep(call.array(0).data, [call.index(1)])


def _changer(how: str) -> Any:
    def emit(call: Call) -> ir.Value:
        value = call.context.cast(call.builder, call.values[2], call.types[2], call.result)
        return call.builder.atomic_rmw(how, _item(call), value, _ORDER)

    return define(lambda array, i, value: array.dtype, emit)


def _emit_advance(call: Call) -> ir.Value:
    builder, seen = call.builder, call.index(2)
    return builder.extract_value(builder.cmpxchg(_item(call), seen, builder.add(seen, INDEX(1)), _ORDER), 1)


def _emit_pause(call: Call) -> None:
    if platform.machine() in ("x86_64", "AMD64"):
        call_llvm(call.builder, "llvm.x86.sse2.pause", ir.VoidType())


swap, add = _changer("xchg"), _changer("add")  # (array, i, value). Both give what array[i] was.
# For int64: peek(array, i) reads afresh, and advance(array, i, seen) adds 1 if array[i] is still `seen`, and says so.
peek = define(lambda array, i: types.int64, lambda call: call.builder.load_atomic(_item(call), _ORDER, 8, typ=INDEX))
advance = define(lambda array, i, seen: types.boolean, _emit_advance)
pause = define(lambda: types.none, _emit_pause)


def new_bell() -> int:
    """One of CPython's own locks, held. They need no GIL, and exist wherever Python does. It is never freed."""
    bell: int = ctypes.PYFUNCTYPE(ctypes.c_void_p)(("PyThread_allocate_lock", ctypes.pythonapi))()
    ctypes.pythonapi.PyThread_acquire_lock(ctypes.c_void_p(bell), 1)
    return bell


def _emit_ring(call: Call) -> None:
    bell = call.builder.inttoptr(call.index(0), BYTE.as_pointer())
    call_llvm(call.builder, "PyThread_release_lock", ir.VoidType(), bell)


def _emit_sleep(call: Call) -> None:
    bell = call.builder.inttoptr(call.index(0), BYTE.as_pointer())
    call_llvm(call.builder, "PyThread_acquire_lock", I32, bell, I32(1))


# A bell must be rung exactly once for each sleep, before it or during it.
ring, sleep_until_rung = define(lambda bell: types.none, _emit_ring), define(lambda bell: types.none, _emit_sleep)
