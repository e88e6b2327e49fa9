"""Conversions, new arrays, and questions that need no element."""

import copy
import enum
import functools
import math
import operator
from typing import Any

import numpy as np

from . import _functions, _layouts, _operations, _shaping
from ._array_ops import Shape
from ._classes import NUMBERS, OPTIONS, SCALAR_TYPES
from ._idioms import as_dtype, implements, replays, require
from ._layouts import Strides
from ._lazy import (
    Lazy,
    dtype_of,
    is_c_contiguous,
    is_lazy_scalar,
    layout,
    mask_of,
    ndim_of,
    owner_of,
    settled,
    shape_of,
)
from ._native import sample
from ._nodes import Node
from ._operations import cast, is_array, lazy, node_of
from ._run import Run

_COPY_MODES = {"ALWAYS": True, "IF_NEEDED": None, "NEVER": False}


@replays(np.array)
def array(
    run: Run,
    object: Any,
    dtype: Any = None,
    *,
    copy: Any = True,
    order: Any = "K",
    subok: bool = False,
    ndmin: int = 0,
    like: None = None,
) -> Any:
    given, order = settled(object), _order(order)
    copy = _COPY_MODES.get(copy.name, copy) if isinstance(copy, enum.Enum) else copy
    require(like is None and (copy is None or type(copy) is bool))
    if type(given) in (list, tuple):
        node = _nested(run, given, dtype)
        require(copy is not False and order != "F" and len(node.shape) >= ndmin)
        return lazy(run, node)
    require(is_array(given) and ndim_of(given) >= ndmin)
    dtype = dtype_of(given) if dtype is None else as_dtype(dtype)
    if order == "F" and ndim_of(given) < 2:
        order = "C"
    require(order != "F", "Fortran's order is asked for")
    is_ready = dtype == dtype_of(given) and (order == "K" or is_c_contiguous(given))
    if is_ready and not copy and not is_lazy_scalar(given):
        return given
    require(copy is not False)
    if (mask := mask_of(given)) is not None:
        return lazy(run, cast(given._node, dtype), mask=mask)
    node = cast(node_of(run, given), dtype)
    return lazy(run, node, _layout_like(given, order))


def _order(order: Any) -> str:
    letter: str = "K" if order is None else order.upper()
    require(letter in ("K", "C", "F"))
    return letter


def _layout_like(array: Any, order: str) -> Strides:
    return None if order == "C" else layout(np.empty_like, [array], shape_of(array))


def _nested(run: Run, items: Any, dtype: Any, depth: int = 3) -> Node:
    """Lists of arrays, as one array."""
    if type(items) not in (list, tuple):
        require(is_array(items) and ndim_of(settled(items)))
        node = node_of(run, items)
        return node if dtype is None else cast(node, as_dtype(dtype))
    require(depth and 0 < len(items) <= _shaping.MOST_PARTS)
    parts = [_nested(run, it, dtype, depth - 1) for it in items]
    require(all(it.shape == parts[0].shape for it in parts))
    if len({it.dtype for it in parts}) > 1:
        # NumPy promotes the innermost arrays from left to right, and promotion is not associative.
        require(not any(type(it) in (list, tuple) for it in items) and depth == 3)
    common = functools.reduce(np.promote_types, (it.dtype for it in parts))
    return _shaping.stack([cast(it, common) for it in parts], 0)


@replays(np.asarray, np.asanyarray)
def asarray(
    run: Run, a: Any, dtype: Any = None, order: Any = None, *, copy: Any = None, device: Any = None
) -> Any:
    require(device in (None, "cpu"))
    return array(run, a, dtype, copy=copy, order=order)


@replays(np.ascontiguousarray)
def ascontiguousarray(run: Run, a: Any, dtype: Any = None) -> Any:
    return array(run, a, dtype, copy=None, order="C", ndmin=1)


@replays("astype")
def astype(
    run: Run,
    a: Any,
    dtype: Any,
    order: Any = "K",
    casting: Any = "unsafe",
    subok: bool = True,
    copy: bool = True,
) -> Any:
    require(np.can_cast(dtype_of(a), dtype, casting))
    result = array(run, a, as_dtype(dtype), copy=bool(copy) or None, order=order)
    if is_lazy_scalar(a):
        result._is_scalar = True
    return result


@replays("copy")
def copy_method(run: Run, a: Any, order: Any = "C") -> Any:
    return astype(run, a, dtype_of(a), "C" if order is None else order)


@replays("__copy__", copy.copy, copy.deepcopy)
def copy_function(run: Run, a: Any, /) -> Any:
    return copy_method(run, a, "K") if is_array(a) else NotImplemented


def _convert(kind: type, run: Run, a: Any, /) -> Any:
    """`np.float32(a)`"""
    require(is_array(a) and ndim_of(a))
    return astype(run, a, kind, copy=False)


for _kind in SCALAR_TYPES:
    replays(_kind)(functools.partial(_convert, _kind))


def as_shape(shape: Any) -> Shape:
    return tuple(map(operator.index, shape if isinstance(shape, tuple | list) else (shape,)))


@implements(np.full)
def full(
    run: Run,
    shape: Any,
    fill_value: Any,
    dtype: Any = None,
    order: Any = "C",
    *,
    device: Any = None,
) -> Any:
    shape = as_shape(shape)
    if not shape or math.prod(shape) < run.smallest:
        return NotImplemented
    require(order == "C" and device in (None, "cpu") and min(shape) > 0)
    return lazy(run, _shaping.filled(_filling(run, fill_value, dtype), shape))


def _filling(run: Run, value: Any, dtype: Any) -> Node:
    dtype = None if dtype is None else as_dtype(dtype)
    if type(value) in NUMBERS:
        return node_of(run, np.full((), value, dtype))
    node = node_of(run, value)
    return node if dtype is None else cast(node, dtype)


@replays(np.full_like)
def full_like(
    run: Run,
    a: Any,
    fill_value: Any,
    dtype: Any = None,
    order: Any = "K",
    subok: bool = True,
    shape: Any = None,
    *,
    device: Any = None,
) -> Any:
    order = _order(order)
    require(is_array(a) and order != "F" and device in (None, "cpu"))
    dtype = dtype_of(a) if dtype is None else dtype
    if shape is not None:
        require(order == "C" or is_c_contiguous(a), "the array is not in row-major order")
        return full(run, shape, fill_value, dtype)
    value = _filling(run, fill_value, dtype)
    if (mask := mask_of(a)) is not None and not value.shape:
        return lazy(run, _shaping.filled(value, a._node.shape), mask=mask)
    return lazy(run, _shaping.filled(value, shape_of(a)), _layout_like(a, order))


def _new(value: bool, run: Run, shape: Any, dtype: Any = None, *rest: Any, **named: Any) -> Any:
    return full(run, shape, value, as_dtype(dtype), *rest, **named)


def _new_like(value: bool, run: Run, a: Any, *rest: Any, **named: Any) -> Any:
    return full_like(run, a, value, *rest, **named)


implements(np.zeros, np.empty)(functools.partial(_new, False))
implements(np.ones)(functools.partial(_new, True))
replays(np.zeros_like, np.empty_like)(functools.partial(_new_like, False))
replays(np.ones_like)(functools.partial(_new_like, True))


def _ask(function: Any, run: Run, *arguments: Any, **keywords: Any) -> Any:
    require(not any(_operations.is_large(run, it) for it in keywords.values()))
    require(all(is_array(it) or type(it) in NUMBERS or type(it) in OPTIONS for it in arguments))
    return function(*map(sample, arguments), **keywords)


for _query in (*_functions.QUERIES, np.isscalar, np.iterable):
    implements(_query)(functools.partial(_ask, _query))


@implements(np.shape)
def shape_(run: Run, a: Any) -> Shape:
    require(is_array(a))
    return shape_of(a)


@implements(np.size)
def size(run: Run, a: Any, axis: int | None = None) -> int:
    shape = shape_(run, a)
    return math.prod(shape) if axis is None else int(shape[axis])


@implements(np.may_share_memory, np.shares_memory)
def shares_memory(run: Run, a: Any, b: Any, /) -> Any:
    """An array that has not escaped shares its elements with its own views alone."""
    require(is_array(a) and is_array(b))
    owners = [owner_of(it) for it in (a, b) if type(it) is Lazy]
    if not owners or (len(owners) == 2 and owners[0] is owners[1]):
        return NotImplemented
    return False


def flags(run: Run, a: Lazy) -> Any:
    """Flags that read as those of `a` would."""
    require(a._owner is None and not a._is_scalar)
    return np.empty_like(_layouts.model(shape_of(a), a._strides)).flags
