"""Vectors whose lanes each hold two int16."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from analogizer.simd.instructions import LANES, Call, Vector, instruction

_PAIRS = Vector(types.int16, 2 * LANES)
_WHOLES = Vector(types.int32)


@instruction(lambda wholes: _PAIRS if wholes == _WHOLES else None)
def as_pairs(call: Call) -> Any:
    """Read each int32 lane as two int16."""
    return call.builder.bitcast(call.values[0], call.result)


@instruction(lambda pairs: _WHOLES)
def as_wholes(call: Call) -> Any:
    return call.builder.bitcast(call.values[0], call.result)


def _members(call: Call, vector: Any) -> list[Any]:
    return [call.pick(vector, range(member, 2 * LANES, 2)) for member in (0, 1)]


def _widened(call: Call) -> list[Any]:
    wide = ir.VectorType(cgutils.int32_t, 2 * LANES)
    return [call.builder.sext(pairs, wide) for pairs in call.values]


@instruction(lambda a, b: _WHOLES)
def pair_dot(call: Call) -> Any:
    """a₀b₀ + a₁b₁ of each pair, as int32. This is one instruction on x86."""
    return call.builder.add(*_members(call, call.builder.mul(*_widened(call))))


@instruction(lambda pairs: _WHOLES)
def pair_maximum(call: Call) -> Any:
    """The larger of each pair, as int32."""
    return call.extreme(">", *_members(call, *_widened(call)))
