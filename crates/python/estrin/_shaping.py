"""Nodes that move elements and compute nothing: indexing, joining, reshaping and broadcasting.

A few components along an axis are kept apart, as a `stack`. So `rgb[..., 0] = r` and a later
`rgb[..., 0]` cost nothing.
"""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from . import _costs, _nodes
from ._array_ops import Shape, outline, setting
from ._costs import Cost
from ._nodes import Node, array_op

# So few components along an axis are kept apart.
SHORT_AXIS = 8
# Of a join.
MOST_PARTS = 32

ALL = slice(None)

# It has an entry for each axis, and no `...`.
Key = tuple[Any, ...]

_FALSE = np.zeros((), bool)
_broadcast = functools.lru_cache(maxsize=256)(np.broadcast_shapes)


def array_node(
    words: str,
    operands: Sequence[Any],
    dtype: np.dtype[Any],
    shape: Shape,
    cost: Cost = _costs.FREE,
) -> Node:
    return Node((array_op, words, dtype), operands, dtype, shape, cost)


def repeated(shape: Shape, element: Any = _FALSE) -> Any:
    """A real array of `shape` that has the memory of one element."""
    array = np.ndarray(shape, element.dtype, element, 0, (0,) * len(shape))
    array.flags.writeable = False
    return array


def is_uniform(node: Node) -> bool:
    """Whether it is a leaf whose elements all have one address."""
    return node.array is not None and not any(node.array.strides)


def _uniform_like(node: Node, shape: Shape) -> Node:
    return _nodes.private_leaf(repeated(shape, np.array(node.array.flat[0])))


def filled(node: Node, shape: Shape) -> Node:
    """`node`, broadcast to `shape`."""
    if node.shape == shape:
        return node
    if _broadcast(node.shape, shape) != shape:
        raise ValueError("the value does not broadcast to the shape")
    if is_uniform(node):
        return _uniform_like(node, shape)
    like = _nodes.private_leaf(repeated(shape))
    return array_node("broadcast", (node, like), node.dtype, shape)


def reshaped(node: Node, shape: Shape) -> Node:
    if shape == node.shape:
        return node
    if is_uniform(node):
        return _uniform_like(node, shape)
    # The longest axis takes what is left, so that another length needs no other kernel.
    longest = shape.index(max(shape)) if shape else None
    lengths = tuple(-1 if axis == longest else it for axis, it in enumerate(shape))
    return array_node(f"reshape shape={setting(lengths)}", [node], node.dtype, shape)


def stack(parts: Sequence[Node], axis: int) -> Node:
    first = parts[0]
    shape = (*first.shape[:axis], len(parts), *first.shape[axis:])
    return array_node(f"stack axis={axis}", parts, first.dtype, shape, _costs.SIMPLE)


def stacked_axis(node: Node) -> int | None:
    """If the node is a stack."""
    return _joined_axis(node, "stack")


def _joined_axis(node: Node, function: str) -> int | None:
    if node.op and node.op[0] is array_op and node.op[1].startswith(function):
        return int(node.op[1].rpartition("=")[2])
    return None


def concatenate(parts: Sequence[Node], axis: int, cost: Cost = _costs.JOIN) -> Node:
    if len(parts) == 1:
        return parts[0]
    if sum(len(_pieces(it, axis)) for it in parts) <= MOST_PARTS:
        parts = [piece for it in parts for piece in _pieces(it, axis)]
    first = parts[0]
    length = sum(it.shape[axis] for it in parts)
    is_apart = all(it.shape[axis] == 1 or stacked_axis(it) == axis for it in parts)
    if is_apart and length <= SHORT_AXIS:
        return stack([it for part in parts for it in components(part, axis)], axis)
    shape = (*first.shape[:axis], length, *first.shape[axis + 1 :])
    return array_node(f"concatenate axis={axis}", parts, first.dtype, shape, cost)


def _pieces(node: Node, axis: int) -> Sequence[Node]:
    return node.operands if _joined_axis(node, "concatenate") == axis else [node]


def _whole_pieces(node: Node, key: Key) -> Node | None:
    """A slice of a concatenation, if it cuts through no piece that would need indexing."""
    axis = _joined_axis(node, "concatenate")
    if axis is None or len(key) != len(node.shape) or type(entry := key[axis]) is not slice:
        return None
    if entry.step is not None or any(it != ALL for it in key[:axis] + key[axis + 1 :]):
        return None
    start, stop, _ = entry.indices(node.shape[axis])
    pieces = []
    for piece in node.operands:
        length = piece.shape[axis]
        taken = min(stop, length) - max(start, 0)
        if 0 < taken < length and not is_uniform(piece):
            return None
        if taken > 0:
            pieces.append(piece if taken == length else along(piece, axis, slice(taken)))
        start, stop = start - length, stop - length
    return concatenate(pieces, axis) if pieces else None


def index(node: Node, key: Key) -> Node:
    if all(it == ALL for it in key):
        return node
    shape = outline(node.shape)[key].shape
    if is_uniform(node):
        return _uniform_like(node, shape)
    axis = stacked_axis(node)
    if axis is not None and None not in key and type(key[axis]) is int:
        return index(node.operands[key[axis]], key[:axis] + key[axis + 1 :])
    if (pieces := _whole_pieces(node, key)) is not None:
        return pieces
    is_shift = node.array is None and any(type(it) is slice and it != ALL for it in key)
    cost = _costs.SHIFT if is_shift else _costs.FREE
    return array_node(f"index key={setting(key)}", [node], node.dtype, shape, cost)


def along(node: Node, axis: int, entry: int | slice) -> Node:
    """`node`, indexed on one axis."""
    return index(node, tuple(entry if it == axis else ALL for it in range(len(node.shape))))


def components(node: Node, axis: int) -> list[Node]:
    return [along(node, axis, it) for it in range(node.shape[axis])]


def put(whole: Node, part: Node, key: Key) -> Node:
    """`whole`, with `part` at `key`, whose slices have no step."""
    if None in key:
        dropping = tuple(0 if it is None else ALL for it in key if type(it) is not int)
        return put(whole, index(part, dropping), tuple(it for it in key if it is not None))
    axis = next((axis for axis, it in enumerate(key) if it != ALL), None)
    if axis is None:
        return part
    entry, length = key[axis], whole.shape[axis]
    if type(entry) is int:
        inner = put(along(whole, axis, entry), part, key[:axis] + key[axis + 1 :])
        if length <= SHORT_AXIS:
            parts = components(whole, axis)
            parts[entry] = inner
            return stack(parts, axis)
        inner, entry = stack([inner], axis), slice(entry, entry + 1 or None)
    else:
        inner = put(along(whole, axis, entry), part, (*key[:axis], ALL, *key[axis + 1 :]))
    start, stop, _ = entry.indices(length)
    before = [along(whole, axis, slice(entry.start))] if start > 0 else []
    after = [along(whole, axis, slice(entry.stop, None))] if stop < length else []
    return concatenate([*before, inner, *after], axis)


def transposed(node: Node, order: tuple[int, ...]) -> Node:
    axis = stacked_axis(node)
    others = [it for it in order if it != axis]
    if others == sorted(others):
        return node if axis is None else stack(node.operands, order.index(axis))
    shape = tuple(node.shape[it] for it in order)
    return array_node(f"transpose axes={setting(order)}", [node], node.dtype, shape)
