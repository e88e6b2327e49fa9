"""Reductions, and the products that are short sums."""

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from . import _array_ops, _costs, _shaping
from ._array_ops import REDUCTION_OF_UFUNC, REDUCTIONS, Shape
from ._classes import NO_VALUE
from ._costs import Cost
from ._idioms import as_dtype, implements, replays, require
from ._idioms_creation import asarray
from ._idioms_elementwise import call_ufunc
from ._lazy import Lazy, dtype_of, is_c_contiguous, layout, mask_of, ndim_of
from ._nodes import Node, elementwise, operator_op, ufunc_op
from ._operations import BOOL, WHERE, cast, is_array, lazy, node_of
from ._products import PRODUCTS, Factor
from ._run import Run
from ._shaping import ALL, SHORT_AXIS

# What an element that a mask leaves out must be, to have no effect.
_NEUTRAL = {"sum": False, "nansum": False, "count_nonzero": False, "any": False, "all": True}
_LOGICAL = {"any": (operator_op, "or"), "all": (operator_op, "and")}
_MULTIPLY, _ADD = (operator_op, "mul"), (operator_op, "add")
_CONJUGATE = (ufunc_op, np.conjugate, None)
_SHORT_ROW = 32
# An example has two elements along each axis.
_MOST_AXES = 12
_LARGE_PRODUCT = "it is a large matrix product"


class _Reduction(NamedTuple):
    """All that follows from a call's options, and from its array's type and shape."""

    axes: tuple[int, ...]
    keeps_axes: bool
    # The op, and its operands after the array.
    words: str
    numbers: tuple[int, ...]
    dtype: np.dtype[Any]
    shape: Shape
    cost: Cost
    # Of what NumPy gives.
    kind: type


def reduce(name: str, run: Run, a: Any, axis: Any = None, *rest: Any, **keywords: Any) -> Any:
    require(len(rest) < 2 and all(it is None for it in rest))
    given = {key: it for key, it in keywords.items() if it is not NO_VALUE}
    require(not any(map(is_array, (axis, *given.values()))))
    a = a if type(a) is Lazy else asarray(run, a)
    require(type(a) is Lazy or a.dtype != BOOL, "NumPy is quicker on a real mask")
    node = _operand(run, name, a, is_whole=axis is None and not given.get("keepdims"))
    how = _understand(name, node.dtype, node.shape, axis, *rest, **given)
    result = _without_reduction(name, node, how)
    if result is None:
        operands = (node, *how.numbers)
        result = _shaping.array_node(how.words, operands, how.dtype, how.shape, how.cost)
    strides = None
    if not name.startswith("arg"):
        strides = layout(functools.partial(_reduce_model, how), [a], how.shape)
    reduced = lazy(run, result, strides, is_scalar=how.kind is not np.ndarray)
    return int(run.escape(reduced)) if how.kind is int else reduced


def _reduce_model(how: _Reduction, model: Any) -> Any:
    # Some of NumPy's reductions begin with a copy, which lays such an axis out otherwise.
    repeats = any(length > 1 and not step for length, step in zip(model.shape, model.strides))
    require(not repeats, "the array repeats along an axis")
    return model.any(how.axes, keepdims=how.keeps_axes)


def _operand(run: Run, name: str, a: Any, is_whole: bool) -> Node:
    mask = mask_of(a)
    if mask is not None and is_whole and name in _NEUTRAL and mask.shape == a._node.shape:
        return elementwise(WHERE, [mask, a._node, _NEUTRAL[name]])
    return node_of(run, a)


@functools.lru_cache(maxsize=1024, typed=True)
def _understand(
    name: str, dtype: np.dtype[Any], shape: Shape, axis: Any, /, *rest: None, **given: Any
) -> _Reduction:
    require(given.keys() <= {"out", "where", "dtype", "keepdims", "ddof", "correction"})
    require(given.get("out") is None and given.get("where", True) is True)
    rank, keeps = len(shape), bool(given.get("keepdims"))
    require(rank <= _MOST_AXES and (rank or name in _LOGICAL))
    ddof = given.get("correction", given.get("ddof", 0))
    axes = _array_ops.reduced_axes(rank, axis)
    require(type(ddof) is int and 0 <= ddof < min(2, math.prod(shape[it] for it in axes)))
    require(axes or not rank)
    # This raises if NumPy refuses the arguments.
    example = getattr(np, name)(np.ones((2,) * rank, dtype), axis, *rest, **given)
    result = as_dtype(np.result_type(example))
    require("c" not in (dtype.kind, result.kind) or name in ("sum", "prod", "any", "all"))

    asked = None if given.get("dtype") is None else result
    if asked is not None:
        require(result.kind in "fc" or name in ("sum", "prod"))
        require(result.kind != "b" and np.can_cast(dtype, result, "same_kind"))
    # Only a plain `mean` adds float16s up in a wider type.
    if name.endswith(("mean", "var", "std")) and (name != "mean" or asked is not None):
        require(result != np.float16, "NumPy divides a float16 sum, which may have overflowed")
    words = _array_ops.reduction_head(name, rank, axes, keeps, asked, ddof != 0)
    lengths = _array_ops.reduced_shape(shape, axes, keeps)
    cost = _cost(name, has_short_rows=len(axes) < rank and 1 < shape[-1] < _SHORT_ROW)
    numbers = (ddof,) if ddof else ()
    return _Reduction(axes, keeps, words, numbers, result, lengths, cost, type(example))


def _cost(name: str, has_short_rows: bool) -> Cost:
    cost = _costs.ROW_REDUCTION if has_short_rows else _costs.REDUCTION
    takes_several_passes = name.startswith("nan") or name in ("var", "std")
    return Cost(4 * cost.numpy, 2 * cost.kernel) if takes_several_passes else cost


def _without_reduction(name: str, node: Node, how: _Reduction) -> Node | None:
    """`np.any(scalar)` is a cast, and `np.any([a, b], axis=0)` is `a | b`."""
    if not node.shape:
        return cast(node, BOOL)
    if name not in _LOGICAL or how.axes != (_shaping.stacked_axis(node),):
        return None
    parts = [cast(it, BOOL) for it in node.operands]
    folded = functools.reduce(lambda a, b: elementwise(_LOGICAL[name], [a, b]), parts)
    return _shaping.stack([folded], how.axes[0]) if how.keeps_axes else folded


for _name, _reduction in REDUCTIONS.items():
    # The error for a slice that is all NaN belongs to the line of the call.
    if not _name.startswith("nanarg"):
        replays(getattr(np, _name))(functools.partial(reduce, _reduction))
    if callable(getattr(np.ndarray, _name, None)):
        replays(_name)(functools.partial(reduce, _reduction))


def reduce_ufunc(
    run: Run, ufunc: Any, array: Any, axis: Any = 0, *rest: Any, **keywords: Any
) -> Any:
    """`ufunc.reduce`"""
    require(ufunc in REDUCTION_OF_UFUNC)
    name = REDUCTION_OF_UFUNC[ufunc]
    keywords = dict(**dict(zip(("dtype", "out", "keepdims", "initial", "where"), rest)), **keywords)
    dtype = keywords.pop("dtype", None)
    if dtype is not None and (name not in _LOGICAL or as_dtype(dtype) != BOOL):
        keywords["dtype"] = dtype
    return reduce(name, run, array, axis, **keywords)


@replays(np.linalg.norm)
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


def sum_of_products(row: Callable[..., Any], run: Run, *arguments: Any) -> Any:
    """With one axis at most, the result has only one layout."""
    product = row(functools.partial(node_of, run), *arguments)
    require(product and product.summed and len(product.factors) > 1)
    require(not product.is_matrix_product, _LARGE_PRODUCT)
    dtype, operands = product.dtype, [it.operand for it in product.factors]
    require(len(product.shape) <= len(product.summed) + 1 and dtype.char in "fdFD")
    require(any(it.array is None for it in operands), "NumPy is as quick on real arrays")
    run.saving -= _costs.SLOW_HOOK * len(operands)
    factors = (_laid_out(it, dtype) for it in product.factors)
    terms = functools.reduce(lambda a, b: elementwise(_MULTIPLY, [a, b]), factors)
    return reduce("sum", run, lazy(run, terms), product.summed)


def _laid_out(factor: Factor, dtype: np.dtype[Any]) -> Node:
    require(factor.shape == factor.operand.shape, "a kernel would store the array to flatten it")
    node = cast(factor.operand, dtype)
    if factor.is_conjugated and dtype.kind == "c":
        node = elementwise(_CONJUGATE, [node])
    return _shaping.index(_shaping.transposed(node, factor.order), factor.key)


# `dot` and `matmul` are common, and so have a shorter way.
for _name in PRODUCTS.keys() - {"dot", "matmul"}:
    implements(getattr(np, _name))(functools.partial(sum_of_products, PRODUCTS[_name]))
