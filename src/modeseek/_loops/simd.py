"""Explicit vectors for Numba.

A ``Vector`` is an LLVM vector of floats, which LLVM maps to whatever registers the processor has.
Loops written with it do not depend on the auto-vectoriser. ``+ - * /`` work between vectors and
with scalars, which take the vector's precision. ``load`` and ``store`` index an array as if it
were flat, and check no bounds.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils, config
from numba.core.codegen import get_host_cpu_features
from numba.core.typing.templates import AbstractTemplate, infer_global, signature
from numba.extending import intrinsic, lower_builtin, models, register_model

from .._types import Array

Vec = Any

# The features that Numba compiles for. NUMBA_CPU_NAME=generic sets them to none, an empty text.
_FEATURES = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
AVX512 = "+avx512dq" in _FEATURES and "-avx512f" not in _FEATURES.split(",")
# Two float32 registers, so that four accumulators keep the multiply-add units busy.
LANES = 32 if AVX512 else 16
_INDEX = ir.IntType(32)


def aligned(shape: tuple[int, ...], dtype: type = np.float64) -> Array:
    """Zeros that start on a cache line: a vector that straddles two takes twice as long."""
    size: int = math.prod(shape) * np.dtype(dtype).itemsize
    memory = np.zeros(size + 64, np.uint8)
    start = -memory.__array_interface__["data"][0] % 64
    return memory[start : start + size].view(dtype).reshape(shape)


class Vector(types.Type):
    def __init__(self, dtype: Any, lanes: int) -> None:
        self.dtype, self.lanes = dtype, lanes
        super().__init__(name=f"Vector({dtype}x{lanes})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Vector) -> None:
        element = manager.lookup(kind.dtype).get_value_type()
        super().__init__(manager, kind, ir.VectorType(element, kind.lanes))


def _shuffle(builder: Any, vector: Any, lanes: list[int]) -> Any:
    order = ir.Constant(ir.VectorType(_INDEX, len(lanes)), lanes)
    return builder.shuffle_vector(vector, vector, order)


def _convert(context: Any, builder: Any, value: Any, source: Any, target: Vector) -> Any:
    kind = context.get_value_type(target)
    if not isinstance(source, Vector):
        scalar = context.cast(builder, value, source, target.dtype)
        first = builder.insert_element(ir.Constant(kind, None), scalar, _INDEX(0))
        return _shuffle(builder, first, [0] * target.lanes)
    if source.dtype == target.dtype:
        return value
    if isinstance(source.dtype, types.Integer):
        return builder.sitofp(value, kind)
    return (builder.fpext if target.dtype == types.float64 else builder.fptrunc)(value, kind)


def _first_vector(kinds: Any) -> Vector | None:
    return next((kind for kind in kinds if isinstance(kind, Vector)), None)


def _lanewise(emit: Callable[..., Any]) -> Callable[..., Any]:
    """Code that converts every argument to the result's type and applies ``emit``."""

    def generate(context: Any, builder: Any, sig: Any, values: Any) -> Any:
        pairs = zip(values, sig.args, strict=True)
        return emit(builder, *(_convert(context, builder, *p, sig.return_type) for p in pairs))

    return generate


def _typed(emit: Callable[..., Any], *kinds: Any) -> Any:
    result = _first_vector(kinds)
    return result and (result(*kinds), _lanewise(emit))


def _define_operator(name: str, instruction: str) -> None:
    class Template(AbstractTemplate):
        def generic(self, args: Any, kws: Any) -> Any:
            result = _first_vector(args)
            return result and signature(result, *args)

    code = _lanewise(lambda builder, a, b: getattr(builder, instruction)(a, b, flags=["contract"]))
    for function in getattr(operator, name), getattr(operator, "i" + name):
        infer_global(function)(type(name, (Template,), {"key": function}))
        for pair in (Vector, Vector), (Vector, types.Number), (types.Number, Vector):
            lower_builtin(function, *pair)(code)


for _name, _code in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    _define_operator(_name, _code)


def _place(context: Any, builder: Any, sig: Any, values: Any) -> Any:
    """The address of the first argument's element at the flat index in the second."""
    data = context.data_model_manager[sig.args[0]].get(builder, values[0], "data")
    return builder.gep(data, [context.cast(builder, values[1], sig.args[1], types.intp)])


def _address(context: Any, builder: Any, sig: Any, values: Any, vector: Vector) -> Any:
    start = _place(context, builder, sig, values)
    return builder.bitcast(start, context.get_value_type(vector).as_pointer())


@intrinsic(prefer_literal=True)
def load(_: Any, array: Any, start: Any, lanes: Any) -> Any:
    """Read ``lanes`` values, which must be a constant."""
    if not isinstance(lanes, types.IntegerLiteral) or array.layout != "C":
        return None
    result = Vector(array.dtype, lanes.literal_value)

    def generate(context: Any, builder: Any, sig: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, sig, values, result), align=1)

    return result(array, start, lanes), generate


@intrinsic
def store(_: Any, array: Any, start: Any, vector: Any) -> Any:
    """Write a vector, in the array's precision."""
    if array.layout != "C":
        return None
    stored = Vector(array.dtype, vector.lanes)

    def generate(context: Any, builder: Any, sig: Any, values: Any) -> None:
        value = _convert(context, builder, values[2], vector, stored)
        builder.store(value, _address(context, builder, sig, values, stored), align=1)

    return types.none(array, start, vector), generate


@intrinsic
def item(_: Any, array: Any, index: Any) -> Any:
    """One value at a flat index, without the cost of allowing negative ones."""

    def generate(context: Any, builder: Any, sig: Any, values: Any) -> Any:
        return builder.load(_place(context, builder, sig, values))

    return array.dtype(array, index), generate


@intrinsic
def put(_: Any, array: Any, index: Any, value: Any) -> Any:
    """The reverse of ``item``."""

    def generate(context: Any, builder: Any, sig: Any, values: Any) -> None:
        place = _place(context, builder, sig, values)
        builder.store(context.cast(builder, values[2], value, array.dtype), place)

    return types.none(array, index, value), generate


@intrinsic(prefer_literal=True)
def on_stack(_: Any, array: Any, size: Any) -> Any:
    """Scratch space of ``size`` values in place of an array's own. The compiler knows that nothing
    else overlaps it, so at constant indices it can stay in registers.

    The result keeps the array's shape, so only ``load``, ``store``, ``item`` and ``put`` suit it.
    """
    if not isinstance(size, types.IntegerLiteral):
        return None

    def generate(context: Any, builder: Any, sig: Any, values: Any) -> Any:
        kind = context.get_data_type(array.dtype)
        data = cgutils.alloca_once(builder, kind, size.literal_value)
        return context.data_model_manager[array].set(builder, values[0], data, "data")

    return array(array, size), generate


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start to bring a value into the cache."""

    def generate(context: Any, builder: Any, sig: Any, values: Any) -> None:
        place = _place(context, builder, sig, values)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INDEX, _INDEX, _INDEX])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for_reading, keep, as_data = _INDEX(0), _INDEX(3), _INDEX(1)
        address = builder.bitcast(place, cgutils.voidptr_t)
        builder.call(function, [address, for_reading, keep, as_data])

    return types.none(array, index), generate


@intrinsic
def like(_: Any, model: Any, value: Any) -> Any:
    """A scalar or vector as a vector of the model's type."""
    return _typed(lambda builder, model, value: value, model, value)


@intrinsic(prefer_literal=True)
def zeros(_: Any, array: Any, lanes: Any) -> Any:
    """A vector of zeros in an array's precision."""
    if not isinstance(lanes, types.IntegerLiteral):
        return None
    result = Vector(array.dtype, lanes.literal_value)
    return result(array, lanes), lambda context, *_: context.get_constant_null(result)


@intrinsic
def if_less(_: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """``then`` in the lanes where a < b, and ``otherwise`` in the rest."""

    def emit(builder: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", a, b), then, otherwise)

    return _typed(emit, a, b, then, otherwise)


@intrinsic
def any_less(_: Any, vector: Any, limit: Any) -> Any:
    def generate(context: Any, builder: Any, sig: Any, values: Any) -> Any:
        less = builder.fcmp_ordered(
            "<", values[0], _convert(context, builder, values[1], limit, vector)
        )
        bits = ir.IntType(vector.lanes)
        return builder.icmp_unsigned("!=", builder.bitcast(less, bits), bits(0))

    return types.boolean(vector, limit), generate


@intrinsic
def negative_lanes(_: Any, vector: Any) -> Any:
    """A bit for each lane that is below zero."""

    def generate(context: Any, builder: Any, sig: Any, values: Any) -> Any:
        below = builder.fcmp_ordered("<", values[0], ir.Constant(values[0].type, None))
        return builder.zext(builder.bitcast(below, ir.IntType(vector.lanes)), ir.IntType(64))

    return types.int64(vector), generate


def _llvm_function(function: str, vector: Any) -> Any:
    def emit(builder: Any, value: Any) -> Any:
        name = f"llvm.{function}.v{vector.lanes}f{vector.dtype.bitwidth}"
        kind = ir.FunctionType(value.type, [value.type])
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), [value])

    return _typed(emit, vector)


@intrinsic
def nearest_integer(_: Any, vector: Any) -> Any:
    return _llvm_function("rint", vector)


@intrinsic
def square_root(_: Any, vector: Any) -> Any:
    return _llvm_function("sqrt", vector)


@intrinsic
def low_bits_to_exponent(_: Any, vector: Any) -> Any:
    """Shift each float's lowest bits into its exponent, which makes a power of two."""
    bits = vector.dtype.bitwidth

    def emit(builder: Any, value: Any) -> Any:
        integers = ir.VectorType(ir.IntType(bits), vector.lanes)
        places = ir.Constant(integers, [23 if bits == 32 else 52] * vector.lanes)
        return builder.bitcast(builder.shl(builder.bitcast(value, integers), places), value.type)

    return _typed(emit, vector)


def _avx512(builder: Any, name: str, vectors: list[Any], *constants: Any) -> Any:
    """An instruction that LLVM does not choose by itself, one register at a time."""
    single = vectors[0].type.element == ir.FloatType()
    size, name = 16 if single else 8, f"llvm.x86.avx512.mask.{name}.p{'s' if single else 'd'}.512"
    parts = []
    for start in range(0, vectors[0].type.count, size):
        given = [_shuffle(builder, vector, list(range(start, start + size))) for vector in vectors]
        given += [*constants, given[0], ir.IntType(size)(-1), _INDEX(4)]  # No mask, usual rounding.
        kind = ir.FunctionType(given[0].type, [value.type for value in given])
        function = cgutils.get_or_insert_function(builder.module, kind, name)
        parts.append(builder.call(function, given))
    while len(parts) > 1:
        size *= 2
        order = ir.Constant(ir.VectorType(_INDEX, size), list(range(size)))
        parts = [builder.shuffle_vector(*parts[i : i + 2], order) for i in range(0, len(parts), 2)]
    return parts[0]


@intrinsic
def above_floor(_: Any, x: Any) -> Any:
    """x - ⌊x⌋. It needs AVX-512."""
    return _typed(lambda builder, x: _avx512(builder, "reduce", [x], _INDEX(9)), x)


@intrinsic
def scaled(_: Any, value: Any, x: Any) -> Any:
    """value · 2^⌊x⌋. It needs AVX-512."""
    return _typed(lambda builder, *both: _avx512(builder, "scalef", list(both)), value, x)


@intrinsic
def by_precision(_: Any, vector: Any, single: Any, double: Any) -> Any:
    """``single`` for a float32 vector and ``double`` for a float64 one, at compile time."""
    chosen = 1 if vector.dtype == types.float32 else 2

    def generate(context: Any, builder: Any, sig: Any, values: Any) -> Any:
        return values[chosen]

    return (vector, single, double)[chosen](vector, single, double), generate


@intrinsic
def horner(_: Any, x: Any, coefficients: Any) -> Any:
    """A polynomial in a vector, from a tuple of coefficients with the highest power first."""

    def generate(context: Any, builder: Any, sig: Any, values: Any) -> Any:
        terms = cgutils.unpack_tuple(builder, values[1])
        result, *rest = (_convert(context, builder, c, coefficients.dtype, x) for c in terms)
        for term in rest:
            product = builder.fmul(result, values[0], flags=["contract"])
            result = builder.fadd(product, term, flags=["contract"])
        return result

    return x(x, coefficients), generate


@intrinsic
def lane(_: Any, vector: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, sig: Any, values: Any) -> Any:
        return builder.extract_element(*values)

    return vector.dtype(vector, index), generate


def _reduction(combine: Callable[..., Any], vector: Any) -> Any:
    """Over the lanes, whose number must be a power of two."""

    def generate(context: Any, builder: Any, sig: Any, values: Any) -> Any:
        value, half = values[0], vector.lanes // 2
        while half:
            low, high = list(range(half)), list(range(half, 2 * half))
            value = combine(builder, _shuffle(builder, value, low), _shuffle(builder, value, high))
            half //= 2
        return builder.extract_element(value, _INDEX(0))

    return vector.dtype(vector), generate


@intrinsic
def total(_: Any, vector: Any) -> Any:
    return _reduction(lambda builder, a, b: builder.fadd(a, b), vector)


@intrinsic
def least(_: Any, vector: Any) -> Any:
    return _reduction(
        lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b), vector
    )
