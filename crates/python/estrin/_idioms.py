"""The table of functions that `jit` records, beyond the ufuncs.

Each takes the session and then the function's own arguments, of which one is lazy or large. If it
raises, it has changed nothing, and NumPy does the call instead. Most of NumPy's functions need no
row: those that are written in Python are rewritten like any other code.
"""

import copy
import functools
import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from . import _functions, _indexing, _operations
from ._indexing import SHORT_AXIS, array_node, setting
from ._lazy import Lazy, View, ndim_of, settled, shape_of
from ._nodes import Node, Unfusable, function_op, operator_op, repeated, ufunc_op
from ._operations import (
    NUMBERS,
    WHERE,
    apply,
    assign,
    cast,
    combine,
    filled,
    is_array,
    lazy,
    node_of,
    operand,
)
from ._session import Session

Handler = Callable[..., Any]

# By the function's `id`.
FUNCTIONS: dict[int, Handler] = {}
# Those that are recorded whatever their arguments, since they may make a large array.
CREATORS: set[int] = set()
# By name. They take the array as their first argument.
METHODS: dict[str, Handler] = {}

_NO_VALUE: Any = getattr(np, "_NoValue")  # noqa: B009


def _implements(*targets: Any) -> Callable[[Handler], Handler]:
    """A target is a function, or the name of an array's method."""

    def register(handler: Handler) -> Handler:
        for it in targets:
            METHODS.update({it: handler}) if type(it) is str else FUNCTIONS.update(
                {id(it): handler}
            )
        return handler

    return register


def _require(condition: Any, reason: str = "these arguments are not fused") -> None:
    if not condition:
        raise Unfusable(reason)


def _sample(thing: Any) -> Any:
    """An array of one element that has the type and the number of axes of a lazy one."""
    thing = settled(thing)
    if type(thing) is not Lazy:
        return thing
    sample = np.ones((1,) * ndim_of(thing), thing._node.dtype)
    return sample[()] if thing._is_scalar else sample


def call_ufunc(
    session: Session,
    ufunc: Any,
    /,
    *arguments: Any,
    out: Any = None,
    where: Any = True,
    dtype: Any = None,
    casting: str = "same_kind",
    subok: bool = True,
) -> Any:
    inputs, outputs = (
        arguments[: ufunc.nin],
        arguments[ufunc.nin :] or (out if type(out) is tuple else (out,)),
    )
    _require(
        len(inputs) == ufunc.nin
        and len(outputs) == 1
        and (out is None or len(arguments) == ufunc.nin)
    )
    _require(casting == "same_kind" or (casting == "unsafe" and dtype is None))
    if ufunc is np.matmul and outputs[0] is None and dtype is None:
        return matmul(session, *inputs)
    _require(ufunc.nout == 1, "it has several results")
    op = (ufunc_op, ufunc, None if dtype is None else np.dtype(dtype))
    if outputs[0] is None or outputs[0] is ...:
        _require(where is True)
        return apply(session, op, inputs, gives_scalars=outputs[0] is None)
    _operations.update(session, op, inputs, outputs[0], where)
    return outputs[0]


def reduce_ufunc(
    session: Session, ufunc: Any, array: Any, axis: Any = 0, *rest: Any, **keywords: Any
) -> Any:
    names = {
        np.add: np.sum,
        np.multiply: np.prod,
        np.minimum: np.min,
        np.maximum: np.max,
        np.logical_or: np.any,
        np.logical_and: np.all,
    }
    _require(ufunc in names)
    keywords = dict(zip(("dtype", "out", "keepdims", "initial", "where"), rest), **keywords)
    if ufunc in (np.logical_or, np.logical_and) and keywords.get("dtype") in (bool, np.bool_):
        del keywords["dtype"]
    return _reduce(names[ufunc], session, array, axis, **keywords)


# Conversions


@_implements(np.array)
def array(
    session: Session,
    object: Any,
    dtype: Any = None,
    *,
    copy: Any = True,
    order: Any = "K",
    subok: bool = False,
    ndmin: int = 0,
    device: None = None,
    like: None = None,
) -> Any:
    given = settled(object)
    _require(like is None and device in (None, "cpu") and (copy is None or type(copy) is bool))
    if type(given) in (list, tuple):
        _require(copy is not False)
        given, copy = (
            stack(
                session,
                [
                    array(session, it, copy=None) if type(it) not in NUMBERS else np.array(it)
                    for it in given
                ],
            ),
            None,
        )
    _require(is_array(given) and ndim_of(given) >= ndmin)
    node = given._node if type(given) is Lazy and given._mask else node_of(session, given)
    _require(
        order in (None, "K", "A")
        or (order == "C" and node.is_row_major and type(given) is Lazy and given._owner is None)
        or (order == "C" and copy and node.is_row_major)
    )
    wanted = node.dtype if dtype is None else np.dtype(dtype)
    is_scalar = type(given) is Lazy and given._is_scalar
    if wanted == node.dtype and not copy and not is_scalar:
        return given
    _require(copy is not False)
    return lazy(session, cast(node, wanted), mask=given._mask if type(given) is Lazy else None)


@_implements(np.asarray, np.asanyarray)
def asarray(
    session: Session,
    a: Any,
    dtype: Any = None,
    order: Any = None,
    *,
    copy: Any = None,
    **keywords: Any,
) -> Any:
    return array(session, a, dtype, copy=copy, order=order, **keywords)


@_implements(np.ascontiguousarray)
def ascontiguousarray(session: Session, a: Any, dtype: Any = None) -> Any:
    return array(session, a, dtype, copy=None, order="C", ndmin=1)


@_implements("astype")
def astype(
    session: Session,
    a: Any,
    dtype: Any,
    order: Any = "K",
    casting: Any = "unsafe",
    subok: bool = True,
    copy: bool = True,
) -> Any:
    _require(np.can_cast(a.dtype, dtype, casting))
    result = array(session, a, np.dtype(dtype), copy=bool(copy) or None, order=order)
    if type(a) is Lazy and a._is_scalar:
        result._is_scalar = True
    return result


@_implements("copy", "__copy__", copy.copy, copy.deepcopy)
def copy_of(session: Session, a: Any, order: Any = "C") -> Any:
    _require(is_array(a))
    return a if type(a) is Lazy and a._is_scalar else array(session, a, order=order)


def _converter(kind: Any) -> Handler:
    return lambda session, a: (
        astype(session, a, kind, copy=False) if is_array(a) and ndim_of(a) else _require(False)
    )


for _kind in NUMBERS - {bool, int, float, complex}:
    _implements(_kind)(_converter(_kind))


@_implements(np.full)
def full(
    session: Session,
    shape: Any,
    fill_value: Any,
    dtype: Any = None,
    order: Any = "C",
    *,
    device: None = None,
) -> Any:
    shape = tuple(map(operator.index, shape if isinstance(shape, tuple | list) else (shape,)))
    if math.prod(shape) < session.smallest or not shape:
        return NotImplemented
    _require(
        order == "C" and device in (None, "cpu") and min(shape) > 0 and math.prod(shape) < 1 << 31
    )
    value = node_of(session, fill_value)
    _require(
        type(fill_value) is not int
        or dtype is None
        or np.dtype(dtype).kind not in "iu"
        or np.dtype(dtype).type(fill_value) == fill_value
    )
    return lazy(session, filled(value if dtype is None else cast(value, np.dtype(dtype)), shape))


@_implements(np.full_like)
def full_like(
    session: Session,
    a: Any,
    fill_value: Any,
    dtype: Any = None,
    order: Any = "K",
    subok: bool = True,
    shape: Any = None,
    *,
    device: None = None,
) -> Any:
    a = settled(a)
    _require(is_array(a) and order in ("K", "C"))
    dtype = a.dtype if dtype is None else dtype
    if type(a) is Lazy and a._mask is not None and shape is None:
        (value,) = _operations.under_mask(session, a._mask, [fill_value], len(a._node.shape))
        return lazy(session, filled(cast(value, np.dtype(dtype)), a._node.shape), mask=a._mask)
    _require(
        order == "C" or node_of(session, a).is_row_major, "the array is not in row-major order"
    )
    return full(session, a.shape if shape is None else shape, fill_value, dtype, device=device)


def _filling(value: bool) -> tuple[Handler, Handler]:
    return (
        lambda session, shape, dtype=None, *rest, **named: full(
            session, shape, value, float if dtype is None else dtype, *rest, **named
        ),
        lambda session, a, *rest, **named: full_like(session, a, value, *rest, **named),
    )


for _new, _like, _value in (
    (np.zeros, np.zeros_like, False),
    (np.empty, np.empty_like, False),
    (np.ones, np.ones_like, True),
):
    FUNCTIONS[id(_new)], FUNCTIONS[id(_like)] = _filling(_value)
CREATORS.update({id(np.zeros), id(np.empty), id(np.ones), id(np.full)})


# Questions

for _function in (
    np.can_cast,
    np.common_type,
    np.iscomplexobj,
    np.isrealobj,
    np.isscalar,
    np.ndim,
    np.result_type,
):
    FUNCTIONS[id(_function)] = lambda _, *given, function=_function, **named: function(
        *map(_sample, given), **named
    )


@_implements(np.shape)
def shape_(session: Session, a: Any) -> Any:
    _require(is_array(a))
    return a.shape


@_implements(np.size)
def size(session: Session, a: Any, axis: int | None = None) -> Any:
    _require(is_array(a))
    return a.size if axis is None else a.shape[axis]


# Elementwise functions


@_implements(np.where)
def where(session: Session, condition: Any, x: Any, y: Any, /) -> Any:
    return apply(session, WHERE, (condition, x, y), gives_scalars=False)


def _clip(trace: Any, a: Any, *rest: Any) -> Any:
    *bounds, has_low = rest
    return _functions.clip(trace, a, *([] if has_low else [None]), *bounds)


@_implements(np.clip, "clip")
def clip(
    session: Session,
    a: Any,
    a_min: Any = None,
    a_max: Any = None,
    out: Any = None,
    *,
    min: Any = None,
    max: Any = None,
) -> Any:
    low, high = (a_min if min is None else min), (a_max if max is None else max)
    op, things = (
        (function_op, _clip, low is not None),
        [it for it in (a, low, high) if it is not None],
    )
    _require(len(things) > 1)
    if out is None:
        return apply(session, op, things)
    _operations.update(session, op, things, out)
    return out


@_implements(np.round, np.around, "round")
def round_(session: Session, a: Any, decimals: int = 0) -> Any:
    _require(a.dtype.kind == "f" and type(decimals) is int and abs(decimals) < 16)
    if decimals == 0:
        return call_ufunc(session, np.rint, a)
    there, back = (np.multiply, np.divide) if decimals > 0 else (np.divide, np.multiply)
    scale = 10.0 ** abs(decimals)
    return call_ufunc(
        session, back, call_ufunc(session, np.rint, call_ufunc(session, there, a, scale)), scale
    )


@_implements(np.select)
def select(session: Session, condlist: Any, choicelist: Any, default: Any = 0) -> Any:
    _require(
        len(condlist) == len(choicelist) > 0
        and all(np.result_type(_sample(it)) == np.dtype(bool) for it in condlist)
    )
    dtype = np.result_type(*map(_sample, choicelist), _sample(default))
    result: Any = cast(operand(session, default), dtype)
    for condition, choice in reversed(list(zip(condlist, choicelist))):
        result = combine(
            WHERE, [node_of(session, condition), cast(operand(session, choice), dtype), result]
        )
    return lazy(session, result)


@_implements("conj", "conjugate")
def conjugate(session: Session, a: Any) -> Any:
    return call_ufunc(session, np.conjugate, a) if a.dtype.kind == "c" else a


def part(session: Session, a: Any, name: str) -> Any:
    """`a.real` or `a.imag`."""
    function = getattr(_functions, name)
    if a.dtype.kind != "c" and name == "real":
        return a
    if a._is_scalar or a._mask is not None:
        _require(a._is_scalar)
        return apply(session, (function_op, function), [a])
    return a._view(
        View(lambda node: combine((function_op, function), [node]), operator.attrgetter(name), None)
    )


@_implements(np.copyto)
def copyto(
    session: Session, dst: Any, src: Any, casting: Any = "same_kind", where: Any = True
) -> None:
    _require(is_array(dst) and not (type(dst) is Lazy and dst._mask))
    np.copyto(
        np.ones(1, dst.dtype), _sample(src) if not is_array(src) else np.ones(1, src.dtype), casting
    )
    chosen = None if where is True else node_of(session, where)
    _require(chosen is None or chosen.dtype == bool)
    assign(session, dst, operand(session, src), chosen)


@_implements("fill")
def fill(session: Session, a: Any, value: Any) -> None:
    _require(type(a) is Lazy and type(value) in NUMBERS)
    assign(session, a, value)


@_implements(np.putmask)
def putmask(session: Session, a: Any, mask: Any, values: Any) -> None:
    _require(mask.shape == a.shape and (type(values) in NUMBERS or values.shape in ((), a.shape)))
    copyto(session, a, values, "safe" if is_array(values) else "same_kind", mask)


@_implements(np.place)
def place(session: Session, arr: Any, mask: Any, vals: Any) -> None:
    _require(is_array(arr) and is_array(mask) and mask.shape == arr.shape and mask.dtype == bool)
    _require(np.can_cast(vals.dtype, arr.dtype) if is_array(vals) else type(vals) in NUMBERS)
    _indexing.setitem(session, arr, mask, vals)


@_implements(np.extract)
def extract(session: Session, condition: Any, arr: Any) -> Any:
    _require(is_array(arr) and is_array(condition) and condition.shape == arr.shape)
    return lazy(
        session, node_of(session, arr), mask=cast(node_of(session, condition), np.dtype(bool))
    )


# Reductions


def _reduce(
    function: Any, session: Session, a: Any, axis: Any = None, *rest: Any, **keywords: Any
) -> Any:
    name = {"amin": "min", "amax": "max"}.get(function.__name__, function.__name__)
    _require(all(it is None for it in rest) and len(rest) <= 2)
    given = {key: it for key, it in keywords.items() if it is not _NO_VALUE and it is not None}
    _require(
        given.pop("where", True) is True
        and given.keys() <= {"dtype", "keepdims", "ddof", "correction"}
    )
    a = asarray(session, a)
    _require(type(a) is Lazy or a.dtype != bool, "NumPy is quicker on a real mask")
    if type(a) is Lazy and a._mask is not None:
        _require(
            name in ("sum", "nansum", "any", "all", "count_nonzero")
            and axis is None
            and a._mask.shape == a._node.shape
        )
        _require(not given.get("keepdims"))
        a = lazy(session, combine(WHERE, [a._mask, a._node, name == "all"]))
    node = node_of(session, a)
    ddof = given.get("ddof", given.get("correction", 0))
    _require(type(ddof) is int and 0 <= ddof < 2)
    sample = function(np.ones((2,) * len(node.shape), node.dtype), axis=axis, **given)
    rank, keeps = len(node.shape), bool(given.get("keepdims"))
    axes = range(rank) if axis is None else np.lib.array_utils.normalize_axis_tuple(axis, rank)
    _require(ddof < math.prod(node.shape[it] for it in axes) and rank)
    shape = tuple(
        1 if at in axes else it for at, it in enumerate(node.shape) if keeps or at not in axes
    )
    words = [name, f"keepdims={keeps}"]
    words += [] if axis is None else [f"axis={setting(axes[0] if len(axes) == 1 else tuple(axes))}"]
    words += [f"dtype='{np.dtype(given['dtype']).name}'"] if "dtype" in given else []
    operands = [node, *([ddof] if ddof else [])]
    result = array_node(
        " ".join(words + ["ddof=_"] * bool(ddof)), operands, np.result_type(sample), shape, 16
    )
    _require(result.dtype.kind != "c" or name in ("sum", "mean", "prod"))
    scalar = lazy(session, result, not isinstance(sample, np.ndarray))
    return int(session.escape(scalar)) if type(sample) is int else scalar


for (
    _name
) in """sum prod mean var std min max amin amax ptp any all count_nonzero argmin argmax nansum
        nanprod nanmean nanvar nanstd nanmin nanmax""".split():
    _function = getattr(np, _name)
    _implements(_function, *[_name] * hasattr(np.ndarray, _name))(
        functools.partial(_reduce, _function)
    )


@_implements(np.linalg.norm)
def norm(
    session: Session, x: Any, ord: None = None, axis: Any = None, keepdims: bool = False
) -> Any:
    _require(
        is_array(x)
        and x.dtype.kind == "f"
        and (ord is None or (ord == 2 and (type(axis) is int or ndim_of(x) == 1)))
    )
    _require(axis is None or type(axis) is int)
    return call_ufunc(
        session,
        np.sqrt,
        _reduce(np.sum, session, call_ufunc(session, np.square, x), axis, keepdims=keepdims),
    )


@_implements(np.dot, "dot")
def dot(session: Session, a: Any, b: Any) -> Any:
    _require(is_array(b) and ndim_of(b) <= 2 or type(b) in (list, tuple))
    return matmul(session, a, b)


def matmul(session: Session, a: Any, b: Any) -> Any:
    """Of two vectors, or with a small matrix. BLAS is far quicker on any other."""
    left, right = node_of(session, a), node_of(session, b)
    _require(left.shape and right.shape and np.result_type(left.dtype, right.dtype).char in "fdFD")
    multiply, add = (operator_op, "mul"), (operator_op, "add")
    if len(left.shape) == 1 and left.shape == right.shape and left.size > SHORT_AXIS:
        _require(left.array is None or right.array is None, "BLAS is quicker on real vectors")
        return _reduce(np.sum, session, lazy(session, combine(multiply, [left, right])))

    def times(vectors: Node, matrix: Any) -> Node:
        _require(
            matrix.ndim <= 2
            and max(matrix.shape) <= SHORT_AXIS
            and len(matrix) == vectors.shape[-1],
            "it is a large matrix product",
        )
        key = (slice(None),) * (len(vectors.shape) - 1)
        parts = [_indexing.index(vectors, (*key, it)) for it in range(len(matrix))]
        columns = [
            functools.reduce(
                lambda *pair: combine(add, pair),
                [combine(multiply, pair) for pair in zip(parts, column)],
            )
            for column in matrix.reshape(len(matrix), -1).T
        ]
        return _indexing.stack(columns, len(key)) if matrix.ndim == 2 else columns[0]

    if right.array is not None and right.size < left.size:
        return lazy(session, times(left, right.array))
    _require(
        left.array is not None
        and len(left.shape) == 2
        and len(right.shape) > 2
        and right.shape[-1] == 1,
        "it is a large matrix product",
    )
    key = (slice(None),) * (len(right.shape) - 1)
    return lazy(
        session,
        _indexing.index(times(_indexing.index(right, (*key, 0)), left.array.T), (*key, None)),
    )


# Views and joins


def _viewed(a: Any, view: View) -> Any:
    """A view of a real array costs nothing, and is left to NumPy."""
    a = settled(a)
    if type(a) is not Lazy:
        return NotImplemented
    _require(a._mask is None and not a._is_scalar)
    return a._view(view)


@_implements("transpose")
def transpose(session: Session, a: Any, *axes: Any) -> Any:
    rank = ndim_of(a)
    given = axes[0] if len(axes) == 1 and not isinstance(axes[0], int) else axes or None
    order = (
        tuple(reversed(range(rank)))
        if given is None
        else np.lib.array_utils.normalize_axis_tuple(given, rank)
    )
    _require(len(order) == rank)
    return (
        a
        if rank == 1 and type(a) is Lazy and a._mask
        else _viewed(a, _indexing.transposition(order))
    )


@_implements("swapaxes")
def swapaxes(session: Session, a: Any, first: int, second: int) -> Any:
    order = list(range(ndim_of(a)))
    order[first], order[second] = order[second], order[first]
    return transpose(session, a, order)


@_implements("reshape")
def reshape(session: Session, a: Any, *lengths: Any, order: Any = "C", copy: None = None) -> Any:
    if type(a) is not Lazy:
        return NotImplemented
    _require(order == "C" and copy is None)
    old = shape_of(a)
    new = repeated(np.zeros((), bool), old).reshape(*lengths).shape
    # Otherwise NumPy might make a copy, which would not see later writes.
    is_view = (
        [it for it in old if it > 1] == [it for it in new if it > 1]
        or (all(it.is_contiguous for it in a._views) and a._node.is_row_major)
        or len(old) == 1
    )
    _require(is_view, "it may or may not be a view")
    return _viewed(a, _indexing.reshaping(new))


@_implements("ravel")
def ravel(session: Session, a: Any, order: Any = "C") -> Any:
    if type(a) is Lazy and a._owner is not None:
        _require(all(it.is_contiguous for it in a._views), "it may or may not be a view")
    return reshape(
        session, a, -1, order="C" if order == "K" and node_of(session, a).is_row_major else order
    )


@_implements("flatten")
def flatten(session: Session, a: Any) -> Any:
    return lazy(session, _indexing.reshaped((a.size,), node_of(session, a)))


@_implements("squeeze")
def squeeze(session: Session, a: Any, axis: Any = None) -> Any:
    return reshape(session, a, repeated(np.zeros((), bool), shape_of(a)).squeeze(axis).shape)


@_implements(np.broadcast_to)
def broadcast_to(session: Session, array: Any, shape: Any, subok: bool = False) -> Any:
    shape = tuple(map(operator.index, shape if isinstance(shape, tuple | list) else (shape,)))
    _require(is_array(array))
    return _viewed(
        array, View(lambda node: filled(node, shape), lambda it: np.broadcast_to(it, shape), None)
    )


@_implements(np.broadcast_arrays)
def broadcast_arrays(session: Session, *arrays: Any, subok: bool = False) -> Any:
    _require(all(is_array(it) or type(it) in NUMBERS for it in arrays))
    given = [settled(it) if is_array(it) else np.asarray(it) for it in arrays]
    if Lazy not in map(type, given):
        return NotImplemented
    _require(not any(type(it) is Lazy and it._is_scalar for it in given))
    shape = np.broadcast_shapes(*map(shape_of, given))
    like = repeated(np.zeros((), bool), shape)
    return tuple(
        it
        if shape_of(it) == shape
        else broadcast_to(session, it, shape)
        if type(it) is Lazy
        else np.broadcast_arrays(it, like)[0]
        for it in given
    )


def _parts(session: Session, arrays: Any, dtype: Any) -> list[Node]:
    _require(type(arrays) in (list, tuple) and 0 < len(arrays) <= 32)
    nodes = [node_of(session, it) for it in arrays]
    _require(all(it.size for it in nodes), "an array is empty")
    common = np.result_type(*(it.dtype for it in nodes))
    _require(dtype is None or np.dtype(dtype) == common)
    return [cast(it, common) for it in nodes]


@_implements(np.stack)
def stack(session: Session, arrays: Any, axis: int = 0, *, dtype: Any = None) -> Any:
    parts = _parts(session, arrays, dtype)
    _require(all(it.shape == parts[0].shape for it in parts))
    return lazy(session, _indexing.stack(parts, range(len(parts[0].shape) + 1)[axis]))


@_implements(np.concatenate)
def concatenate(
    session: Session,
    arrays: Any,
    /,
    axis: int = 0,
    out: None = None,
    *,
    dtype: Any = None,
    casting: str = "same_kind",
) -> Any:
    parts = _parts(session, arrays, dtype)
    axis = range(len(parts[0].shape))[axis]
    _require(out is None and casting == "same_kind")
    _require(len({(len(it.shape), it.shape[:axis], it.shape[axis + 1 :]) for it in parts}) == 1)
    if all(it.shape[axis] == 1 for it in parts):
        key = tuple(0 if it == axis else slice(None) for it in range(len(parts[0].shape)))
        return lazy(session, _indexing.stack([_indexing.index(it, key) for it in parts], axis))
    return lazy(session, _indexing.concatenate(parts, axis))


# Tables


@_implements(np.take, "take")
def take(session: Session, a: Any, indices: Any, axis: int | None = None) -> Any:
    _require(
        type(settled(indices)) is Lazy and is_array(a) and (axis is not None or ndim_of(a) == 1)
    )
    return _indexing.take(session, a, indices, axis or 0)


def _table(session: Session, table: Any) -> Node:
    node = node_of(session, table)
    _require(len(node.shape) == 1 and node.size and node.dtype.kind in "iuf")
    return node


@_implements(np.interp)
def interp(session: Session, x: Any, xp: Any, fp: Any, left: Any = None, right: Any = None) -> Any:
    points, knots, levels = node_of(session, x), _table(session, xp), _table(session, fp)
    _require(knots.shape == levels.shape and points.dtype.kind in "iuf" and points.shape)
    _require(knots.array is not None and _is_sorted(knots.array), "the knots are not sorted")
    ends = {name: float(it) for name, it in (("left", left), ("right", right)) if it is not None}
    words = " ".join(["interp", *(f"{name}=_" for name in ends)])
    return lazy(
        session,
        array_node(
            words, [points, knots, levels, *ends.values()], np.dtype(float), points.shape, 40
        ),
    )


@_implements(np.searchsorted, "searchsorted")
def searchsorted(session: Session, a: Any, v: Any, side: str = "left") -> Any:
    table, keys = _table(session, a), node_of(session, v)
    _require(side in ("left", "right") and keys.dtype.kind in "iuf" and keys.shape)
    _require(
        table.array is not None and table.size <= keys.size and _is_sorted(table.array),
        "the table is not sorted",
    )
    return lazy(
        session,
        array_node(f"searchsorted side='{side}'", [table, keys], np.dtype(np.intp), keys.shape, 30),
    )


def _is_sorted(table: Any) -> bool:
    """On any other table, what a search finds depends on its method."""
    return bool((table[:-1] <= table[1:]).all())
