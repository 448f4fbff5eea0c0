"""NamedTuples whose fields and methods compiled code can use.

They are passed by address. numba would pass every field of every array in them, which makes
hundreds of arguments for each call, and is slow to compile.
"""

import hashlib
import inspect
from typing import Any, TypeVar

from llvmlite import ir
from numba import extending
from numba.core import cgutils, types
from numba.core.registry import cpu_target
from numba.core.typing import templates

from penreg.compiled.inlining import call_template, link

Class = TypeVar("Class", bound=type)


def struct(cls: Class) -> Class:
    """A method is chosen by its tuple's class at compile time, so classes with the same methods
    are interchangeable at no cost. Those whose names start with `_` are left to Python."""
    typeof = extending.typeof_impl
    typeof.register(cls, lambda value, c: _Struct(cls, [typeof(each, c) for each in value]))
    for name, member in vars(cls).items():
        if inspect.isfunction(member) and not name.startswith("_"):
            link(member)
    return cls


class _Struct(types.Type):
    def __init__(self, cls: Any, fields: list[types.Type]) -> None:
        self.cls, self.fields = cls, dict(zip(cls._fields, fields))
        digest = hashlib.sha256(f"{cls.__module__}{self.fields}".encode()).hexdigest()
        super().__init__(f"{cls.__name__}_{digest[:12]}")


def _layout(manager: Any, kind: types.Type) -> Any:
    """A struct within another lies in place."""
    if isinstance(kind, _Struct):
        return ir.LiteralStructType([_layout(manager, each) for each in kind.fields.values()])
    return manager[kind].get_value_type()


@extending.register_model(_Struct)
class _Address(extending.models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Struct) -> None:
        self.layout = _layout(manager, kind)
        super().__init__(manager, kind, self.layout.as_pointer())

    def from_argument(self, builder: Any, value: Any) -> Any:
        """Tell a kernel that the fields never change, so that it reads them outside its loops."""
        if "alwaysinline" not in builder.function.attributes:
            value.add_attribute("noalias")
            value.attributes.dereferenceable = cpu_target.target_context.get_abi_sizeof(self.layout)
        return value


@extending.unbox(_Struct)
def _unbox(kind: _Struct, value: Any, c: Any) -> Any:
    native = c.unbox(types.Tuple(list(kind.fields.values())), value)
    address = cgutils.alloca_once(c.builder, _layout(c.context.data_model_manager, kind))
    for i, field in enumerate(kind.fields.values()):
        item = c.builder.extract_value(native.value, i)
        item = c.builder.load(item) if isinstance(field, _Struct) else item
        c.builder.store(item, cgutils.gep_inbounds(c.builder, address, 0, i))
    return extending.NativeValue(address, native.is_error, native.cleanup)


@templates.infer_getattr
class _Members(templates.AttributeTemplate):
    key = _Struct

    def generic_resolve(self, owner: _Struct, name: str) -> Any:  # type: ignore[override]
        if inspect.isfunction(method := getattr(owner.cls, name, None)):
            return types.BoundFunction(call_template(method, owner), owner)
        return owner.fields.get(name)


@extending.lower_getattr_generic(_Struct)
def _field(_: Any, builder: Any, kind: _Struct, address: Any, name: str) -> Any:
    place = cgutils.gep_inbounds(builder, address, 0, list(kind.fields).index(name))
    return place if isinstance(kind.fields[name], _Struct) else builder.load(place)
