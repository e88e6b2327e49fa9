"""What code under `jit` holds in place of an array that has not been computed yet.

Only the results of operations are lazy: arguments, globals and attributes are always real arrays.
A lazy array is changed by giving it another node. Once it has *escaped* to code that we cannot see,
it is merely another name for a real array.
"""

import operator
import weakref
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from . import _layouts
from ._layouts import Shape, Strides
from ._nodes import Node

if TYPE_CHECKING:
    from ._run import Run


class View(NamedTuple):
    """One step from an array to a view of it."""

    of_node: Callable[[Node], Node]
    of_array: Callable[[Any], Any]
    # From the array's node and a new one for the view to a new one for the array, if we can.
    assign: Callable[[Node, Node], Node] | None
    # If it is a subscript.
    key: tuple[Any, ...] | None = None


class Lazy:
    """`_protocols` gives this class the special methods and the attributes of an array."""

    __slots__ = (
        "__weakref__",
        "_is_scalar",
        "_mask",
        "_node",
        "_owner",
        "_real",
        "_run",
        "_seen",
        "_strides",
        "_views",
    )

    def __init__(
        self,
        run: "Run",
        node: Node,
        strides: Strides = None,
        is_scalar: bool = False,
        mask: Node | None = None,
    ) -> None:
        self._run = run
        self._node = node
        self._strides = strides
        self._is_scalar = is_scalar
        # If it is `x[mask]`: the mask. The node is then all of `x`, and no element has been moved.
        self._mask = mask
        self._real: Any = None
        # If it is a view: the lazy array that has the elements, the steps from that, and the node
        # of that from which this one's was made.
        self._owner: Lazy | None = None
        self._views: tuple[View, ...] = ()
        self._seen: Node | None = None
        run.references.append(weakref.ref(self))

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return self._node.dtype.type if self._is_scalar else np.ndarray


def view_of(array: Lazy, view: View, strides: Sequence[int]) -> Lazy:
    node = view.of_node(current(array))
    result = Lazy(array._run, node, _layouts.normalized(node.shape, strides))
    array._run.has_views = True
    result._owner = owner_of(array)
    result._views = (*array._views, view)
    result._seen = result._owner._node
    return result


def owner_of(array: Lazy) -> Lazy:
    return array if array._owner is None else array._owner


def settled(thing: Any) -> Any:
    """The real array of a lazy one that has escaped. Anything else stays as it is."""
    if type(thing) is not Lazy or thing._real is None:
        return thing
    return thing._real


def current(array: Lazy) -> Node:
    """The node of one that has not escaped. A view sees what has been written to its owner."""
    owner = array._owner
    if owner is not None and array._seen is not owner._node:
        node = owner._node
        for view in array._views:
            node = view.of_node(node)
        array._node, array._seen = node, owner._node
    return array._node


# Each of these takes a real array, or a lazy one that has not escaped.


def mask_of(array: Any) -> Node | None:
    return array._mask if type(array) is Lazy else None


def is_lazy_scalar(thing: Any) -> bool:
    return type(thing) is Lazy and thing._is_scalar


def dtype_of(array: Any) -> np.dtype[Any]:
    dtype: np.dtype[Any] = (array._node if type(array) is Lazy else array).dtype
    return dtype


def shape_of(array: Any) -> Shape:
    """A mask's elements must be counted."""
    shape: Shape = (array._node if type(array) is Lazy else array).shape
    mask = mask_of(array)
    if mask is None:
        return shape
    array._run.compute([mask])
    return operator.index(np.count_nonzero(mask.array)), *shape[len(mask.shape) :]


def ndim_of(array: Any) -> int:
    mask = mask_of(array)
    if mask is None:
        return len(shape_of(array))
    return len(array._node.shape) - len(mask.shape) + 1


def is_c_contiguous(thing: Any) -> bool:
    """A number is."""
    if type(thing) is Lazy:
        return thing._strides is None if thing._real is None else is_c_contiguous(thing._real)
    return type(thing) is not np.ndarray or thing.flags.c_contiguous


def strides_of(array: Lazy) -> tuple[int, ...]:
    return _layouts.explicit(array._node.shape, array._strides)


def layout(function: Callable[..., Any], operands: Sequence[Any], shape: Shape) -> Strides:
    """Of the new array of `shape` that one of NumPy's functions gives for these operands."""
    if len(shape) < 2 or all(map(_is_row_major, operands)):
        return None
    return _layouts.like(function(*map(_model, operands)), shape)


def _is_row_major(thing: Any) -> bool:
    """As a slice of a C-contiguous array is."""
    if is_c_contiguous(thing):
        return True
    thing = settled(thing)
    return _layouts.descend(strides_of(thing) if type(thing) is Lazy else thing.strides)


def _model(thing: Any) -> Any:
    thing = settled(thing)
    if type(thing) is Lazy:
        return _layouts.model(shape_of(thing), thing._strides)
    if type(thing) is np.ndarray:
        return _layouts.model(thing.shape, thing.strides)
    return _layouts.model(np.shape(thing) if type(thing) in (list, tuple, range) else (), None)
