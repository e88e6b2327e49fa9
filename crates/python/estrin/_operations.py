"""Elementwise operations and assignments on real and lazy arrays, recorded and not computed."""

import math
import sys
import types
from collections.abc import Sequence
from typing import Any

import numpy as np

from . import _costs, _functions, _layouts, _nodes, _rewriting, _shaping, _ufuncs
from ._classes import NUMBERS
from ._lazy import (
    Lazy,
    dtype_of,
    is_lazy_scalar,
    mask_of,
    ndim_of,
    owner_of,
    settled,
    shape_of,
)
from ._native import apply, is_array, is_large, lazy, operand, under_mask
from ._nodes import Literal, Node, Op, Unfusable, elementwise, function_op
from ._run import Run
from ._trace import Trace, Value

__all__ = ["apply", "is_array", "is_large", "lazy", "operand", "under_mask"]

BOOL = np.dtype(bool)
WHERE: Op = (function_op, _functions.where)

# So many frames are searched for an exponent.
_CALLERS = 4

# On x86, a NaN or a float that does not fit becomes the least integer, and code relies on that. A
# kernel saturates, as other processors do.
with np.errstate(invalid="ignore"):
    _OVERFLOWS_TO_LEAST = np.array([np.inf]).astype(np.int64)[0] < 0


def exponent_of(base: Any, given: Any) -> Any:
    """A power is quicker if its exponent is compiled in. So it is where a helper is given one that
    stands in the source of a caller."""
    is_lone = type(given) is np.ndarray and not given.ndim and given.dtype == np.float64
    number = given[()] if is_lone else given
    if type(number) not in (float, np.float64) or not (is_array(base) and ndim_of(base)):
        return given
    frame: types.FrameType | None = sys._getframe(1)
    for _ in range(_CALLERS):
        if frame is None or not _rewriting.is_rewritten(frame.f_code):
            break
        if any(type(it) is float and it == number for it in frame.f_code.co_consts):
            return Literal(number)
        frame = frame.f_back
    return given


def leaf_of_sequence(thing: Any) -> Node:
    """`operand`, for what is neither an array nor a number."""
    kind = type(thing)
    if kind in (list, tuple, range) and _has_only_numbers(thing):
        return _nodes.private_leaf(np.array(thing))
    raise Unfusable(f"an operand is of the class `{kind.__name__}`")


def _has_only_numbers(items: Any, depth: int = 3) -> bool:
    kinds = set(map(type, items))
    if kinds <= NUMBERS or not depth:
        return kinds <= NUMBERS
    return kinds <= {list, tuple} and all(_has_only_numbers(it, depth - 1) for it in items)


def gather(run: Run, array: Lazy) -> None:
    """Puts the elements of `x[mask]` side by side."""
    node, mask, shape = array._node, array._mask, shape_of(array)
    assert mask is not None
    if math.prod(shape) == node.size:
        array._node = _shaping.reshaped(node, shape)
    elif 0 in shape:
        raise Unfusable("an array is empty")
    else:
        run.compute([node])
        run.saving -= _costs.MASKING * node.size
        array._node = _nodes.private_leaf(node.array[mask.array])
    array._mask = None


def node_of(run: Run, thing: Any) -> Node:
    found = operand(run, thing)
    return found if type(found) is Node else _nodes.private_leaf(np.array(found))


def are_same_masks(run: Run, first: Node, second: Node) -> bool:
    if _nodes.are_equal(first, second):
        return True
    if first.shape != second.shape:
        return False
    # If they differ, both are needed at once in any case.
    run.compute([first, second])
    return np.array_equal(first.array, second.array)


def cast(value: Any, dtype: np.dtype[Any]) -> Node:
    """As `.astype` for a node, and as an assignment for a number."""
    if type(value) is not Node:
        converted = np.empty((), dtype)
        converted[()] = value.value if type(value) is Literal else value
        return _nodes.private_leaf(converted)
    if value.dtype == _nodes.supported(dtype):
        return value
    if value.dtype.kind == "c" and dtype.kind not in "cb":
        raise Unfusable("NumPy warns of the imaginary parts that are lost")
    if value.dtype.kind == "f" and dtype.kind in "iu":
        if dtype.kind == "u" and dtype.itemsize >= 4:
            raise Unfusable(f"what NumPy makes of a negative float as a {dtype} varies")
        if dtype.itemsize < 4:
            # NumPy wraps what is out of range, which code relies on for small negative numbers.
            value = cast(value, np.dtype(np.int32))
        elif _OVERFLOWS_TO_LEAST:
            return elementwise((function_op, _truncate_or_least, dtype), [value])
    return elementwise((function_op, _ufuncs.cast, dtype), [value])


def _truncate_or_least(trace: Trace, value: Value, dtype: np.dtype[Any]) -> Value:
    least = dtype.type(np.iinfo(dtype).min)
    size = _ufuncs.call(trace, np.absolute, [value])
    fits = _ufuncs.call(trace, np.less, [size, trace.constant(-np.float32(least))])
    return _functions.where(trace, fits, _ufuncs.cast(trace, value, dtype), least)


def checked(run: Run, value: Any, dtype: np.dtype[Any]) -> Any:
    """A value to be stored. NumPy checks that a scalar, or a list's item, fits an integer type."""
    if dtype.kind not in "iu":
        return value
    if type(value) in (list, tuple, range):
        return np.array(value, dtype) if _has_only_numbers(value) else value
    is_doubtful = is_lazy_scalar(value) and not np.can_cast(dtype_of(value), dtype)
    return run.escape(value) if is_doubtful else value


def assign(run: Run, target: Any, value: Any, where: Node | None = None) -> None:
    """`target[...] = value`, at the elements that `where` has. `value` is a node or a number."""
    target = settled(target)
    old = operand(run, target) if mask_of(target) is None else target._node
    new = cast(value, old.dtype)
    if where is not None:
        new = elementwise(WHERE, [where, new, old])
    new = _shaping.filled(new, old.shape)
    if type(target) is Lazy:
        _assign_lazily(run, target, new)
    elif not old.size or _layouts.may_overlap_itself(target) or not target.flags.writeable:
        raise Unfusable("the array is empty or read-only, or its elements overlap")
    else:
        # Others may see a real array, so it is written at once.
        run.write(new, target)


def _assign_lazily(run: Run, target: Lazy, new: Node) -> None:
    steps = [it.assign for it in target._views if it.assign is not None]
    if target._is_scalar or len(steps) < len(target._views):
        raise Unfusable("this view cannot be written to")
    owner = owner_of(target)
    wholes = [owner._node]
    for view in target._views[:-1]:
        wholes.append(view.of_node(wholes[-1]))
    for step, whole in reversed(list(zip(steps, wholes))):
        new = step(whole, new)
    run.limit(new)
    owner._node = new


def update(run: Run, op: Op, things: Sequence[Any], target: Any, where: Any = True) -> None:
    """A ufunc with `out=target`."""
    target = settled(target)
    if not is_array(target):
        raise Unfusable("the output is not a plain array")
    mask, operands = mask_of(target), None
    if mask is not None and where is True:
        operands = under_mask(run, mask, things, len(target._node.shape))
    if operands is None:
        operand(run, target)
        operands = [operand(run, it) for it in things]
    new, dtype = elementwise(op, operands), dtype_of(target)
    if new.dtype != dtype and not np.can_cast(new.dtype, dtype, "same_kind"):
        raise Unfusable("NumPy refuses the cast")
    assign(run, target, new, condition(run, where))


def condition(run: Run, where: Any) -> Node | None:
    """Of the keyword `where=`."""
    if where is True:
        return None
    node = node_of(run, where)
    if node.dtype != BOOL:
        raise Unfusable("`where=` is not boolean")
    return node
