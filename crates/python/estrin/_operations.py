"""Elementwise operations and assignments on real and lazy arrays, recorded and not computed."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from . import _functions, _nodes, _ufuncs
from ._lazy import Lazy, current, settled
from ._nodes import Literal, Node, Op, Shape, Unfusable, are_equal, array_op, function_op
from ._session import Session

NUMBERS = frozenset(
    {bool, int, float, complex, *(it.type for it in _nodes.DTYPES), np.longlong, np.ulonglong}
)

WHERE: Op = (function_op, _functions.where)

# A longer chain of operations is computed, so that a Python loop does not make one huge kernel.
_DEEPEST = 96


def is_array(thing: Any) -> bool:
    return type(thing) is np.ndarray or type(thing) is Lazy


def is_large(session: Session, thing: Any) -> bool:
    """Whether it is lazy, or an array that would repay being so, or a short sequence with one."""
    kind = type(thing)
    if kind is Lazy:
        return settled(thing) is thing or is_large(session, thing._real)
    if kind is np.ndarray:
        return bool(thing.size >= session.smallest)
    return kind in (tuple, list) and len(thing) <= 32 and any(is_large(session, it) for it in thing)


def operand(session: Session, thing: Any) -> Any:
    """A node or a number."""
    thing = settled(thing)
    kind = type(thing)
    if kind is Lazy:
        if thing._mask is not None:
            raise Unfusable("the elements that a mask selects are needed side by side")
        return current(thing)
    if kind in NUMBERS or kind is Literal:
        return thing
    if kind in (list, tuple, range) and not is_large(session, thing):
        thing, kind = np.array(session.escape(thing)), np.ndarray
    if kind is not np.ndarray:
        raise Unfusable(f"an operand is of the class `{kind.__name__}`")
    node = _nodes.leaf(thing)
    session.reads_exposed |= node.is_exposed
    return node


def node_of(session: Session, thing: Any) -> Node:
    found = operand(session, thing)
    return found if type(found) is Node else _nodes.leaf(np.array(found))


def broadcast(shapes: Sequence[Shape]) -> Shape:
    common: Shape = ()
    for shape in shapes:
        if shape and shape != common:
            common = np.broadcast_shapes(common, shape) if common else shape
    return common


def combine(op: Op, operands: Sequence[Any]) -> Node:
    return _nodes.elementwise(
        op, operands, broadcast([it.shape for it in operands if type(it) is Node])
    )


def lazy(session: Session, node: Node, is_scalar: bool = False, mask: Node | None = None) -> Lazy:
    if 0 in node.shape:
        raise Unfusable("an array is empty")
    if node.depth > _DEEPEST:
        session.compute([node])
    return Lazy(session, node, is_scalar, mask)


def apply(session: Session, op: Op, things: Sequence[Any], gives_scalars: bool = True) -> Lazy:
    """`gives_scalars` if, as a ufunc does, it makes a scalar of a result without axes."""
    mask = next(
        (it._mask for it in things if type(it) is Lazy and it._mask and it._real is None), None
    )
    if mask is None:
        node = combine(op, [operand(session, it) for it in things])
        return lazy(session, node, gives_scalars and not node.shape)
    return lazy(session, combine(op, under_mask(session, mask, things)), mask=mask)


def under_mask(
    session: Session, mask: Node, things: Sequence[Any], rank: int | None = None
) -> list[Any]:
    """Operands of which each is `x[mask]`, or is the same for every element that it selects."""
    things = [settled(it) for it in things]
    masked = [it for it in things if type(it) is Lazy and it._mask is not None]
    rank = len(masked[0]._node.shape) if rank is None else rank
    if not all(are_equal(it._mask, mask) and len(it._node.shape) == rank for it in masked):
        raise Unfusable("elements that different masks select are needed side by side")
    others = {
        id(it): operand(session, it) for it in things if type(it) is not Lazy or it._mask is None
    }
    if any(type(it) is Node and len(it.shape) > rank - len(mask.shape) for it in others.values()):
        raise Unfusable("the elements that a mask selects are needed side by side")
    return [others[id(it)] if id(it) in others else it._node for it in things]


def cast(value: Any, dtype: np.dtype[Any]) -> Node:
    """As `.astype`. `value` is a node or a number."""
    if type(value) is not Node:
        converted = np.empty((), dtype)
        converted[()] = value.value if type(value) is Literal else value
        return _nodes.leaf(converted)
    if value.dtype == dtype:
        return value
    if value.dtype.kind == "c" and dtype.kind not in "cb":
        raise Unfusable("NumPy warns of the imaginary parts that are lost")
    if value.dtype.kind == "f" and dtype.kind in "iu" and (dtype.kind == "u" or dtype.itemsize < 4):
        # NumPy wraps what is out of range, which code relies on for small negative numbers.
        value = (
            combine((function_op, _ufuncs.cast, np.dtype(np.int64)), [value])
            if dtype.itemsize < 8
            else _refuse_cast()
        )
    return combine((function_op, _ufuncs.cast, dtype), [value])


def _refuse_cast() -> Node:
    raise Unfusable("what NumPy makes of a negative float as a uint64 depends on the platform")


def filled(value: Node, shape: Shape) -> Node:
    """`value`, broadcast to `shape`."""
    if value.shape == shape:
        return value
    if broadcast([value.shape, shape]) != shape:
        raise ValueError("the value does not broadcast to the shape")
    if value.array is not None and not value.shape:
        node = Node((), (), value.dtype, shape)
        node.hold(_nodes.repeated(value.array.copy(), shape))
        return node
    like = filled(cast(False, np.dtype(bool)), shape)
    return Node((array_op, "broadcast", value.dtype), (value, like), value.dtype, shape)


def assign(session: Session, target: Any, value: Any, where: Node | None = None) -> None:
    """`target[...] = value`, at the elements that `where` has. `value` is a node or a number."""
    target = settled(target)
    old = target._node if type(target) is Lazy and target._mask else operand(session, target)
    new = cast(value, old.dtype)
    if where is not None:
        new = combine(WHERE, [where, new, old])
    new = filled(new, old.shape)
    if type(target) is not Lazy:
        _write(session, target, new)
        return
    if target._is_scalar or any(it.assign is None for it in target._views):
        raise Unfusable("this view cannot be written to")
    owner = target if target._owner is None else target._owner
    nodes = [owner._node]
    for view in target._views[:-1]:
        nodes.append(view.of_node(nodes[-1]))
    for view, node in reversed(list(zip(target._views, nodes))):
        assert view.assign is not None
        new = view.assign(node, new)
    if new.is_row_major != owner._node.is_row_major:
        raise Unfusable("the arrays lie in different orders")
    if new.depth > _DEEPEST:
        session.compute([new])
    owner._node = new


def _write(session: Session, array: Any, value: Node) -> None:
    """Others may see a real array, so it is written at once."""
    if not array.flags.writeable:
        raise Unfusable("the array is read-only")
    session.protect([array])
    if value.array is None:
        session.compute([value], out=array)
    else:
        array[...] = value.array


def update(session: Session, op: Op, things: Sequence[Any], target: Any, where: Any = True) -> None:
    """A ufunc with `out=target`."""
    target = settled(target)
    if not is_array(target):
        raise Unfusable("the output is not a plain array")
    mask = target._mask if type(target) is Lazy else None
    if mask is not None and where is True:
        new = combine(op, under_mask(session, mask, [*things, target])[:-1])
    else:
        new = combine(op, [operand(session, it) for it in things])
        operand(session, target)
    dtype = target._node.dtype if type(target) is Lazy else target.dtype
    if new.dtype != dtype and not np.can_cast(new.dtype, dtype, "same_kind"):
        raise Unfusable("NumPy refuses the cast")
    chosen = None if where is True else node_of(session, where)
    if chosen is not None and chosen.dtype != bool:
        raise Unfusable("`where=` is not boolean")
    assign(session, target, new, chosen)
