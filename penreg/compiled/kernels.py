"""Functions that Python calls. Each is compiled when first needed, and kept on disk."""

import gc
import hashlib
import inspect
import logging
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered so that they vectorize; NaN and infinity keep their meaning.
OPTIONS = {
    "fastmath": {"reassoc", "contract", "nsz"},
    "error_model": "numpy",
    "_nrt": False,
    "no_cfunc_wrapper": True,
}


def kernel(function: Function) -> Function:
    function.__qualname__ += f"_{_fingerprint(Path(inspect.getfile(function)).parent)}"
    try:
        return numba.njit(nogil=True, cache=True, **OPTIONS)(function)  # type: ignore
    except RuntimeError:  # neither the package nor the user's cache folder is writable
        return numba.njit(nogil=True, **OPTIONS)(function)  # type: ignore


@cache
def _fingerprint(folder: Path) -> str:
    """numba's cache watches only a kernel's own file, so its name carries those it may call."""
    here = Path(__file__).parent
    shared = [*here.glob("*.py"), here.parent / "columns.py", here.parent / "families/base.py"]
    beside = [file.read_bytes() for file in sorted(folder.glob("*.py"))]
    sources = [file.read_bytes() for file in sorted(shared)]
    sources += [source for source in beside if b"penreg.compiled" in source]
    return hashlib.sha256(b"".join(sources)).hexdigest()[:8]


class _Compiling(event.Listener):
    """Says once why the first fit after installing is slow, and shortens the wait:
    the compiler makes millions of objects, which the garbage collector need not visit."""

    def __init__(self) -> None:
        self.said = False
        self.paused: list[bool] = []  # for each compilation under way; numba runs one at a time

    def on_start(self, compilation: Any) -> None:
        ours = str(compilation.data["dispatcher"].py_func.__module__).startswith("penreg.")
        self.paused.append(ours and gc.isenabled())
        if ours:
            gc.disable()
        if ours and not self.said:
            self.said = True
            logging.getLogger("penreg").warning(
                "penreg is compiling a solver, once; later runs will not wait."
            )

    def on_end(self, compilation: Any) -> None:
        if self.paused and self.paused.pop():
            gc.enable()


event.register("numba:compile", _Compiling())
