"""Gathering: fetch(array, shift, rows, row, i) reads 32-bit words at each byte offset in rows[row, i:i + 16] + shift.

It uses plain loads and shuffles. Gather instructions are slower on AMD, and on Intel since its Downfall microcode.
Bytes outside the array read as zero.
"""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types

from augwise.engine.cpu.kernel.lanes import FEATURES, I32, INTS, LANES, broadcast, call_llvm
from augwise.engine.cpu.kernel.memory import BYTE, INDEX, Call, define

# As floats, x86 loads each word straight into its place in a vector.
_PIECES = {1: ir.FloatType(), 2: ir.DoubleType(), 4: ir.VectorType(I32, 4), LANES: INTS.llvm}


class _Fetch:
    """The arguments after the offsets' row and column are further shifts, each of which adds its words."""

    def __init__(self, call: Call, words: int) -> None:
        self.call, self.builder, self.words = call, call.builder, words
        self.array, self.cell = call.array(0), call.cell(2)
        self.shifts = [call.index(position) for position in (1, *range(5, len(call.values)))]

    def emit(self) -> ir.Value:
        call, builder = self.call, self.builder
        furthest = call_llvm(builder, "llvm.umax.i64", INDEX, self.shifts[0], self.shifts[-1])
        size = builder.mul(self.array.nitems, call.itemsize)
        starts = call.starts(size, builder.add(furthest, INDEX(4 * self.words)))
        starts = builder.select(builder.icmp_signed(">=", furthest, INDEX(0)), starts, INDEX(0))
        inside = self.all_below(call_llvm(builder, "llvm.smin.i64", INDEX, starts, INDEX(2**31 - 1)))
        words = call.either(inside, self.lane_by_lane, self.byte_by_byte)
        return call.context.make_tuple(builder, call.result, words)

    def lane_by_lane(self) -> list[ir.Value]:
        call, builder, piece = self.call, self.builder, _PIECES[self.words]
        bases = [call.byte(self.array, shift) for shift in self.shifts]
        runs: list[list[ir.Value]] = [[] for _ in bases]
        for lane in range(LANES):
            offset = self.offset(lane)
            for base, run in zip(bases, runs, strict=True):
                run.append(call.read(builder.gep(base, [offset]), piece))
        return [word for run in runs for word in self.by_word(run)]

    def offset(self, lane: int) -> ir.Value:
        # Atomic, so that LLVM loads it, and doesn't extract it from the vector that was checked, which is slower.
        address = self.builder.bitcast(self.builder.gep(self.cell, [INDEX(lane)]), I32.as_pointer())
        return self.builder.zext(self.builder.load_atomic(address, "unordered", 4, typ=I32), INDEX)

    def by_word(self, pieces: list[ir.Value]) -> list[ir.Value]:
        if self.words >= 4:
            return self.call.transpose([self.call.join(pieces[k :: self.words]) for k in range(self.words)])
        vector = ir.Constant(ir.VectorType(pieces[0].type, LANES), ir.Undefined)
        for lane, piece in enumerate(pieces):
            vector = self.builder.insert_element(vector, piece, I32(lane))
        return self.call.split(self.builder.bitcast(vector, ir.VectorType(I32, self.words * LANES)), self.words)

    def byte_by_byte(self) -> list[ir.Value]:
        call, piece, words = self.call, _PIECES[self.words], []
        for shift in self.shifts:
            slot = call.slot(ir.ArrayType(piece, LANES))
            call.copy_inside(self.array, self.cell, LANES, shift, slot, INDEX(4 * self.words))
            words += self.by_word([call.read(self.builder.gep(slot, [I32(0), I32(k)]), piece) for k in range(LANES)])
        return words

    def all_below(self, limit: ir.Value) -> ir.Value:
        """Unsigned, so a negative offset is not."""
        builder, limits = self.builder, broadcast(self.call.context, self.builder, limit, types.int64, INTS)
        over = builder.icmp_unsigned(">=", self.call.read(self.cell, INTS.llvm), limits)
        return builder.icmp_unsigned("==", builder.bitcast(over, ir.IntType(LANES)), ir.IntType(LANES)(0))


def _fetchers(words: int) -> tuple[Any, Any]:
    def emit(call: Call) -> ir.Value:
        return _Fetch(call, words).emit()

    return (
        define(lambda array, shift, rows, row, i: types.UniTuple(INTS, words), emit),
        define(lambda array, shift, rows, row, i, again: types.UniTuple(INTS, 2 * words), emit),
    )


# The "twice" forms take a second shift, such as to the row below, and give the words at both.
(fetch1, fetch1_twice), (fetch2, fetch2_twice), (fetch4, fetch4_twice) = map(_fetchers, (1, 2, 4))
fetch16 = _fetchers(LANES)[0]

# Some CPUs can pick any 64 out of 128 neighbouring bytes in one instruction, which replaces a whole gather.
REACH = 128
_HALF = ir.VectorType(BYTE, REACH // 2)
CAN_PICK = "+avx512vbmi" in FEATURES


def _emit_window(call: Call) -> ir.Value:
    halves = call.read_runs(_HALF, INDEX(_HALF.count))
    return call.context.make_tuple(call.builder, call.result, [call.builder.bitcast(run, INTS.llvm) for run in halves])


def _emit_pick(call: Call) -> ir.Value:
    builder = call.builder
    parts = *cgutils.unpack_tuple(builder, call.values[0]), call.values[1]
    low, high, places = (builder.bitcast(part, _HALF) for part in parts)
    return builder.bitcast(call_llvm(builder, "llvm.x86.avx512.vpermi2var.qi.512", _HALF, low, places, high), INTS.llvm)


# window(bytes, i) holds bytes[i : i + REACH], and pick(window, places) replaces each byte of `places` by the window's
# byte at that place. It needs CAN_PICK.
window = define(lambda array, i: types.UniTuple(INTS, 2), _emit_window)
pick = define(lambda held, places: INTS, _emit_pick)
