"""What all tracers know of the functions of whole arrays: their shapes and their lines in a graph.

A *head* is such a line without the word `array` and without its operands: `sum keepdims=False`.
"""

from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

Shape = tuple[int, ...]

_NO_BYTES = np.dtype([])

_STATISTICS = "sum prod mean var std min max argmin argmax".split()
_OTHER_REDUCTIONS = "ptp any all count_nonzero".split()

# By NumPy's name for each, the graph's.
REDUCTIONS = {
    **{it: it for it in (*_STATISTICS, *_OTHER_REDUCTIONS)},
    **{f"nan{it}": f"nan{it}" for it in _STATISTICS},
    "amin": "min",
    "amax": "max",
}

# What `ufunc.reduce` is.
REDUCTION_OF_UFUNC = {
    np.add: "sum",
    np.multiply: "prod",
    np.minimum: "min",
    np.maximum: "max",
    np.logical_or: "any",
    np.logical_and: "all",
}


def outline(shape: Shape) -> Any:
    """An array that takes no memory, on which NumPy works out a shape or raises its own error."""
    return np.empty(shape, _NO_BYTES)


def setting(value: Any) -> str:
    """As a graph writes a keyword's value."""
    if type(value) is slice:
        value = value.start, value.stop, value.step
    if type(value) is tuple:
        return f"({','.join(map(setting, value))}{',' * (len(value) == 1)})"
    return "..." if value is ... else repr(value)


def swapped_axes(rank: int, first: Any, second: Any) -> Shape:
    """The order of the axes after `swapaxes`."""
    order = list(range(rank))
    first, second = (normalize_axis_index(it, rank) for it in (first, second))
    order[first], order[second] = second, first
    return tuple(order)


def reduced_axes(rank: int, axis: Any) -> Shape:
    """NumPy lets a scalar be reduced along its first or its last axis."""
    if axis is None or (not rank and axis in (0, -1)):
        return tuple(range(rank))
    return normalize_axis_tuple(axis, rank)


def reduced_shape(shape: Shape, axes: Shape, keeps_axes: bool) -> Shape:
    lengths = enumerate(shape)
    return tuple(1 if at in axes else it for at, it in lengths if keeps_axes or at not in axes)


def reduction_head(
    name: str, rank: int, axes: Shape, keeps_axes: bool, dtype: Any, has_ddof: bool
) -> str:
    """`dtype` is the one that was asked for, if any was. `ddof` is an operand, after the array."""
    words = [name, f"keepdims={keeps_axes}"]
    if len(axes) < rank:
        words.append(f"axis={setting(axes[0] if len(axes) == 1 else axes)}")
    if dtype is not None:
        words.append(f"dtype='{np.dtype(dtype).name}'")
    return " ".join([*words, "ddof=_"] if has_ddof else words)


def taken_shape(table: Shape, indices: Shape, axis: int | None) -> Shape:
    """With no axis, the table is flattened."""
    return indices if axis is None else (*table[:axis], *indices, *table[axis + 1 :])


def interp_head(left: Any, right: Any) -> tuple[str, dict[str, Any]]:
    """Also gives those of the two that are operands, after the three arrays."""
    ends = {name: it for name, it in (("left", left), ("right", right)) if it is not None}
    return " ".join(["interp", *(f"{name}=_" for name in ends)]), ends
