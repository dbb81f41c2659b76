"""Taking Python's buffers into compiled code, and carving scratch memory into rows."""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.core.imputils import impl_ret_borrowed
from numba.extending import NativeValue, models, register_model, unbox
from numba.np.arrayobj import populate_array

from augwise.engine.cpu.kernel.lanes import I32, call_llvm
from augwise.engine.cpu.kernel.memory import BYTE, CACHE_LINE, INDEX, Call, define


class Memory(types.Array):
    """Any C-contiguous Python buffer, seen as a flat array of this dtype. It saves making a view for each argument."""

    def __init__(self, dtype: types.Number) -> None:
        super().__init__(dtype, 1, "C", name=f"Memory({dtype})")


register_model(Memory)(models.ArrayModel)


@unbox(Memory)
def _unbox(kind: Memory, given: ir.Value, c: Any) -> NativeValue:
    builder, view = c.builder, c.pyapi.alloca_buffer()
    address = builder.bitcast(view, BYTE.as_pointer())
    failed = cgutils.is_not_null(builder, call_llvm(builder, "PyObject_GetBuffer", I32, given, address, I32(0)))
    head = builder.bitcast(view, ir.LiteralStructType([address.type, address.type, INDEX]).as_pointer())
    data, size = (builder.load(cgutils.gep_inbounds(builder, head, 0, field)) for field in (0, 2))
    with builder.if_then(builder.not_(failed), likely=True):
        c.pyapi.release_buffer(view)  # the caller's reference keeps the memory for the length of the call
    element = c.context.get_data_type(kind.dtype)
    itemsize, array = INDEX(c.context.get_abi_sizeof(element)), c.context.make_array(kind)(c.context, builder)
    data, length = builder.bitcast(data, element.as_pointer()), builder.udiv(size, itemsize)
    populate_array(array, data=data, shape=[length], strides=[itemsize], itemsize=itemsize, meminfo=None)
    return NativeValue(array._getvalue(), is_error=failed)


def _emit_rows(call: Call) -> ir.Value:
    builder, raw, size = call.builder, call.array(0), INDEX(4)
    to_line = builder.and_(builder.neg(builder.ptrtoint(raw.data, INDEX)), INDEX(CACHE_LINE - 1))
    data = builder.bitcast(call.byte(raw, to_line), ir.FloatType().as_pointer())
    rows = call.context.make_array(call.result)(call.context, builder)
    shape, strides = [call.index(1), call.index(2)], [builder.mul(call.index(2), size), size]
    populate_array(rows, data=data, shape=shape, strides=strides, itemsize=size, meminfo=raw.meminfo)
    # The rows hold a reference. Numba frees an array that compiled code made as soon as no later line names it.
    return impl_ret_borrowed(call.context, builder, call.result, rows._getvalue())


# as_rows(bytes, count, length) lays float32 rows from the first cache line on. The caller sees that they fit.
as_rows = define(lambda raw, count, length: types.float32[:, ::1], _emit_rows)
