"""Views, masks and tables under `jit`: what `a[key]` reads, and what `a[key] = value` leaves."""

import functools
import operator
from typing import Any

import numpy as np

from . import _costs, _layouts, _operations, _shaping
from ._array_ops import Shape, outline, taken_shape
from ._lazy import (
    Lazy,
    View,
    dtype_of,
    is_c_contiguous,
    is_lazy_scalar,
    mask_of,
    ndim_of,
    owner_of,
    settled,
    strides_of,
    view_of,
)
from ._native import Replayed
from ._nodes import Node, Unfusable, elementwise, operator_op
from ._operations import BOOL, is_array, lazy, node_of, operand
from ._run import Run
from ._shaping import ALL, Key

# Less than this share of an array is cheaper for NumPy to read or write.
_SMALL_SHARE = 1 / 16
# NumPy is as quick at a look-up that misses the cache.
_LARGEST_TABLE = 1 << 14


@Replayed
def getitem(run: Run, array: Any, key: Any) -> Any:
    key = _entries(key)
    if (result := _select_again(run, array, key)) is not None:
        return result
    node = node_of(run, array)
    if (basic := _basic(run, key, node.shape)) is not None:
        if all(type(it) is int for it in basic) and ... not in key:
            if node.size == 1 and node.array is None:
                return lazy(run, _shaping.reshaped(node, ()), is_scalar=True)
            run.compute([node])
            return node.array[basic]
        return _view(array, node, basic)
    if (found := _split(run, key, node.shape)) is not None:
        mask, basic = found
        selected = _shaping.index(node, basic)
        if len(selected.shape) > len(mask.shape) + 1 and not is_c_contiguous(array):
            raise Unfusable("the array is not in row-major order")
        run.saving += _costs.MASKING * selected.size
        return lazy(run, selected, mask=mask)
    indices, *rest = key
    if is_array(indices) and is_c_contiguous(indices) and all(type(it) is int for it in rest):
        # `table[indices, 2]` is `table[:, 2][indices]`.
        table = getitem(run, array, (ALL, *rest)) if rest else array
        if ndim_of(table) == 1 or is_c_contiguous(table):
            return take(run, table, indices, 0)
    raise Unfusable("this kind of index is not fused")


def setitem(run: Run, array: Any, key: Any, value: Any) -> None:
    key = _entries(key)
    node = node_of(run, array)
    value = _operations.checked(run, value, node.dtype)
    if (basic := _basic(run, key, node.shape)) is not None:
        if all(type(it) is int for it in basic):
            raise Unfusable("it takes only a small part of the array")
        if not _is_view_at(value, array, basic):
            _operations.assign(run, _view(array, node, basic), operand(run, value))
    elif (found := _split(run, key, node.shape)) is not None:
        scatter(run, _view(array, node, found[1]), found[0], value)
    else:
        raise Unfusable("this kind of index is not fused")


def scatter(run: Run, target: Any, mask: Node, value: Any) -> None:
    """`target[mask] = value`"""
    shape = node_of(run, target).shape
    operands = _operations.under_mask(run, mask, [value], len(shape))
    if operands is not None:
        new_axes = (None,) * (len(shape) - len(mask.shape))
        where = _shaping.index(mask, (ALL,) * len(mask.shape) + new_axes)
        _operations.assign(run, target, operands[0], where)
        return
    new = node_of(run, value)
    if new.shape != (mask.size, *shape[len(mask.shape) :]) or not _selects_all(run, mask):
        raise Unfusable("the values lie side by side, and must be spread out")
    _operations.assign(run, target, _shaping.reshaped(new, shape))
    run.saving += _costs.MASKING * new.size


def take(run: Run, table: Any, indices: Any, axis: int) -> Lazy:
    entries, keys = node_of(run, table), node_of(run, indices)
    if keys.dtype.kind not in "iu" or not np.can_cast(keys.dtype, np.intp) or not keys.shape:
        raise Unfusable("the indices are not an array of integers")
    axis = range(len(entries.shape))[axis]
    shape = taken_shape(entries.shape, keys.shape, axis)
    words = f"take axis={axis}"
    result = lazy(
        run, _shaping.array_node(words, [entries, keys], entries.dtype, shape, _costs.SELECTION)
    )
    if not 0 < keys.indexes <= entries.shape[axis]:
        # An `IndexError` belongs to this line.
        run.compute([result._node])
        keys.indexes = entries.shape[axis]
    return result


def is_large_mask(run: Run, key: Any) -> bool:
    first = _large_first_entry(run, key)
    return first is not None and dtype_of(first) == BOOL


def is_worth_reading(run: Run, array: Any, key: Any) -> bool:
    """Whether `array[key]`, of a real array, is a large selection or a look-up in a table."""
    first = _large_first_entry(run, key)
    return first is not None and (type(first) is Lazy or first.dtype == BOOL or _is_table(array))


def _is_table(array: Any) -> bool:
    return bool(array.size <= _LARGEST_TABLE)


def _large_first_entry(run: Run, key: Any) -> Any:
    first = settled(key[0] if type(key) is tuple and key else key)
    is_large = is_array(first) and not is_lazy_scalar(first) and _operations.is_large(run, first)
    return first if is_large else None


def _entries(key: Any) -> tuple[Any, ...]:
    return tuple(map(settled, key)) if type(key) is tuple else (settled(key),)


def _is_view_at(value: Any, array: Any, key: Key) -> bool:
    """`a[key] += b` ends by assigning `a[key]` to itself."""
    if type(value) is not Lazy or type(array) is not Lazy or value._owner is not owner_of(array):
        return False
    *steps, last = value._views
    is_writable = all(it.assign is not None for it in value._views)
    return is_writable and last.key == key and tuple(steps) == array._views


def _selects_all(run: Run, mask: Node) -> bool:
    run.compute([mask])
    return bool(mask.array.all())


def _basic(run: Run, key: tuple[Any, ...], shape: Shape) -> Key | None:
    """The key with an entry for each axis, if it makes a view."""

    def integer(entry: Any) -> int | None:
        return None if entry is None else operator.index(run.escape(entry))

    entries: list[Any] = []
    for entry in key:
        if type(entry) is slice:
            step = integer(entry.step)
            entries.append(
                slice(integer(entry.start), integer(entry.stop), None if step == 1 else step)
            )
        elif entry is None or entry is ...:
            entries.append(entry)
        elif isinstance(entry, int | np.integer) and not isinstance(entry, bool):
            entries.append(integer(entry))
        else:
            return None
    # This raises NumPy's `IndexError`.
    outline(shape)[tuple(entries)]
    rest = [ALL] * (len(shape) - sum(it is not None and it is not ... for it in entries))
    at = entries.index(...) if ... in entries else len(entries)
    return (*entries[:at], *rest, *entries[at + 1 :])


def _split(run: Run, key: tuple[Any, ...], shape: Shape) -> tuple[Node, Key] | None:
    """For `a[mask, 0]`: the mask, and the key for which this is `a[:, 0][mask]`."""
    if not is_array(key[0]) or dtype_of(key[0]) != BOOL:
        return None
    mask, rest = node_of(run, key[0]), key[1:]
    basic = _basic(run, (ALL,) * len(mask.shape) + rest, shape)
    if basic is None or not mask.shape or mask.shape != shape[: len(mask.shape)]:
        raise Unfusable("this mask is not of the array's first axes")
    if mask.array is not None and not run.is_reproducible:
        if np.count_nonzero(mask.array) < mask.size * _SMALL_SHARE:
            raise Unfusable("the mask selects only a small part of the array")
    return mask, basic


def _select_again(run: Run, array: Any, key: tuple[Any, ...]) -> Lazy | None:
    """`x[m][n]`, where `n` was computed from the elements that `m` selects."""
    outer = mask_of(array)
    if outer is None or len(key) != 1 or mask_of(key[0]) is None or dtype_of(key[0]) != BOOL:
        return None
    inner = _operations.under_mask(run, outer, key, len(outer.shape))
    if inner is None:
        return None
    return lazy(run, array._node, mask=elementwise((operator_op, "and"), [outer, *inner]))


def _view(array: Any, node: Node, key: Key) -> Any:
    if is_lazy_scalar(array):
        raise Unfusable("a scalar is indexed")
    of_array = operator.itemgetter((*key, ...))
    if type(array) is not Lazy:
        return of_array(array)
    if of_array(outline(node.shape)).size < node.size * _SMALL_SHARE:
        raise Unfusable("it takes only a small part of the array")
    has_step = any(type(it) is slice and it.step is not None for it in key)
    assign = None if has_step else functools.partial(_shaping.put, key=key)
    view = View(functools.partial(_shaping.index, key=key), of_array, assign, key)
    return view_of(array, view, _layouts.indexed(strides_of(array), key))
