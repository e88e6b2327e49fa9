"""Views and joins. A view of a real array costs nothing, and is left to NumPy."""

import functools
import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from . import _costs, _layouts, _shaping
from ._array_ops import Shape, outline, swapped_axes
from ._classes import NUMBERS
from ._idioms import as_dtype, implements, replays, require
from ._idioms_creation import as_shape
from ._lazy import Lazy, View, layout, settled, shape_of, strides_of, view_of
from ._nodes import Node
from ._operations import cast, is_array, lazy, node_of
from ._run import Run
from ._shaping import repeated


def _viewed_shape(run: Run, a: Lazy) -> Shape:
    require(not a._is_scalar)
    return node_of(run, a).shape


@replays("transpose")
def transpose(run: Run, a: Any, *axes: Any) -> Any:
    if type(a) is not Lazy:
        return NotImplemented
    rank = len(_viewed_shape(run, a))
    given = axes[0] if len(axes) == 1 else axes or None
    if given is None:
        given = range(rank)[::-1]
    order = np.lib.array_utils.normalize_axis_tuple(given, rank)
    require(len(order) == rank)
    inverse = tuple(map(order.index, range(rank)))
    view = View(
        functools.partial(_shaping.transposed, order=order),
        operator.methodcaller("transpose", order),
        lambda whole, new: _shaping.transposed(new, inverse),
    )
    strides = strides_of(a)
    return view_of(a, view, [strides[it] for it in order])


@replays("swapaxes")
def swapaxes(run: Run, a: Any, first: int, second: int, /) -> Any:
    if type(a) is not Lazy:
        return NotImplemented
    return transpose(run, a, swapped_axes(len(_viewed_shape(run, a)), first, second))


@replays("reshape")
def reshape(run: Run, a: Any, *lengths: Any, order: Any = "C", copy: None = None) -> Any:
    if type(a) is not Lazy:
        return NotImplemented
    require(order == "C" and copy is None)
    old = _viewed_shape(run, a)
    new = outline(old).reshape(*lengths).shape
    view = View(
        functools.partial(_shaping.reshaped, shape=new),
        operator.methodcaller("reshape", new),
        lambda whole, part: _shaping.reshaped(part, whole.shape),
    )
    return view_of(a, view, _reshaped_strides(a, old, new))


def _reshaped_strides(a: Lazy, old: Shape, new: Shape) -> list[int]:
    """Only where NumPy surely makes a view: a copy would not see later writes."""
    steps = [step for step, length in zip(strides_of(a), old) if length > 1]
    if a._strides is None or len(steps) == 1:
        unit = steps[-1] if steps else 1
        return [unit * it for it in _layouts.explicit(new, None)]
    long = [it for it in old if it > 1]
    require(long == [it for it in new if it > 1], "it may or may not be a view")
    return [steps.pop(0) if it > 1 else 0 for it in new]


@replays("ravel")
def ravel(run: Run, a: Any, order: Any = "C") -> Any:
    if type(a) is not Lazy:
        return NotImplemented
    if a._strides is None:
        require(order in ("C", "K"))
        return reshape(run, a, -1)
    return flatten(run, a, order)


@replays("flatten")
def flatten(run: Run, a: Any, order: Any = "C") -> Any:
    require(order == "C")
    node = node_of(run, a)
    return lazy(run, _shaping.reshaped(node, (node.size,)))


@replays("squeeze")
def squeeze(run: Run, a: Any, axis: Any = None) -> Any:
    if type(a) is not Lazy:
        return NotImplemented
    old = shape_of(a)
    new = outline(old).squeeze(axis).shape
    return a if new == old else reshape(run, a, new)


def _broadcast(run: Run, a: Lazy, shape: Shape, of_array: Callable[[Any], Any]) -> Lazy:
    old = _viewed_shape(run, a)
    require(math.prod(shape) > 0)
    steps = [step if length > 1 else 0 for step, length in zip(strides_of(a), old)]
    view = View(functools.partial(_shaping.filled, shape=shape), of_array, None)
    return view_of(a, view, [0] * (len(shape) - len(old)) + steps)


@replays(np.broadcast_to)
def broadcast_to(run: Run, array: Any, shape: Any, subok: bool = False) -> Any:
    array = settled(array)
    if type(array) is not Lazy:
        return NotImplemented
    shape = as_shape(shape)
    return _broadcast(run, array, shape, lambda real: np.broadcast_to(real, shape))


@implements(np.broadcast_arrays)
def broadcast_arrays(run: Run, *arrays: Any, subok: bool = False) -> Any:
    if Lazy not in map(type, arrays):
        return NotImplemented
    require(all(is_array(it) or type(it) in NUMBERS for it in arrays))
    given = [it if type(it) is Lazy else np.asarray(it) for it in arrays]
    require(not any(type(it) is Lazy and it._is_scalar for it in given))
    shape = np.broadcast_shapes(*map(shape_of, given))

    def of_array(real: Any) -> Any:
        return np.broadcast_arrays(real, repeated(shape))[0]

    def one(array: Any) -> Any:
        if shape_of(array) == shape:
            return array
        return _broadcast(run, array, shape, of_array) if type(array) is Lazy else of_array(array)

    return tuple(map(one, given))


def _parts(run: Run, arrays: Any, dtype: Any, out: Any, casting: str) -> list[Node]:
    require(out is None and casting == "same_kind")
    require(type(arrays) in (list, tuple) and 0 < len(arrays) <= _shaping.MOST_PARTS)
    nodes = [node_of(run, it) for it in arrays]
    require(all(it.size for it in nodes), "an array is empty")
    common = np.result_type(*(it.dtype for it in nodes))
    require(dtype is None or as_dtype(dtype) == common)
    return [cast(it, common) for it in nodes]


@implements(np.stack)
def stack(
    run: Run,
    arrays: Any,
    axis: int = 0,
    out: None = None,
    *,
    dtype: Any = None,
    casting: str = "same_kind",
) -> Any:
    parts = _parts(run, arrays, dtype, out, casting)
    require(all(it.shape == parts[0].shape for it in parts))
    node = _shaping.stack(parts, range(len(parts[0].shape) + 1)[axis])
    return lazy(run, node, layout(lambda *models: np.stack(models, axis), arrays, node.shape))


@implements(np.concatenate)
def concatenate(
    run: Run,
    arrays: Any,
    /,
    axis: int = 0,
    out: None = None,
    *,
    dtype: Any = None,
    casting: str = "same_kind",
) -> Any:
    parts = _parts(run, arrays, dtype, out, casting)
    axis = range(len(parts[0].shape))[axis]
    require(len({(len(it.shape), it.shape[:axis], it.shape[axis + 1 :]) for it in parts}) == 1)
    node = _shaping.concatenate(parts, axis)
    return lazy(run, node, layout(lambda *models: np.concatenate(models, axis), arrays, node.shape))


@replays(np.roll)
def roll(run: Run, a: Any, shift: Any, axis: Any = None) -> Any:
    """By the few places of a stencil. Each shift needs a kernel of its own."""
    require(is_array(a) and type(shift) is int)
    node = node_of(run, a)
    require(axis is not None or len(node.shape) == 1)
    axis = range(len(node.shape))[0 if axis is None else axis]
    require(0 < abs(shift) < min(node.shape[axis], _shaping.SHORT_AXIS))
    parts = [_shaping.along(node, axis, it) for it in (slice(-shift, None), slice(-shift))]
    rolled = _shaping.concatenate(parts, axis, _costs.ROLL)
    return lazy(run, rolled, layout(np.empty_like, [a], node.shape))
