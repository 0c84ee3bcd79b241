"""Vectors of 16 numbers for compiled loops, where numba would not keep a tile in registers.

They are LLVM's portable vectors, so they become whatever instructions the processor has. Nothing
here reorders arithmetic: the same inputs give the same bits wherever a loop is called from.
Offsets count elements from the start of a C-ordered array, and no bounds are checked.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

LANES = 16

# An intrinsic is defined on types and called on values, which mypy cannot follow.
intrinsic: Any = extending.intrinsic


class Vector(types.Type):
    def __init__(self, dtype: Any, lanes: int = LANES) -> None:
        self.dtype, self.lanes = dtype, lanes
        super().__init__(f"Vector({dtype}, {lanes})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.lanes))


def _is_float(vector: Any) -> bool:
    return not isinstance(vector.type.element, ir.IntType)


def pick(builder: Any, vector: Any, lanes: Any) -> Any:
    chosen = ir.Constant(ir.VectorType(cgutils.int32_t, len(lanes)), list(lanes))
    return builder.shuffle_vector(vector, vector, chosen)


def _splat(builder: Any, value: Any) -> Any:
    single = ir.Constant(ir.VectorType(value.type, 1), None)
    return pick(builder, builder.insert_element(single, value, cgutils.int32_t(0)), [0] * LANES)


def _compare(builder: Any, relation: str, a: Any, b: Any) -> Any:
    return (builder.fcmp_ordered if _is_float(a) else builder.icmp_signed)(relation, a, b)


def _add(builder: Any, a: Any, b: Any) -> Any:
    return (builder.fadd if _is_float(a) else builder.add)(a, b)


def _subtract(builder: Any, a: Any, b: Any) -> Any:
    return (builder.fsub if _is_float(a) else builder.sub)(a, b)


def _multiply(builder: Any, a: Any, b: Any) -> Any:
    return (builder.fmul if _is_float(a) else builder.mul)(a, b)


def _divide(builder: Any, a: Any, b: Any) -> Any:
    return builder.fdiv(a, b)


def _minimum(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(_compare(builder, "<", a, b), a, b)


def emit_maximum(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(_compare(builder, ">", a, b), a, b)


def _distance(builder: Any, a: Any, b: Any) -> Any:
    difference = _subtract(builder, a, b)
    return emit_maximum(
        builder, difference, (builder.fneg if _is_float(a) else builder.neg)(difference)
    )


def _unequal(builder: Any, a: Any, b: Any) -> Any:
    return builder.uitofp(_compare(builder, "!=", a, b), a.type)


def _define_operator(symbol: Any, emit: Callable[..., Any]) -> None:
    type_callable(symbol)(lambda _: lambda a, b: a if isinstance(a, Vector) and a == b else None)
    lower_builtin(symbol, Vector, Vector)(lambda _, builder, __, args: emit(builder, *args))


_define_operator(operator.add, _add)
_define_operator(operator.iadd, _add)
_define_operator(operator.sub, _subtract)
_define_operator(operator.mul, _multiply)
_define_operator(operator.imul, _multiply)
_define_operator(operator.truediv, _divide)


def _lane_by_lane(emit: Callable[..., Any]) -> Any:
    def operation(typing: Any, a: Any, b: Any) -> Any:
        return a(a, a), lambda _, builder, __, args: emit(builder, *args)

    return intrinsic(operation)


def _across_lanes(emit: Callable[..., Any]) -> Any:
    def fold(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = args[0]
        while half := vector.type.count // 2:
            low, high = range(half), range(half, 2 * half)
            vector = emit(builder, pick(builder, vector, low), pick(builder, vector, high))
        return builder.extract_element(vector, cgutils.int32_t(0))

    def operation(typing: Any, vector: Any) -> Any:
        return vector.dtype(vector), fold

    return intrinsic(operation)


minimum = _lane_by_lane(_minimum)
maximum = _lane_by_lane(emit_maximum)
apart = _lane_by_lane(_distance)  # |a - b|
unequal = _lane_by_lane(_unequal)  # 1.0 or 0.0
total = _across_lanes(_add)
smallest = _across_lanes(_minimum)
largest = _across_lanes(emit_maximum)


@intrinsic
def splat(typing: Any, value: Any) -> Any:
    """A number in every lane."""
    dtype = types.unliteral(value)
    return Vector(dtype)(dtype), lambda _, builder, __, args: _splat(builder, args[0])


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    vector = context.get_value_type(Vector(signature.args[0].dtype))
    return builder.bitcast(builder.gep(data, [args[1]]), vector.as_pointer())


@intrinsic
def load(typing: Any, array: Any, offset: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args), align=1)

    return Vector(array.dtype)(array, types.intp), emit


@intrinsic
def load_padded(typing: Any, row: Any, offset: Any) -> Any:
    """From a 1-D float64 array, with zeros in the lanes past its end."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = _address(context, builder, signature, args)
        left = builder.sub(context.make_array(row)(context, builder, args[0]).nitems, args[1])
        zeros = ir.Constant(context.get_value_type(signature.return_type), None)
        result = cgutils.alloca_once(builder, zeros.type)
        with builder.if_else(builder.icmp_signed(">=", left, left.type(LANES))) as (whole, part):
            with whole:
                builder.store(builder.load(address, align=1), result)
            with part:
                lefts = _splat(builder, left)
                inside = builder.icmp_signed("<", lefts.type(list(range(LANES))), lefts)
                operands = [address, cgutils.int32_t(1), inside, zeros]
                kind = ir.FunctionType(zeros.type, [operand.type for operand in operands])
                name = f"llvm.masked.load.v{LANES}f64.p0"
                masked_load = cgutils.get_or_insert_function(builder.module, kind, name)
                builder.store(builder.call(masked_load, operands), result)
        return builder.load(result)

    return Vector(types.float64)(row, types.intp), emit


@intrinsic
def store(typing: Any, array: Any, offset: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, signature, args), align=1)

    return types.void(array, types.intp, Vector(array.dtype)), emit


@intrinsic
def at_most(typing: Any, vector: Any, limit: Any) -> Any:
    """An integer whose bit i is set if lane i <= limit."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        flags = _compare(builder, "<=", args[0], _splat(builder, args[1]))
        return builder.zext(builder.bitcast(flags, ir.IntType(LANES)), ir.IntType(64))

    return types.int64(vector, vector.dtype), emit


@intrinsic
def only(typing: Any, vector: Any, bits: Any) -> Any:
    """The floats in the lanes whose bits are set, and infinity in the others."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        mask = builder.trunc(args[1], ir.IntType(LANES))
        flags = builder.bitcast(mask, ir.VectorType(cgutils.bool_t, LANES))
        return builder.select(flags, args[0], args[0].type([math.inf] * LANES))

    return vector(vector, types.int64), emit


@intrinsic
def lowest_bit(typing: Any, bits: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], cgutils.true_bit)

    return types.int64(types.int64), emit


@intrinsic
def bit_count(typing: Any, bits: Any) -> Any:
    return types.int64(types.int64), lambda _, builder, __, args: builder.ctpop(args[0])
