"""SIMD vectors for compiled loops, since numba vectorises neither exp nor argmax.

A vector holds 64 bytes: 16 float32 or 8 float64 lanes. It is an LLVM vector, which becomes
whatever registers the processor has. Vectors take + − * / with each other and with numbers.
The functions here exist only inside compiled loops. Offsets count elements from the start of a
C-ordered array of any shape, and nothing checks bounds.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable
from numpy.polynomial.chebyshev import cheb2poly, poly2cheb

from analogizer.compiled import compiled

VECTOR_BYTES = 64
_INT32 = ir.IntType(32)


class Vector(types.Type):
    def __init__(self, dtype: types.Float, count: int | None = None) -> None:
        self.dtype = dtype
        self.count = count or VECTOR_BYTES * 8 // dtype.bitwidth
        super().__init__(f"Vector({self.count} x {dtype})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.count))


class _Emitter:
    """Writes the instructions of one call. The first vector or array argument sets the dtype."""

    def __init__(self, context: Any, builder: ir.IRBuilder, kinds: Any, values: Any) -> None:
        self.context, self.builder, self.kinds, self.values = context, builder, kinds, values
        self.vector = _vector_among(kinds)
        self.type = context.get_value_type(self.vector)

    def operand(self, position: int) -> ir.Value:
        """An argument as a vector: a number fills every lane."""
        kind, value = self.kinds[position], self.values[position]
        if isinstance(kind, Vector):
            return value
        number = self.context.cast(self.builder, value, kind, self.vector.dtype)
        first = self.builder.insert_element(self.type(ir.Undefined), number, _INT32(0))
        everywhere = ir.VectorType(_INT32, self.type.count)(None)
        return self.builder.shuffle_vector(first, first, everywhere)

    def address(self, array: int, vector_type: ir.VectorType) -> ir.Value:
        """Where the arguments at `array` and after it, an array and an offset, point."""
        fields = self.context.make_array(self.kinds[array])
        data = fields(self.context, self.builder, self.values[array]).data
        element = self.builder.gep(data, [self.values[array + 1]])
        return self.builder.bitcast(element, vector_type.as_pointer())

    def constant(self, number: float) -> ir.Constant:
        return self.type([number] * self.vector.count)


def _vector_among(kinds: Any) -> Vector:
    kind = next(kind for kind in kinds if isinstance(kind, Vector | types.Array))
    return kind if isinstance(kind, Vector) else Vector(kind.dtype)


def _instruction(arity: int, result: Any = None, name: Any = None) -> Callable[..., Any]:
    """Make a function that emits instructions callable in loops, as itself or as `name`.

    Its result is a vector like its operands, unless `result` is a type, or Vector for float64.
    """

    def register(emit: Callable[[_Emitter], Any]) -> Any:
        def result_type(*kinds: Any) -> Any:
            if name is None or any(isinstance(kind, Vector) for kind in kinds):
                vector = _vector_among(kinds)
                return Vector(types.float64, vector.count) if result is Vector else result or vector
            return None

        # numba reads a typer's parameters, so each arity needs its own.
        typers = {
            1: lambda a: result_type(a),
            2: lambda a, b: result_type(a, b),
            3: lambda a, b, c: result_type(a, b, c),
            4: lambda a, b, c, d: result_type(a, b, c, d),
        }
        declare: Any = type_callable(name or emit)
        declare(lambda context: typers[arity])

        def lower(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> Any:
            value = emit(_Emitter(context, builder, signature.args, values))
            return context.get_dummy_value() if result is types.none else value

        operands = [(Vector, Vector), (Vector, types.Number), (types.Number, Vector)]
        for kinds in operands if name else [(types.Any,) * arity]:
            lower_builtin(name or emit, *kinds)(lower)
        return emit

    return register


def _arithmetic(opcode: str) -> Callable[[_Emitter], Any]:
    # "contract" allows fused multiply-add and nothing else: sums keep their order.
    return lambda e: getattr(e.builder, opcode)(e.operand(0), e.operand(1), flags=["contract"])


for _name in ("add", "sub", "mul"):
    _instruction(2, name=getattr(operator, _name))(_arithmetic("f" + _name))
_instruction(2, name=operator.truediv)(_arithmetic("fdiv"))


@_instruction(1, types.intp)
def lane_count(e: _Emitter) -> Any:
    """lane_count(array or vector), a constant."""
    return e.context.get_constant(types.intp, e.vector.count)


@_instruction(2)
def spread(e: _Emitter) -> Any:
    """spread(array or vector, number): the number in every lane, in the first one's dtype."""
    return e.operand(1)


@_instruction(1)
def counting(e: _Emitter) -> Any:
    """counting(array or vector): 0, 1, 2, …"""
    return e.type([float(lane) for lane in range(e.vector.count)])


@_instruction(1, types.float64)
def largest(e: _Emitter) -> Any:
    """largest(vector), found by folding it in half."""
    build, vector, count = e.builder, e.values[0], e.vector.count
    while count > 1:
        count //= 2
        picks = (ir.VectorType(_INT32, count)(list(range(at, at + count))) for at in (0, count))
        low, high = (build.shuffle_vector(vector, vector, pick) for pick in picks)
        vector = build.select(build.fcmp_ordered(">", low, high), low, high)
    return e.context.cast(
        build, build.extract_element(vector, _INT32(0)), e.vector.dtype, types.float64
    )


@_instruction(2)
def load(e: _Emitter) -> Any:
    """load(array, offset)"""
    return e.builder.load(e.address(0, e.type), align=1)


@_instruction(3, types.none)
def store(e: _Emitter) -> None:
    """store(vector, array, offset)"""
    e.builder.store(e.values[0], e.address(1, e.type), align=1)


@_instruction(1, Vector)
def widen(e: _Emitter) -> Any:
    """widen(vector): the same lanes in float64."""
    wide = ir.VectorType(ir.DoubleType(), e.vector.count)
    return e.values[0] if wide == e.type else e.builder.fpext(e.values[0], wide)


@_instruction(3, types.none)
def accumulate(e: _Emitter) -> None:
    """accumulate(vector, array, offset): add to what is there."""
    address = e.address(1, e.type)
    total = e.builder.fadd(e.builder.load(address, align=1), e.values[0], flags=["contract"])
    e.builder.store(total, address, align=1)


@_instruction(4)
def if_greater(e: _Emitter) -> Any:
    """if_greater(a, b, then, otherwise), lane by lane. NaN is never greater."""
    a, b, then, otherwise = (e.operand(position) for position in range(4))
    return e.builder.select(e.builder.fcmp_ordered(">", a, b), then, otherwise)


@_instruction(1)
def magnitude(e: _Emitter) -> Any:
    """magnitude(vector): absolute values."""
    name = f"llvm.fabs.v{e.vector.count}f{e.vector.dtype.bitwidth}"
    fabs = cgutils.get_or_insert_function(e.builder.module, ir.FunctionType(e.type, [e.type]), name)
    return e.builder.call(fabs, e.values)


def _exp2_series(degree: int) -> list[float]:
    """2^x on [−½, ½], lowest power first: Taylor's series less its top Chebyshev terms."""
    taylor = [(math.log(2) / 2) ** n / math.factorial(n) for n in range(degree + 4)]
    excess = cheb2poly(poly2cheb(taylor) * (np.arange(len(taylor)) > degree))
    return [1.0 if n == 0 else float(taylor[n] - excess[n]) * 2**n for n in range(degree + 1)]


@_instruction(1)
def exp2(e: _Emitter) -> Any:
    """exp2(x) = 2^x for x ≤ 1. It bottoms out, as NaN does, above the slow denormal numbers."""
    bits, build = e.vector.dtype.bitwidth, e.builder
    fraction_bits, bias, degree, floor = (23, 127, 6, -64) if bits == 32 else (52, 1023, 12, -900)
    x = e.values[0]
    for comparison, end in ((">", e.constant(floor)), ("<", e.constant(1))):
        x = build.select(build.fcmp_ordered(comparison, x, end), x, end)
    # Adding this rounds x to a whole number and leaves its biased exponent in the lowest bits.
    rounder = e.constant(1.5 * 2**fraction_bits + bias)
    rounded = build.fadd(x, rounder)
    rest = build.fsub(x, build.fsub(rounded, rounder))
    integers = ir.VectorType(ir.IntType(bits), e.vector.count)
    power = build.shl(build.bitcast(rounded, integers), integers([fraction_bits] * integers.count))

    def multiply_add(a: ir.Value, b: ir.Value, c: ir.Value) -> ir.Value:
        return build.fadd(build.fmul(a, b, flags=["contract"]), c, flags=["contract"])

    # Horner's rule on pairs of terms, which halves the chain that each step waits on.
    one, *terms = map(e.constant, _exp2_series(degree))
    series, *pairs = (multiply_add(terms[n + 1], rest, terms[n]) for n in range(degree - 2, -1, -2))
    square = build.fmul(rest, rest)
    for pair in pairs:
        series = multiply_add(series, square, pair)
    series = multiply_add(series, rest, one)
    return build.fmul(series, build.bitcast(power, e.type))


@compiled()
def best_lane(values: Any, positions: Any) -> tuple[float, int]:
    """The largest value, and the last of the positions that have it."""
    best = largest(values)
    return best, int(largest(if_greater(best, values, 0.0, positions)))
