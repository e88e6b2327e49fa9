"""The functions of `scipy.special` that are written in Python, and so are no ufuncs."""

import sys
from typing import Any

from . import _functions
from ._idioms import Handler, require
from ._lazy import dtype_of
from ._nodes import function_op
from ._operations import apply, is_array
from ._run import Run


def handler_of(function: Any) -> Handler | None:
    """SciPy need not be installed, so its functions cannot stand in the table of idioms."""
    is_polygamma = function is getattr(sys.modules.get("scipy.special"), "polygamma", None)
    return polygamma if is_polygamma else None


def polygamma(run: Run, n: Any, x: Any) -> Any:
    require(type(n) is int and n in (0, 1), "only the orders 0 and 1 are fused")
    require(is_array(x) and dtype_of(x).kind in "biuf")
    return apply(run, (function_op, _functions.polygamma, n), [x], gives_scalars=False)
