"""Views, masks and tables under `jit`: what `a[key]` reads, and what `a[key] = value` leaves."""

import functools
import math
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from . import _nodes, _operations
from ._lazy import Lazy, View, settled
from ._nodes import Node, Shape, Unfusable, array_op
from ._operations import filled, is_array, lazy, node_of, operand
from ._session import Session

# So few components along an axis are kept apart.
SHORT_AXIS = 8
# Less than this share of a lazy array is cheaper to read or write in a real one.
_SMALL_SHARE = 1 / 16

_ONE = np.zeros((), bool)
_ALL = slice(None)


def setting(value: Any) -> str:
    """As a graph writes a keyword's value."""
    if type(value) is slice:
        value = value.start, value.stop, value.step
    if type(value) is tuple:
        return f"({','.join(map(setting, value))}{',' * (len(value) == 1)})"
    return "..." if value is ... else repr(value)


def array_node(
    words: str, operands: Sequence[Any], dtype: np.dtype[Any], shape: Shape, cost: int = 0
) -> Node:
    return Node((array_op, words, dtype), operands, dtype, shape, cost)


def stack(parts: Sequence[Node], axis: int) -> Node:
    shape = (*parts[0].shape[:axis], len(parts), *parts[0].shape[axis:])
    return array_node(f"stack axis={axis}", parts, parts[0].dtype, shape)


def concatenate(parts: Sequence[Node], axis: int) -> Node:
    first = parts[0].shape
    shape = (*first[:axis], sum(it.shape[axis] for it in parts), *first[axis + 1 :])
    return (
        array_node(f"concatenate axis={axis}", parts, parts[0].dtype, shape)
        if len(parts) > 1
        else parts[0]
    )


def index(node: Node, key: tuple[Any, ...]) -> Node:
    """By a key that has an entry for each axis, and no `...`."""
    if all(it == _ALL for it in key):
        return node
    shape = _nodes.repeated(_ONE, node.shape)[key].shape
    if node.array is not None and not any(node.array.strides):
        return filled(_nodes.leaf(np.array(node.array.flat[0])), shape)
    if node.op[:1] == (array_op,) and node.op[1].startswith("stack") and None not in key:
        axis = int(node.op[1].rpartition("=")[2])
        if type(key[axis]) is int:
            return index(node.operands[key[axis]], key[:axis] + key[axis + 1 :])
    return array_node(f"index key={setting(key)}", [node], node.dtype, shape)


def _put(key: tuple[Any, ...], whole: Node, part: Node) -> Node:
    """`whole`, with `part` at `key`. Its slices have no step."""
    if None in key:
        axes = [it for it in key if type(it) is not int]
        return _put(
            tuple(it for it in key if it is not None),
            whole,
            index(part, tuple(0 if it is None else _ALL for it in axes)),
        )
    axis = next((axis for axis, it in enumerate(key) if it != _ALL), None)
    if axis is None:
        return part
    entry, length = key[axis], whole.shape[axis]

    def along(entry: Any) -> Node:
        return index(whole, (_ALL,) * axis + (entry,) + (_ALL,) * (len(key) - axis - 1))

    if type(entry) is int:
        inner = _put(key[:axis] + key[axis + 1 :], along(entry), part)
        if length <= SHORT_AXIS:
            return stack(
                [inner if it == entry % length else along(it) for it in range(length)], axis
            )
        inner, entry = stack([inner], axis), slice(entry, entry + 1 or None)
    else:
        inner = _put((*key[:axis], _ALL, *key[axis + 1 :]), along(entry), part)
    start, stop, _ = entry.indices(length)
    before = [along(slice(entry.start))] if start > 0 else []
    after = [along(slice(entry.stop, None))] if stop < length else []
    return concatenate([*before, inner, *after], axis)


def transposition(order: tuple[int, ...]) -> View:
    def permute(order: tuple[int, ...], node: Node) -> Node:
        shape = tuple(node.shape[it] for it in order)
        if node.op[:1] == (array_op,) and node.op[1].startswith("stack"):
            axis = int(node.op[1].rpartition("=")[2])
            if [it for it in order if it != axis] == [it for it in range(len(order)) if it != axis]:
                # The components stay apart, but the result is not laid out as NumPy's view is.
                moved = stack(node.operands, order.index(axis))
                moved.is_row_major = False
                return moved
        result = array_node(f"transpose axes={setting(order)}", [node], node.dtype, shape)
        long = [it for it in order if node.shape[it] > 1]
        result.is_row_major &= long == sorted(long)
        return result

    inverse = tuple(order.index(it) for it in range(len(order)))

    def assign(whole: Node, new: Node) -> Node:
        result = permute(inverse, new)
        result.is_row_major = whole.is_row_major
        return result

    return View(
        functools.partial(permute, order), operator.methodcaller("transpose", order), assign
    )


def reshaped(shape: Shape, node: Node) -> Node:
    if shape == node.shape:
        return node
    if node.array is not None and not any(node.array.strides):
        return filled(_nodes.leaf(np.array(node.array.flat[0])), shape)
    # The longest axis takes what is left, so that another length needs no other kernel.
    longest = shape.index(max(shape)) if shape else -1
    lengths = tuple(-1 if axis == longest else it for axis, it in enumerate(shape))
    return array_node(f"reshape shape={setting(lengths)}", [node], node.dtype, shape)


def reshaping(shape: Shape) -> View:
    return View(
        functools.partial(reshaped, shape),
        operator.methodcaller("reshape", shape),
        lambda whole, new: reshaped(whole.shape, new),
        True,
    )


def _basic(session: Session, key: tuple[Any, ...], shape: Shape) -> tuple[Any, ...] | None:
    """The key with an entry for each axis, if it makes a view."""

    def whole(entry: Any) -> Any:
        return entry if entry is None else operator.index(session.escape(entry))

    entries: list[Any] = []
    for entry in key:
        if type(entry) is slice:
            step = whole(entry.step)
            entries.append(
                slice(whole(entry.start), whole(entry.stop), None if step == 1 else step)
            )
        elif entry is None or entry is ...:
            entries.append(entry)
        elif isinstance(entry, int | np.integer) and not isinstance(entry, bool):
            entries.append(whole(entry))
        else:
            return None
    _nodes.repeated(_ONE, shape)[tuple(entries)]
    rest = [_ALL] * (len(shape) - sum(it is not None and it is not ... for it in entries))
    at = entries.index(...) if ... in entries else len(entries)
    return (*entries[:at], *rest, *entries[at + 1 :])


def _split(
    session: Session, key: tuple[Any, ...], shape: Shape
) -> tuple[Node, tuple[Any, ...]] | None:
    """For `a[mask, 0]`: the mask, and the key for which this is `a[:, 0][mask]`."""
    first: Any = settled(key[0]) if key else None
    if not is_array(first) or first.dtype != bool:
        return None
    mask = node_of(session, first)
    view = _basic(session, (_ALL,) * len(mask.shape) + key[1:], shape)
    is_plain = all(type(it) is int for it in key[1:]) or not any(type(it) is int for it in key[1:])
    if view is None or not is_plain or not mask.shape or mask.shape != shape[: len(mask.shape)]:
        raise Unfusable("this mask is not of the array's first axes")
    return mask, view


def getitem(session: Session, array: Any, key: Any) -> Any:
    key = key if type(key) is tuple else (key,)
    if type(array) is Lazy and array._mask is not None and len(key) == 1 and is_array(key[0]):
        return _select_again(session, array, settled(key[0]))
    node = node_of(session, array)
    if (entries := _basic(session, key, node.shape)) is not None:
        return _view(session, array, node, entries, is_element=... not in key)
    if (found := _split(session, key, node.shape)) is not None:
        return lazy(session, index(node, found[1]), mask=found[0])
    if len(key) == 1 and type(settled(key[0])) is Lazy:
        return take(session, array, key[0], 0)
    raise Unfusable("this kind of index is not fused")


def _select_again(session: Session, array: Lazy, mask: Any) -> Lazy:
    """`x[m][n]`, where `n` was computed from the elements that `m` selects."""
    assert array._mask is not None
    if mask.dtype != bool or type(mask) is not Lazy or mask._mask is None:
        raise Unfusable("the elements that a mask selects are needed side by side")
    (inner,) = _operations.under_mask(session, array._mask, [mask], len(array._mask.shape))
    both = _operations.combine((_nodes.operator_op, "and"), [array._mask, inner])
    return lazy(session, array._node, mask=both)


def _view(session: Session, array: Any, node: Node, key: tuple[Any, ...], is_element: bool) -> Any:
    if type(array) is not Lazy or array._is_scalar:
        raise Unfusable("a scalar is indexed")
    part = index(node, key)
    if not part.shape and is_element:
        session.compute([node])
        return node.array[key]
    if part.size < node.size * _SMALL_SHARE:
        raise Unfusable("it takes only a small part of the array")
    has_step = any(type(it) is slice and it.step is not None for it in key)
    assign = None if has_step else functools.partial(_put, key)
    return array._view(
        View(functools.partial(index, key=key), operator.itemgetter((*key, ...)), assign)
    )


def take(session: Session, table: Any, indices: Any, axis: int) -> Lazy:
    entries, keys = node_of(session, table), node_of(session, indices)
    if keys.dtype.kind not in "iu" or not np.can_cast(keys.dtype, np.intp) or not keys.shape:
        raise Unfusable("the indices are not an array of integers")
    axis = range(len(entries.shape))[axis]
    shape = (*entries.shape[:axis], *keys.shape, *entries.shape[axis + 1 :])
    node = array_node(f"take axis={axis}", [entries, keys], entries.dtype, shape)
    # An `IndexError` belongs to this line.
    session.compute([node])
    return lazy(session, node)


def setitem(session: Session, array: Any, key: Any, value: Any) -> None:
    key = key if type(key) is tuple else (key,)
    node = node_of(session, array)
    if (entries := _basic(session, key, node.shape)) is not None:
        target = (
            _view(session, array, node, entries, False)
            if type(array) is Lazy
            else array[(*entries, ...)]
        )
        _operations.assign(session, target, operand(session, value))
    elif (found := _split(session, key, node.shape)) is not None:
        mask, entries = found
        target = (
            _view(session, array, node, entries, False)
            if type(array) is Lazy
            else array[(*entries, ...)]
        )
        rank = len(target.shape)
        (new,) = _operations.under_mask(session, mask, [value], rank)
        where = index(mask, (_ALL,) * len(mask.shape) + (None,) * (rank - len(mask.shape)))
        _operations.assign(session, target, new, where)
    else:
        raise Unfusable("this kind of index is not fused")


def is_worth_selecting(session: Session, array: Any, key: Any) -> bool:
    """Whether `array[key]`, of a real array, should be recorded."""
    first = key[0] if type(key) is tuple and key else key
    if type(first) is Lazy:
        return not first._is_scalar and _operations.is_large(session, first)
    return (
        type(first) is np.ndarray
        and first.dtype == bool
        and math.prod(first.shape) >= session.smallest
    )
