"""SciPy's BLAS and LAPACK, called from compiled code."""

from typing import Any

from llvmlite import binding, ir
from numba.core import cgutils, types
from numba.extending import get_cython_function_address, intrinsic


def fortran(library: str, name: str) -> Any:
    """A routine of SciPy's "blas" or "lapack", for compiled code: `routine((arg, ...))`.

    Scalars are passed by reference, letters as `ord("L")`, and arrays as their first address.
    """
    symbol = f"penreg_{name}"
    binding.add_symbol(symbol, get_cython_function_address(f"scipy.linalg.cython_{library}", name))

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointers = []
        for kind, value in zip(signature.args[0], cgutils.unpack_tuple(builder, arguments[0])):
            if isinstance(kind, types.Array):
                pointer = context.make_array(kind)(context, builder, value).data
            else:
                wanted = types.float64 if isinstance(kind, types.Float) else types.int32
                value = context.cast(builder, value, kind, wanted)
                pointer = cgutils.alloca_once_value(builder, value)
            pointers.append(builder.bitcast(pointer, cgutils.voidptr_t))
        shape = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t] * len(pointers))
        builder.call(cgutils.get_or_insert_function(builder.module, shape, symbol), pointers)
        return context.get_dummy_value()

    return intrinsic(lambda _, arguments: (types.none(arguments), generate))
