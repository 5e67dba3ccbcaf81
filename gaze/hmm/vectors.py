"""The two inner products of a hidden Markov model, as vector instructions for compiled code.

numba vectorises only long loops, and most models have few states. Both take `vector` (states,) and `matrix`
(states, a multiple of BLOCK), and fill out[column : column + BLOCK] without checking bounds.
numba's cache does not see edits to this file: delete `__pycache__` after making one.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

BLOCK = 16
_DOUBLES = ir.VectorType(ir.DoubleType(), BLOCK)
_INDICES = ir.VectorType(ir.IntType(16), BLOCK)


def _block_at(builder: Any, array: Any, index: Any, kind: Any) -> Any:
    return builder.bitcast(builder.gep(array.data, [index]), kind.as_pointer())


def _repeated(builder: Any, value: Any, kind: Any) -> Any:
    one = builder.insert_element(kind(None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(one, one, ir.VectorType(ir.IntType(32), BLOCK)(None))


def _fold(initial: list[Any], step: Any) -> Any:
    """Code that runs totals = step(builder, i, vector[i], block of matrix[i], *totals) down the rows, then stores."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        column = arguments[0]
        vector, matrix, *outs = (
            context.make_array(kind)(context, builder, value)
            for kind, value in zip(signature.args[1:], arguments[1:], strict=True)
        )
        states, width = cgutils.unpack_tuple(builder, matrix.shape)
        totals = [cgutils.alloca_once_value(builder, value) for value in initial]
        with cgutils.for_range(builder, states) as loop:
            weight = _repeated(builder, builder.load(builder.gep(vector.data, [loop.index])), _DOUBLES)
            entry = builder.add(builder.mul(loop.index, width), column)
            row = builder.load(_block_at(builder, matrix, entry, _DOUBLES), align=8)
            updated = step(builder, loop.index, weight, row, *map(builder.load, totals))
            for total, value in zip(totals, updated, strict=True):
                builder.store(value, total)
        for total, out, value in zip(totals, outs, initial, strict=True):
            builder.store(builder.load(total), _block_at(builder, out, column, value.type), align=2)
        return context.get_dummy_value()

    return generate


def _sum_step(builder: Any, _: Any, weight: Any, row: Any, total: Any) -> list[Any]:
    return [builder.fadd(builder.fmul(weight, row, flags=["contract"]), total, flags=["contract"])]


def _best_step(builder: Any, index: Any, weight: Any, row: Any, best: Any, source: Any) -> list[Any]:
    score = builder.fadd(weight, row)
    here = _repeated(builder, builder.trunc(index, _INDICES.element), _INDICES)
    # Two comparisons, so that the first becomes a plain maximum. A tie goes to the later state.
    larger = builder.select(builder.fcmp_ordered(">", score, best), score, best)
    return [larger, builder.select(builder.fcmp_ordered(">=", score, best), here, source)]


def _sum_block(_: Any, column: Any, vector: Any, matrix: Any, out: Any) -> Any:
    """out[j] = Σ over i of vector[i] × matrix[i, j]."""
    return types.none(types.int64, vector, matrix, out), _fold([_DOUBLES(None)], _sum_step)


def _best_block(_: Any, column: Any, vector: Any, matrix: Any, out: Any, sources: Any) -> Any:
    """out[j] = max over i of vector[i] + matrix[i, j], and the 16-bit sources[j] = that i."""
    initial = [_DOUBLES([float("-inf")] * BLOCK), _INDICES(None)]
    return types.none(types.int64, vector, matrix, out, sources), _fold(initial, _best_step)


sum_block: Any = intrinsic(_sum_block)
best_block: Any = intrinsic(_best_block)
