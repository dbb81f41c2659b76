"""Moving lanes to and from arrays.

`load` and `store` are for the kernel's own padded rows, and check bounds only under NUMBA_BOUNDSCHECK. The others touch
users' buffers and always check, so that no coordinate, however wrong, reads or writes outside one.
"""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.np.arrayobj import populate_array

from augwise.engine.cpu.kernel.lanes import (
    CHECK_BOUNDS,
    FLOATS,
    I32,
    INTS,
    LANES,
    Lanes,
    call_llvm,
    primitive,
    shuffle,
)

CACHE_LINE = 64
BYTE, INDEX = ir.IntType(8), ir.IntType(64)


def _define_copy_inside(module: ir.Module) -> ir.Function:
    """Copies `runs` runs of `count` bytes, each at starts[run] + shift in the data, to or from a packed slot.

    Bytes outside the data read as zero and are not written. It stays out of line, to keep hot loops small.
    """
    name, address = "augwise_copy_inside", BYTE.as_pointer()
    if name in module.globals:
        return module.globals[name]
    kinds = [address, INDEX, I32.as_pointer(), INDEX, INDEX, address, INDEX, BYTE]
    function = ir.Function(module, ir.FunctionType(ir.VoidType(), kinds), name)
    function.linkage = "linkonce_odr"
    for attribute in "noinline", "cold", "nounwind":
        function.attributes.add(attribute)
    data, size, starts, runs, shift, slot, count, writes = function.args
    builder = ir.IRBuilder(function.append_basic_block())
    with cgutils.for_range(builder, runs) as run:
        start = builder.add(builder.zext(builder.load(builder.gep(starts, [run.index])), INDEX), shift)
        left = builder.select(builder.icmp_unsigned("<", start, size), builder.sub(size, start), INDEX(0))
        inside = call_llvm(builder, "llvm.umin.i64", INDEX, left, count)
        theirs, ours = builder.gep(data, [start]), builder.gep(slot, [builder.mul(run.index, count)])
        with builder.if_else(cgutils.is_true(builder, writes)) as (writing, reading):
            with writing:
                cgutils.raw_memcpy(builder, theirs, ours, inside, 1)
            with reading:
                cgutils.memset(builder, ours, count, 0)
                cgutils.raw_memcpy(builder, ours, theirs, inside, 1)
    builder.ret_void()
    return function


class Call:
    """The arguments of the primitive being compiled, and the IR that several primitives share."""

    def __init__(self, context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> None:
        self.context, self.builder, self.types, self.values = context, builder, signature.args, values
        self.result = signature.return_type

    def array(self, position: int) -> Any:
        return self.context.make_array(self.types[position])(self.context, self.builder, self.values[position])

    def index(self, position: int) -> ir.Value:
        return self.context.cast(self.builder, self.values[position], self.types[position], types.int64)

    def cell(self, position: int, count: int = LANES, deep: int = 1) -> ir.Value:
        """The address named by three arguments: a 2-D array, a row and a column. `deep` counts rows."""
        builder, rows, row, column = self.builder, self.array(position), *map(self.index, (position + 1, position + 2))
        height, width = cgutils.unpack_tuple(builder, rows.shape)
        if CHECK_BOUNDS:
            for first, length, size in (row, deep, height), (column, count, width):
                for at in first, builder.add(first, INDEX(length - 1)):
                    cgutils.do_boundscheck(self.context, builder, at, size)
        return builder.gep(rows.data, [builder.add(builder.mul(row, width), column)])

    def read(self, address: ir.Value, kind: ir.Type) -> ir.Value:
        return self.builder.load(self.builder.bitcast(address, kind.as_pointer()), align=1, typ=kind)

    def write(self, address: ir.Value, value: ir.Value) -> None:
        self.builder.store(value, self.builder.bitcast(address, value.type.as_pointer()), align=1)

    def copy_inside(
        self,
        array: Any,
        starts: ir.Value,
        runs: int,
        shift: ir.Value,
        slot: ir.Value,
        count: ir.Value,
        writes: bool = False,
    ) -> None:
        """The slow way, for runs that cross an array's end: see `_define_copy_inside`."""
        builder = self.builder
        data, slot = (builder.bitcast(address, BYTE.as_pointer()) for address in (array.data, slot))
        arguments = data, builder.mul(array.nitems, array.itemsize), builder.bitcast(starts, I32.as_pointer())
        builder.call(
            _define_copy_inside(builder.module), [*arguments, INDEX(runs), shift, slot, count, BYTE(int(writes))]
        )

    def slot(self, kind: ir.Type, value: ir.Value | None = None) -> ir.Value:
        """Room on the stack. Numba's own is zeroed on entry, which inlining would put into every hot loop."""
        with self.builder.goto_entry_block():
            room = self.builder.alloca(kind)
        if value is not None:
            self.builder.store(value, room)
        return room

    def byte(self, array: Any, offset: ir.Value) -> ir.Value:
        return self.builder.gep(self.builder.bitcast(array.data, BYTE.as_pointer()), [offset])

    def either(self, usual: ir.Value, fast: Any, slow: Any) -> list[ir.Value]:
        """The values of `fast()` if `usual` holds, else of `slow()`."""
        builder, outcomes, blocks = self.builder, [], []
        with builder.if_else(usual, likely=True) as branches:
            for branch, make in zip(branches, (fast, slow), strict=True):
                with branch:
                    outcomes.append(make())
                    blocks.append(builder.block)
        merged = [builder.phi(value.type) for value in outcomes[0]]
        for values, block in zip(outcomes, blocks, strict=True):
            for phi, value in zip(merged, values, strict=True):
                phi.add_incoming(value, block)
        return merged

    def read_runs(self, kind: ir.VectorType, *further: ir.Value) -> list[ir.Value]:
        """A vector from argument 0 at the index in argument 1, with zeros beyond the array's end.

        Another follows for each `further` count of items on from there. The last must be the furthest.
        """
        builder, array, size = self.builder, self.array(0), INDEX(self.itemsize.constant * kind.count)
        shifts = INDEX(0), *further

        def fast() -> list[ir.Value]:
            first = builder.gep(array.data, [self.index(1)])
            return [self.read(builder.gep(first, [shift]), kind) for shift in shifts]

        def slow() -> list[ir.Value]:
            # It shares no sum with the fast way, or LLVM would keep each in a register through the hot loop.
            starts = cgutils.pack_array(builder, [builder.trunc(builder.mul(s, self.itemsize), I32) for s in shifts])
            first, slot = builder.mul(self.index(1), self.itemsize), self.slot(ir.ArrayType(kind, len(shifts)))
            self.copy_inside(array, self.slot(starts.type, starts), len(shifts), first, slot, size)
            packed = builder.bitcast(slot, BYTE.as_pointer())  # an array would pad each vector to a power of two
            return [self.read(builder.gep(packed, [INDEX(k * size.constant)]), kind) for k in range(len(shifts))]

        room = self.starts(array.nitems, builder.add(shifts[-1], INDEX(kind.count)))
        return self.either(builder.icmp_unsigned("<", self.index(1), room), fast, slow)

    def write_run(self, value: ir.Value, count: ir.Value) -> None:
        """Writes the first `count` of a vector to argument 0 at the index in argument 1, or as many as fit."""
        builder, array, length = self.builder, self.array(0), INDEX(value.type.count)
        start = builder.mul(self.index(1), self.itemsize)
        whole = builder.icmp_signed(">=", count, length)
        with builder.if_else(builder.and_(whole, self.fits(array, value.type.count)), likely=True) as (fast, slow):
            with fast:
                self.write(self.byte(array, start), value)
            with slow:
                slot = self.slot(value.type, value)
                wanted = builder.mul(builder.select(whole, length, count), self.itemsize)
                self.copy_inside(array, self.slot(I32, I32(0)), 1, start, slot, wanted, writes=True)

    @property
    def itemsize(self) -> ir.Constant:
        return INDEX(self.types[0].dtype.bitwidth // 8)

    def fits(self, array: Any, count: int) -> ir.Value:
        return self.builder.icmp_unsigned("<", self.index(1), self.starts(array.nitems, INDEX(count)))

    def starts(self, size: ir.Value, count: ir.Value) -> ir.Value:
        """How many places a run of `count` can start at. An unsigned test against it also catches negative ones."""
        spare = self.builder.sub(size, self.builder.sub(count, INDEX(1)))
        return call_llvm(self.builder, "llvm.smax.i64", INDEX, spare, INDEX(0))

    def join(self, vectors: list[ir.Value]) -> ir.Value:
        while len(vectors) > 1:
            order = range(2 * vectors[0].type.count)
            vectors = [shuffle(self.builder, a, b, order) for a, b in zip(vectors[::2], vectors[1::2], strict=True)]
        return vectors[0]

    def split(self, whole: ir.Value, parts: int) -> list[ir.Value]:
        """Undoes an interleaving of `parts` vectors."""
        return [shuffle(self.builder, whole, whole, range(i, parts * LANES, parts)) for i in range(parts)]

    def transpose(self, vectors: list[ir.Value]) -> list[ir.Value]:
        """Sixteen vectors as a square, or four as four squares side by side. Each shuffle is a cheap one on x86."""

        def fours(four: list[ir.Value], unit: int) -> list[ir.Value]:
            blocks, picks = range(0, LANES, 4 * unit), (0, 2 * unit, LANES, LANES + 2 * unit)
            evens = [block + pick + i for block in blocks for pick in picks for i in range(unit)]
            for _ in range(2):
                orders = evens, [i + unit for i in evens]
                four = [shuffle(self.builder, four[k], four[k + 1], order) for order in orders for k in (0, 2)]
            return four

        groups = [fours(vectors[k : k + 4], 1) for k in range(0, len(vectors), 4)]
        if len(groups) == 1:
            return groups[0]
        columns = [fours(list(same), 4) for same in zip(*groups, strict=True)]
        return [columns[k % 4][k // 4] for k in range(LANES)]

    def interleave(self, vectors: list[ir.Value], parts: int) -> ir.Value:
        whole = self.join(vectors)
        return shuffle(self.builder, whole, whole, [i % parts * LANES + i // parts for i in range(parts * LANES)])

    def widen(self, value: ir.Value) -> ir.Value:
        dtype = self.types[0].dtype
        if dtype == types.float32:
            return value
        extend = self.builder.sext if dtype.signed else self.builder.zext
        return self.builder.sitofp(extend(value, INTS.llvm), FLOATS.llvm)

    def narrow(self, value: ir.Value) -> ir.Value:
        if self.types[0].dtype == types.float32:
            return value
        if value.type != INTS.llvm:
            # Floats this large are whole numbers, so the sum is rounded, and its low bits are the value's.
            rounded = self.builder.fadd(value, ir.Constant(value.type, [1.5 * 2**23] * LANES))
            value = self.builder.bitcast(rounded, INTS.llvm)
        return self.builder.trunc(value, self.vector(LANES))

    def vector(self, count: int) -> ir.VectorType:
        return ir.VectorType(self.context.get_data_type(self.types[0].dtype), count)


def define(result: Any, emit: Any) -> Any:
    return primitive(result, lambda *lowering: emit(Call(*lowering)) or lowering[0].get_dummy_value())


def _loader(kind: Lanes) -> Any:
    return define(lambda rows, row, i: kind, lambda call: call.read(call.cell(0), kind.llvm))


load, load_ints = _loader(FLOATS), _loader(INTS)
store = define(lambda rows, row, i, lanes: types.none, lambda call: call.write(call.cell(0), call.values[3]))
int_at = define(
    lambda rows, row, i: types.int64, lambda call: call.builder.sext(call.read(call.cell(0, 1), I32), INDEX)
)
float_at = define(lambda rows, row, i: types.float32, lambda call: call.read(call.cell(0, 1), ir.FloatType()))


# array.itemsize, but known when compiling, which Numba's is not.
item_bytes = define(lambda array: types.int64, lambda call: call.itemsize)


def _emit_transposed(call: Call) -> ir.Value:
    builder, first = call.builder, call.cell(0, LANES * LANES)
    vectors = [call.read(builder.gep(first, [INDEX(k * LANES)]), FLOATS.llvm) for k in range(LANES)]
    return call.context.make_tuple(builder, call.result, call.transpose(vectors))


# transposed(rows, row, i) takes the 256 values from there as a square, and gives its columns.
transposed = define(lambda rows, row, i: types.UniTuple(FLOATS, LANES), _emit_transposed)

# read(array, i) gives array[i:i + 16] as floats. write(array, i, floats, count) sets up to `count` items from i on,
# rounding for an integer array, whose range the values must lie in. Of ints, it takes the low bits.
read = define(lambda array, i: FLOATS, lambda call: call.widen(call.read_runs(call.vector(LANES))[0]))
write = define(
    lambda array, i, lanes, count: types.none, lambda call: call.write_run(call.narrow(call.values[2]), call.index(3))
)


def _emit_reads(call: Call) -> ir.Value:
    steps = [call.index(position) for position in range(2, len(call.values))]
    runs = call.read_runs(call.vector(LANES), *steps, *([call.builder.add(*steps)] if len(steps) == 2 else []))
    return call.context.make_tuple(call.builder, call.result, [call.widen(run) for run in runs])


# As `read` at i and i + step; or at i, i + right, i + below and i + below + right. No step may be negative.
read_two = define(lambda array, i, step: types.UniTuple(FLOATS, 2), _emit_reads)
read_square = define(lambda array, i, right, below: types.UniTuple(FLOATS, 4), _emit_reads)


def _emit_stream(call: Call) -> None:
    builder, array, value = call.builder, call.array(0), call.values[2]
    address = builder.gep(array.data, [call.index(1)])
    aligned = cgutils.is_null(builder, builder.and_(builder.ptrtoint(address, INDEX), INDEX(CACHE_LINE - 1)))
    whole = builder.and_(builder.icmp_signed(">=", call.index(3), INDEX(LANES)), call.fits(array, LANES))
    with builder.if_else(builder.and_(aligned, whole)) as (past_the_cache, as_usual):
        with past_the_cache:
            written = builder.store(value, builder.bitcast(address, value.type.as_pointer()), align=CACHE_LINE)
            written.set_metadata("nontemporal", builder.module.add_metadata([I32(1)]))
        with as_usual:
            call.write_run(value, call.index(3))


def _emit_fence(call: Call) -> None:
    call.builder.fence("seq_cst")


# As `write`, for float32, but whole cache lines go straight to memory without being read first. `fence` must follow.
stream = define(lambda array, i, lanes, count: types.none, _emit_stream)
fence = define(lambda: types.none, _emit_fence)


def _emit_read_triples(call: Call) -> ir.Value:
    builder = call.builder
    if call.itemsize.constant > 1:
        planes = [call.widen(plane) for plane in call.split(call.read_runs(call.vector(3 * LANES))[0], 3)]
    else:  # one shuffle makes a word of each pixel, where LLVM would take a dozen to make three planes
        run = call.read_runs(call.vector(4 * LANES))[0]
        words = builder.bitcast(shuffle(builder, run, run, [i - i // 4 for i in range(4 * LANES)]), INTS.llvm)
        levels = [builder.and_(builder.lshr(words, _all(8 * band)), _all(255)) for band in range(3)]
        planes = [builder.sitofp(plane, FLOATS.llvm) for plane in levels]
    return call.context.make_tuple(builder, call.result, planes)


def _emit_write_triples(call: Call) -> None:
    builder, planes = call.builder, [call.narrow(plane) for plane in call.values[2:5]]
    if call.itemsize.constant > 1:
        run = call.interleave([*planes, planes[2]], 3)
    else:
        red, green, blue = (builder.shl(builder.zext(plane, INTS.llvm), _all(8 * k)) for k, plane in enumerate(planes))
        run = builder.bitcast(builder.or_(builder.or_(red, green), blue), call.vector(4 * LANES))
        run = shuffle(builder, run, run, [i + i // 3 for i in range(3 * LANES)])
    call.write_run(run, call.index(5))


def _all(value: int) -> ir.Constant:
    return ir.Constant(INTS.llvm, [value] * LANES)


# The same for three interleaved bands, which are most images.
read_triples = define(lambda array, i: types.UniTuple(FLOATS, 3), _emit_read_triples)
write_triples = define(lambda array, i, a, b, c, count: types.none, _emit_write_triples)


def _scatterer(count: int) -> Any:
    def emit(call: Call) -> None:
        builder, array, stride, first = call.builder, call.array(0), call.index(2), call.cell(3, LANES, count)
        pitch = builder.extract_value(call.array(3).shape, 1)
        planes = [call.read(builder.gep(first, [builder.mul(pitch, INDEX(k))]), FLOATS.llvm) for k in range(count)]
        turned = [call.narrow(vector) for vector in call.transpose(planes)]
        room = call.starts(array.nitems, builder.add(builder.mul(stride, INDEX(LANES - 1)), INDEX(count)))
        with builder.if_then(builder.icmp_unsigned("<", call.index(1), room), likely=True):
            for lane in range(LANES):
                address = builder.gep(array.data, [builder.add(call.index(1), builder.mul(stride, INDEX(lane)))])
                vector, start = turned[lane % count], lane - lane % count
                call.write(address, shuffle(builder, vector, vector, range(start, start + count)))

    return define(lambda array, i, stride, rows, row, column: types.none, emit)


# scatter4(array, i, stride, rows, row, column) writes each lane of four rows as four neighbouring items, lane after
# lane, if all of them fit.
scatter4, scatter16 = _scatterer(4), _scatterer(LANES)


def _emit_prefetch(call: Call) -> None:
    address = call.byte(call.array(0), call.builder.mul(call.index(1), call.itemsize))
    call_llvm(call.builder, "llvm.prefetch.p0", ir.VoidType(), address, I32(0), I32(3), I32(1))


# prefetch(array, i) asks for array[i]'s cache line. It is only a hint, so any index is safe.
prefetch = define(lambda array, i: types.none, _emit_prefetch)


def _emit_copy_bytes(call: Call) -> None:
    builder, count = call.builder, call.index(4)
    ends = [(call.array(position), call.index(position + 1)) for position in (0, 2)]
    fits = [builder.icmp_unsigned("<", at, call.starts(builder.mul(a.nitems, a.itemsize), count)) for a, at in ends]
    with builder.if_then(builder.and_(*fits), likely=True):
        cgutils.raw_memcpy(builder, call.byte(*ends[0]), call.byte(*ends[1]), count, 1)


# copy_bytes(target, byte, source, byte, count) copies nothing unless all of it fits.
copy_bytes = define(lambda target, to, source, start, count: types.none, _emit_copy_bytes)


def _emit_part(call: Call) -> ir.Value:
    builder, context, array = call.builder, call.context, call.array(0)
    element = context.get_data_type(call.result.dtype)
    itemsize = INDEX(context.get_abi_sizeof(element))
    start = builder.mul(call.index(1), call.itemsize)
    length = builder.udiv(call.starts(builder.mul(array.nitems, call.itemsize), builder.add(start, INDEX(1))), itemsize)
    result = context.make_array(call.result)(context, builder)
    data = builder.bitcast(call.byte(array, start), element.as_pointer())
    populate_array(result, data=data, shape=[length], strides=[itemsize], itemsize=itemsize, meminfo=None)
    return result._getvalue()


# rest(array, i) is array[i:], and rest_as(array, i, dtype) that memory as another dtype. Slices compile far slower.
# Unlike a slice, neither keeps its array alive, so they are only for memory that Python holds.
rest = define(lambda array, i: array.dtype[::1], _emit_part)
rest_as = define(lambda array, i, dtype: dtype.dtype[::1], _emit_part)


def _emit_rows_from(call: Call) -> ir.Value:
    builder, rows, first = call.builder, call.array(0), call.index(1)
    height, width = cgutils.unpack_tuple(builder, rows.shape)
    rows.data = builder.gep(rows.data, [builder.mul(first, width)])
    rows.shape = cgutils.pack_array(builder, [builder.sub(height, first), width])
    return rows._getvalue()


rows_from = define(lambda rows, first: rows, _emit_rows_from)  # rows[first:]
