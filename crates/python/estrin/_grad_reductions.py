"""The handlers of reductions, scans and products, for the table of `_grad_functions`."""

import functools
import math
import operator
import string
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from ._grad_functions import HANDLERS, Handler, as_array, handles, integers, stand_in_for
from ._grad_indexing import Selection, part_of, value_of
from ._grad_trace import ArrayTrace, is_data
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
    rank = len(value.shape)
    axes = range(rank) if axis is None or not rank else normalize_axis_tuple(axis, rank)
    shape = tuple(
        1 if at in axes else it for at, it in enumerate(value.shape) if keepdims or at not in axes
    )
    settings = typed | {"axis": None if len(axes) == rank else axis, "keepdims": bool(keepdims)}
    head = " ".join([name, *(f"{key}={it!r}".replace(" ", "") for key, it in settings.items())])
    step = functools.partial(function, **settings)
    if not is_stand_in(ddof) and ddof == 0:
        return wrap(trace, trace.array(head, [value], shape, to, step))
    operands = [value, value_of(trace, ddof)]
    return wrap(
        trace, trace.array(f"{head} ddof=_", operands, shape, to, lambda x, n: step(x, ddof=n))
    )


for _name in "sum", "prod", "mean", "var", "std", "min", "max", "argmin", "argmax":
    handles(_name)(functools.partial(_reduce, _name))
    handles(f"nan{_name}")(functools.partial(_reduce, f"nan{_name}"))
for _name in "ptp", "any", "all", "count_nonzero":
    handles(_name)(functools.partial(_reduce, _name))
handles("amin")(HANDLERS["numpy.min"])
handles("amax")(HANDLERS["numpy.max"])


@handles("builtins.sum")
def _builtin_sum(trace: ArrayTrace, items: Any, start: Any = 0) -> Any:
    is_array = is_stand_in(items) and np.ndim(items) and items.dtype.kind in "fc"
    return start + np.sum(items, 0) if is_array else sum(items, start)


@handles("math.prod")
def _math_product(trace: ArrayTrace, items: Any, *, start: Any = 1) -> Any:
    return math.prod(items, start=start)


def _scan(combine: Handler, trace: ArrayTrace, a: Any, axis: Any = None) -> Any:
    """Hillis and Steele's scan: each round combines elements that are twice as far apart."""
    a = stand_in_for(trace, a)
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


@handles("matmul")
def _matmul(trace: ArrayTrace, a: Any, b: Any) -> Any:
    a, b = stand_in_for(trace, a), stand_in_for(trace, b)
    if not a.shape or not b.shape or a.shape[-1] != b.shape[max(b.ndim - 2, 0)]:
        raise ValueError(f"matmul: the shapes {a.shape} and {b.shape} have no product")
    if min(a.ndim, b.ndim) > 1 and all(is_data(value_of(trace, it)) for it in (a, b)):
        return NotImplemented
    if b.ndim == 1:
        terms, axis = a * b, -1
    else:
        terms, axis = a[..., None] * (b[..., None, :, :] if a.ndim > 1 else b), -2
    return np.sum(terms, axis, dtype=terms.dtype)


@handles("dot")
def _dot(trace: ArrayTrace, a: Any, b: Any) -> Any:
    a, b = as_array(trace, a), as_array(trace, b)
    if not a.ndim or not b.ndim:
        return a * b
    return _matmul(trace, a, b) if b.ndim <= 2 else NotImplemented


@handles("inner")
def _inner(trace: ArrayTrace, a: Any, b: Any) -> Any:
    return _dot(trace, a, np.transpose(b)) if np.ndim(b) <= 2 else NotImplemented


@handles("vecdot")
def _vecdot(trace: ArrayTrace, a: Any, b: Any) -> Any:
    a, b = as_array(trace, a), as_array(trace, b)
    if not a.ndim or a.shape[-1:] != b.shape[-1:] or np.result_type(a, b).kind not in "fc":
        return NotImplemented
    return np.sum(np.conj(a) * b, -1)


@handles("vdot")
def _vdot(trace: ArrayTrace, a: Any, b: Any) -> Any:
    return _matmul(trace, np.conj(np.ravel(a)), np.ravel(b))


@handles("einsum")
def _einsum(trace: ArrayTrace, subscripts: Any, *operands: Any, optimize: Any = False) -> Any:
    """One product over all the indices, and one sum."""
    if type(subscripts) is not str or not set(subscripts) <= {*string.ascii_letters, *",-> "}:
        return NotImplemented
    arrays = [as_array(trace, it) for it in operands]
    np.einsum(subscripts, *(np.ones((1,) * it.ndim) for it in arrays))
    inputs, arrow, output = subscripts.replace(" ", "").partition("->")
    letters, terms = sorted(set(inputs) - {","}), inputs.split(",")
    if any(len(set(it)) < len(it) for it in terms):
        return NotImplemented
    kept = list(output) if arrow else [it for it in letters if inputs.count(it) == 1]
    order = [*kept, *(it for it in letters if it not in kept)]

    def aligned(array: Any, term: str) -> Any:
        array = np.transpose(array, [term.index(it) for it in order if it in term])
        return array[tuple(slice(None) if it in term else None for it in order)]

    product = functools.reduce(operator.mul, map(aligned, arrays, terms))
    return np.sum(product, tuple(range(len(kept), len(order))), dtype=product.dtype)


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
    if b is not None:
        # An element that has no weight must not set the shift, but its weight has a derivative.
        a, b = np.broadcast_arrays(stand_in_for(trace, a), stand_in_for(trace, b))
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
