"""The vector type of compiled loops, and how an operation on it is defined.

A vector is one of LLVM's portable vectors, so it becomes whatever registers the processor has.
"""

from collections.abc import Callable, Iterable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

LANES = 16
LINE_BYTES = 64


class Vector(types.Type):
    def __init__(self, dtype: Any, lanes: int = LANES) -> None:
        self.dtype, self.lanes = dtype, lanes
        super().__init__(f"Vector({dtype}, {lanes})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.lanes))


def line_of(array: Any) -> Vector:
    """As many of an array's elements as fill a cache line."""
    return Vector(array.dtype, LINE_BYTES * 8 // array.dtype.bitwidth)


def vector_among(*kinds: Any) -> Any:
    return next((kind for kind in kinds if isinstance(kind, Vector)), None)


class Call:
    """Writes the instructions of one call. `vector` is its first vector argument, or its result."""

    def __init__(self, context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> None:
        self.context, self.builder, self.values = context, builder, values
        self.kinds, self.result = signature.args, context.get_value_type(signature.return_type)
        self.vector = vector_among(*self.kinds, signature.return_type)

    def number(self, position: int, dtype: Any) -> ir.Value:
        return self.context.cast(self.builder, self.values[position], self.kinds[position], dtype)

    def operand(self, position: int) -> ir.Value:
        """An argument as a vector: a number fills every lane."""
        if isinstance(self.kinds[position], Vector):
            return self.values[position]
        return self.everywhere(self.number(position, self.vector.dtype))

    def operands(self) -> list[ir.Value]:
        return [self.operand(position) for position in range(len(self.values))]

    def everywhere(self, number: ir.Value) -> ir.Value:
        single = ir.VectorType(number.type, 1)(None)
        single = self.builder.insert_element(single, number, cgutils.int32_t(0))
        return self.pick(single, [0] * self.vector.lanes)

    def constant(self, number: float) -> ir.Constant:
        return self.context.get_value_type(self.vector)([number] * self.vector.lanes)

    def pick(self, vector: ir.Value, lanes: Iterable[int]) -> ir.Value:
        chosen = list(lanes)
        mask = ir.VectorType(cgutils.int32_t, len(chosen))(chosen)
        return self.builder.shuffle_vector(vector, vector, mask)

    def array(self, position: int) -> Any:
        fields = self.context.make_array(self.kinds[position])
        return fields(self.context, self.builder, self.values[position])

    def address(self, position: int) -> ir.Value:
        """Where the arguments at `position` and after it, an array and an offset, point."""
        assert self.kinds[position].dtype == self.vector.dtype
        offset = self.number(position + 1, types.intp)
        element = self.builder.gep(self.array(position).data, [offset])
        return self.builder.bitcast(element, self.context.get_value_type(self.vector).as_pointer())

    def builtin(self, name: str, *operands: ir.Value) -> ir.Value:
        """Call one of LLVM's own functions, which returns what this call does."""
        kind = ir.FunctionType(self.result, [operand.type for operand in operands])
        function = cgutils.get_or_insert_function(self.builder.module, kind, name)
        return self.builder.call(function, operands)

    @property
    def is_float(self) -> bool:
        return isinstance(self.vector.dtype, types.Float)

    def compare(self, relation: str, a: ir.Value, b: ir.Value) -> ir.Value:
        """False in a lane that holds NaN."""
        compare = self.builder.fcmp_ordered if self.is_float else self.builder.icmp_signed
        return compare(relation, a, b)

    def arithmetic(self, opcode: str, a: ir.Value, b: ir.Value) -> ir.Value:
        return getattr(self.builder, "f" + opcode if self.is_float else opcode)(a, b)

    def extreme(self, relation: str, a: ir.Value, b: ir.Value) -> ir.Value:
        """a where `a relation b`, and b elsewhere."""
        return self.builder.select(self.compare(relation, a, b), a, b)


Emit = Callable[[Call], Any]


def instruction(result: Callable[..., Any]) -> Callable[[Emit], Any]:
    """Make a function that emits instructions callable inside loops, and only there.

    `result` takes the types of the arguments, and gives the type of the result.
    """

    def register(emit: Emit) -> Emit:
        define(emit, result, emit, [(types.VarArg(types.Any),)])
        return emit

    return register


def define_unary(symbol: Any, emit: Emit) -> None:
    """Extend one of Python's functions to vectors."""
    define(symbol, lambda a: vector_among(a), emit, [(Vector,)])


def define_binary(symbol: Any, emit: Emit) -> None:
    """Extend one of Python's operators to two vectors, or a vector and a number."""
    kinds = [(Vector, Vector), (Vector, types.Number), (types.Number, Vector)]
    define(symbol, lambda a, b: vector_among(a, b), emit, kinds)


def define(symbol: Any, result: Callable[..., Any], emit: Emit, signatures: Any) -> None:
    """Inside loops, `symbol` called with any of these kinds of argument runs what `emit` writes."""

    def lower(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> Any:
        value = emit(Call(context, builder, signature, values))
        return context.get_dummy_value() if value is None else value

    declare: Any = type_callable(symbol)
    declare(lambda context: result)
    for kinds in signatures:
        lower_builtin(symbol, *kinds)(lower)
