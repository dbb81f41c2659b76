"""Gathering: fetch(array, shift, rows, row, i) reads 32-bit words at each byte offset in rows[row, i:i + 16] + shift.

It uses plain loads and shuffles. Gather instructions are slower on AMD, and on Intel since its Downfall microcode.
Bytes outside the array read as zero.
"""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types

from augwise.engine.cpu.kernel.lanes import I32, INTS, LANES, broadcast, call_llvm
from augwise.engine.cpu.kernel.memory import INDEX, Call, define


class _Fetch:
    def __init__(self, call: Call, words: int) -> None:
        self.call, self.builder, self.words = call, call.builder, words
        self.array, self.shift, self.cell = call.array(0), call.index(1), call.cell(2)
        self.size = self.builder.mul(self.array.nitems, call.itemsize)
        self.whole = ir.VectorType(I32, words * LANES)

    def emit(self) -> ir.Value:
        call, builder = self.call, self.builder
        starts = call.starts(self.size, builder.add(self.shift, INDEX(4 * self.words)))
        inside = self.all_below(call_llvm(builder, "llvm.smin.i64", INDEX, starts, INDEX(2**31 - 1)))
        inside = builder.and_(inside, builder.icmp_signed(">=", self.shift, INDEX(0)))
        words = call.split(call.either(inside, self.lane_by_lane, self.byte_by_byte), self.words)
        return call.context.make_tuple(builder, call.result, words)

    def lane_by_lane(self) -> ir.Value:
        call, builder = self.call, self.builder
        base = call.byte(self.array, self.shift)
        addresses = [builder.gep(base, [self.offset(lane)]) for lane in range(LANES)]
        if self.words == 4:
            return call.join([call.read(address, ir.VectorType(I32, 4)) for address in addresses])
        gathered = ir.Constant(ir.VectorType(ir.IntType(32 * self.words), LANES), ir.Undefined)
        for lane, address in enumerate(addresses):
            gathered = builder.insert_element(gathered, call.read(address, gathered.type.element), I32(lane))
        return builder.bitcast(gathered, self.whole)

    def byte_by_byte(self) -> ir.Value:
        slot = cgutils.alloca_once(self.builder, self.whole)
        self.call.copy_inside(self.array, self.cell, LANES, self.shift, slot, INDEX(4 * self.words))
        return self.builder.load(slot)

    def offset(self, lane: int) -> ir.Value:
        # Atomic, so that LLVM reloads it for each fetch: sixteen offsets kept in registers only get spilled.
        address = self.builder.bitcast(self.builder.gep(self.cell, [INDEX(lane)]), I32.as_pointer())
        return self.builder.zext(self.builder.load_atomic(address, "monotonic", 4, typ=I32), INDEX)

    def all_below(self, limit: ir.Value) -> ir.Value:
        """Unsigned, so a negative offset is not."""
        builder, limits = self.builder, broadcast(self.call.context, self.builder, limit, types.int64, INTS)
        over = builder.icmp_unsigned(">=", self.call.read(self.cell, INTS.llvm), limits)
        return builder.icmp_unsigned("==", builder.bitcast(over, ir.IntType(LANES)), ir.IntType(LANES)(0))


def _fetcher(words: int) -> Any:
    return define(lambda array, shift, rows, row, i: types.UniTuple(INTS, words), lambda c: _Fetch(c, words).emit())


fetch1, fetch2, fetch4 = _fetcher(1), _fetcher(2), _fetcher(4)
