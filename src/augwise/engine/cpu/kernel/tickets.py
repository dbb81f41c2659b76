"""Launches that wait on a shared board, and the compiled loop in which threads take and run them without the GIL.

One thread posts, and takes its share once it has posted all. Its helpers are only ever a help: if none wakes, it runs
every launch itself.
"""

from collections.abc import Callable

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types

from augwise.engine.cpu.kernel.atomics import add, advance, pause, peek, ring, sleep_until_rung, swap
from augwise.engine.cpu.kernel.buffers import Memory
from augwise.engine.cpu.kernel.entry import SIGNATURE
from augwise.engine.cpu.kernel.lanes import OPTIONS, inline
from augwise.engine.cpu.kernel.loading import on_first_use
from augwise.engine.cpu.kernel.memory import Call, define, rest, rest_as

Array = np.ndarray

# The board is int64. Counts that different threads write lie a cache line apart.
HELPERS, RESTING, POSTED, TAKEN = 0, 1, 8, 16
AWAITED, DONE, REFUSED = 24, 25, 26  # the poster's own. Every launch before number DONE has ended
MOST_HELPERS = 64
ASLEEP = 32  # a flag for each helper, and then each one's bell
BELLS = ASLEEP + MOST_HELPERS
# A slot has a kernel's arguments up to its scratch memory, its address and result, and a flag that only it sees.
SLOTS_AT, SLOTS, SLOT = BELLS + MOST_HELPERS, 256, 80
KERNEL, RESULT, OWN_FLAG = range(SLOT - 3, SLOT)
SIZE = SLOTS_AT + SLOTS * SLOT

_PENDING = -1  # in place of a result
POSTER = -1  # in place of a helper's number
_MOST_SPINS = 10_000  # about 200 microseconds
_POSTED = types.Tuple(SIGNATURE.args[:-2])


def _arguments_in(call: Call) -> ir.Value:
    kind = call.context.get_value_type(_POSTED)
    assert call.context.get_abi_sizeof(kind) <= 8 * KERNEL
    return call.builder.bitcast(call.array(0).data, kind.as_pointer())


def _emit_fill(call: Call) -> None:
    call.builder.store(call.values[1], _arguments_in(call))


def _emit_run(call: Call) -> ir.Value:
    """Through its address, since Numba would optimise the whole kernel again for a caller that names it."""
    builder, convention = call.builder, call.context.call_conv
    kind = convention.get_function_type(SIGNATURE.return_type, SIGNATURE.args)
    arguments = [*cgutils.unpack_tuple(builder, builder.load(_arguments_in(call))), *call.values[2:]]
    kernel = builder.inttoptr(call.index(1), kind.as_pointer())
    status, result = convention.call_function(builder, kernel, SIGNATURE.return_type, SIGNATURE.args, arguments)
    return builder.select(status.is_error, result.type(1), result)


_fill = define(lambda slot, arguments: types.none, _emit_fill)
_run = define(lambda slot, kernel, scratch, flag: types.int64, _emit_run)  # not 0 unless the launch is done


@inline
def slot_of(ticket: int) -> int:
    return SLOTS_AT + ticket % SLOTS * SLOT


def _poster(sources: str) -> Callable[..., None]:
    def post(board: Array, kernel: int, arguments: tuple[object, ...]) -> None:
        """The caller keeps the buffers alive, and posts no more than SLOTS before it sees them done."""
        sources  # noqa: B018
        ticket = board[POSTED]
        _fill(rest(board, slot_of(ticket)), arguments)
        board[slot_of(ticket) + KERNEL], board[slot_of(ticket) + RESULT] = kernel, _PENDING
        add(board, POSTED, 1)
        # A further helper is woken only if those awake are behind, so that none spins for want of work.
        behind = peek(board, TAKEN) < ticket
        for helper in range(board[HELPERS] if behind else 1):
            if peek(board, ASLEEP + helper) and swap(board, ASLEEP + helper, 0):
                ring(board[BELLS + helper])
                return

    return post


@inline
def _caught_up(board: Array) -> bool:
    while board[DONE] < board[AWAITED]:
        result = peek(board, slot_of(board[DONE]) + RESULT)
        if result == _PENDING:
            return False
        board[DONE] += 1
        board[REFUSED] += result != 0
    return True


def _server(sources: str) -> Callable[..., bool]:
    def serve(board: Array, scratch: Array, helper: int) -> bool:
        """Runs launches. A helper never returns. The poster says whether the AWAITED are done, or gives up."""
        sources  # noqa: B018
        spins = 0
        while True:
            if helper == POSTER and _caught_up(board):
                return True
            ticket, wanted = peek(board, TAKEN), helper < peek(board, HELPERS)
            if wanted and ticket < peek(board, POSTED):
                if advance(board, TAKEN, ticket):
                    slot, spins = rest(board, slot_of(ticket)), 0
                    swap(slot, RESULT, _run(slot, slot[KERNEL], scratch, rest_as(slot, OWN_FLAG, np.uint8)))
            elif wanted and spins < _MOST_SPINS and not peek(board, RESTING):
                spins += 1
                pause()
            elif helper == POSTER:
                return False
            else:
                swap(board, ASLEEP + helper, 1)
                sleep_until_rung(board[BELLS + helper])
                spins = 0

    return serve


_BOARD = Memory(types.int64)
posting = on_first_use(_poster, types.none(_BOARD, types.int64, _POSTED), nogil=False, **OPTIONS)
serving = on_first_use(_server, types.boolean(_BOARD, Memory(types.uint8), types.int64), **OPTIONS)
