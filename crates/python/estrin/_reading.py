"""What each argument of a call is taken for: an array, a number, or an option."""

import dataclasses
import enum
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from . import _tree
from ._trace import is_number

# A longer tuple is data, and not an option.
LONGEST_TUPLE = 1000

_ARRAY_PROTOCOLS = ("__array__", "__array_interface__", "__array_struct__")
_IMMUTABLE = (type(None), type(...), bool, str, bytes, enum.Enum, np.dtype, np.ufunc)


@dataclasses.dataclass
class Reading:
    """A value for each parameter, with its tuples and dicts taken apart."""

    leaves: list[Any]
    form: _tree.Form
    # Python's numbers have `.astype` and its kin, as a ufunc's operands would.
    is_lenient: bool = False

    @staticmethod
    def of(values: Sequence[Any], *more_containers: type) -> "Reading":
        return Reading(
            *_tree.flatten(tuple(values), (tuple, dict, *more_containers), LONGEST_TUPLE)
        )

    def values(self, leaves: Sequence[Any]) -> Any:
        return _tree.rebuild(self.form, leaves)

    def values_with(self, places: Iterable[int], leaves: Iterable[Any]) -> Any:
        """The values, with these leaves in place of some of its own."""
        new = dict(zip(places, leaves))
        return self.values([new.get(*it) for it in enumerate(self.leaves)])

    def key(self) -> Hashable:
        """All that a trace may depend on without a guard. `None` if an option may change."""
        kinds = tuple(map(kind_of, self.leaves))
        return None if None in kinds else (self.form, kinds, self.is_lenient)


def is_array(leaf: Any) -> bool:
    return isinstance(leaf, np.ndarray)


def is_operand(leaf: Any) -> bool:
    """A Python bool is an option, since code branches on it far more often than it adds it."""
    return is_array(leaf) or (is_number(leaf) and type(leaf) is not bool)


def kind_of(leaf: Any) -> Any:
    if is_array(leaf):
        return np.ndarray, leaf.dtype.str, leaf.ndim
    if is_operand(leaf):
        return type(leaf)
    is_type = isinstance(leaf, type) and leaf.__module__ in ("numpy", "builtins")
    return (type(leaf), leaf) if is_type or isinstance(leaf, _IMMUTABLE) else None


def readings(values: Sequence[Any], has_rest: bool) -> Iterator[Reading]:
    """The ways to read a call of a function, the likeliest first.

    A list of numbers is an array, as it is to a ufunc, unless the function takes it apart. A tuple
    stays a tuple, unless the function computes with it or the call has no other array.
    """
    given = Reading.of(values)
    exact = Reading([_as_array(it) for it in given.leaves], given.form)
    named = len(values) - has_rest - (bool(values) and type(values[-1]) is dict)

    def lenient() -> Reading:
        converted = exact.values(exact.leaves)
        arrays = [_as_array(it, tuple) for it in converted[:named]]
        return dataclasses.replace(Reading.of([*arrays, *converted[named:]]), is_lenient=True)

    has_tuple = any(type(it) is tuple for it in values[:named])
    if has_tuple and not any(map(is_array, exact.leaves)):
        yield dataclasses.replace(lenient(), is_lenient=False)
    yield exact
    if any(type(it) is list for it in given.leaves):
        yield Reading.of(values, list)
    yield lenient()


def _as_array(leaf: Any, *more_kinds: type) -> Any:
    kind = type(leaf)
    if is_array(leaf) or isinstance(leaf, np.generic | bytes | type):
        return leaf
    is_sequence = kind in (list, range, *more_kinds) or (
        kind is tuple and len(leaf) > LONGEST_TUPLE
    )
    if not (is_sequence or _is_buffer(leaf) or any(hasattr(kind, it) for it in _ARRAY_PROTOCOLS)):
        return leaf
    try:
        array = np.asarray(leaf)
    except ValueError:
        return leaf
    return array if array.dtype.kind in "biufc" else leaf


def _is_buffer(leaf: Any) -> bool:
    try:
        memoryview(leaf)
    except TypeError:
        return False
    return True
