"""How NumPy would lay out an array that `jit` has not computed yet.

The layout shows in `.flags`, and it decides whether `reshape` and `ravel` give a view or a copy.
NumPy's rules for it are intricate, so NumPy is asked: it does the operation on small *models*.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ._array_ops import Shape

# The step along each axis, in elements. `None` stands for a C-contiguous array's.
Strides = tuple[int, ...] | None


def explicit(shape: Shape, strides: Strides) -> tuple[int, ...]:
    return _dense(shape, range(len(shape))) if strides is None else strides


def normalized(shape: Shape, strides: Sequence[int]) -> Strides:
    """The stride of an axis of length 1 does not matter."""
    dense = explicit(shape, None)
    is_dense = all(length == 1 or a == b for length, a, b in zip(shape, strides, dense))
    return None if is_dense else tuple(strides)


def model(shape: Shape, strides: Strides) -> Any:
    """A real array whose axes lie in the same order, and are at most 2 long."""
    steps = [abs(it) for it in explicit(shape, strides)]
    ranks = sorted({0, *steps})
    small = [(1 << ranks.index(it)) // 2 for it in steps]
    lengths = [min(it, 2) for it in shape]
    return np.ndarray(lengths, bool, bytearray(sum(small) + 1), 0, small)


def like(array: Any, shape: Shape) -> Strides:
    """Of a new array of `shape`, whose axes lie in the same order as those of `array`."""
    order = sorted(range(array.ndim), key=lambda axis: -array.strides[axis])
    return normalized(shape, _dense(shape, order))


def broadcast_result(*models: Any) -> Any:
    """What a ufunc allocates."""
    return np.nditer([*models, None]).operands[-1]


def indexed(strides: tuple[int, ...], key: tuple[Any, ...]) -> list[int]:
    """`key` has an entry for each axis, and no `...`."""
    remaining, result = iter(strides), []
    for entry in key:
        step = 0 if entry is None else next(remaining)
        if type(entry) is not int:
            result.append(step * (entry and entry.step or 1))
    return result


def has_layout(array: Any, strides: Strides) -> bool:
    if strides is None:
        return bool(array.flags.c_contiguous)
    pairs = zip(array.shape, array.strides, strides)
    return all(length == 1 or a == b * array.itemsize for length, a, b in pairs)


def copied(array: Any, strides: Strides) -> Any:
    if strides is None:
        return array.copy("C")
    copy = np.empty_like(model(array.shape, strides), array.dtype, shape=array.shape)
    copy[...] = array
    return copy


def may_overlap_itself(array: Any) -> bool:
    if array.flags.c_contiguous:
        return False
    extent = array.itemsize
    for step, length in sorted(zip(map(abs, array.strides), array.shape)):
        if length > 1 and step < extent:
            return True
        extent += step * (length - 1)
    return False


def _dense(shape: Shape, order: Sequence[int]) -> tuple[int, ...]:
    """`order` has the axes from the slowest to the fastest."""
    strides, step = [0] * len(shape), 1
    for axis in reversed(order):
        strides[axis] = step
        step *= shape[axis]
    return tuple(strides)
