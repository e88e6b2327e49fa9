"""Reductions, and the products that are short sums."""

import functools
import math
from typing import Any

import numpy as np

from . import _costs, _shaping
from ._idioms import as_dtype, implements, require
from ._idioms_creation import asarray
from ._idioms_elementwise import call_ufunc
from ._lazy import Lazy, dtype_of, is_c_contiguous, layout, mask_of, ndim_of
from ._nodes import Node, elementwise, operator_op
from ._operations import BOOL, WHERE, cast, is_array, lazy, node_of
from ._run import Run
from ._shaping import ALL, SHORT_AXIS, setting

_NAMES = """sum prod mean var std min max ptp any all count_nonzero argmin argmax nansum nanprod
    nanmean nanvar nanstd nanmin nanmax""".split()
_OF_UFUNC = {
    np.add: "sum",
    np.multiply: "prod",
    np.minimum: "min",
    np.maximum: "max",
    np.logical_or: "any",
    np.logical_and: "all",
}
# What an element that a mask leaves out must be, to have no effect.
_NEUTRAL = {"sum": False, "nansum": False, "count_nonzero": False, "any": False, "all": True}
_LOGICAL = {"any": (operator_op, "or"), "all": (operator_op, "and")}
_MULTIPLY, _ADD = (operator_op, "mul"), (operator_op, "add")
_NO_VALUE: Any = vars(np)["_NoValue"]
_SHORT_ROW = 32
# An example has two elements along each axis.
_MOST_AXES = 12
_LARGE_PRODUCT = "it is a large matrix product"


def reduce(name: str, run: Run, a: Any, axis: Any = None, *rest: Any, **keywords: Any) -> Any:
    require(len(rest) < 2 and all(it is None for it in rest))
    given = {key: it for key, it in keywords.items() if it is not _NO_VALUE}
    require(given.get("out") is None and given.get("where", True) is True)
    require(given.keys() <= {"out", "where", "dtype", "keepdims", "ddof", "correction"})
    a = asarray(run, a)
    require(type(a) is Lazy or a.dtype != BOOL, "NumPy is quicker on a real mask")
    keeps = bool(given.get("keepdims"))
    node = _operand(run, name, a, is_whole=axis is None and not keeps)
    rank = len(node.shape)
    require(rank <= _MOST_AXES)
    example = _example(name, node.dtype, rank, axis, *rest, **given)
    dtype = as_dtype(np.result_type(example))
    require("c" not in (dtype.kind, node.dtype.kind) or name in ("sum", "prod", "any", "all"))
    if not rank:
        require(name in _LOGICAL)
        return lazy(run, cast(node, BOOL), is_scalar=True)

    axes = np.lib.array_utils.normalize_axis_tuple(range(rank) if axis is None else axis, rank)
    require(axes)
    result = _fold_components(name, node, axes, keeps) or _reduction(name, node, axes, dtype, given)
    strides = None
    if not name.startswith("arg"):
        strides = layout(lambda it: it.any(axes, keepdims=keeps), [a], result.shape)
    reduced = lazy(run, result, strides, is_scalar=not isinstance(example, np.ndarray))
    return int(run.escape(reduced)) if type(example) is int else reduced


def _operand(run: Run, name: str, a: Any, is_whole: bool) -> Node:
    mask = mask_of(a)
    if mask is not None and is_whole and name in _NEUTRAL and mask.shape == a._node.shape:
        return elementwise(WHERE, [mask, a._node, _NEUTRAL[name]])
    return node_of(run, a)


@functools.lru_cache(maxsize=1024, typed=True)
def _example(name: str, dtype: Any, rank: int, /, *arguments: Any, **keywords: Any) -> Any:
    """What NumPy gives for a small array, unless it refuses the arguments."""
    return getattr(np, name)(np.ones((2,) * rank, dtype), *arguments, **keywords)


def _fold_components(name: str, node: Node, axes: tuple[int, ...], keeps: bool) -> Node | None:
    """`np.any([a, b], axis=0)` is `a | b`."""
    if name not in _LOGICAL or axes != (_shaping.stacked_axis(node),):
        return None
    parts = [cast(it, BOOL) for it in node.operands]
    folded = functools.reduce(lambda a, b: elementwise(_LOGICAL[name], [a, b]), parts)
    return _shaping.stack([folded], axes[0]) if keeps else folded


def _reduction(
    name: str, node: Node, axes: tuple[int, ...], dtype: np.dtype[Any], given: dict[str, Any]
) -> Node:
    keeps, rank = bool(given.get("keepdims")), len(node.shape)
    words, operands = [name, f"keepdims={keeps}"], [node]
    if len(axes) < rank:
        words.append(f"axis={setting(axes[0] if len(axes) == 1 else axes)}")
    if given.get("dtype") is not None:
        require(dtype.kind in "fc" or name in ("sum", "prod"))
        require(dtype.kind != "b" and np.can_cast(node.dtype, dtype, "same_kind"))
        words.append(f"dtype='{dtype.name}'")
    ddof = given.get("correction", given.get("ddof", 0))
    require(type(ddof) is int and 0 <= ddof < min(2, math.prod(node.shape[it] for it in axes)))
    if ddof:
        words.append("ddof=_")
        operands.append(ddof)
    kept = [1 if axis in axes else it for axis, it in enumerate(node.shape)]
    shape = tuple(it for axis, it in enumerate(kept) if keeps or axis not in axes)
    has_short_rows = len(axes) < rank and 1 < node.shape[-1] < _SHORT_ROW
    cost = _costs.ROW_REDUCTION if has_short_rows else _costs.REDUCTION
    if name.startswith("nan") or name in ("var", "std"):
        # NumPy makes several passes.
        cost = _costs.Cost(4 * cost.numpy, 2 * cost.kernel)
    return _shaping.array_node(" ".join(words), operands, dtype, shape, cost)


for _name in _NAMES:
    implements(getattr(np, _name))(functools.partial(reduce, _name))
    if callable(getattr(np.ndarray, _name, None)):
        implements(_name)(functools.partial(reduce, _name))
implements(np.amin)(functools.partial(reduce, "min"))
implements(np.amax)(functools.partial(reduce, "max"))


def reduce_ufunc(
    run: Run, ufunc: Any, array: Any, axis: Any = 0, *rest: Any, **keywords: Any
) -> Any:
    """`ufunc.reduce`"""
    require(ufunc in _OF_UFUNC)
    name = _OF_UFUNC[ufunc]
    keywords = dict(**dict(zip(("dtype", "out", "keepdims", "initial", "where"), rest)), **keywords)
    dtype = keywords.pop("dtype", None)
    if dtype is not None and (name not in _LOGICAL or as_dtype(dtype) != BOOL):
        keywords["dtype"] = dtype
    return reduce(name, run, array, axis, **keywords)


@implements(np.linalg.norm)
def norm(run: Run, x: Any, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Any:
    require(is_array(x) and dtype_of(x).char in "fd" and (axis is None or type(axis) is int))
    require(ord is None or (ord == 2 and (axis is not None or ndim_of(x) == 1)))
    require(type(x) is Lazy or axis is not None, "BLAS is quicker on a real vector")
    squares = call_ufunc(run, np.square, x)
    return call_ufunc(run, np.sqrt, reduce("sum", run, squares, axis, keepdims=keepdims))


@implements(np.dot, "dot")
def dot(run: Run, a: Any, b: Any) -> Any:
    require(len(node_of(run, b).shape) <= 2)
    return matmul(run, a, b)


@implements(np.matmul)
def matmul(run: Run, a: Any, b: Any, /) -> Any:
    """Of two vectors, or with a small matrix. BLAS is far quicker on any other."""
    left, right = node_of(run, a), node_of(run, b)
    require(left.shape and right.shape and np.result_type(left.dtype, right.dtype).char in "fdFD")
    if len(left.shape) == 1 and left.shape == right.shape and left.size > SHORT_AXIS:
        require(left.array is None or right.array is None, "BLAS is quicker on real vectors")
        return reduce("sum", run, lazy(run, elementwise(_MULTIPLY, [left, right])))
    if right.array is not None and right.size < left.size:
        require(len(left.shape) <= 2 or is_c_contiguous(a))
        require(left.array is None or len(right.shape) > 1, "BLAS is quicker on a real matrix")
        product = _times(left, right.array)
        return lazy(run, product, is_scalar=not product.shape)
    are_columns = len(right.shape) > 2 and right.shape[-1] == 1 and is_c_contiguous(b)
    require(are_columns and left.array is not None and len(left.shape) == 2, _LARGE_PRODUCT)
    product = _times(_shaping.along(right, len(right.shape) - 1, 0), left.array.T)
    return lazy(run, _shaping.index(product, (ALL,) * len(product.shape) + (None,)))


def _times(vectors: Node, matrix: Any) -> Node:
    """`vectors @ matrix`, as sums of components."""
    is_small = matrix.ndim <= 2 and 0 < min(matrix.shape) and max(matrix.shape) <= SHORT_AXIS
    require(is_small and len(matrix) == vectors.shape[-1], _LARGE_PRODUCT)
    last = len(vectors.shape) - 1
    parts = _shaping.components(vectors, last)
    columns = []
    for weights in matrix.reshape(len(matrix), -1).T:
        terms = [elementwise(_MULTIPLY, pair) for pair in zip(parts, weights)]
        columns.append(functools.reduce(lambda a, b: elementwise(_ADD, [a, b]), terms))
    return _shaping.stack(columns, last) if matrix.ndim == 2 else columns[0]
