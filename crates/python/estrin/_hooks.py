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

from . import _calls, _foreign, _idioms, _indexing, _operations, _rewriting, _ufuncs
from ._calls import FAILURES, prepare
from ._foreign import CONTAINERS, SCALARS
from ._lazy import Lazy, ndim_of, settled, shape_of
from ._nodes import Literal, operator_op
from ._operations import NUMBERS, is_large
from ._session import Session, this_thread

__all__ = ["prepare", "settled"]

_FUNCTIONS = {name: _ufuncs.python_operator(name) for name in (*_ufuncs.OPERATORS, "matmul")}
_UPDATES = {name: _ufuncs.python_operator(f"i{name}") for name in (*_ufuncs.BINARY, "matmul")}
_PLAIN = SCALARS | CONTAINERS
_KNOWN = _PLAIN | {np.ndarray, Lazy}
_TRANSPARENT = _KNOWN | {types.ModuleType, np.ufunc, type, types.FunctionType, super}

# It counts the hooks that have run, which is what rewriting costs.
tick = _calls.tick


def _session_of(*things: Any) -> Session | None:
    """A lazy array that has outlived its call still knows its own."""
    return this_thread.session or next((it._session for it in things if type(it) is Lazy), None)


def _records(session: Session, *things: Any) -> bool:
    return (
        session is this_thread.session
        and any(is_large(session, it) for it in things)
        and session.may_fuse()
    )


def escape(thing: Any) -> Any:
    session = _session_of(thing)
    return thing if session is None else session.escape(thing)


def _in_python(
    session: Session,
    function: Callable[..., Any],
    reason: str,
    *operands: Any,
    writes: bool = False,
) -> Any:
    if session.notes is not None and any(is_large(session, it) for it in operands):
        session.note(f"NumPy: `{function.__name__}`, since {reason}")
    operands = session.escape(operands)
    if not all(map(_foreign.is_inert, operands)):
        session.before_foreign_code()
    elif writes and type(operands[0]) is np.ndarray:
        session.protect(operands[:1])
    return function(*operands)


def _with_literals(left: Any, right: Any, literals: int) -> list[Any]:
    pairs = (left, literals & 1), (right, literals & 2)
    return [
        Literal(it, repr(it)) if is_literal and type(it) in NUMBERS else it
        for it, is_literal in pairs
    ]


def _is_outer_product(session: Session, left: Any, right: Any) -> bool:
    """A column and a row may each be small, and yet make a large result."""
    are_arrays = type(left) is np.ndarray and type(right) is np.ndarray
    return (
        are_arrays
        and left.shape != right.shape
        and min(left.size, right.size) > 8
        and left.size * right.size >= 8 * session.smallest
        and max(left.ndim, right.ndim) > 1
        and session.may_fuse()
    )


def binary(name: str, left: Any, right: Any, literals: int = 0) -> Any:
    """Bits 0 and 1 of `literals` say which operands are numbers in the source."""
    tick()
    if (type(left) in _PLAIN and type(right) in _PLAIN) or (
        session := _session_of(left, right)
    ) is None:
        return _FUNCTIONS[name](left, right)
    reason = "an operand has arithmetic of its own"
    if type(left) in _KNOWN and type(right) in _KNOWN:
        if _records(session, left, right) or (
            session is this_thread.session and _is_outer_product(session, left, right)
        ):
            try:
                if name == "matmul":
                    return _idioms.matmul(session, left, right)
                if _is_sequence_operation(left, right):
                    raise TypeError("a sequence meets a scalar")
                return _operations.apply(
                    session, (operator_op, name), _with_literals(left, right, literals)
                )
            except FAILURES as error:
                reason = str(error)
    return _in_python(session, _FUNCTIONS[name], reason, left, right)


def _is_sequence_operation(left: Any, right: Any) -> bool:
    """`[1, 2] * n` repeats a list, and a Python complex number takes an `np.float64` itself."""
    is_scalar = any(type(it) is Lazy and it._is_scalar for it in (left, right))
    return is_scalar and (
        type(left) in CONTAINERS or type(right) in CONTAINERS or type(left) is complex
    )


def unary(name: str, operand: Any) -> Any:
    tick()
    if type(operand) in _PLAIN or (session := _session_of(operand)) is None:
        return _FUNCTIONS[name](operand)
    reason = "the operand has arithmetic of its own"
    if _records(session, operand):
        try:
            return _operations.apply(session, (operator_op, name), [operand])
        except FAILURES as error:
            reason = str(error)
    return _in_python(session, _FUNCTIONS[name], reason, operand)


def update(name: str, target: Any, other: Any, literals: int = 0) -> Any:
    """`target += other`"""
    kind = type(target)
    if kind in NUMBERS or kind in (tuple, str) or (kind is Lazy and target._is_scalar):
        return binary(name, target, other, literals)
    session = _session_of(target, other)
    if session is None or (id(target) in session.owned and type(other) in CONTAINERS):
        return _UPDATES[name](target, other)
    reason = "an operand has arithmetic of its own"
    is_real = type(settled(target)) is np.ndarray
    # On real arrays alone, a cheap operation gains nothing.
    gains = not is_real or type(settled(other)) is Lazy or name == "pow"
    if (
        _operations.is_array(target)
        and name != "matmul"
        and gains
        and _records(session, target, other)
    ):
        try:
            _operations.update(
                session, (operator_op, name), _with_literals(target, other, literals), target
            )
            return target
        except FAILURES as error:
            reason = str(error)
    elif is_real:
        reason = "it writes to an array that others may see"
    return _in_python(session, _UPDATES[name], reason, target, other, writes=True)


def getitem(container: Any, key: Any) -> Any:
    container = settled(container)
    session = _session_of(container)
    if session is None or type(container) in _PLAIN:
        return container[escape(key)]
    reason = "this kind of index is not fused"
    if type(container) is Lazy or (
        type(container) is np.ndarray and _indexing.is_worth_selecting(session, container, key)
    ):
        if _records(session, container, key):
            try:
                return _indexing.getitem(session, container, key)
            except FAILURES as error:
                reason = str(error)
    elif type(container) is np.ndarray:
        return container[session.escape(key)]
    elif type(method := getattr(type(container), "__getitem__", None)) is types.FunctionType:
        return prepare(method, container, key)()
    elif isinstance(container, dict | tuple | list | type) or _foreign.package_of(
        type(container)
    ) in ("typing", "numpy"):
        return container[session.escape(key)]
    return _in_python(session, operator.getitem, reason, container, key)


def setitem(container: Any, key: Any, value: Any) -> None:
    container = settled(container)
    session = _session_of(container, value)
    if session is None or id(container) in session.owned:
        container[escape(key)] = value
        return
    if type(container) in CONTAINERS:
        container[session.escape(key)] = session.escape(value)
        return
    reason = "it writes to an array that others may see"
    first = key[0] if type(key) is tuple and key else key
    if (
        _operations.is_array(container)
        and Lazy in map(type, (container, settled(first), settled(value)))
        and _records(session, container, value)
    ):
        try:
            return _indexing.setitem(session, container, key, value)
        except FAILURES as error:
            reason = str(error)
    _in_python(session, operator.setitem, reason, container, key, value, writes=True)


def get_attribute(thing: Any, name: str) -> Any:
    """A property is code too."""
    session, kind = this_thread.session, type(thing)
    if session is not None:
        found = next((vars(it)[name] for it in kind.__mro__ if name in vars(it)), None)
        if type(found) is property and found.fget is not None and not hasattr(kind, "__getattr__"):
            return prepare(found.fget, thing)()
        is_computed = isinstance(found, property | functools.cached_property) or (
            found is None
            and hasattr(kind, "__getattr__")
            and name not in getattr(thing, "__dict__", ())
        )
        if is_computed and not _foreign.is_inert(thing):
            session.before_foreign_code()
    return getattr(thing, name)


def set_attribute(thing: Any, name: str, value: Any) -> None:
    session = _session_of(thing, value)
    if session is not None:
        thing, value = session.escape((thing, value))
        kind: Any = type(thing)
        is_plain = kind.__setattr__ is object.__setattr__ and not hasattr(
            getattr(kind, name, None), "__set__"
        )
        if not is_plain and not isinstance(getattr(kind, name, None), types.MemberDescriptorType):
            session.before_foreign_code()
    setattr(thing, name, value)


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


def attributes(thing: Any) -> Any:
    tick()
    return (
        thing
        if type(thing) in _TRANSPARENT or isinstance(thing, np.dtype | type)
        else _Proxy(thing)
    )


def items(thing: Any) -> Any:
    tick()
    return thing if type(thing) in _PLAIN else _Proxy(thing)


def store(thing: Any) -> Any:
    tick()
    return _Target(thing)


def own(container: Any) -> Any:
    """Until it escapes, lazy arrays may be put in it."""
    if (session := this_thread.session) is not None:
        session.own(container)
    return container


def returned(value: Any) -> Any:
    caller_frame = sys._getframe(1).f_back
    is_ours = caller_frame is not None and _rewriting.is_rewritten(caller_frame.f_code)
    return value if is_ours else escape(value)


def caller(function: Any) -> Callable[[Any], Any]:
    return lambda argument: prepare(function, argument)()


def iterate(iterable: Any) -> Any:
    """A generator that we cannot see may fill one buffer again and again."""
    session = this_thread.session
    if (
        session is None
        or type(iterable) in _KNOWN
        or session.may_yield_lazy(iterable)
        or isinstance(iterable, tuple)
    ):
        return iterable
    if not hasattr(iterable, "__iter__"):
        return iterable
    session.before_foreign_code()
    return _watched(session, iter(iterable))


def _watched(session: Session, iterator: Iterator[Any]) -> Iterator[Any]:
    for item in iterator:
        yield item
        session.before_foreign_code()


class _Context:
    def __init__(self, manager: Any) -> None:
        self._manager = manager

    def __enter__(self) -> Any:
        return prepare(self._manager.__enter__)()

    def __exit__(self, *exception: Any) -> Any:
        return prepare(self._manager.__exit__, *exception)()


def context(manager: Any) -> Any:
    is_manager = hasattr(type(manager), "__enter__") and hasattr(type(manager), "__exit__")
    return _Context(manager) if is_manager else manager


# Python's own protocols, for what no hook sees: `if`, unpacking, formatting and the like.


def _attribute_of_lazy(lazy: Lazy, name: str) -> Any:
    real, session = settled(lazy), lazy._session
    if real is not lazy:
        return getattr(real, name)
    match name:
        case "dtype" | "itemsize":
            return lazy._node.dtype if name == "dtype" else lazy._node.dtype.itemsize
        case "shape" | "size":
            return shape_of(lazy) if name == "shape" else math.prod(shape_of(lazy))
        case "ndim":
            return ndim_of(lazy)
        case "device" | "__array_namespace__" | "__array_priority__":
            return getattr(np.ones(1, lazy._node.dtype), name)
    method = getattr(lazy.__class__, name, None)
    if method is None and not name.startswith("__array"):
        raise AttributeError(f"'numpy.{lazy.__class__.__name__}' object has no attribute '{name}'")
    if name in _idioms.METHODS:
        return types.MethodType(_calls.array_method(name), lazy)
    if name in ("T", "real", "imag") and _records(session, lazy):
        try:
            return (
                _idioms.transpose(session, lazy)
                if name == "T"
                else _idioms.part(session, lazy, name)
            )
        except FAILURES:
            pass
    return _in_python(session, getattr, f"`.{name}` is not fused", lazy, name)


def _iterate_over_lazy(lazy: Lazy) -> Iterator[Any]:
    if settled(lazy) is lazy and ndim_of(lazy) > 1 and len(lazy) <= _indexing.SHORT_AXIS:
        return (getitem(lazy, it) for it in range(len(lazy)))
    elements: Iterator[Any] = iter(escape(lazy))
    return elements


def _length_of_lazy(lazy: Lazy) -> int:
    return shape_of(lazy)[0] if settled(lazy) is lazy and ndim_of(lazy) else len(escape(lazy))


def _complete() -> None:
    def give(name: str, method: Any) -> None:
        setattr(Lazy, f"__{name}__", method)

    for name in _FUNCTIONS.keys() - _ufuncs.UNARY.keys():
        give(name, lambda self, other, name=name: binary(name, self, other))
    for name in _UPDATES:
        give(f"r{name}", lambda self, other, name=name: binary(name, other, self))
        give(f"i{name}", lambda self, other, name=name: update(name, self, other))
        setattr(
            _Updated, f"__i{name}__", lambda self, other, name=name: update(name, self.value, other)
        )
    for name in _ufuncs.UNARY:
        give(name, functools.partialmethod(lambda self, name: unary(name, self), name))
    readers: list[Any] = [
        bool,
        float,
        int,
        complex,
        operator.index,
        repr,
        str,
        format,
        hash,
        operator.contains,
    ]
    for function in readers:
        give(
            function.__name__, lambda self, *rest, function=function: function(escape(self), *rest)
        )
    give(
        "array",
        lambda self, *given, **named: np.array(escape(self), *given, **{"copy": None} | named),
    )
    give(
        "array_ufunc",
        lambda self, ufunc, method, *given, **named: prepare(
            ufunc if method == "__call__" else getattr(ufunc, method), *given, **named
        )(),
    )
    give("getattr", _attribute_of_lazy)
    give("getitem", getitem)
    give("setitem", setitem)
    give("iter", _iterate_over_lazy)
    give("len", _length_of_lazy)


_complete()
