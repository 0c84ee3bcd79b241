"""Powers of a vector. The C library's `exp` and `pow` take one number at a time."""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numpy.polynomial.chebyshev import cheb2poly, poly2cheb

from analogizer.simd.instructions import Call, instruction
from analogizer.simd.loops import inlined
from analogizer.simd.vectors import maximum, minimum, splat, unequal

# Taylor's series, highest term first: log₂ m = s · P(s²) with s = (m − 1)/(m + 1).
_LOG2_SERIES = tuple(2 / math.log(2) / n for n in range(19, 0, -2))
# By a float's width: its bits of fraction, its exponent's bias, the degree of the series of 2ˣ,
# and the least x of `decay`.
_FORMATS = {32: (23, 127, 6, -64), 64: (52, 1023, 12, -900)}


def _exp2_series(degree: int) -> list[float]:
    """2ˣ on [−½, ½], lowest power first: Taylor's series less its top Chebyshev terms."""
    taylor = [(math.log(2) / 2) ** n / math.factorial(n) for n in range(degree + 4)]
    excess = cheb2poly(poly2cheb(taylor) * (np.arange(len(taylor)) > degree))
    return [1.0 if n == 0 else float(taylor[n] - excess[n]) * 2**n for n in range(degree + 1)]


def _as_bits(call: Call, floats: ir.Value) -> ir.Value:
    integers = ir.VectorType(ir.IntType(call.vector.dtype.bitwidth), call.vector.lanes)
    return call.builder.bitcast(floats, integers)


def _whole_power(call: Call, x: ir.Value) -> tuple[ir.Value, ir.Value]:
    """2ⁿ and x − n, for the whole number n nearest to x."""
    builder, (fraction_bits, bias, _, _) = call.builder, _FORMATS[call.vector.dtype.bitwidth]
    # Adding this rounds x to a whole number and leaves its biased exponent in the lowest bits.
    rounder = call.constant(1.5 * 2**fraction_bits + bias)
    rounded = builder.fadd(x, rounder)
    bits = _as_bits(call, rounded)
    field = builder.shl(bits, bits.type([fraction_bits] * call.vector.lanes))
    return builder.bitcast(field, call.result), builder.fsub(x, builder.fsub(rounded, rounder))


def _exp2_between(call: Call, low: float, high: float) -> ir.Value:
    """2ˣ, with x held between two ends. NaN counts as the lower."""
    builder, degree = call.builder, _FORMATS[call.vector.dtype.bitwidth][2]
    x = call.extreme(">", call.values[0], call.constant(low))
    whole, rest = _whole_power(call, call.extreme("<", x, call.constant(high)))

    def multiply_add(a: ir.Value, b: ir.Value, c: ir.Value) -> ir.Value:
        return builder.fadd(builder.fmul(a, b), c)

    # Horner's rule on pairs of terms, which halves the chain that each step waits on.
    one, *terms = map(call.constant, _exp2_series(degree))
    series, *pairs = (multiply_add(terms[n + 1], rest, terms[n]) for n in range(degree - 2, -1, -2))
    square = builder.fmul(rest, rest)
    for pair in pairs:
        series = multiply_add(series, square, pair)
    return builder.fmul(multiply_add(series, rest, one), whole)


@instruction(lambda x: x)
def decay(call: Call) -> Any:
    """2ˣ for x ≤ 1. It bottoms out, as NaN does, above the slow denormal numbers."""
    return _exp2_between(call, _FORMATS[call.vector.dtype.bitwidth][3], 1)


@instruction(lambda x: x)
def _exp2(call: Call) -> Any:
    return _exp2_between(call, -1000, 1000)


@instruction(lambda whole: whole)
def _power_of_two(call: Call) -> Any:
    return _whole_power(call, call.values[0])[0]


@instruction(lambda x: x)
def _binary_exponent(call: Call) -> Any:
    """⌊log₂ x⌋ of positive, normal floats."""
    builder, (fraction_bits, bias, _, _) = call.builder, _FORMATS[call.vector.dtype.bitwidth]
    bits = _as_bits(call, call.values[0])
    field = builder.lshr(bits, bits.type([fraction_bits] * call.vector.lanes))
    biased = builder.or_(field, _as_bits(call, call.constant(2.0**fraction_bits)))
    offset = call.constant(2.0**fraction_bits + bias)
    return builder.fsub(builder.bitcast(biased, call.result), offset)


@inlined
def power(x: Any, p: float) -> Any:
    """xᵖ for x ≥ 0 and p ≥ 1, as precise as p·log₂ x is. Beyond 10^±300 it is only that extreme."""
    if p <= 16 and p == int(p):
        product = x
        for _ in range(1, int(p)):
            product *= x
        return product
    normal = maximum(minimum(x, 1e300), 1e-300)
    exponent = _binary_exponent(normal * math.sqrt(2.0))
    mantissa = normal * _power_of_two(0.0 - exponent)
    s, series = (mantissa - 1.0) / (mantissa + 1.0), splat(_LOG2_SERIES[0])
    for i in range(1, len(_LOG2_SERIES)):
        series = series * (s * s) + _LOG2_SERIES[i]
    return _exp2((exponent + s * series) * p) * unequal(x, 0.0)
