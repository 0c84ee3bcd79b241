"""Vectors whose lanes each hold two int16."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from analogizer.simd.vectors import LANES, Vector, emit_maximum, intrinsic, pick

_PAIRS = Vector(types.int16, 2 * LANES)
_WHOLES = Vector(types.int32)


def _reinterpret(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.bitcast(args[0], context.get_value_type(signature.return_type))


@intrinsic
def as_pairs(typing: Any, vector: Any) -> Any:
    """Read each int32 lane as two int16."""
    return _PAIRS(_WHOLES), _reinterpret


@intrinsic
def as_wholes(typing: Any, pairs: Any) -> Any:
    return _WHOLES(_PAIRS), _reinterpret


def _pair_members(builder: Any, vector: Any) -> list[Any]:
    return [pick(builder, vector, range(member, 2 * LANES, 2)) for member in (0, 1)]


def _widen(builder: Any, pairs: Any) -> Any:
    return builder.sext(pairs, ir.VectorType(cgutils.int32_t, 2 * LANES))


@intrinsic
def pair_dot(typing: Any, a: Any, b: Any) -> Any:
    """a₀b₀ + a₁b₁ of each pair, as int32. This is one instruction on x86."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        products = builder.mul(_widen(builder, args[0]), _widen(builder, args[1]))
        return builder.add(*_pair_members(builder, products))

    return _WHOLES(_PAIRS, _PAIRS), emit


@intrinsic
def pair_maximum(typing: Any, pairs: Any) -> Any:
    """The larger of each pair, as int32."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return emit_maximum(builder, *_pair_members(builder, _widen(builder, args[0])))

    return _WHOLES(_PAIRS), emit
