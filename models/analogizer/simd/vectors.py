"""Vectors for compiled loops, where numba would not vectorise, or not keep a tile in registers.

They take + − * / and abs, and a number stands for a vector that has it in every lane. Nothing
here reorders arithmetic, so the same inputs give the same bits wherever a loop is called from. A
multiply and an add are fused only in a loop that asks for it.

A vector has 16 lanes, unless it comes from `load` or `spread`: those fill a cache line, which is
8 lanes of float64. Offsets count elements from the start of a C-ordered array of any shape, and
no bounds are checked.
"""

import math
import operator
from collections.abc import Callable
from functools import partial
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from analogizer.simd.instructions import (
    LANES,
    Call,
    Vector,
    define_binary,
    define_unary,
    instruction,
    line_of,
    vector_among,
)


def _arithmetic(opcode: str, call: Call) -> Any:
    return call.arithmetic(opcode, *call.operands())


for _opcode in ("add", "sub", "mul"):
    for _name in (_opcode, "i" + _opcode):
        define_binary(getattr(operator, _name), partial(_arithmetic, _opcode))
define_binary(operator.truediv, partial(_arithmetic, "div"))


def _absolute(call: Call) -> Any:
    vector, kind = call.values[0], call.vector
    if call.is_float:
        return call.builtin(f"llvm.fabs.v{kind.lanes}f{kind.dtype.bitwidth}", vector)
    return call.extreme(">", vector, call.builder.neg(vector))


define_unary(abs, _absolute)


@instruction(lambda number: Vector(types.unliteral(number)))
def splat(call: Call) -> Any:
    """The number in 16 lanes."""
    return call.operand(0)


@instruction(lambda array, number: line_of(array))
def spread(call: Call) -> Any:
    """The number in every lane of a vector like those that `load` takes from the array."""
    return call.operand(1)


@instruction(lambda array: line_of(array))
def counting(call: Call) -> Any:
    """0, 1, 2, …, in a vector like those that `load` takes from the array."""
    return call.result(list(range(call.vector.lanes)))


@instruction(lambda array: types.intp)
def lane_count(call: Call) -> Any:
    """How many elements `load` takes from the array: a constant."""
    return call.result(line_of(call.kinds[0]).lanes)


def _read(call: Call, position: int = 0) -> Any:
    return call.builder.load(call.address(position), align=1)


@instruction(lambda array, offset: line_of(array))
def load(call: Call) -> Any:
    return _read(call)


@instruction(lambda array, offset: Vector(array.dtype))
def load_lanes(call: Call) -> Any:
    """16 elements, whatever their size."""
    return _read(call)


@instruction(lambda row, offset: Vector(types.float64))
def load_padded(call: Call) -> Any:
    """16 elements of a 1-D float64 array, with zeros in the lanes past its end."""
    builder, zeros = call.builder, call.constant(0.0)
    left = builder.sub(call.array(0).nitems, call.number(1, types.intp))
    result = cgutils.alloca_once(builder, call.result)
    with builder.if_else(builder.icmp_signed(">=", left, left.type(LANES))) as (whole, part):
        with whole:
            builder.store(_read(call), result)
        with part:
            lefts = call.everywhere(left)
            inside = builder.icmp_signed("<", lefts.type(list(range(LANES))), lefts)
            operands = call.address(0), cgutils.int32_t(1), inside, zeros
            builder.store(call.builtin(f"llvm.masked.load.v{LANES}f64.p0", *operands), result)
    return builder.load(result)


@instruction(lambda vector, array, offset: types.none)
def store(call: Call) -> None:
    call.builder.store(call.values[0], call.address(1), align=1)


@instruction(lambda vector, array, offset: types.none)
def accumulate(call: Call) -> None:
    """Add the vector to what is there."""
    sums = call.arithmetic("add", _read(call, 1), call.values[0])
    call.builder.store(sums, call.address(1), align=1)


@instruction(lambda vector: Vector(types.float64, vector.lanes))
def widen(call: Call) -> Any:
    """The same lanes in float64."""
    vector = call.values[0]
    return vector if vector.type == call.result else call.builder.fpext(vector, call.result)


@instruction(lambda a, b: vector_among(a, b))
def minimum(call: Call) -> Any:
    """b where either is NaN."""
    return call.extreme("<", *call.operands())


@instruction(lambda a, b: vector_among(a, b))
def maximum(call: Call) -> Any:
    """b where either is NaN."""
    return call.extreme(">", *call.operands())


@instruction(lambda a, b: vector_among(a, b))
def unequal(call: Call) -> Any:
    """1.0 or 0.0 in each lane."""
    return call.builder.uitofp(call.compare("!=", *call.operands()), call.result)


@instruction(lambda a, b, then, otherwise: vector_among(a, b))
def if_greater(call: Call) -> Any:
    """Lane by lane. NaN is never greater."""
    a, b, then, otherwise = call.operands()
    return call.builder.select(call.compare(">", a, b), then, otherwise)


def _fold(call: Call, combine: Callable[[ir.Value, ir.Value], ir.Value]) -> Any:
    """Combine a vector's halves until one number is left."""
    vector = call.values[0]
    while half := vector.type.count // 2:
        vector = combine(call.pick(vector, range(half)), call.pick(vector, range(half, 2 * half)))
    return call.builder.extract_element(vector, cgutils.int32_t(0))


@instruction(lambda vector: vector.dtype)
def total(call: Call) -> Any:
    return _fold(call, partial(call.arithmetic, "add"))


@instruction(lambda vector: vector.dtype)
def smallest(call: Call) -> Any:
    return _fold(call, partial(call.extreme, "<"))


@instruction(lambda vector: vector.dtype)
def largest(call: Call) -> Any:
    return _fold(call, partial(call.extreme, ">"))


@instruction(lambda vector, limit: types.int64)
def at_most(call: Call) -> Any:
    """An integer whose bit i is set if lane i <= limit."""
    flags = call.compare("<=", *call.operands())
    bits = call.builder.bitcast(flags, ir.IntType(call.vector.lanes))
    return call.builder.zext(bits, call.result)


@instruction(lambda vector, bits: vector)
def only(call: Call) -> Any:
    """The floats in the lanes whose bits are set, and infinity in the others."""
    builder, lanes = call.builder, call.vector.lanes
    mask = builder.trunc(call.number(1, types.int64), ir.IntType(lanes))
    flags = builder.bitcast(mask, ir.VectorType(cgutils.bool_t, lanes))
    return builder.select(flags, call.values[0], call.constant(math.inf))


@instruction(lambda bits: types.int64)
def lowest_bit(call: Call) -> Any:
    return call.builder.cttz(call.number(0, types.int64), cgutils.true_bit)


@instruction(lambda bits: types.int64)
def bit_count(call: Call) -> Any:
    return call.builder.ctpop(call.number(0, types.int64))
