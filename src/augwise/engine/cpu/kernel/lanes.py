"""Sixteen numbers as one Numba value, with arithmetic. LLVM turns them into AVX-512, AVX2 or NEON as the CPU allows.

Kernels written on lanes are vectorised by construction. They don't depend on what the loop vectoriser can prove, and
compile several times faster for not asking it. Scalars broadcast. NaN keeps its meaning: only FMA fusing is allowed.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

from llvmlite import ir
from numba import njit
from numba.core import cgutils, config, registry, types
from numba.extending import lower_builtin, models, register_jitable, register_model, type_callable

LANES = 16
FEATURES = registry.cpu_target.target_context.codegen().magic_tuple()[2].split(",")  # of the CPU compiled for
Floats: TypeAlias = Any  # for annotations: these values exist only in compiled code
Ints: TypeAlias = Any
Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels allocate nothing, so they need no reference counting, which would cost two atomics per array per call.
OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Marks a function that compiled code calls."""
    return register_jitable(**OPTIONS)(function)


def inline(function: Function) -> Function:
    """Marks a function that compiled code calls inside its loops."""
    return register_jitable(forceinline=True, **OPTIONS)(function)


def pasted(function: Function) -> Function:
    """Marks a function that only calls others. Numba optimises all callees again at each level, so this adds none."""
    return njit(inline="always", **OPTIONS)(function)  # an overload would be compiled by itself as well


# The same flag that makes Numba check its own indexing.
CHECK_BOUNDS = bool(getattr(config, "BOUNDSCHECK", False))


class Lanes(types.Type):
    def __init__(self, element: types.Type, llvm_element: ir.Type) -> None:
        self.element = element
        self.llvm = ir.VectorType(llvm_element, LANES)
        super().__init__(f"Lanes({element})")


@register_model(Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, lanes.llvm)


I32 = ir.IntType(32)
FLOATS, INTS, FLAGS = Lanes(types.float32, ir.FloatType()), Lanes(types.int32, I32), Lanes(types.boolean, ir.IntType(1))


def primitive(result: Callable[..., Any], emit: Callable[..., Any], name: Any = None) -> Any:
    """A function for compiled code. `result` maps argument types to its type; `emit` is its Numba lowering."""
    arguments = result.__code__.co_argcount

    def placeholder(*_: Any) -> None:
        raise TypeError("Lanes exist only in compiled code.")

    function = name or placeholder
    type_callable(function)(lambda _: result)
    for position in range(arguments) if name else [None]:  # an operator is ours only with lanes on one side
        lower_builtin(function, *(Lanes if i == position else types.Any for i in range(arguments)))(emit)
    if name and arguments == 2:
        lower_builtin(function, Lanes, Lanes)(emit)
    return function


def shuffle(builder: ir.IRBuilder, first: ir.Value, second: ir.Value, order: Any) -> ir.Value:
    order = list(order)
    return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(I32, len(order)), order))


def broadcast(context: Any, builder: ir.IRBuilder, value: ir.Value, given: types.Type, wanted: Lanes) -> ir.Value:
    if isinstance(given, Lanes):
        return value
    scalar = context.cast(builder, value, given, wanted.element)
    single = builder.insert_element(ir.Constant(wanted.llvm, ir.Undefined), scalar, I32(0))
    return shuffle(builder, single, single, [0] * LANES)


def call_llvm(builder: ir.IRBuilder, name: str, result: ir.Type, *arguments: ir.Value) -> ir.Value:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


def _common(*given: types.Type) -> Lanes | None:
    """The one kind of lanes among the types. Floats and ints never mix without a conversion."""
    kinds = {kind for kind in given if isinstance(kind, Lanes)}
    return kinds.pop() if len(kinds) == 1 else None


def _binary(on_floats: Any, on_ints: Any, name: Any = None, result: Lanes | None = None) -> Any:
    def emit(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
        kind = _common(*signature.args)
        assert kind is not None
        a, b = (broadcast(context, builder, *pair, kind) for pair in zip(values, signature.args, strict=True))
        return (on_floats if kind is FLOATS else on_ints)(builder, a, b)

    return primitive(lambda a, b: _common(a, b) and (result or _common(a, b)), emit, name)


def _unary(result: types.Type, emit: Callable[[ir.IRBuilder, ir.Value], ir.Value]) -> Any:
    return primitive(lambda _: result, lambda context, builder, signature, values: emit(builder, values[0]))


def _fused(instruction: str) -> Any:
    return lambda builder, a, b: getattr(builder, instruction)(a, b, flags=["contract"])


def _compare(symbol: str) -> tuple[Any, Any]:
    floats = ir.IRBuilder.fcmp_unordered if symbol == "!=" else ir.IRBuilder.fcmp_ordered
    return (lambda builder, a, b: floats(builder, symbol, a, b)), lambda builder, a, b: builder.icmp_signed(
        symbol, a, b
    )


def _choose(symbol: str) -> Any:
    floats, ints = _compare(symbol)
    return _binary(
        lambda builder, a, b: builder.select(floats(builder, b, a), b, a),
        lambda builder, a, b: builder.select(ints(builder, b, a), b, a),
    )


for _name, _on_floats, _on_ints in [
    ("add", _fused("fadd"), ir.IRBuilder.add),
    ("sub", _fused("fsub"), ir.IRBuilder.sub),
    ("mul", _fused("fmul"), ir.IRBuilder.mul),
    ("truediv", _fused("fdiv"), None),
    ("and", None, ir.IRBuilder.and_),
    ("or", None, ir.IRBuilder.or_),
    ("xor", None, ir.IRBuilder.xor),
    ("lshift", None, ir.IRBuilder.shl),
    ("rshift", None, ir.IRBuilder.lshr),  # shifts zeros in
]:
    _binary(_on_floats, _on_ints, getattr(operator, f"__{_name}__"))
    _binary(_on_floats, _on_ints, getattr(operator, f"__i{_name}__"))
for _name, _symbol in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="}.items():
    _binary(*_compare(_symbol), getattr(operator, _name), FLAGS)

# Both return their first argument when either is NaN: one instruction on x86, and a way to keep NaN or to lose it.
minimum, maximum = _choose("<"), _choose(">")


def _emit_where(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
    a, b = (broadcast(context, builder, values[i], signature.args[i], signature.return_type) for i in (1, 2))
    return builder.select(values[0], a, b)


def _emit_spread(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
    return broadcast(context, builder, values[0], signature.args[0], signature.return_type)


def _rounder(name: str) -> Any:
    return _unary(FLOATS, lambda builder, v: call_llvm(builder, f"llvm.{name}.v{LANES}f32", v.type, v))


def _emit_total(builder: ir.IRBuilder, v: ir.Value) -> ir.Value:
    for half in (8, 4, 2, 1):
        v = builder.fadd(shuffle(builder, v, v, range(half)), shuffle(builder, v, v, range(half, 2 * half)))
    return builder.extract_element(v, I32(0))


def _emit_dot_halves(builder: ir.IRBuilder, a: ir.Value, b: ir.Value) -> ir.Value:
    halves, wide = ir.VectorType(ir.IntType(16), 2 * LANES), ir.VectorType(I32, 2 * LANES)
    if "+avx512bw" in FEATURES:  # LLVM finds this instruction in what follows, but not always
        return call_llvm(builder, "llvm.x86.avx512.pmaddw.d.512", a.type, *(builder.bitcast(v, halves) for v in (a, b)))
    products = builder.mul(*(builder.sext(builder.bitcast(v, halves), wide) for v in (a, b)))
    return builder.add(*(shuffle(builder, products, products, range(half, 2 * LANES, 2)) for half in (0, 1)))


dot_halves = _binary(None, _emit_dot_halves)  # low * low + high * high, of each lane's two 16-bit halves
where = primitive(lambda flags, a, b: _common(a, b), _emit_where)
spread = primitive(lambda x: FLOATS if isinstance(x, types.Float) else INTS, _emit_spread)
count_up = primitive(lambda: INTS, lambda *_: ir.Constant(INTS.llvm, list(range(LANES))))
floor, nearest, absolute = _rounder("floor"), _rounder("rint"), _rounder("fabs")
to_floats = _unary(FLOATS, lambda builder, v: builder.sitofp(v, FLOATS.llvm))
to_ints = _unary(INTS, lambda builder, v: builder.fptosi(v, INTS.llvm))  # truncates; the caller keeps it in range
from_bits = _unary(FLOATS, lambda builder, v: builder.bitcast(v, FLOATS.llvm))
to_bits = _unary(INTS, lambda builder, v: builder.bitcast(v, INTS.llvm))
total = _unary(types.float32, _emit_total)
first_of = _unary(types.int64, lambda builder, v: builder.sext(builder.extract_element(v, I32(0)), ir.IntType(64)))
least = _unary(types.int32, lambda builder, v: call_llvm(builder, f"llvm.vector.reduce.smin.v{LANES}i32", I32, v))
any_of = _unary(
    types.boolean,
    lambda builder, v: builder.icmp_unsigned("!=", builder.bitcast(v, ir.IntType(LANES)), ir.IntType(LANES)(0)),
)
