"""Functions that look values up in a table."""

from typing import Any

import numpy as np

from . import _costs, _indexing
from ._array_ops import interp_head
from ._idioms import implements, require
from ._lazy import Lazy, ndim_of, settled
from ._nodes import Node
from ._operations import is_array, lazy, node_of
from ._run import Run
from ._shaping import array_node


@implements(np.take, "take")
def take(run: Run, a: Any, indices: Any, axis: int | None = None) -> Any:
    require(type(settled(indices)) is Lazy and is_array(a))
    require(axis is not None or ndim_of(settled(a)) == 1)
    return _indexing.take(run, a, indices, 0 if axis is None else axis)


@implements(np.interp)
def interp(run: Run, x: Any, xp: Any, fp: Any, left: Any = None, right: Any = None) -> Any:
    points, knots, levels = _keys(run, x), _sorted_table(run, xp), _table(run, fp)
    require(knots.shape == levels.shape)
    words, ends = interp_head(left, right)
    operands = [points, knots, levels, *map(float, ends.values())]
    return lazy(run, array_node(words, operands, np.dtype(float), points.shape, _costs.SEARCH))


@implements(np.searchsorted, "searchsorted")
def searchsorted(run: Run, a: Any, v: Any, side: str = "left") -> Any:
    keys = _keys(run, v)
    require(side in ("left", "right") and (_table(run, a).size <= keys.size or run.smallest == 1))
    words, operands = f"searchsorted side='{side}'", [_sorted_table(run, a), keys]
    return lazy(run, array_node(words, operands, np.dtype(np.intp), keys.shape, _costs.SEARCH))


def _keys(run: Run, keys: Any) -> Node:
    node = node_of(run, keys)
    require(node.shape and node.dtype.kind in "iuf")
    return node


def _table(run: Run, table: Any) -> Node:
    node = _keys(run, table)
    require(len(node.shape) == 1 and node.size)
    return node


def _sorted_table(run: Run, table: Any) -> Node:
    """On any other table, what a search finds depends on its method."""
    node = _table(run, table)
    run.compute([node])
    array = node.array
    require(array[0] == array[0] and (array[:-1] <= array[1:]).all(), "the table is not sorted")
    return node
