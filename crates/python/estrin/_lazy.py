"""What code under `jit` holds in place of an array that has not been computed yet.

Only the results of operations are lazy: arguments, globals and attributes are always real arrays.
A lazy array is changed by giving it another node. Once it has *escaped* to code that we cannot see,
it is merely another name for a real array.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from . import _layouts, _native
from ._array_ops import Shape
from ._layouts import Strides
from ._native import (
    Lazy,
    Node,
    current,
    dtype_of,
    is_lazy_scalar,
    is_row_major,
    mask_of,
    ndim_of,
    owner_of,
    settled,
    shape_of,
)

__all__ = [
    "Lazy",
    "dtype_of",
    "is_lazy_scalar",
    "mask_of",
    "ndim_of",
    "owner_of",
    "settled",
    "shape_of",
]


class View(NamedTuple):
    """One step from an array to a view of it."""

    of_node: Callable[[Node], Node]
    of_array: Callable[[Any], Any]
    # From the array's node and a new one for the view to a new one for the array, if we can.
    assign: Callable[[Node, Node], Node] | None
    # If it is a subscript.
    key: tuple[Any, ...] | None = None


def view_of(array: Lazy, view: View, strides: Sequence[int]) -> Lazy:
    node = view.of_node(current(array))
    return _native.view_of(array, view, node, _layouts.normalized(node.shape, strides))


def shape_of_selection(array: Lazy) -> Shape:
    """The mask's elements must be counted."""
    mask = array._mask
    assert mask is not None
    array._run.compute([mask])
    return operator.index(np.count_nonzero(mask.array)), *array._node.shape[len(mask.shape) :]


def new_sample(dtype: np.dtype[Any], rank: int, is_scalar: bool) -> Any:
    array = np.ones((1,) * rank, dtype)
    return array[()] if is_scalar else array


def is_c_contiguous(thing: Any) -> bool:
    """A number is."""
    if type(thing) is Lazy:
        return thing._strides is None if thing._real is None else is_c_contiguous(thing._real)
    return type(thing) is not np.ndarray or thing.flags.c_contiguous


def strides_of(array: Lazy) -> tuple[int, ...]:
    return _layouts.explicit(array._node.shape, array._strides)


def layout(function: Callable[..., Any], operands: Sequence[Any], shape: Shape) -> Strides:
    """Of the new array of `shape` that one of NumPy's functions gives for these operands."""
    if len(shape) < 2 or all(map(is_row_major, operands)):
        return None
    return _layouts.like(function(*map(_model, operands)), shape)


def _model(thing: Any) -> Any:
    thing = settled(thing)
    if type(thing) is Lazy:
        return _layouts.model(shape_of(thing), thing._strides)
    if type(thing) is np.ndarray:
        return _layouts.model(thing.shape, thing.strides)
    return _layouts.model(np.shape(thing) if type(thing) in (list, tuple, range) else (), None)
