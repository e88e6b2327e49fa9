"""What rewritten code calls in place of Python's operators, subscripts, attributes and stores.

Each hook records the operation if it can. Otherwise it does just what Python would, on real arrays.
The native half has the commonest hooks, and leaves their rarer cases to this module.
"""

import contextlib
import functools
import operator
import sys
import types
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from . import _costs, _foreign, _idioms_creation, _indexing, _operations, _overrides, _ufuncs
from ._classes import (
    CONTAINERS,
    NUMBERS,
    OPERANDS,
    PLAIN,
    SCALARS,
    TRANSPARENT,
    get_plainly,
)
from ._idioms import FAILURES, reason_of
from ._lazy import is_lazy_scalar
from ._native import (
    Lazy,
    Literal,
    attribute,
    binary,
    class_attribute,
    contains,
    escape,
    getitem,
    identified,
    in_python,
    is_large,
    items,
    iterate,
    own,
    prepare,
    real,
    settled,
    shown,
    store_attribute,
    this_thread,
    unary,
    wraps_large,
)
from ._nodes import operator_op
from ._operations import is_array
from ._run import Run

__all__ = [
    "attribute",
    "binary",
    "contains",
    "escape",
    "getitem",
    "identified",
    "items",
    "iterate",
    "own",
    "prepare",
    "shown",
    "unary",
]

FUNCTIONS = {name: _ufuncs.python_operator(name) for name in (*_ufuncs.OPERATORS, "matmul")}
UPDATES = {name: _ufuncs.python_operator(f"i{name}") for name in (*_ufuncs.BINARY, "matmul")}

_OWN_ARITHMETIC = "an operand has arithmetic of its own"
_SEEN_BY_OTHERS = "it writes to an array that others may see"


# Operators


def overloaded(name: str, *operands: Any) -> Any:
    """An operator with an operand that is not NumPy's or Python's own."""
    if (run := this_thread.run) is not None:
        run.saving -= _costs.SLOW_HOOK
        if (result := _overrides.operate(run, name, *operands)) is not _overrides.DECLINED:
            return result
    return in_python(FUNCTIONS[name], _OWN_ARITHMETIC, *operands)


def update(name: str, target: Any, other: Any, literals: int = 0) -> Any:
    """`target += other`"""
    run, reason = this_thread.run, _OWN_ARITHMETIC
    if type(target) in SCALARS or type(target) is tuple or is_lazy_scalar(target):
        return binary(name, target, other, literals)
    if run is not None and {type(target), type(other)} <= CONTAINERS and run.owns(target):
        return UPDATES[name](target, other)
    if run is not None and is_array(target) and type(other) in OPERANDS and name != "matmul":
        reason = _SEEN_BY_OTHERS
        # On real arrays alone, one simple operation gains nothing.
        gains = Lazy in (type(settled(target)), type(settled(other))) or name == "pow"
        if gains and is_large(run, (target, other)) and run.may_fuse():
            try:
                is_literal = literals and type(other) in NUMBERS
                operands = target, Literal(other) if is_literal else other
                _operations.update(run, (operator_op, name), operands, target)
                return target
            except FAILURES as error:
                reason = reason_of(error)
    elif run is not None:
        result = _overrides.operate(run, name, target, other, is_in_place=True)
        if result is not _overrides.DECLINED:
            return result
    return in_python(UPDATES[name], reason, target, other, writes=True)


# Subscripts


def other_item(run: Run, container: Any, key: Any) -> Any:
    """`getitem`, where there is nothing to record."""
    kind = type(container)
    run.saving -= _costs.SLOW_HOOK
    if kind is np.ndarray or kind in PLAIN:
        return container[run.escape(key)]
    if type(method := class_attribute(kind, "__getitem__")) is types.FunctionType:
        return prepare(method, container, key)()
    if issubclass(kind, dict | tuple | list | type) and not hasattr(kind, "__missing__"):
        return container[run.escape(key)]
    return in_python(operator.getitem, None, container, key)


def setitem(container: Any, key: Any, value: Any) -> None:
    run, container, reason = this_thread.run, settled(container), _SEEN_BY_OTHERS
    if run is not None and type(container) in CONTAINERS:
        is_kept = run.owns(container) and (type(key) is not slice or type(value) in PLAIN)
        container[run.escape(key)] = value if is_kept else run.escape(value)
        return
    if run is not None and is_array(container) and is_large(run, container):
        is_lazy = Lazy in (type(container), type(settled(value)))
        if (is_lazy or _indexing.is_large_mask(run, key)) and run.may_fuse():
            try:
                return _indexing.setitem(run, container, key, settled(value))
            except FAILURES as error:
                reason = reason_of(error)
    elif run is not None and not is_array(container) and wraps_large(run, container):
        if (method := _overrides.python_method(container, "__setitem__")) is not None:
            prepare(method, container, key, value)()
            return
    in_python(operator.setitem, reason, container, key, value, writes=True)


# Attributes


def computed_attribute(run: Run, thing: Any, name: str) -> Any:
    """`attribute`, where it may take code, as a property does."""
    kind = type(thing)
    run.saving -= _costs.SLOW_HOOK
    found = class_attribute(kind, name)
    if type(class_attribute(kind, "__getattribute__")) is types.WrapperDescriptorType:
        fallback = _overrides.python_method(thing, "__getattr__")
        is_property = type(found) is property and found.fget is not None
        if is_property and class_attribute(kind, "__getattr__") is None:
            return prepare(found.fget, thing)()
        if fallback is not None and (is_property or found is None):
            with contextlib.suppress(AttributeError):
                return prepare(found.fget, thing)() if is_property else _lookup(thing, name)
            return prepare(fallback, thing, name)()
    if _runs_code(thing, name, found):
        run.escape(thing)
        run.before_foreign_code()
    elif name == "__dict__":
        run.escape(thing)
    return getattr(thing, name)


def _lookup(thing: Any, name: str) -> Any:
    """Without the class's `__getattr__`."""
    return class_attribute(type(thing), "__getattribute__")(thing, name)


def _has_own_lookup(kind: type) -> bool:
    if type(class_attribute(kind, "__getattribute__")) is types.FunctionType:
        return True
    return class_attribute(kind, "__getattr__") is not None


def _runs_code(thing: Any, name: str, found: Any) -> bool:
    """`found` is what the thing's class has of that name."""
    if type(thing) is super:
        bases = get_plainly(thing, "__thisclass__").__mro__
        return any(_is_computed(vars(it).get(name)) for it in bases)
    if _foreign.is_inert(thing):
        return False
    if type(class_attribute(type(thing), "__getattribute__")) is types.FunctionType:
        return True
    if found is None:
        return _has_own_lookup(type(thing)) and name not in getattr(thing, "__dict__", ())
    return _is_computed(found)


def _is_computed(found: Any) -> bool:
    getter = class_attribute(type(found), "__get__")
    return isinstance(found, property) or type(getter) is types.FunctionType


def set_attribute(thing: Any, name: str, value: Any) -> None:
    run = this_thread.run
    if run is None:
        thing, value = real(thing), real(value)
    else:
        run.saving -= _costs.SLOW_HOOK
        if store_attribute(run, thing, name, value):
            return
        thing, value = run.escape((thing, value))
        run.before_foreign_code()
    setattr(thing, name, value)


def flags(thing: Any) -> Any:
    """`thing.flags`, of which one is about to be read."""
    run = this_thread.run
    if run is not None and type(settled(thing)) is Lazy:
        try:
            return _idioms_creation.flags(run, thing)
        except FAILURES:
            pass
    return attribute(thing, "flags")


class _Proxy:
    """Its attributes are those of its subject, by way of the hooks."""

    __slots__ = ("subject",)

    def __init__(self, subject: Any) -> None:
        _set_subject(self, subject)

    def __getattribute__(self, name: str) -> Any:
        return attribute(get_plainly(self, "subject"), name)


_set_subject = vars(_Proxy)["subject"].__set__


class _Target(_Proxy):
    """Only `a[i] += b` and `a.name += b` read it, and their operator needs a hook too."""

    __slots__ = ()

    def __getattribute__(self, name: str) -> Any:
        return _Updated(attribute(get_plainly(self, "subject"), name))

    def __getitem__(self, key: Any) -> Any:
        return _Updated(getitem(get_plainly(self, "subject"), key))

    def __setitem__(self, key: Any, value: Any) -> None:
        setitem(get_plainly(self, "subject"), key, value)

    def __setattr__(self, name: str, value: Any) -> None:
        set_attribute(get_plainly(self, "subject"), name, value)

    def __delitem__(self, key: Any) -> None:
        prepare(operator.delitem, get_plainly(self, "subject"), key)()

    def __delattr__(self, name: str) -> None:
        prepare(delattr, get_plainly(self, "subject"), name)()


class _Updated:
    __slots__ = ("value",)

    def __init__(self, value: Any) -> None:
        self.value = value

    def _update(self, name: str, other: Any) -> Any:
        return update(name, self.value, other)


for _name in UPDATES:
    setattr(_Updated, f"__i{_name}__", functools.partialmethod(_Updated._update, _name))


def attributes(thing: Any) -> Any:
    """For `getattr`, and for a private name, which only the compiler can mangle."""
    return thing if type(thing) in TRANSPARENT else _Proxy(thing)


def store(thing: Any) -> Any:
    return _Target(thing)


# Functions, loops and `with`


def entered() -> bool:
    """Whether the nested function that starts here was called by a hook, not by foreign code."""
    run = this_thread.run
    if run is None:
        return False
    callee, run.callee = run.callee, None
    if callee is sys._getframe(1).f_code:
        return True
    run.before_any_call()
    return False


def returned(is_to_hook: bool, value: Any) -> Any:
    if is_to_hook:
        return value
    run = this_thread.run
    return real(value) if run is None else run.hand_over(value)


def caller(function: Any) -> Callable[[Any], Any]:
    """For a decorator."""
    return lambda argument: prepare(function, argument)()


def watch(run: Run, iterable: Any) -> Any:
    """`iterate`, for foreign code. A generator may fill one buffer again and again."""
    iterable = run.escape(iterable)
    run.before_foreign_code()
    try:
        return _watched(iter(iterable))
    except TypeError:
        if hasattr(type(iterable), "__iter__"):
            raise
        # Python has its own words for this in each kind of statement.
        return iterable


def _watched(iterator: Iterator[Any]) -> Iterator[Any]:
    while True:
        if (run := this_thread.run) is not None:
            run.before_foreign_code()
        try:
            item = next(iterator)
        except StopIteration:
            return
        yield item


class _Context:
    def __init__(self, manager: Any) -> None:
        self._manager = manager

    def __enter__(self) -> Any:
        return prepare(self._manager.__enter__)()

    def __exit__(self, *exception: Any) -> Any:
        return prepare(self._manager.__exit__, *exception)()


def context(manager: Any) -> Any:
    is_manager = hasattr(type(manager), "__enter__") and hasattr(type(manager), "__exit__")
    return _Context(manager) if is_manager else real(manager)
