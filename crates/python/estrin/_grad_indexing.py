"""Subscripts, views, masks and assignments, in a trace of whole arrays.

A value never changes, so an assignment makes a new value for its array. A stand-in that is made
from another has a *part*, which gives its value from that one's and knows how to write back.
"""

import dataclasses
import functools
import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from . import _functions, _ufuncs
from ._array_ops import Shape, outline, setting, taken_shape
from ._grad_trace import ArrayTrace, is_plain_array
from ._stand_in import is_stand_in, values, wrap
from ._trace import Trace, Value

# The gradient of a slice has a piece for each remainder of its step.
_LONGEST_STEP = 16

_set = object.__setattr__


@dataclasses.dataclass
class View:
    """Elements of an array, which follow its changes."""

    make: Callable[[Value], Value] | None
    # Takes the same view of a real array. Without it, the view may be a copy for all that we know.
    select: Callable[[Any], Any] | None
    whole: Value
    value: Value

    def __call__(self, trace: Trace, whole: Value) -> Value:
        if whole is not self.whole:
            if self.make is None:
                _unknown_sharing(trace, whole)
            else:
                self.whole, self.value = whole, self.make(whole)
        return self.value


@dataclasses.dataclass
class Selection:
    """`x[mask]`, which keeps all of `x` until something needs to know how many elements it has."""

    mask: Value
    packed: tuple[Value, Value] | None = None

    def __call__(self, trace: Any, whole: Value) -> Value:
        if self.packed is None or self.packed[0] is not whole:
            positions = trace.foreign(np.flatnonzero, [wrap(trace, self.mask)], {})
            self.packed = whole, take(trace, whole, value_of(trace, positions))
        return self.packed[1]


@dataclasses.dataclass
class Buffer:
    """A new real array, such as `np.zeros(n)`, to which no traced value has been written yet."""

    real: Any

    def __call__(self, trace: Trace, _: Value) -> Value:
        return trace.constant(self.real)


def outside(_: Trace, whole: Value) -> Value:
    """The part of an array that outlives the call, such as a global. It cannot be written."""
    return whole


def _unknown_sharing(trace: Trace, _: Value) -> Value:
    trace.refuse(
        "an array is changed in place, and another that may share its memory is then read, as one "
        "from `reshape` may: copy it first"
    )


def with_part(trace: Trace, whole: Any, part: Callable[..., Value], like: Value) -> Any:
    """A stand-in with the type and the number of axes of `like`."""
    stand_in = wrap(trace, like)
    _set(stand_in, "_view", (whole, part))
    return stand_in


def buffer(trace: Trace, real: Any) -> Any:
    like = Value(np.empty((0,) * real.ndim, real.dtype))
    return with_part(trace, wrap(trace, like), Buffer(real), like)


def part_of(thing: Any, kind: type) -> Any:
    """Its part, if that is of this kind."""
    view = thing._view if is_stand_in(thing) else None
    return view[1] if view and type(view[1]) is kind else None


def value_of(trace: ArrayTrace, thing: Any) -> Value:
    """Of anything that NumPy would take for an array."""
    if type(thing) in (list, tuple) and _holds_stand_in(thing):
        items = [value_of(trace, it) for it in thing]
        return join(trace, "stack", items, 0, np.result_type(*(it.dtype for it in items)))
    return values(trace, thing)[0]


def _holds_stand_in(items: Sequence[Any]) -> bool:
    return any(
        _holds_stand_in(it) if type(it) in (list, tuple) else is_stand_in(it) for it in items
    )


def as_operand(trace: ArrayTrace, thing: Any) -> Any:
    """A list that holds stand-ins becomes one."""
    is_nest = type(thing) in (list, tuple) and _holds_stand_in(thing)
    return wrap(trace, value_of(trace, thing)) if is_nest else thing


def cast(trace: ArrayTrace, value: Value, dtype: Any) -> Value:
    is_done = value.dtype == dtype and not value.is_weak
    return value if is_done else _ufuncs.cast(trace, value, np.dtype(dtype))


def join(trace: ArrayTrace, name: str, parts: Sequence[Value], axis: int, dtype: Any) -> Value:
    """`name` is `stack` or `concatenate`."""
    function = getattr(np, name)
    shape = function([outline(it.shape) for it in parts], axis).shape
    parts = [cast(trace, it, dtype) for it in parts]
    head = f"{name} axis={axis}"
    return trace.array(head, parts, shape, parts[0].dtype, lambda *reals: function(reals, axis))


def reshape(trace: ArrayTrace, value: Value, shape: Shape) -> Value:
    """One length may be -1, so that the kernel serves other lengths too."""
    new = outline(value.shape).reshape(shape).shape
    head = f"reshape shape={setting(shape)}"
    return trace.array(head, [value], new, value.dtype, lambda real: np.reshape(real, new)[()])


def transpose(trace: ArrayTrace, value: Value, axes: Shape) -> Value:
    shape = outline(value.shape).transpose(axes).shape
    function = functools.partial(np.transpose, axes=axes)
    return trace.array(f"transpose axes={setting(axes)}", [value], shape, value.dtype, function)


def take(trace: ArrayTrace, table: Value, indices: Value, axis: int | None = None) -> Value:
    """With no axis, from the flattened table."""
    shape = taken_shape(table.shape, indices.shape, axis)
    function = functools.partial(np.take, axis=axis)
    return trace.array(f"take axis={axis}", [table, indices], shape, table.dtype, function)


def positions_of(shape: Shape) -> Any:
    return np.arange(math.prod(shape)).reshape(shape)


def view(
    trace: ArrayTrace, whole: Any, make: Callable[[Value], Value], select: Callable[..., Any] | None
) -> Any:
    """What `make` gives of the stand-in `whole`. `select` is as in `View`."""
    given = value_of(trace, whole)
    value = make(given)
    if not value.shape or not is_stand_in(whole):
        return wrap(trace, value)
    return with_part(trace, whole, View(select and make, select, given, value), value)


def _selected(trace: ArrayTrace, whole: Value, mask: Value) -> Any:
    return with_part(trace, wrap(trace, whole), Selection(mask), Value(np.empty(0, whole.dtype)))


def _is_alike(a: Value, b: Value) -> bool:
    """Whether the same steps give both, as when `x > 0` is written twice."""
    if a is b or (a.is_constant and b.is_constant):
        return a is b or repr(a.sample) == repr(b.sample)
    if a.step is None or b.step is None or a.step[0] is not b.step[0]:
        return False
    return len(a.step[1]) == len(b.step[1]) and all(map(_is_alike, a.step[1], b.step[1]))


def elementwise(trace: ArrayTrace, apply: Callable[..., Any], *operands: Any) -> Any:
    """`apply(*operands)`. Selections by one mask stay selections, beside single values too."""
    operands = tuple(as_operand(trace, it) for it in operands)
    parts = [part_of(it, Selection) for it in operands]
    mask = next((it.mask for it in parts if it), None)
    if mask is None or not all(
        _is_alike(part.mask, mask) if part else np.ndim(it) == 0
        for it, part in zip(operands, parts)
    ):
        return apply(*operands)
    result = apply(*(it._view[0] if part else it for it, part in zip(operands, parts)))
    results = result if type(result) is tuple else (result,)
    selected = tuple(_selected(trace, it, mask) for it in values(trace, *results))
    return selected if type(result) is tuple else selected[0]


def _read_key(trace: ArrayTrace, key: Any, rank: int) -> tuple[Any, ...]:
    """Integers become Python's. But one that gives a single element may stay a stand-in."""

    def read(item: Any) -> Any:
        if type(item) is slice:
            ends = (item.start, item.stop, item.step)
            return slice(*(it if it is None else _clamped(operator.index(it)) for it in ends))
        item = as_operand(trace, item)
        if is_stand_in(item):
            is_integer = item._value.dtype.kind in "iu" and np.ndim(item) == 0
            return operator.index(item) if is_integer and (rank > 1 or type(key) is tuple) else item
        if isinstance(item, np.integer):
            return int(item)
        return np.asarray(item) if type(item) in (list, tuple, range) and len(item) else item

    return tuple(map(read, key if type(key) is tuple else (key,)))


def _clamped(index: int) -> int:
    return max(-(2**62), min(index, 2**62))


def _kind(item: Any) -> str:
    """Of an item of a key: NumPy's letter if it is an array, and else `:` if it is a basic one."""
    if is_stand_in(item) or is_plain_array(item):
        return str(item._value.dtype.kind if is_stand_in(item) else item.dtype.kind)
    return ":" if item is None or item is ... or type(item) in (int, slice) else "?"


def _mask_in(trace: ArrayTrace, key: tuple[Any, ...], shape: Shape) -> Value | None:
    if len(key) != 1 or _kind(key[0]) != "b" or not shape:
        return None
    mask = value_of(trace, key[0])
    return mask if mask.shape == shape else None


def _slice(trace: ArrayTrace, key: tuple[Any, ...], whole: Value) -> Value:
    shape = np.shape(outline(whole.shape)[key])
    if any(type(it) is slice and abs(it.step or 1) > _LONGEST_STEP for it in key):
        return take(trace, whole, trace.constant(positions_of(whole.shape)[key]))
    head = f"index key={setting(key)}"
    return trace.array(head, [whole], shape, whole.dtype, operator.itemgetter(key))


def get(trace: ArrayTrace, array: Any, given: Any) -> Any:
    """`array[given]`"""
    key = _read_key(trace, given, np.ndim(array))
    kinds = list(map(_kind, key))
    if set(kinds) <= {":"}:
        if (new := part_of(array, Buffer)) and np.ndim(element := new.real[key]) == 0:
            return element[()]
        return view(trace, array, functools.partial(_slice, trace, key), operator.itemgetter(key))
    whole = value_of(trace, array)
    if mask := _mask_in(trace, key, whole.shape):
        return _selected(trace, whole, mask)
    *before, last = key
    if kinds[-1] in "iu" and len(key) <= len(whole.shape) and all(map(_is_all, before)):
        return wrap(trace, take(trace, whole, value_of(trace, last), len(before)))
    positions = _in_numpy(trace, _positions_at, whole.shape, key)
    return wrap(trace, take(trace, whole, positions))


def _is_all(item: Any) -> bool:
    return type(item) is slice and item == slice(None)


def _positions_at(shape: Shape, key: tuple[Any, ...]) -> Any:
    return positions_of(shape)[key]


def _in_numpy(trace: ArrayTrace, function: Callable[..., Any], *arguments: Any) -> Value:
    """It is a step if it depends on a stand-in, and otherwise a constant."""
    is_traced = _holds_stand_in(arguments)
    return value_of(
        trace, trace.foreign(function, arguments, {}) if is_traced else function(*arguments)
    )


def assign(trace: ArrayTrace, array: Any, given: Any, new: Any) -> None:
    """`array[given] = new`"""
    key = _read_key(trace, given, np.ndim(array))
    if (unwritten := part_of(array, Buffer)) and not _holds_stand_in((key, new)):
        unwritten.real[key] = new
        return
    old, new = value_of(trace, array), as_operand(trace, new)
    mask, selection = _mask_in(trace, key, old.shape), part_of(new, Selection)
    if mask and (_is_alike(selection.mask, mask) if selection else np.ndim(new) == 0):
        chosen = cast(trace, value_of(trace, new._view[0] if selection else new), old.dtype)
        store(trace, array, _functions.where(trace, mask, chosen, old))
        return
    value = value_of(trace, new)
    is_all = len(key) <= len(old.shape) and all(map(_is_all, key)) or all(it is ... for it in key)
    if is_all and len(value.shape) <= len(old.shape):
        store(trace, array, value)
    else:
        sources = _in_numpy(trace, _sources, None, old.shape, key, value.shape)
        store(trace, array, _merged(trace, old, sources, value))


def _sources(select: Callable[[Any], Any] | None, shape: Shape, key: Any, new_shape: Shape) -> Any:
    """For each element, the position of the new one that takes its place, or -1."""
    sources = np.full(shape, -1)
    (select(sources) if select else sources)[key] = positions_of(new_shape)
    return sources


def _merged(trace: ArrayTrace, old: Value, sources: Value, new: Value) -> Value:
    if 0 in new.shape:
        return old
    is_new = _ufuncs.operate(trace, "ge", sources, trace.constant(0))
    new = cast(trace, take(trace, new, sources) if new.shape else new, old.dtype)
    return _functions.where(trace, is_new, new, old)


def store(trace: ArrayTrace, array: Any, new: Value) -> None:
    """`array[...] = new`, which every view of the same elements sees."""
    old = value_of(trace, array)
    if len(trace.regions) > 1:
        trace.refuse("a loop cannot change an array from outside it: carry it in the loop's state")
    if not old.sample.flags.writeable:
        trace.refuse("an array that may be a view of another is changed in place: copy it first")
    new = cast(trace, new, old.dtype)
    if new.shape != old.shape:
        new = trace.broadcast(new, old.shape)
    if not old.shape:
        new = _ufuncs.traced(trace, np.array, [new], np.array(new.sample), trace.node(new))
    whole, part = array._view or (None, None)
    if type(part) is View and part.select is not None:
        outer = value_of(trace, whole)
        sources = trace.constant(_sources(part.select, outer.shape, ..., old.shape))
        store(trace, whole, _merged(trace, outer, sources, new))
        return
    if part is not None and type(part) not in (Selection, Buffer):
        _detach(trace, array)
    _set(array, "_value", new)
    _set(array, "_view", None)


def _detach(trace: ArrayTrace, array: Any) -> None:
    """The array that is written may be a copy, so the one that it is from is no longer known."""
    while array._view and type(array._view[1]) not in (Selection, Buffer):
        if array._view[1] is outside:
            trace.refuse("an array from outside the function is changed in place: copy it first")
        array = array._view[0]
    _set(array, "_view", (wrap(trace, array._value), _unknown_sharing))
