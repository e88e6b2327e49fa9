"""NumPy's products, each as a sum of elementwise products. `jit` and `grad` both read this table.

The operands are laid along the axes of one array of *terms*, multiplied, and summed along some of
those axes. For `a @ b` the terms have the axes `(i, k, j)`: `a` lies along `(0, 1)`, `b` along
`(1, 2)`, and the sum runs along 1.

A row takes a function that turns an argument into the tracer's own kind of array, of which only the
shape is read, and then NumPy's arguments. It gives `None` for those that it does not know.
"""

import functools
import math
import string
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ._array_ops import Shape

Convert = Callable[[Any], Any]


class Factor(NamedTuple):
    """The operand is reshaped to `shape`, transposed by `order` and indexed by `key`."""

    operand: Any
    shape: Shape
    order: Shape
    key: tuple[slice | None, ...]
    is_conjugated: bool


class Product(NamedTuple):
    factors: list[Factor]
    # Of the terms.
    shape: Shape
    summed: Shape

    @property
    def dtype(self) -> np.dtype[Any]:
        """Every factor takes it first: two bytes among three factors must not wrap."""
        return np.result_type(*(it.operand.dtype for it in self.factors))

    @property
    def is_matrix_product(self) -> bool:
        """Whether it has more terms than any operand has elements. A BLAS is far quicker then."""
        return math.prod(self.shape) > max(math.prod(it.shape) for it in self.factors)


def _factor(operand: Any, axes: Iterable[int], rank: int, shape: Shape | None = None) -> Factor:
    """It lies along these `axes` of the terms, which have `rank` of them."""
    places = list(axes)
    order = tuple(sorted(range(len(places)), key=places.__getitem__))
    key = (slice(None) if it in places else None for it in range(min(places, default=rank), rank))
    return Factor(operand, operand.shape if shape is None else shape, order, tuple(key), False)


def _product(factors: Sequence[Factor], summed: Iterable[int]) -> Product:
    def laid_out(factor: Factor) -> list[int]:
        lengths = (factor.shape[it] for it in factor.order)
        return [1 if it is None else next(lengths) for it in factor.key]

    return Product(list(factors), np.broadcast_shapes(*map(laid_out, factors)), tuple(summed))


def _require_equal(name: str, a: Any, b: Any, axis: int) -> None:
    """The last axis of `a` and this one of `b`, which do not broadcast."""
    if not a.shape or not b.shape or a.shape[-1] != b.shape[axis]:
        raise ValueError(f"{name}: the shapes {a.shape} and {b.shape} have no product")


def _contraction(name: str, a: Any, b: Any, axis: int) -> Product:
    """The last axis of `a` meets this one of `b`. The result has all the others, in their order."""
    last, count = len(a.shape) - 1, len(b.shape)
    if not a.shape or not b.shape:
        rank = max(last + 1, count)
        return _product([_factor(it, range(len(it.shape)), rank) for it in (a, b)], ())
    _require_equal(name, a, b, axis)
    axes, rank = list(range(last + 1, last + count)), last + count
    axes.insert(axis % count, last)
    return _product([_factor(a, range(last + 1), rank), _factor(b, axes, rank)], [last])


def _dot(convert: Convert, a: Any, b: Any) -> Product:
    a, b = convert(a), convert(b)
    return _contraction("dot", a, b, -2 if len(b.shape) > 1 else -1)


def _inner(convert: Convert, a: Any, b: Any) -> Product:
    return _contraction("inner", convert(a), convert(b), -1)


def _matmul(convert: Convert, a: Any, b: Any) -> Product:
    """The axes before the last two broadcast."""
    a, b = convert(a), convert(b)
    _require_equal("matmul", a, b, -2 if len(b.shape) > 1 else -1)
    if len(b.shape) == 1:
        return _contraction("matmul", a, b, 0)
    # The axis that is summed. Before it lie the rows, if `a` has any.
    inner = max(len(a.shape) - 1, len(b.shape) - 2 + (len(a.shape) > 1))
    stacks = inner - (len(a.shape) > 1)
    of_a = range(inner + 1 - len(a.shape), inner + 1)
    of_b = [*range(stacks + 2 - len(b.shape), stacks), inner, inner + 1]
    return _product([_factor(a, of_a, inner + 2), _factor(b, of_b, inner + 2)], [inner])


def _vecdot(convert: Convert, a: Any, b: Any) -> Product:
    """The axes before the last broadcast."""
    a, b = convert(a), convert(b)
    _require_equal("vecdot", a, b, -1)
    rank = max(len(a.shape), len(b.shape))
    first, second = (_factor(it, range(rank - len(it.shape), rank), rank) for it in (a, b))
    return _product([first._replace(is_conjugated=True), second], [rank - 1])


def _vdot(convert: Convert, a: Any, b: Any) -> Product:
    """It flattens both, which for two of one shape changes nothing."""
    a, b = convert(a), convert(b)
    if math.prod(a.shape) != math.prod(b.shape):
        raise ValueError(f"vdot: the shapes {a.shape} and {b.shape} differ in size")
    shape = a.shape if a.shape == b.shape else (math.prod(a.shape),)
    axes = range(len(shape))
    first, second = (_factor(it, axes, len(shape), shape) for it in (a, b))
    return _product([first._replace(is_conjugated=True), second], axes)


def _einsum(
    convert: Convert, subscripts: Any, *operands: Any, optimize: Any = False
) -> Product | None:
    if type(subscripts) is not str or not set(subscripts) <= {*string.ascii_letters, *",-> "}:
        return None
    arrays = list(map(convert, operands))
    terms, letters, kept = _read_subscripts(subscripts, *(len(it.shape) for it in arrays))
    if any(len(set(it)) < len(it) for it in terms):
        return None
    factors = [
        _factor(it, map(letters.index, term), len(letters)) for it, term in zip(arrays, terms)
    ]
    return _product(factors, range(kept, len(letters)))


@functools.lru_cache(maxsize=256)
def _read_subscripts(subscripts: str, *ranks: int) -> tuple[list[str], list[str], int]:
    """The letters of each operand, those of the terms, and how many of these the result keeps."""
    # This raises NumPy's own errors.
    np.einsum(subscripts, *(np.ones((1,) * it) for it in ranks))
    inputs, arrow, output = subscripts.replace(" ", "").partition("->")
    letters = sorted(set(inputs) - {","})
    kept = list(output) if arrow else [it for it in letters if inputs.count(it) == 1]
    return inputs.split(","), [*kept, *(it for it in letters if it not in kept)], len(kept)


# By NumPy's name.
PRODUCTS: dict[str, Callable[..., Product | None]] = {
    "dot": _dot,
    "einsum": _einsum,
    "inner": _inner,
    "matmul": _matmul,
    "vdot": _vdot,
    "vecdot": _vecdot,
}
