"""Fused SIMD kernels for NumPy, compiled in about a millisecond.

>>> import estrin, numpy as np
>>> @estrin.vectorize
... def norm(x, y):
...     return np.sqrt(x * x + y * y)
>>> norm(np.array([3.0, 5.0]), np.array([4.0, 12.0]))
array([ 5., 13.])
"""

from ._api import (
    evaluate,
    from_mlir,
    grad,
    jacobian,
    jit,
    set_num_threads,
    value_and_grad,
    vectorize,
)
from ._errors import TraceError
from ._kernel import Kernel
from ._loops import fori_loop, while_loop
from ._native import VERSION as __version__
from ._native import CompileError
from ._report import Report

__all__ = [
    "CompileError",
    "Kernel",
    "Report",
    "TraceError",
    "__version__",
    "evaluate",
    "fori_loop",
    "from_mlir",
    "grad",
    "jacobian",
    "jit",
    "set_num_threads",
    "value_and_grad",
    "vectorize",
    "while_loop",
]
