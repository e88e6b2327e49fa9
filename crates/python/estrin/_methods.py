"""The methods of a ufunc of two arguments: `outer`, `reduce` and `accumulate`."""

from typing import TYPE_CHECKING, Any

import numpy as np

from . import _dask
from ._containers import sample_of
from ._plan import Compiled

if TYPE_CHECKING:
    from ._kernel import Kernel


def outer(kernel: "Kernel", a: Any, b: Any, keywords: dict[str, Any]) -> Any:
    _require_binary(kernel, "outer")
    a, b = (_as_array(it) for it in (a, b))
    return kernel(a[(..., *[None] * b.ndim)], b, **keywords)


def fold(
    kernel: "Kernel", method: str, array: Any, dtype: Any, out: Any, keywords: dict[str, Any]
) -> Any:
    """`method` is `reduce` or `accumulate`, which NumPy does with the kernel as its inner loop."""
    _require_binary(kernel, method)
    array = array if hasattr(array, "__array_ufunc__") else np.asarray(array)
    target = out[0] if isinstance(out, tuple) and out else out
    given = sample_of(array).dtype
    if dtype is None and target is not None:
        given = np.promote_types(given, target.dtype)
    closed, dtype = _closed(kernel, method, given if dtype is None else np.dtype(dtype), dtype)
    function = getattr(closed.ufunc, method)
    return closed.loop.call_ufunc(function, array, dtype=dtype, out=out, **keywords)


def _as_array(value: Any) -> Any:
    if _dask.is_array(value):
        return value
    # A matrix cannot have more axes.
    return np.asarray(value) if isinstance(value, np.matrix) else np.asanyarray(value)


def _require_binary(kernel: "Kernel", method: str) -> None:
    if kernel.nin != 2 or not kernel._is_elementwise:
        raise ValueError(f"`{method}` needs an elementwise function of two arguments")


def _closed(
    kernel: "Kernel", method: str, dtype: np.dtype[Any], required: Any
) -> tuple[Compiled, np.dtype[Any]]:
    """The kernel whose result has the type of its operands, and that type. Unless `dtype` was
    `required`, it widens until the result fits, as integers do to be divided."""
    while True:
        dtype = dtype.newbyteorder("=")
        samples = [np.empty(0, dtype), np.empty(0, dtype)]
        plan, operands = kernel._planner.resolve(kernel._source.parameters.with_defaults(samples))
        if plan.count != 1:
            raise ValueError(f"`{method}` needs a function with one result")
        if plan.outcome.errors or list(map(id, operands)) != list(map(id, samples)):
            raise TypeError(
                f"{kernel!r} cannot `{method}` {dtype}: it checks its operands or has others"
            )
        result = np.dtype(plan.compiled.loop.outputs[0])
        if result == dtype:
            return plan.compiled, dtype
        if required is not None or not np.can_cast(dtype, result) or np.can_cast(result, dtype):
            raise TypeError(
                f"{kernel!r} makes {result} of {dtype}, so it cannot `{method}` in that type: "
                "choose another with `dtype=`"
            )
        dtype = result
