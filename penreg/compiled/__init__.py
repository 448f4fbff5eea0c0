"""How Python becomes machine code: three decorators over numba, and calls into LAPACK.

Compiled code releases the GIL and never allocates: callers pass in scratch space. That
spares it reference counting, which threads would otherwise contend for.
"""

from penreg.compiled.inlining import inner
from penreg.compiled.kernels import kernel
from penreg.compiled.lapack import fortran
from penreg.compiled.structs import struct

__all__ = ["fortran", "inner", "kernel", "struct"]
