"""Powers of a vector. The C library's `pow` takes one number at a time."""

import math
from typing import Any

from llvmlite import ir
from numba import types

from analogizer.simd.loops import inlined
from analogizer.simd.vectors import LANES, Vector, intrinsic, maximum, minimum, splat, unequal

# Taylor series, highest term first: log₂ m = s · P(s²) with s = (m − 1)/(m + 1), and 2ᶠ = Q(f).
_LOG2_SERIES = tuple(2 / math.log(2) / n for n in range(19, 0, -2))
_EXP2_SERIES = tuple(math.log(2) ** n / math.factorial(n) for n in range(12, -1, -1))
_ROUNDER = 1.5 * 2.0**52  # adding this and taking it away again rounds to a whole number

_FLOAT_BITS = ir.VectorType(ir.IntType(64), LANES)
_MANTISSA_BITS = _FLOAT_BITS([52] * LANES)
_BIASED = 2.0**52 + 1023  # adding this to a whole number leaves its exponent field in the low bits


@intrinsic
def _binary_exponent(typing: Any, vector: Any) -> Any:
    """⌊log₂ x⌋ of positive, normal floats."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        floats = args[0].type
        field = builder.lshr(builder.bitcast(args[0], _FLOAT_BITS), _MANTISSA_BITS)
        biased = builder.or_(field, builder.bitcast(floats([2.0**52] * LANES), _FLOAT_BITS))
        return builder.fsub(builder.bitcast(biased, floats), floats([_BIASED] * LANES))

    return vector(Vector(types.float64)), emit


@intrinsic
def _power_of_two(typing: Any, vector: Any) -> Any:
    """2ˣ of whole numbers from -1022 to 1023, held as floats."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        floats = args[0].type
        biased = builder.bitcast(builder.fadd(args[0], floats([_BIASED] * LANES)), _FLOAT_BITS)
        return builder.bitcast(builder.shl(biased, _MANTISSA_BITS), floats)

    return vector(Vector(types.float64)), emit


@inlined
def _series(coefficients: tuple[float, ...], x: Any) -> Any:
    value = splat(coefficients[0])
    for i in range(1, len(coefficients)):
        value = value * x + splat(coefficients[i])
    return value


@inlined
def _clip(x: Any, low: float, high: float) -> Any:
    return maximum(minimum(x, splat(high)), splat(low))


@inlined
def power(x: Any, p: float) -> Any:
    """xᵖ for x ≥ 0 and p ≥ 1, as precise as p·log₂ x is. Beyond 10^±300 it is only that extreme."""
    if p <= 16 and p == int(p):
        product = x
        for _ in range(1, int(p)):
            product *= x
        return product
    zero, one, normal = splat(0.0), splat(1.0), _clip(x, 1e-300, 1e300)
    exponent = _binary_exponent(normal * splat(math.sqrt(2.0)))
    mantissa = normal * _power_of_two(zero - exponent)
    s = (mantissa - one) / (mantissa + one)
    logarithm = _clip((exponent + s * _series(_LOG2_SERIES, s * s)) * splat(p), -1000.0, 1000.0)
    whole = logarithm + splat(_ROUNDER) - splat(_ROUNDER)
    return _series(_EXP2_SERIES, logarithm - whole) * _power_of_two(whole) * unequal(x, zero)
