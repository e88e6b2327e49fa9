"""What rewritten code calls in place of Python's operators, subscripts, attributes and stores.

Each hook records the operation if it can. Otherwise it does just what Python would, on real arrays.
"""

import functools
import math
import operator
import sys
import types
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from . import _costs, _foreign, _idioms_creation, _indexing, _nodes, _operations, _ufuncs
from ._calls import class_attribute, prepare, real
from ._foreign import SCALARS
from ._holders import CONTAINERS
from ._idioms import FAILURES, reason_of
from ._idioms_reductions import matmul
from ._lazy import Lazy, is_lazy_scalar, settled
from ._nodes import Literal, operator_op
from ._operations import NUMBERS, any_is_large, is_array, is_large
from ._run import Run, this_thread

__all__ = ["prepare", "settled"]

FUNCTIONS = {name: _ufuncs.python_operator(name) for name in (*_ufuncs.OPERATORS, "matmul")}
UPDATES = {name: _ufuncs.python_operator(f"i{name}") for name in (*_ufuncs.BINARY, "matmul")}

_OPERANDS = NUMBERS | {np.ndarray, Lazy, list, tuple}
# `[1, 2] * n` repeats a list, and a Python complex number takes an `np.float64` itself.
_ACT_ON_SCALARS = frozenset({list, tuple, complex})
_PLAIN = SCALARS | CONTAINERS
# Their attributes are had without any code of the user's.
_TRANSPARENT = _PLAIN | {np.ndarray, types.ModuleType, np.ufunc, type, types.FunctionType}
_TRANSPARENT |= {type(it) for it in _nodes.DTYPES}
# NumPy asks for the `__index__` of a lazy bound of a slice.
_BASIC_ENTRIES = frozenset({int, slice, type(None), type(...)})
_OWN_ARITHMETIC = "an operand has arithmetic of its own"
_SEEN_BY_OTHERS = "it writes to an array that others may see"


def escape(thing: Any) -> Any:
    run = this_thread.run
    return real(thing) if run is None else run.escape(thing)


def in_python(
    function: Callable[..., Any], reason: str, *operands: Any, writes: bool = False
) -> Any:
    """The operation itself, on real arrays. If it `writes`, that is to its first operand."""
    run = this_thread.run
    if run is None:
        return function(*map(real, operands))
    run.saving -= _costs.LOOKUP
    if run.notes is not None and reason and is_large(run, operands):
        run.note(f"NumPy: `{function.__name__}`, since {reason}")
    operands = run.escape(operands)
    if not all(map(_foreign.is_inert, operands)):
        run.before_foreign_code()
    elif writes and type(operands[0]) is np.ndarray:
        run.protect(operands[:1])
    return function(*operands)


# Operators


def binary(name: str, left: Any, right: Any, literals: int = 0) -> Any:
    """Bits 0 and 1 of `literals` say which operands are numbers in the source."""
    run, first, second = this_thread.run, type(left), type(right)
    if run is None:
        return FUNCTIONS[name](real(left), real(right))
    if first in _PLAIN and second in _PLAIN and _ignores_items(name, first, second):
        run.saving -= _costs.OPERATOR
        return FUNCTIONS[name](left, right)
    if first not in _OPERANDS or second not in _OPERANDS:
        return in_python(FUNCTIONS[name], _OWN_ARITHMETIC, left, right)
    reason = ""
    if _is_worth_recording(run, left, right) and run.may_fuse():
        try:
            if name == "matmul":
                return matmul(run, settled(left), settled(right))
            return _operations.apply(run, (operator_op, name), _operands(left, right, literals))
        except FAILURES as error:
            reason = reason_of(error)
    return in_python(FUNCTIONS[name], reason, left, right)


def _ignores_items(name: str, first: type, second: type) -> bool:
    """Whether an operator on scalars and containers leaves any lazy array in them alone."""
    if first in SCALARS and second in SCALARS:
        return True
    return name in ("add", "mul", "or") and (first is second or int in (first, second))


def _operands(left: Any, right: Any, literals: int) -> tuple[Any, Any]:
    if literals & 2 and type(right) in NUMBERS:
        return left, Literal(right, repr(right))
    if literals & 1 and type(left) in NUMBERS:
        return Literal(left, repr(left)), right
    return left, right


def _is_worth_recording(run: Run, left: Any, right: Any) -> bool:
    if type(left) in _ACT_ON_SCALARS or type(right) in _ACT_ON_SCALARS:
        arrays = [it for it in (left, right) if is_array(it) and not is_lazy_scalar(it)]
        return any_is_large(run, arrays)
    return any_is_large(run, (left, right)) or _is_outer_product(run, left, right)


def _is_outer_product(run: Run, left: Any, right: Any) -> bool:
    """A column and a row may each be small, and yet make a large result."""
    if type(left) is not np.ndarray or type(right) is not np.ndarray or left.shape == right.shape:
        return False
    try:
        return math.prod(_nodes.broadcast(left.shape, right.shape)) >= 8 * run.smallest
    except ValueError:
        return False


def unary(name: str, operand: Any) -> Any:
    run, reason = this_thread.run, _OWN_ARITHMETIC
    if type(operand) in SCALARS:
        return FUNCTIONS[name](operand)
    if run is not None and is_array(operand) and is_large(run, operand) and run.may_fuse():
        try:
            return _operations.apply(run, (operator_op, name), [operand])
        except FAILURES as error:
            reason = reason_of(error)
    return in_python(FUNCTIONS[name], reason, operand)


def update(name: str, target: Any, other: Any, literals: int = 0) -> Any:
    """`target += other`"""
    run, reason = this_thread.run, _OWN_ARITHMETIC
    if type(target) in SCALARS or type(target) is tuple or is_lazy_scalar(target):
        return binary(name, target, other, literals)
    if run is not None and id(target) in run.owned and type(other) in CONTAINERS:
        return UPDATES[name](target, other)
    if run is not None and is_array(target) and type(other) in _OPERANDS and name != "matmul":
        reason = _SEEN_BY_OTHERS
        # On real arrays alone, one simple operation gains nothing.
        gains = Lazy in (type(settled(target)), type(settled(other))) or name == "pow"
        if gains and is_large(run, (target, other)) and run.may_fuse():
            try:
                operands = _operands(target, other, literals)
                _operations.update(run, (operator_op, name), operands, target)
                return target
            except FAILURES as error:
                reason = reason_of(error)
    return in_python(UPDATES[name], reason, target, other, writes=True)


def contains(item: Any, container: Any) -> bool:
    """`item in container`"""
    if type(container) in _PLAIN and not is_array(item):
        return escape(item) in container
    return bool(in_python(operator.contains, "it searches an array", container, item))


# Subscripts


def getitem(container: Any, key: Any) -> Any:
    run, container = this_thread.run, settled(container)
    kind, reason = type(container), ""
    if run is None:
        return real(container)[real(key)]
    run.saving -= _costs.LOOKUP
    if kind is Lazy or (kind is np.ndarray and _indexing.is_worth_reading(run, container, key)):
        if is_large(run, (container, key)) and run.may_fuse():
            try:
                return _indexing.getitem(run, container, key)
            except FAILURES as error:
                reason = reason_of(error)
    elif kind is np.ndarray or kind in _PLAIN:
        is_simple = _BASIC_ENTRIES.issuperset(map(type, key if type(key) is tuple else (key,)))
        return container[key if is_simple and kind is np.ndarray else run.escape(key)]
    elif type(method := class_attribute(kind, "__getitem__")) is types.FunctionType:
        return prepare(method, container, key)()
    elif issubclass(kind, dict | tuple | list | type) and not hasattr(kind, "__missing__"):
        return container[run.escape(key)]
    return in_python(operator.getitem, reason, container, key)


def setitem(container: Any, key: Any, value: Any) -> None:
    run, container, reason = this_thread.run, settled(container), _SEEN_BY_OTHERS
    if run is not None and type(container) in CONTAINERS:
        is_kept = id(container) in run.owned and (type(key) is not slice or type(value) in _PLAIN)
        container[run.escape(key)] = value if is_kept else run.escape(value)
        return
    if run is not None and is_array(container) and is_large(run, container):
        is_lazy = Lazy in (type(container), type(settled(value)))
        if (is_lazy or _indexing.is_large_mask(run, key)) and run.may_fuse():
            try:
                return _indexing.setitem(run, container, key, settled(value))
            except FAILURES as error:
                reason = reason_of(error)
    in_python(operator.setitem, reason, container, key, value, writes=True)


# Attributes


def get_attribute(thing: Any, name: str) -> Any:
    """A property is code too."""
    run, kind = this_thread.run, type(thing)
    if kind is Lazy:
        # Its own slots must not show.
        return thing.__getattr__(name)
    if run is not None and kind not in _TRANSPARENT:
        run.saving -= _costs.LOOKUP
        found = class_attribute(kind, name)
        if type(found) is property and found.fget is not None and not _has_own_lookup(kind):
            return prepare(found.fget, thing)()
        if (run.reads_exposed or run.cells) and _runs_code(thing, name, found):
            run.before_foreign_code()
    return getattr(thing, name)


def _has_own_lookup(kind: type) -> bool:
    if type(class_attribute(kind, "__getattribute__")) is types.FunctionType:
        return True
    return class_attribute(kind, "__getattr__") is not None


def _runs_code(thing: Any, name: str, found: Any) -> bool:
    """`found` is what the thing's class has of that name."""
    if type(thing) is super:
        bases = _get(thing, "__thisclass__").__mro__
        return any(_is_computed(vars(it).get(name)) for it in bases)
    if _foreign.is_inert(thing):
        return False
    if type(class_attribute(type(thing), "__getattribute__")) is types.FunctionType:
        return True
    if found is None:
        return _has_own_lookup(type(thing)) and name not in getattr(thing, "__dict__", ())
    return _is_computed(found)


def _is_computed(attribute: Any) -> bool:
    getter = class_attribute(type(attribute), "__get__")
    return isinstance(attribute, property) or type(getter) is types.FunctionType


def set_attribute(thing: Any, name: str, value: Any) -> None:
    run = this_thread.run
    thing, value = (real(thing), real(value)) if run is None else run.escape((thing, value))
    if run is not None:
        run.saving -= _costs.LOOKUP
        kind = type(thing)
        found = class_attribute(kind, name)
        has_setter = hasattr(type(found), "__set__") and type(found) is not _SLOT
        if has_setter or class_attribute(kind, "__setattr__") is not object.__setattr__:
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
    return get_attribute(thing, "flags")


_SLOT = types.MemberDescriptorType
_get = object.__getattribute__


class _Proxy:
    """Its attributes and items are those of its subject, by way of the hooks."""

    __slots__ = ("subject",)

    def __init__(self, subject: Any) -> None:
        _set_subject(self, subject)

    def __getattribute__(self, name: str) -> Any:
        return get_attribute(_get(self, "subject"), name)

    def __getitem__(self, key: Any) -> Any:
        return getitem(_get(self, "subject"), key)


_set_subject = vars(_Proxy)["subject"].__set__


class _Target(_Proxy):
    """Only `a[i] += b` and `a.name += b` read it, and their operator needs a hook too."""

    __slots__ = ()

    def __getattribute__(self, name: str) -> Any:
        return _Updated(get_attribute(_get(self, "subject"), name))

    def __getitem__(self, key: Any) -> Any:
        return _Updated(getitem(_get(self, "subject"), key))

    def __setitem__(self, key: Any, value: Any) -> None:
        setitem(_get(self, "subject"), key, value)

    def __setattr__(self, name: str, value: Any) -> None:
        set_attribute(_get(self, "subject"), name, value)

    def __delitem__(self, key: Any) -> None:
        prepare(operator.delitem, _get(self, "subject"), key)()

    def __delattr__(self, name: str) -> None:
        prepare(delattr, _get(self, "subject"), name)()


class _Updated:
    __slots__ = ("value",)

    def __init__(self, value: Any) -> None:
        self.value = value

    def _update(self, name: str, other: Any) -> Any:
        return update(name, self.value, other)


for _name in UPDATES:
    setattr(_Updated, f"__i{_name}__", functools.partialmethod(_Updated._update, _name))


def attributes(thing: Any) -> Any:
    return thing if type(thing) in _TRANSPARENT else _Proxy(thing)


def items(thing: Any) -> Any:
    return thing if type(thing) in (tuple, list, str) else _Proxy(thing)


def store(thing: Any) -> Any:
    return _Target(thing)


# Functions, loops and `with`


def own(holder: Any) -> Any:
    """Until it escapes, it may hold lazy arrays."""
    if (run := this_thread.run) is not None:
        run.own(holder)
    return holder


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


def is_seen(run: Run, iterable: Any) -> bool:
    """Whether its items come without any foreign code."""
    kind = type(iterable)
    return kind in _PLAIN or is_array(iterable) or id(iterable) in run.owned or _is_record(kind)


def _is_record(kind: type) -> bool:
    return issubclass(kind, tuple) and kind.__iter__ is tuple.__iter__


def iterate(iterable: Any) -> Any:
    """A generator that we cannot see may fill one buffer again and again."""
    run = this_thread.run
    if run is None or is_seen(run, iterable):
        return iterable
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
