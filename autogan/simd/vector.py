"""A Numba type for 32 float32 lanes, so that formulas are written in Python and always vectorise.

LLVM splits a vector over whatever registers the processor has. Plain numbers broadcast, and never
widen a result to float64. There is no fast-math beyond fused multiply-add: NaN propagates.
"""

import itertools
import operator
import platform
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import intrinsic, lower_builtin, models, register_model
from numpy.typing import NDArray

LANES = 32

Floats = NDArray[np.float32]
FLOATS = ir.VectorType(ir.FloatType(), LANES)
_INTEGERS = ir.VectorType(ir.IntType(32), LANES)
_FUSE = ("contract",)

Vector = Any  # A value of `VectorType`, which exists only inside compiled code.
Emitter = Callable[..., ir.Value]


class VectorType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Vector")


vector = VectorType()


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: VectorType) -> None:
        super().__init__(manager, numba_type, FLOATS)


def whole_vectors(count: int) -> int:
    """The number of vectors that hold `count` values."""
    return -(-count // LANES)


def aligned_zeros(size: int) -> Floats:
    """Zeros that start on a cache line, so that no vector straddles two."""
    padded = np.zeros(size + LANES, np.float32)
    start = -padded.ctypes.data % 64 // padded.itemsize
    return padded[start : start + size]


def to_blocks(rows: NDArray[Any], fill: float = 0.0) -> Floats:
    """Rearrange (rows, features) as (blocks, features, LANES): one row per lane."""
    blocks, features = whole_vectors(len(rows)), rows.shape[1]
    padded = np.full((blocks * LANES, features), fill, np.float32)
    padded[: len(rows)] = rows
    result = aligned_zeros(padded.size).reshape(blocks, features, LANES)
    result[:] = padded.reshape(blocks, LANES, features).transpose(0, 2, 1)
    return result


def from_blocks(blocks: Floats, count: int) -> Floats:
    """The first `count` rows of what `to_blocks` arranged."""
    return np.ascontiguousarray(blocks.transpose(0, 2, 1)).reshape(-1, blocks.shape[1])[:count]


def shuffle(builder: ir.IRBuilder, a: ir.Value, b: ir.Value, lanes: Any) -> ir.Value:
    """Emit a choice of `lanes` from `a` followed by `b`."""
    indices = ir.Constant(ir.VectorType(ir.IntType(32), len(lanes)), list(lanes))
    return builder.shuffle_vector(a, b, indices)


def broadcast(builder: ir.IRBuilder, value: ir.Value, lanes: int = LANES) -> ir.Value:
    """Emit a vector with `value` in every lane."""
    empty = ir.Constant(ir.VectorType(value.type, lanes), ir.Undefined)
    first = builder.insert_element(empty, value, ir.IntType(32)(0))
    return shuffle(builder, first, empty, [0] * lanes)


def multiply_add(builder: ir.IRBuilder, a: ir.Value, b: ir.Value, c: ir.Value) -> ir.Value:
    """Emit a * b + c."""
    return builder.fadd(builder.fmul(a, b, flags=_FUSE), c, flags=_FUSE)


def _as_vector(context: Any, builder: ir.IRBuilder, value: ir.Value, kind: Any) -> ir.Value:
    if kind == vector:
        return value
    return broadcast(builder, context.cast(builder, value, kind, types.float32))


def _define(function: Callable[..., Any], arity: int, emit: Emitter) -> None:
    """Teach Numba `function` on vectors, mixed freely with numbers."""

    class Typing(AbstractTemplate):
        key = function

        def generic(self, args: tuple[Any, ...], keywords: Any) -> Any:
            return vector(*args) if len(args) == arity and vector in args else None

    infer_global(function, types.Function(Typing))

    def lower(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> ir.Value:
        pairs = zip(args, signature.args, strict=True)
        return emit(builder, *(_as_vector(context, builder, *pair) for pair in pairs))

    for kinds in itertools.product((VectorType, types.Number), repeat=arity):
        if VectorType in kinds:
            lower_builtin(function, *kinds)(lower)


def _primitive(emit: Emitter) -> Callable[..., Vector]:
    """Turn an IR emitter into a function of vectors; its `builder` argument disappears."""

    def function(*args: Vector) -> Vector:
        raise TypeError(f"{emit.__name__} can be called only from a kernel.")

    _define(function, emit.__code__.co_argcount - 1, emit)
    return function


def _llvm(name: str) -> Emitter:
    def emit(builder: ir.IRBuilder, x: ir.Value) -> ir.Value:
        signature = ir.FunctionType(FLOATS, [FLOATS])
        full_name = f"llvm.{name}.v{LANES}f32"
        return builder.call(
            cgutils.get_or_insert_function(builder.module, signature, full_name), [x]
        )

    return emit


def _arithmetic(name: str) -> Emitter:
    return lambda builder, a, b: getattr(builder, name)(a, b, flags=_FUSE)


def _comparison(symbol: str) -> Emitter:
    """A comparison gives 1.0 or 0.0 in each lane."""
    return lambda builder, a, b: builder.uitofp(builder.fcmp_ordered(symbol, a, b), FLOATS)


_define(operator.add, 2, _arithmetic("fadd"))
_define(operator.sub, 2, _arithmetic("fsub"))
_define(operator.mul, 2, _arithmetic("fmul"))
_define(operator.truediv, 2, _arithmetic("fdiv"))
_define(operator.gt, 2, _comparison(">"))
_define(operator.lt, 2, _comparison("<"))
_define(operator.neg, 1, lambda builder, x: builder.fneg(x))
_define(abs, 1, _llvm("fabs"))
sqrt = _primitive(_llvm("sqrt"))
rint = _primitive(_llvm("rint"))


@_primitive
def where(builder: ir.IRBuilder, condition: ir.Value, a: ir.Value, b: ir.Value) -> ir.Value:
    return builder.select(builder.fcmp_unordered("!=", condition, FLOATS(0.0)), a, b)


@_primitive
def at_least(builder: ir.IRBuilder, x: ir.Value, low: ir.Value) -> ir.Value:
    return builder.select(builder.fcmp_ordered(">", low, x), low, x)


@_primitive
def at_most(builder: ir.IRBuilder, x: ir.Value, high: ir.Value) -> ir.Value:
    return builder.select(builder.fcmp_ordered("<", high, x), high, x)


@_primitive
def power_of_two(builder: ir.IRBuilder, n: ir.Value) -> ir.Value:
    """2 ** n for whole n in -126..127."""
    # Adding 2 ** 23 leaves the biased exponent in the low bits, with no conversion to upset NaN.
    biased = builder.bitcast(builder.fadd(n, FLOATS(2.0**23 + 127)), _INTEGERS)
    return builder.bitcast(builder.shl(biased, _INTEGERS(23)), FLOATS)


@_primitive
def exponent(builder: ir.IRBuilder, x: ir.Value) -> ir.Value:
    """floor(log2(x)) for positive x."""
    biased = builder.lshr(builder.bitcast(x, _INTEGERS), _INTEGERS(23))
    return builder.sitofp(builder.sub(biased, _INTEGERS(127)), FLOATS)


@_primitive
def paired(builder: ir.IRBuilder, a: ir.Value, b: ir.Value) -> ir.Value:
    """Both values, rounded to bfloat16, in the bits of each lane."""
    low, high = (builder.add(builder.bitcast(x, _INTEGERS), _INTEGERS(0x8000)) for x in (a, b))
    both = builder.or_(builder.lshr(low, _INTEGERS(16)), builder.and_(high, _INTEGERS(-0x10000)))
    return builder.bitcast(both, FLOATS)


@intrinsic
def splat(typing: Any, value: Any) -> Any:
    """A vector with one number in every lane."""
    return vector(value), lambda context, builder, _, args: _as_vector(
        context, builder, args[0], value
    )


@intrinsic
def total(typing: Any, value: Any) -> Any:
    """The sum of the lanes."""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> ir.Value:
        sums = args[0]
        while (half := sums.type.count // 2) > 0:
            low, high = (shuffle(builder, sums, sums, range(i, i + half)) for i in (0, half))
            sums = builder.fadd(low, high)
        return builder.extract_element(sums, ir.IntType(32)(0))

    return types.float32(vector), emit


def _address(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> ir.Value:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.gep(data, [args[1]])


@intrinsic
def load(typing: Any, array: Any, index: Any) -> Any:
    """The vector at a flat index of a contiguous float32 array. Bounds are not checked."""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> ir.Value:
        return load_from(builder, _address(context, builder, signature, args), FLOATS)

    return vector(array, types.intp), emit


@intrinsic
def store(typing: Any, array: Any, index: Any, value: Any) -> Any:
    """Write a vector where `load` would read it."""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> None:
        store_to(builder, _address(context, builder, signature, args), args[2])

    return types.void(array, types.intp, vector), emit


def load_from(builder: ir.IRBuilder, address: ir.Value, kind: ir.Type) -> ir.Value:
    return builder.load(builder.bitcast(address, kind.as_pointer()), align=4)


def store_to(builder: ir.IRBuilder, address: ir.Value, value: ir.Value) -> None:
    builder.store(value, builder.bitcast(address, value.type.as_pointer()), align=4)


@intrinsic
def uniform(typing: Any, key: Any) -> Any:
    """Values uniform on (0, 1), hashed from the lane number and a well-mixed 64-bit key."""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> ir.Value:
        low, high = (
            broadcast(builder, builder.trunc(half, ir.IntType(32)))
            for half in (args[0], builder.lshr(args[0], args[0].type(32)))
        )
        x = builder.add(low, _INTEGERS([lane * 0x9E3779B9 % 2**32 for lane in range(LANES)]))
        # MurmurHash3's finaliser, keyed again between its two rounds.
        x = builder.mul(builder.xor(x, builder.lshr(x, _INTEGERS(16))), _INTEGERS(0x85EBCA6B))
        x = builder.add(x, high)
        x = builder.mul(builder.xor(x, builder.lshr(x, _INTEGERS(13))), _INTEGERS(0xC2B2AE35))
        odd = builder.or_(builder.lshr(x, _INTEGERS(8)), _INTEGERS(1))
        return builder.fmul(builder.sitofp(odd, FLOATS), FLOATS(2.0**-24))

    return vector(types.uint64), emit


FLUSH_DENORMALS = 0x9FC0  # x86's default MXCSR, plus flush-to-zero and denormals-are-zero.


@intrinsic
def swap_float_mode(typing: Any, mode: Any) -> Any:
    """Set the thread's floating-point mode and return the old one. Only x86 needs it."""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> ir.Value:
        if platform.machine().lower() not in ("x86_64", "amd64"):
            return args[0]
        old, new = (cgutils.alloca_once_value(builder, args[0]) for _ in range(2))
        for name, slot in (("stmxcsr", old), ("ldmxcsr", new)):
            kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t])
            function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.x86.sse.{name}")
            builder.call(function, [builder.bitcast(slot, cgutils.voidptr_t)])
        return builder.load(old)

    return types.uint32(types.uint32), emit
