"""Calls of a formula that has reductions, views or tables, and so is no ufunc."""

import operator
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _tree
from ._native import Loop

if TYPE_CHECKING:
    from ._plan import Plan


def run(plan: "Plan", operands: Sequence[Any], out: Sequence[Any]) -> Any:
    loop = plan.compiled.loop
    if out and len(out) != plan.count:
        raise ValueError("`out=` must have one array for each result")
    results = loop.call(operands, out)
    return run_converted(loop, operands, out) if results is None else results


def run_converted(loop: Loop, operands: Sequence[Any], out: Sequence[Any]) -> Any:
    """For an operand of another byte order or class, or an output of another type."""
    arrays = [np.asarray(it, dtype) for it, dtype in zip(operands, loop.inputs)]
    return store(loop.call(arrays, ()), out)


def store(result: Any, out: Sequence[Any], broadcasts: bool = False) -> Any:
    """Copies each result to its array in `out`, if it has one. All are checked first.

    Unless a result `broadcasts` to its array, as a ufunc's does, it must have that very shape.
    """
    if not out:
        return result
    results, form = _tree.flatten(result)
    pairs = [it for it in zip(out, results, strict=True) if it[0] is not None]
    for target, values in pairs:
        if not isinstance(target, np.ndarray):
            raise TypeError(f"`out=` takes NumPy's arrays, not {type(target).__name__}")
        if not np.can_cast(np.result_type(values), target.dtype, "same_kind"):
            raise TypeError(f"Cannot cast a result of {np.result_type(values)} to {target.dtype}")
        if not broadcasts and target.shape != np.shape(values):
            raise ValueError(f"`out=` has the shape {target.shape}, not {np.shape(values)}")
    for target, values in pairs:
        # A masked array takes its mask along when it is assigned.
        target[...] = values
    return _tree.rebuild(form, [new if it is None else it for it, new in zip(out, results)])


def in_numpy(name: str, arrays: Sequence[Any], keywords: dict[str, Any]) -> Any:
    """What NumPy's own function makes of a node. A container answers it by its own rules."""
    match name:
        case "index":
            return arrays[0][subscripts(keywords["key"])]
        case "gather":
            axis, whole = keywords.get("axis", 0), (slice(None),)
            key = (*whole * axis, arrays[1]) if axis >= 0 else (..., arrays[1], *whole * ~axis)
            return arrays[0][key[0] if len(key) == 1 else key]
        case "broadcast":
            return np.broadcast_arrays(*arrays, subok=True)[0]
        case "stack" | "concatenate":
            is_masked = any(isinstance(it, np.ma.MaskedArray) for it in arrays)
            return getattr(np.ma if is_masked else np, name)(arrays, **keywords)
        case "reshape":
            return np.reshape(arrays[0], keywords["shape"])
    function: Callable[..., Any] = _OTHER_NAMES.get(name) or getattr(np, name)
    return function(*arrays, **keywords)


_OTHER_NAMES: dict[str, Callable[..., Any]] = {"matmul": operator.matmul, "norm": np.linalg.norm}


def subscripts(key: Sequence[Any]) -> Any:
    """In a graph, a slice is a tuple."""
    items = tuple(slice(*it) if type(it) is tuple else it for it in key)
    return items[0] if len(items) == 1 else items
