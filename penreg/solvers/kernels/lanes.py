"""Eight numbers that compiled code treats as one: a single instruction works on them all.

numba has no such type. It vectorizes only along runs of memory, so neither the scattered rows of
a sparse column nor a few right-hand sides gain from it.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import types
from numba.extending import intrinsic as _intrinsic
from numba.extending import lower_builtin, models, register_model, type_callable

intrinsic: Any = _intrinsic  # callers leave out the first parameter, which mypy cannot know

LANES = 8


class _Lanes(types.Type):
    def __init__(self, dtype: types.Float) -> None:
        self.dtype = dtype
        super().__init__(f"lanes_{dtype}")


@register_model(_Lanes)
class _Vector(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Lanes) -> None:
        super().__init__(manager, kind, ir.VectorType(manager[kind.dtype].get_value_type(), LANES))


def aligned(*shape: int, dtype: type = np.float32) -> np.ndarray:
    """Zeros (*shape, LANES) that start on a cache line."""
    size = LANES * int(np.prod(shape))
    room: np.ndarray = np.zeros(size + 16, dtype)
    return room[-room.ctypes.data % 64 // room.itemsize :][:size].reshape(*shape, LANES)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    table = context.make_array(signature.args[0])(context, builder, arguments[0])
    row, field = (
        context.cast(builder, arguments[i], signature.args[i], types.intp) for i in (1, 2)
    )
    place = builder.add(builder.mul(row, builder.extract_value(table.shape, 1)), field)
    vector = context.get_value_type(_Lanes(signature.args[0].dtype))
    return builder.gep(builder.bitcast(table.data, vector.as_pointer()), [place])


@intrinsic
def load(_: Any, table: Any, row: Any, field: Any) -> Any:
    """table[row, field], of an `aligned` array with three dimensions."""
    return _Lanes(table.dtype)(table, row, field), lambda *call: call[1].load(_address(*call))


@intrinsic
def store(_: Any, table: Any, row: Any, field: Any, value: Any) -> Any:
    def generate(*call: Any) -> None:
        call[1].store(call[3][3], _address(*call))

    return types.none(table, row, field, _Lanes(table.dtype)), generate


def _spread(context: Any, builder: Any, value: Any, given: Any, wanted: _Lanes) -> Any:
    if given == wanted:
        return value
    blank, zeros = context.get_value_type(wanted)(None), ir.VectorType(ir.IntType(32), LANES)(None)
    number = context.cast(builder, value, given, wanted.dtype)
    first = builder.insert_element(blank, number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, zeros)


@intrinsic
def every(_: Any, number: Any) -> Any:
    """A number in every lane, as float32."""
    lanes = _Lanes(types.float32)
    return lanes(number), lambda *call: _spread(call[0], call[1], call[3][0], number, lanes)


def _define(function: Callable, build: Callable) -> None:
    """The second operand may be a plain number."""

    @type_callable(function)
    def result(_: Any) -> Callable:
        return lambda a, b: a if isinstance(a, _Lanes) else None

    @lower_builtin(function, _Lanes, types.Any)
    def generate(context: Any, builder: Any, signature: Any, pair: Any) -> Any:
        return build(builder, pair[0], _spread(context, builder, pair[1], *signature.args[::-1]))


_define(operator.add, lambda builder, a, b: builder.fadd(a, b, flags=["contract"]))
_define(operator.sub, lambda builder, a, b: builder.fsub(a, b, flags=["contract"]))
_define(operator.mul, lambda builder, a, b: builder.fmul(a, b, flags=["contract"]))
_define(operator.truediv, lambda builder, a, b: builder.fdiv(a, b))
_define(min, lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))
_define(max, lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
