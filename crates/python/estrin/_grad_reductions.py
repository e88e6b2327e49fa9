"""The handlers of reductions, scans and products, for the table of `_grad_functions`."""

import functools
import inspect
import math
import operator
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from . import _array_ops
from ._grad_functions import Handler, as_array, handles, integers, stand_in_for, with_axis
from ._grad_indexing import Selection, part_of, value_of
from ._grad_trace import ArrayTrace, is_data
from ._products import PRODUCTS, Factor
from ._stand_in import is_stand_in, wrap


def _reduce(
    name: str,
    trace: ArrayTrace,
    a: Any,
    axis: Any = None,
    *,
    keepdims: bool = False,
    where: Any = True,
    **options: Any,
) -> Any:
    if name in ("min", "max") and options.get("initial") is not None and where is True:
        return _extreme_from(name, trace, a, axis, keepdims, **options)
    ddof, dtype = options.pop("ddof", 0), options.pop("dtype", None)
    if options:
        return NotImplemented
    a, function = stand_in_for(trace, a), getattr(np, name)
    if name in ("sum", "mean") and axis is None and not keepdims and where is True:
        if selection := part_of(a, Selection):
            a, where = a._view[0], wrap(trace, selection.mask)
    typed = {} if dtype is None else {"dtype": np.dtype(dtype).name}
    if where is not True:
        if name not in ("sum", "mean"):
            return NotImplemented
        shape, along = a.shape, {"axis": axis, "keepdims": keepdims}
        where = (
            where
            if np.shape(where) == shape
            else np.broadcast_to(stand_in_for(trace, where), shape)
        )
        total = np.sum(np.where(where, a, False), **along, **typed)
        to = function(np.ones(1, a.dtype), **typed).dtype
        return total if name == "sum" else (total / np.sum(where, **along)).astype(to)
    value = value_of(trace, a)
    axis = axis if axis is None else integers(axis) if type(axis) is tuple else operator.index(axis)
    # This raises NumPy's own errors. The mean of nothing is only a warning there.
    least = 0 if name.removeprefix("nan") in ("min", "max", "ptp", "argmin", "argmax") else 1
    ones = np.ones([max(least, min(it, 1)) for it in value.shape], value.dtype)
    to = np.result_type(function(ones, axis=axis, **typed))
    rank, keeps, has_ddof = len(value.shape), bool(keepdims), is_stand_in(ddof) or ddof != 0
    axes = _array_ops.reduced_axes(rank, axis)
    shape = _array_ops.reduced_shape(value.shape, axes, keeps)
    head = _array_ops.reduction_head(name, rank, axes, keeps, dtype, has_ddof)
    step = functools.partial(function, axis=axis, keepdims=keeps, **typed)
    if not has_ddof:
        return wrap(trace, trace.array(head, [value], shape, to, step))
    operands = [value, value_of(trace, ddof)]
    return wrap(trace, trace.array(head, operands, shape, to, lambda x, n: step(x, ddof=n)))


def _extreme_from(
    name: str, trace: ArrayTrace, a: Any, axis: Any, keepdims: bool, initial: Any, **others: Any
) -> Any:
    """With `initial=`, as the norms of infinite order have it."""
    if others or np.ndim(initial) or not np.size(a) or is_data(value_of(trace, a)):
        return NotImplemented
    extreme = _reduce(name, trace, a, axis, keepdims=keepdims)
    return getattr(np, f"{name}imum")(extreme, as_array(trace, initial, extreme.dtype))


for _name, _reduction in _array_ops.REDUCTIONS.items():
    handles(_name)(functools.partial(_reduce, _reduction))


@handles("builtins.sum")
def _builtin_sum(trace: ArrayTrace, items: Any, start: Any = 0) -> Any:
    is_array = is_stand_in(items) and np.ndim(items) and items.dtype.kind in "fc"
    return start + np.sum(items, 0) if is_array else sum(items, start)


@handles("math.prod")
def _math_product(trace: ArrayTrace, items: Any, *, start: Any = 1) -> Any:
    return math.prod(items, start=start)


def _scan(combine: Handler, trace: ArrayTrace, a: Any, axis: Any = None) -> Any:
    """Hillis and Steele's scan: each round combines elements that are twice as far apart."""
    a = with_axis(trace, a)
    if is_data(value_of(trace, a)):
        return NotImplemented
    a, axis = (np.ravel(a), 0) if axis is None else (a, normalize_axis_index(axis, a.ndim))
    a, before = a.copy(), (slice(None),) * axis
    for step in (1 << it for it in range(max(a.shape[axis] - 1, 0).bit_length())):
        later = combine(a[*before, step:], a[*before, :-step])
        a = np.concatenate([a[*before, :step], later], axis)
    return a


handles("cumsum")(functools.partial(_scan, np.add))
handles("cumprod")(functools.partial(_scan, np.multiply))


def _sum_of_products(row: Handler, trace: ArrayTrace, *arguments: Any, **keywords: Any) -> Any:
    convert = functools.partial(as_array, trace)
    try:
        inspect.signature(row).bind(convert, *arguments, **keywords)
    except TypeError:
        return NotImplemented
    product = row(convert, *arguments, **keywords)
    if product is None:
        return NotImplemented
    are_data = all(is_data(value_of(trace, it.operand)) for it in product.factors)
    if are_data and product.is_matrix_product:
        return NotImplemented
    terms = functools.reduce(operator.mul, (_laid_out(it, product.dtype) for it in product.factors))
    return np.sum(terms, product.summed, dtype=product.dtype) if product.summed else terms


def _laid_out(factor: Factor, dtype: np.dtype[Any]) -> Any:
    array = factor.operand.astype(dtype, copy=False)
    array = array if array.shape == factor.shape else np.ravel(array)
    array = array.conj() if factor.is_conjugated else array
    array = array if factor.order == tuple(range(array.ndim)) else array.transpose(factor.order)
    return array[factor.key] if None in factor.key else array


for _name, _row in PRODUCTS.items():
    handles(_name)(functools.partial(_sum_of_products, _row))


# SciPy's own code for these asks too much of its arrays to be traced.


def _shifted(trace: ArrayTrace, a: Any, axis: Any) -> tuple[Any, Any]:
    """`a` less its greatest element, and that. The shift changes no result, and so is as data."""
    a = stand_in_for(trace, a)
    a = a if a.dtype.kind in "fc" else a.astype(float)
    # Rounding down keeps a derivative from passing through the maximum.
    shift = np.floor(np.max(np.real(a), axis, keepdims=True))
    shift = np.where(np.isfinite(shift), shift, 0)
    return a - shift, shift


@handles("scipy.special.logsumexp")
def _logsumexp(
    trace: ArrayTrace, a: Any, axis: Any = None, b: Any = None, keepdims: bool = False
) -> Any:
    dtype = np.result_type(*(stand_in_for(trace, it) for it in (a, b) if it is not None), 1.0)
    a = with_axis(trace, a, dtype)
    if b is not None:
        a, b = np.broadcast_arrays(a, as_array(trace, b, dtype))
    return _log_of_sum(trace, a, axis, keepdims=keepdims, b=b)


@handles("numpy.logaddexp.reduce")
def _log_of_sum(
    trace: ArrayTrace, a: Any, axis: Any, *, keepdims: bool = False, b: Any = None
) -> Any:
    """Of `b * exp(a)`."""
    if not np.size(a):
        # It is a constant, whose slope is not the NaN of 0 / 0.
        nothing = np.exp(np.empty(np.shape(a), value_of(trace, a).dtype))
        return stand_in_for(trace, np.log(np.sum(nothing, axis, keepdims=keepdims)))
    # An element that has no weight must not set the shift, but its weight has a derivative.
    shift = _shifted(trace, a if b is None else np.where(b == 0, -np.inf, a), axis)[1]
    powers = np.exp(stand_in_for(trace, a) - shift)
    if b is not None:
        powers = np.where((b == 0) & np.isinf(powers), 0, b * powers)
    shift = shift if keepdims else np.squeeze(shift, axis)
    return np.log(np.sum(powers, axis, keepdims=keepdims)) + shift


@handles("scipy.special.softmax")
def _softmax(trace: ArrayTrace, x: Any, axis: Any = None) -> Any:
    powers = np.exp(_shifted(trace, x, axis)[0])
    return powers / np.sum(powers, axis, keepdims=True)


@handles("scipy.special.log_softmax")
def _log_softmax(trace: ArrayTrace, x: Any, axis: Any = None) -> Any:
    shifted = _shifted(trace, x, axis)[0]
    return shifted - np.log(np.sum(np.exp(shifted), axis, keepdims=True))
