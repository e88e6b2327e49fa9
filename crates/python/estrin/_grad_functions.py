"""The functions of whole arrays that a derivative can pass through.

This table has those that NumPy writes in C, and those that repay a better graph. Any other is
traced through NumPy's own Python code, down to these. A handler takes the trace and then NumPy's
arguments, and gives `NotImplemented` for those that it does not know.
"""

import functools
import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from . import _functions, _ufuncs
from . import _grad_indexing as indexing
from ._array_ops import interp_head, outline, reduced_axes, swapped_axes
from ._grad_indexing import value_of
from ._grad_trace import ArrayTrace, is_data
from ._stand_in import is_stand_in, wrap
from ._trace import Value

Handler = Callable[..., Any]

# By the function's name in its module, such as `numpy.sum`.
HANDLERS: dict[str, Handler] = {}

# These give only integers and truths, which have no derivative. So NumPy may compute them.
COUNTING = frozenset(
    f"numpy.{name}"
    for name in (
        *("allclose", "argpartition", "argsort", "argwhere", "array_equal", "array_equiv"),
        *("digitize", "flatnonzero", "isclose", "isin", "lexsort", "nonzero", "searchsorted"),
    )
) | {"math.isclose", "math.isfinite", "math.isinf", "math.isnan"}


def handles(*names: str) -> Callable[[Handler], Handler]:
    """A name without a module is NumPy's."""

    def register(handler: Handler) -> Handler:
        HANDLERS.update({it if "." in it else f"numpy.{it}": handler for it in names})
        return handler

    return register


def stand_in_for(trace: ArrayTrace, thing: Any) -> Any:
    return thing if is_stand_in(thing) else wrap(trace, value_of(trace, thing))


def integers(given: Any) -> tuple[int, ...]:
    return tuple(map(operator.index, given if np.iterable(given) else (given,)))


# Conversion and creation


@handles("asarray", "asanyarray")
def as_array(trace: ArrayTrace, a: Any, dtype: Any = None, order: Any = None) -> Any:
    a = stand_in_for(trace, a)
    if a.__class__ is np.ndarray:
        return a if dtype is None else a.astype(dtype, copy=False)
    value = value_of(trace, a)
    value = indexing.cast(trace, value, value.dtype if dtype is None else dtype)
    sample = np.array(value.sample)
    return wrap(trace, _ufuncs.traced(trace, np.array, [value], sample, trace.node(value)))


@handles("array")
def _new_array(
    trace: ArrayTrace,
    a: Any,
    dtype: Any = None,
    *,
    copy: Any = True,
    order: Any = None,
    subok: bool = False,
    ndmin: int = 0,
) -> Any:
    array = as_array(trace, a, dtype)
    array = wrap(trace, _writeable(value_of(trace, array))) if copy else array
    return array[(None,) * (ndmin - array.ndim)] if ndmin > array.ndim else array


@handles("ascontiguousarray", "asfortranarray")
def with_axis(trace: ArrayTrace, a: Any, dtype: Any = None) -> Any:
    """A scalar gets one axis, as it does in the functions that run along one."""
    return _new_array(trace, a, dtype, copy=False, ndmin=1)


@handles("copy")
def _copy(trace: ArrayTrace, a: Any, order: Any = None, subok: bool = False) -> Any:
    return _new_array(trace, a)


def _writeable(value: Value) -> Value:
    if value.sample.flags.writeable:
        return value
    copy = Value(value.sample.copy(), value.node, value.slot, None, value.is_known)
    copy.shape, copy.is_data = value.shape, value.is_data
    return copy


@handles("full_like")
def _full_like(
    trace: ArrayTrace,
    a: Any,
    fill_value: Any,
    dtype: Any = None,
    order: Any = None,
    subok: bool = True,
    shape: Any = None,
    *,
    device: Any = None,
) -> Any:
    like = value_of(trace, a)
    shape = like.shape if shape is None else integers(shape)
    array = created(trace, np.zeros(shape, like.dtype if dtype is None else dtype))
    array[...] = fill_value
    return array


def _filled_like(fill: int, trace: ArrayTrace, a: Any, *arguments: Any, **keywords: Any) -> Any:
    return _full_like(trace, a, fill, *arguments, **keywords)


handles("zeros_like", "empty_like")(functools.partial(_filled_like, 0))
handles("ones_like")(functools.partial(_filled_like, 1))

# Their results become stand-ins, so that traced values can be written into them.
CREATING = frozenset(
    f"numpy.{name}{suffix}"
    for name in ("empty", "full", "ones", "zeros")
    for suffix in ("", "_like")
) | {"numpy.eye", "numpy.identity"}


def created(trace: ArrayTrace, real: Any) -> Any:
    is_plain = type(real) is np.ndarray and real.dtype.kind in "biufc"
    return indexing.buffer(trace, real) if is_plain and not trace.is_per_element() else real


@handles("copyto")
def _copy_to(trace: ArrayTrace, dst: Any, src: Any, casting: Any = "same_kind") -> Any:
    if not is_stand_in(dst):
        return NotImplemented
    np.copyto(np.empty(0, dst.dtype), np.ravel(value_of(trace, src).sample), casting)
    dst[...] = src


@handles("place", "putmask")
def _place(trace: ArrayTrace, arr: Any, mask: Any, vals: Any) -> Any:
    if not is_stand_in(arr) or np.ndim(vals) or np.shape(mask) != arr.shape:
        return NotImplemented
    arr[as_array(trace, mask, bool)] = vals


@handles("linspace")
def _linspace(
    trace: ArrayTrace, start: Any, stop: Any, num: Any = 50, endpoint: bool = True
) -> Any:
    ends = [value_of(trace, it) for it in (start, stop)]
    if all(map(is_data, ends)) or any(it.shape for it in ends):
        return NotImplemented
    shares = np.linspace(0, 1, operator.index(num), endpoint, dtype=np.result_type(start, stop))
    return start * (1 - shares) + stop * shares


@handles("fill_diagonal")
def _fill_diagonal(trace: ArrayTrace, a: Any, val: Any) -> Any:
    if not is_stand_in(a) or a.ndim != 2 or np.ndim(val):
        return NotImplemented
    a[np.eye(a.shape[0], a.shape[1], dtype=bool)] = val


@handles("shape")
def _shape(trace: ArrayTrace, a: Any) -> Any:
    return value_of(trace, a).shape


@handles("size")
def _size(trace: ArrayTrace, a: Any, axis: Any = None) -> Any:
    return np.size(outline(_shape(trace, a)), axis)


# Views and rearrangements


@handles("reshape")
def _reshape(trace: ArrayTrace, a: Any, shape: Any, order: str = "C") -> Any:
    if order != "C" and np.ndim(a) > 1 or order == "F":
        return NotImplemented
    make = functools.partial(indexing.reshape, trace, shape=integers(shape))
    return indexing.view(trace, a, make, None)


@handles("ravel")
def _ravel(trace: ArrayTrace, a: Any, order: str = "C") -> Any:
    return stand_in_for(trace, a) if np.ndim(a) == 1 else _reshape(trace, a, -1, order)


@handles("squeeze")
def _squeeze(trace: ArrayTrace, a: Any, axis: Any = None) -> Any:
    shape = _shape(trace, a)
    np.squeeze(outline(shape), axis)
    axes = reduced_axes(len(shape), axis)
    key = (0 if at in axes and it == 1 else slice(None) for at, it in enumerate(shape))
    return stand_in_for(trace, a)[tuple(key)] if shape else stand_in_for(trace, a)


@handles("transpose")
def _transpose(trace: ArrayTrace, a: Any, axes: Any = None) -> Any:
    order = tuple(reversed(range(np.ndim(a)))) if axes is None else integers(axes)
    make = functools.partial(indexing.transpose, trace, axes=order)
    return indexing.view(trace, a, make, operator.methodcaller("transpose", order))


@handles("swapaxes")
def _swap_axes(trace: ArrayTrace, a: Any, axis1: int, axis2: int) -> Any:
    return _transpose(trace, a, swapped_axes(np.ndim(a), axis1, axis2))


@handles("broadcast_to")
def _broadcast_to(trace: ArrayTrace, array: Any, shape: Any, subok: bool = False) -> Any:
    return indexing.view(trace, array, lambda it: trace.broadcast(it, integers(shape)), None)


@handles("broadcast_arrays")
def _broadcast_arrays(trace: ArrayTrace, *arrays: Any, subok: bool = False) -> Any:
    shape = np.broadcast_shapes(*(_shape(trace, it) for it in arrays))
    return tuple(_broadcast_to(trace, it, shape) for it in arrays)


def _join(
    name: str,
    trace: ArrayTrace,
    arrays: Any,
    axis: Any = 0,
    *,
    dtype: Any = None,
    casting: Any = "same_kind",
) -> Any:
    parts = [value_of(trace, it) for it in arrays]
    if axis is None:
        parts, axis = [indexing.reshape(trace, it, (-1,)) for it in parts], 0
    # This raises if NumPy refuses the cast.
    dtype = np.concatenate(
        [np.empty(0, it.dtype) for it in parts], dtype=dtype, casting=casting
    ).dtype
    return wrap(trace, indexing.join(trace, name, parts, operator.index(axis), dtype))


for _name in "concatenate", "stack":
    handles(_name)(functools.partial(_join, _name))


@handles("roll")
def _roll(trace: ArrayTrace, a: Any, shift: Any, axis: Any = None) -> Any:
    a = stand_in_for(trace, a)
    if np.ndim(shift) or np.ndim(axis) or not a.size or (axis is None and a.ndim != 1):
        return _rearrange(np.roll, trace, a, shift, axis)
    axis = normalize_axis_index(axis or 0, a.ndim)
    # A short shift is written as it was given, so that the kernel serves other lengths too.
    cut = -int(math.fmod(operator.index(shift), a.shape[axis]))
    before = (slice(None),) * axis
    return np.concatenate([a[*before, cut:], a[*before, :cut]], axis)


def _rearrange(
    function: Handler, trace: ArrayTrace, a: Any, *arguments: Any, **keywords: Any
) -> Any:
    """For a function that only moves elements, and may add zeros. NumPy moves their positions."""
    whole = value_of(trace, a)
    if not math.prod(whole.shape):
        return function(np.zeros(whole.shape, whole.dtype), *arguments, **keywords)
    positions = function(indexing.positions_of(whole.shape) + 1, *arguments, **keywords) - 1
    moved = wrap(trace, indexing.take(trace, whole, value_of(trace, positions)))
    return moved if np.all(positions >= 0) else np.where(positions >= 0, moved, False)


for _name in "diag", "diagonal", "repeat", "tile":
    handles(_name)(functools.partial(_rearrange, getattr(np, _name)))


@handles("pad")
def _pad(trace: ArrayTrace, array: Any, pad_width: Any, mode: Any = "constant") -> Any:
    only_moves = mode in ("constant", "edge", "reflect", "symmetric", "wrap")
    return _rearrange(np.pad, trace, array, pad_width, mode) if only_moves else NotImplemented


@handles("trace")
def _trace(trace: ArrayTrace, a: Any, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Any:
    return np.sum(_rearrange(np.diagonal, trace, a, offset, axis1, axis2), -1)


@handles("take")
def _take(trace: ArrayTrace, a: Any, indices: Any, axis: Any = None, *, mode: str = "raise") -> Any:
    table, places = value_of(trace, with_axis(trace, a)), value_of(trace, indices)
    if mode != "raise" or places.dtype.kind not in "iu":
        return NotImplemented
    axis = None if axis is None else normalize_axis_index(axis, len(table.shape))
    return wrap(trace, indexing.take(trace, table, places, axis))


@handles("sort")
def _sort(trace: ArrayTrace, a: Any, axis: int = -1) -> Any:
    a = stand_in_for(trace, a)
    if axis is None or is_data(value_of(trace, a)):
        return NotImplemented
    return np.take_along_axis(a, np.argsort(a, axis), axis)


@handles("interp")
def _interp(
    trace: ArrayTrace, x: Any, xp: Any, fp: Any, left: Any = None, right: Any = None
) -> Any:
    head, ends = interp_head(left, right)
    operands, names = [value_of(trace, it) for it in (x, xp, fp, *ends.values())], tuple(ends)

    def function(x: Any, xp: Any, fp: Any, *fills: Any) -> Any:
        return np.interp(x, xp, fp, **dict(zip(names, fills)))

    dtype = np.result_type(operands[2].dtype, float)
    return wrap(trace, trace.array(head, operands, operands[0].shape, dtype, function))


@handles("bincount")
def _bincount(trace: ArrayTrace, x: Any, weights: Any = None, minlength: int = 0) -> Any:
    """Sums by group are the gradient of a look-up by group."""
    if weights is None or is_data(value_of(trace, weights)):
        return NotImplemented
    groups = stand_in_for(trace, x)
    if _shape(trace, weights) != groups.shape:
        raise ValueError("The weights and list don't have the same length.")
    counts = trace.foreign(np.bincount, [groups], {"minlength": minlength})
    table = trace.variable(trace.constant(np.zeros(counts.shape)))
    entries = indexing.take(trace, table, value_of(trace, groups), 0)
    operands = [entries, table, indexing.cast(trace, value_of(trace, weights), float)]
    return wrap(trace, trace.array("gradient weights=_", operands, table.shape, table.dtype, None))


@handles("scipy.special.polygamma")
def _polygamma(trace: ArrayTrace, n: Any, x: Any) -> Any:
    value = value_of(trace, x)
    if is_data(value) or np.ndim(n) or value.dtype.kind == "c" or operator.index(n) not in (0, 1):
        return NotImplemented
    return wrap(trace, _functions.polygamma(trace, value, operator.index(n)))


# The functions of `math`


def _of_math(name: str, count: int, trace: ArrayTrace, *arguments: Any) -> Any:
    """It gives one of Python's floats, but a NaN where `math` would raise."""
    operands = [value_of(trace, it) for it in arguments]
    if all(map(is_data, operands)) or any(it.shape or it.dtype.kind == "c" for it in operands):
        return NotImplemented
    if name == "log" and len(operands) == 2:
        x, base = (_in_math(name, trace, [it]) for it in operands)
        return x / base
    return _in_math(name, trace, operands) if len(operands) == count else NotImplemented


def _in_math(name: str, trace: ArrayTrace, operands: list[Value]) -> Any:
    node = trace.graph.add("apply", name, *(trace.convert(it, np.dtype(float)) for it in operands))
    return wrap(trace, _ufuncs.traced(trace, getattr(math, name), operands, 1.0, node))


for _name, _count in _functions.OF_MATH.items():
    handles(f"math.{_name}")(functools.partial(_of_math, _name, _count))
