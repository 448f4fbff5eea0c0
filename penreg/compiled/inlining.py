"""Functions that only compiled code calls. They become part of each kernel that uses them.

numba's own `register_jitable` optimizes a function and emits its machine code, and does both
again for each function that calls it. That makes the first run about a quarter longer.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

from numba.core import codegen, compiler, types
from numba.core.registry import cpu_target
from numba.core.typing import templates
from numba.extending import lower_builtin

from penreg.compiled.kernels import OPTIONS, Function


def inner(function: Function) -> Function:
    templates.infer_global(function, types.Function(call_template(function)))
    link(function)
    return function


def call_template(function: Callable[..., Any], *owner: types.Type) -> type:
    """Tells numba what a call of this function, or of this method of `owner`, returns."""

    class Call(templates.AbstractTemplate):
        key = function

        def generic(self, arguments: Any, _: Any) -> Any:
            arguments = tuple(map(types.unliteral, arguments))
            result = _draft(function, owner + arguments).signature.return_type
            return templates.signature(result, *arguments, recvr=owner[0] if owner else None)

    return Call


def link(function: Callable[..., Any]) -> None:
    """Tell numba how to make that call."""

    @lower_builtin(function, types.VarArg(types.Any))
    def call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        draft = _draft(function, signature.args)
        context.add_linking_libs([draft.library])
        return context.call_internal(builder, draft.fndesc, signature, arguments)


class _Unfinished(codegen.JITCodeLibrary):
    """Leaves optimizing and emitting to the kernel."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


@cache
def _draft(function: Callable[..., Any], arguments: tuple[types.Type, ...]) -> Any:
    flags: Any = compiler.Flags()
    target = cpu_target.target_context
    cpu_target.options.parse_as_flags(flags, {"nopython": True, "forceinline": True, **OPTIONS})
    flags.no_compile = flags.no_cpython_wrapper = True
    library = _Unfinished(target.codegen(), function.__qualname__)
    return compiler.compile_extra(
        cpu_target.typing_context, target, function, arguments, None, flags, {}, library
    )
