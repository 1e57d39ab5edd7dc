"""Eight floats at a time, for Numba kernels.

A row of tags is too short for the compiler to vectorise a loop over it. These operations are
plain LLVM vector instructions, which it fits to whatever processor it runs on. Nothing checks
bounds, so a row must have ``LANES`` spare columns at its end.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, overload, register_model

# To a type checker, Numba's decorator leaves the first parameter in place.
intrinsic: Callable[..., Any] = extending.intrinsic

LANES = 8
_DOUBLES = ir.VectorType(ir.DoubleType(), LANES)


class _Vector(types.Type):
    def __init__(self) -> None:
        super().__init__("Vector")


_VECTOR = _Vector()


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _DOUBLES)


@intrinsic
def load(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    """``matrix[row, column : column + LANES]`` of a C-ordered float32 or float64 matrix."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values = builder.load(_address(context, builder, signature, arguments), align=1)
        return values if matrix.dtype == types.float64 else builder.fpext(values, _DOUBLES)

    return _VECTOR(matrix, types.intp, types.intp), emit


@intrinsic
def store(_: Any, matrix: Any, row: Any, column: Any, vector: Any) -> Any:
    """The inverse of ``load``, for float64."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[3], _address(context, builder, signature, arguments), align=1)

    return types.void(matrix, types.intp, types.intp, vector), emit


@intrinsic
def splat(_: Any, number: Any) -> Any:
    """The number in every lane."""

    return _VECTOR(types.float64), lambda _, builder, __, arguments: _fill(builder, arguments[0])


@intrinsic
def spread(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    """``matrix[row, column]`` of a float64 matrix in every lane."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _fill(builder, builder.load(_item(context, builder, signature, arguments)))

    return _VECTOR(matrix, types.intp, types.intp), emit


@intrinsic
def total(_: Any, vector: Any) -> Any:
    """The sum of the lanes."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes = [builder.extract_element(arguments[0], ir.IntType(32)(i)) for i in range(LANES)]
        while len(lanes) > 1:
            lanes = [builder.fadd(a, b) for a, b in zip(lanes[::2], lanes[1::2], strict=True)]
        return lanes[0]

    return types.float64(vector), emit


def _fill(builder: Any, number: Any) -> Any:
    first = builder.insert_element(_DOUBLES(None), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))


def _item(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """The address of ``matrix[row, column]``, for those first three arguments."""
    kind = signature.args[0]
    matrix = context.make_array(kind)(context, builder, arguments[0])
    return cgutils.get_item_pointer(context, builder, kind, matrix, list(arguments[1:3]))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    lanes = ir.VectorType(context.get_data_type(signature.args[0].dtype), LANES)
    return builder.bitcast(_item(context, builder, signature, arguments), lanes.as_pointer())


def _lane_by_lane(function: Any, instruction: Any) -> None:
    @intrinsic
    def apply(_: Any, left: Any, right: Any) -> Any:
        return _VECTOR(left, right), lambda _, builder, __, operands: instruction(
            builder, *operands
        )

    @overload(function)
    def _(left: Any, right: Any) -> Any:
        def implementation(left: Any, right: Any) -> Any:
            return apply(left, right)

        return implementation if left == right == _VECTOR else None


def larger(left: Any, right: Any) -> Any:
    """The larger value in each lane."""
    raise NotImplementedError("Only a kernel can call this.")


_lane_by_lane(operator.add, lambda builder, a, b: builder.fadd(a, b, flags=["contract"]))
_lane_by_lane(operator.mul, lambda builder, a, b: builder.fmul(a, b, flags=["contract"]))
_lane_by_lane(larger, lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
