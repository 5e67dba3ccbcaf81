"""Vector instructions for the compiled kernels of the planner and the hidden Markov models.

numba vectorises only long, plain loops. These operations become whatever vector instructions the processor has.
They exist only inside compiled functions, and take contiguous arrays without checking bounds.
numba's cache does not see edits to this file: delete `__pycache__` after making one.
"""

from collections.abc import Callable
from typing import Any, TypeVar

from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

WIDTH = 8  # doubles in one value of lanes
BLOCK = 16  # columns that one pass down a matrix covers
Function = TypeVar("Function", bound=Callable[..., Any])
_VECTOR = ir.VectorType(ir.DoubleType(), WIDTH)
_BITS = ir.VectorType(ir.IntType(1), WIDTH)
_ROW = ir.VectorType(ir.DoubleType(), BLOCK)
_ROW_NUMBERS = ir.VectorType(ir.IntType(16), BLOCK)


def inlined(function: Function) -> Function:
    """Compile a helper for inner loops, where counting references to its arrays would take most of the time."""
    options: dict[str, Any] = {"forceinline": True, "_nrt": False, "fastmath": {"contract"}}
    options |= {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}  # Python never calls it, and they take compiling
    compiled: Function = njit(**options)(function)
    return compiled


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


_LANES = _LanesType()
register_model(_LanesType)(lambda manager, lanes: models.PrimitiveModel(manager, lanes, _VECTOR))


def _operation(returns: Any, emit: Any) -> Any:
    """A compiled function whose body is `emit(builder, *arguments)`."""

    def generate(context: Any, builder: Any, signature: Any, packed: Any) -> Any:
        arguments = [
            context.make_array(kind)(context, builder, value) if isinstance(kind, types.Array) else value
            for kind, value in zip(signature.args[0], cgutils.unpack_tuple(builder, packed[0]), strict=True)
        ]
        result = emit(builder, *arguments)
        return context.get_dummy_value() if returns is types.none else result

    def declare(_: Any, *arguments: Any) -> Any:
        return returns(types.StarArgTuple.from_types(arguments)), generate

    return intrinsic(declare)


def _address(builder: Any, array: Any, index: Any, kind: Any = _VECTOR) -> Any:
    return builder.bitcast(builder.gep(array.data, [index]), kind.as_pointer())


def _splat(builder: Any, number: Any, kind: Any = _VECTOR) -> Any:
    first = builder.insert_element(kind(ir.Undefined), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), kind.count)(None))


def _multiply_add(builder: Any, factor: Any, lanes: Any, addend: Any) -> Any:
    product = builder.fmul(_splat(builder, factor, lanes.type), lanes, flags=["contract"])
    return builder.fadd(product, addend, flags=["contract"])


def _blend(builder: Any, bits: Any, chosen: Any, other: Any) -> Any:
    return builder.select(builder.bitcast(builder.trunc(bits, ir.IntType(WIDTH)), _BITS), chosen, other)


def _minimum(builder: Any, left: Any, right: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", left, right), left, right)


def _below(builder: Any, left: Any, right: Any) -> Any:
    return builder.bitcast(builder.fcmp_ordered("<", left, right), ir.IntType(WIDTH))


def _lowest(builder: Any, lanes: Any) -> Any:
    least, *others = (builder.extract_element(lanes, ir.IntType(32)(lane)) for lane in range(WIDTH))
    for other in others:
        least = _minimum(builder, other, least)
    return least


def _fold(initial: list[Any], step: Any) -> Any:
    """An operation that runs totals = step(builder, i, vector[i], block of matrix[i], *totals) down the rows."""

    def emit(builder: Any, column: Any, vector: Any, matrix: Any, *outs: Any) -> None:
        rows, width = cgutils.unpack_tuple(builder, matrix.shape)
        totals = [cgutils.alloca_once_value(builder, value) for value in initial]
        with cgutils.for_range(builder, rows) as loop:
            weight = builder.load(builder.gep(vector.data, [loop.index]))
            entry = builder.add(builder.mul(loop.index, width), column)
            row = builder.load(_address(builder, matrix, entry, _ROW), align=8)
            updated = step(builder, loop.index, weight, row, *map(builder.load, totals))
            for total, value in zip(totals, updated, strict=True):
                builder.store(value, total)
        for total, out, value in zip(totals, outs, initial, strict=True):
            builder.store(builder.load(total), _address(builder, out, column, value.type), align=2)

    return _operation(types.none, emit)


def _best_step(builder: Any, index: Any, weight: Any, row: Any, best: Any, source: Any) -> list[Any]:
    score = builder.fadd(_splat(builder, weight, _ROW), row)
    here = _splat(builder, builder.trunc(index, _ROW_NUMBERS.element), _ROW_NUMBERS)
    # Two comparisons, so that the first becomes a plain maximum. A tie goes to the later row.
    larger = builder.select(builder.fcmp_ordered(">", score, best), score, best)
    return [larger, builder.select(builder.fcmp_ordered(">=", score, best), here, source)]


# load(array, index) and store(array, index, lanes) cover array[index : index + 8].
load = _operation(_LANES, lambda b, array, index: b.load(_address(b, array, index), align=8))
store = _operation(types.none, lambda b, array, index, lanes: b.store(lanes, _address(b, array, index), align=8))
# splat(number) fills every lane; multiply_add(number, lanes, addend) is number × lanes + addend.
splat = _operation(_LANES, _splat)
multiply_add = _operation(_LANES, _multiply_add)
add = _operation(_LANES, lambda b, left, right: b.fadd(left, right))
multiply = _operation(_LANES, lambda b, left, right: b.fmul(left, right))
minimum = _operation(_LANES, _minimum)
lowest = _operation(types.float64, _lowest)
# below(left, right) sets bit k where lane k of left is less; blend(bits, chosen, other) takes `chosen` at set bits.
below = _operation(types.uint8, _below)
blend = _operation(_LANES, _blend)

# These take `vector` (n,) and `matrix` (n, a multiple of BLOCK), and fill out[column : column + BLOCK].
# sum_block(column, vector, matrix, out): out[j] = Σ over i of vector[i] × matrix[i, j].
sum_block = _fold([_ROW(None)], lambda b, _, weight, row, total: [_multiply_add(b, weight, row, total)])
# best_block(column, vector, matrix, out, sources): out[j] = max over i of vector[i] + matrix[i, j], at i = sources[j].
best_block = _fold([_ROW([float("-inf")] * BLOCK), _ROW_NUMBERS(None)], _best_step)
