"""What code under `jit` holds in place of an array that has not been computed yet.

Only the results of operations are lazy: arguments, globals and attributes are always real arrays.
A lazy array is changed by giving it another node. Once it has *escaped* to code that we cannot see,
it is merely another name for a real array.
"""

import operator
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ._nodes import Node, Shape

if TYPE_CHECKING:
    from ._session import Session


class View(NamedTuple):
    """One step from an array to a view of it."""

    of_node: Callable[[Node], Node]
    of_array: Callable[[Any], Any]
    # From the array's node and a new one for the view to a new one for the array, if we can.
    assign: Callable[[Node, Node], Node] | None
    # The view's elements lie side by side, in row-major order, if the array's do.
    is_contiguous: bool = False


class Lazy:
    """`_hooks` gives this class the special methods and the attributes of an array."""

    __slots__ = (
        "__weakref__",
        "_is_scalar",
        "_mask",
        "_node",
        "_owner",
        "_real",
        "_seen",
        "_session",
        "_views",
    )

    def __init__(
        self, session: "Session", node: Node, is_scalar: bool = False, mask: Node | None = None
    ) -> None:
        self._session, self._node, self._is_scalar = session, node, is_scalar
        # If it is `x[mask]`: the mask. The node is then all of `x`, and no element has been moved.
        self._mask = mask
        self._real: Any = None
        # If it is a view: the lazy array that has the elements, the steps from that, and the node
        # of that from which this one's was made.
        self._owner: Lazy | None = None
        self._views: tuple[View, ...] = ()
        self._seen: Node | None = None
        session.live.add(self)

    def _view(self, view: View) -> "Lazy":
        result = Lazy(self._session, view.of_node(current(self)))
        owner = self if self._owner is None else self._owner
        result._owner, result._views, result._seen = owner, (*self._views, view), owner._node
        return result

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return self._node.dtype.type if self._is_scalar else np.ndarray


def settled(thing: Any) -> Any:
    """The real array of a lazy one that has escaped. Anything else stays as it is."""
    if type(thing) is not Lazy:
        return thing
    owner = thing._owner
    if thing._real is None and owner is not None and owner._real is not None:
        thing._real = owner._real
        for view in thing._views:
            thing._real = view.of_array(thing._real)
    return thing if thing._real is None else thing._real


def current(lazy: Lazy) -> Node:
    """The node of one that has not escaped. A view sees what has been written to its owner."""
    owner = lazy._owner
    if owner is not None and lazy._seen is not owner._node:
        lazy._node = lazy._seen = owner._node
        for view in lazy._views:
            lazy._node = view.of_node(lazy._node)
    return lazy._node


def shape_of(array: Any) -> Shape:
    """Of a real array, or of a lazy one that has not escaped. A mask's elements must be counted."""
    if type(array) is not Lazy:
        return array.shape  # type: ignore[no-any-return]
    mask = array._mask
    if mask is None:
        return array._node.shape
    array._session.compute([mask])
    return operator.index(np.count_nonzero(mask.array)), *array._node.shape[len(mask.shape) :]


def ndim_of(array: Any) -> int:
    if type(array) is not Lazy:
        return array.ndim  # type: ignore[no-any-return]
    return len(array._node.shape) - (0 if array._mask is None else len(array._mask.shape) - 1)
