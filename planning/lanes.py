"""Eight doubles as one numba value, so that a kernel can update eight cells at once.

numba vectorises only long, plain loops. These operations become whatever vector instructions the processor has.
They exist only inside compiled functions, and take one-dimensional contiguous arrays without checking bounds.
numba's cache does not see edits to this file: delete `__pycache__` after making one.
"""

from collections.abc import Callable
from typing import Any, TypeVar

from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

WIDTH = 8
Function = TypeVar("Function", bound=Callable[..., Any])
_VECTOR = ir.VectorType(ir.DoubleType(), WIDTH)
_BITS = ir.VectorType(ir.IntType(1), WIDTH)


def inlined(function: Function) -> Function:
    """Compile a helper for inner loops, where counting references to its arrays would take most of the time."""
    options: dict[str, Any] = {"forceinline": True, "_nrt": False, "fastmath": {"contract"}}
    compiled: Function = njit(**options)(function)
    return compiled


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


_LANES = _LanesType()
register_model(_LanesType)(lambda manager, lanes: models.PrimitiveModel(manager, lanes, _VECTOR))


def _operation(returns: Any, emit: Any) -> Any:
    """A compiled function whose body is `emit(builder, *arguments)`. An array argument arrives as its address."""

    def generate(context: Any, builder: Any, signature: Any, packed: Any) -> Any:
        arguments = [
            context.make_array(kind)(context, builder, value).data if isinstance(kind, types.Array) else value
            for kind, value in zip(signature.args[0], cgutils.unpack_tuple(builder, packed[0]), strict=True)
        ]
        result = emit(builder, *arguments)
        return context.get_dummy_value() if returns is types.none else result

    def declare(_: Any, *arguments: Any) -> Any:
        return returns(types.StarArgTuple.from_types(arguments)), generate

    return intrinsic(declare)


def _address(builder: Any, array: Any, index: Any) -> Any:
    return builder.bitcast(builder.gep(array, [index]), _VECTOR.as_pointer())


def _splat(builder: Any, number: Any) -> Any:
    first = builder.insert_element(_VECTOR(ir.Undefined), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), WIDTH)(None))


def _multiply_add(builder: Any, factor: Any, lanes: Any, addend: Any) -> Any:
    product = builder.fmul(_splat(builder, factor), lanes, flags=["contract"])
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


# load(array, index) and store(array, index, lanes) cover array[index : index + 8].
load = _operation(_LANES, lambda b, array, index: b.load(_address(b, array, index), align=8))
store = _operation(types.none, lambda b, array, index, lanes: b.store(lanes, _address(b, array, index), align=8))
# splat(number) fills every lane; multiply_add(number, lanes, addend) is number × lanes + addend.
splat = _operation(_LANES, _splat)
multiply_add = _operation(_LANES, _multiply_add)
add = _operation(_LANES, lambda b, left, right: b.fadd(left, right))
minimum = _operation(_LANES, _minimum)
lowest = _operation(types.float64, _lowest)
# below(left, right) sets bit k where lane k of left is less; blend(bits, chosen, other) takes `chosen` at set bits.
below = _operation(types.uint8, _below)
blend = _operation(_LANES, _blend)
