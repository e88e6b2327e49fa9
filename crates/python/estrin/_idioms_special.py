"""The functions of `scipy.special` that are written in Python, and so are no ufuncs."""

import sys
from typing import Any

import numpy as np

from ._idioms import Handler, require
from ._lazy import dtype_of
from ._nodes import function_op
from ._operations import apply, is_array
from ._run import Run
from ._trace import Trace, Value
from ._ufuncs import call, cast, traced

_DOUBLE = np.dtype(float)


def handler_of(function: Any) -> Handler | None:
    """SciPy need not be installed, so its functions cannot stand in the table of idioms."""
    is_polygamma = function is getattr(sys.modules.get("scipy.special"), "polygamma", None)
    return polygamma if is_polygamma else None


def polygamma(run: Run, n: Any, x: Any) -> Any:
    require(type(n) is int and n in (0, 1), "only the orders 0 and 1 are fused")
    require(is_array(x) and dtype_of(x).kind in "biuf")
    return apply(run, (function_op, _trigamma if n else _digamma), [x], gives_scalars=False)


def _digamma(trace: Trace, x: Value) -> Value:
    """It is computed in the type of `psi`, and given in double precision."""
    return cast(trace, call(trace, sys.modules["scipy.special"].psi, [x]), _DOUBLE)


def _trigamma(trace: Trace, x: Value) -> Value:
    def function(given: Any) -> Any:
        return sys.modules["scipy.special"].polygamma(1, given)

    node = trace.graph.add("apply trigamma", trace.convert(x, _DOUBLE))
    return traced(trace, function, [x], function(x.sample), node)
