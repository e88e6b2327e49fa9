"""What a call from rewritten code becomes: a recorded operation, a twin, or a foreign call."""

import builtins
import functools
import itertools
import operator
import sys
import types
import typing
from collections.abc import Callable
from typing import Any

import numpy as np

from . import _foreign, _idioms, _rewriting, _ufuncs
from ._foreign import CONTAINERS
from ._lazy import Lazy, settled
from ._nodes import Unfusable
from ._operations import is_large
from ._session import Session, this_thread

Prepared = Callable[[], Any]

# After one of these, NumPy does the operation, and raises its own exception if it has one.
FAILURES = (Unfusable, TypeError, ValueError, IndexError, OverflowError, AttributeError)

tick = itertools.count().__next__

# A twin takes more of the C stack than its function, so deep recursion goes on without twins.
_DEEPEST = 200
_DISPATCHER = type(np.sum)
_KEEPERS = frozenset(
    "append extend insert pop get items values keys update setdefault copy".split()
)

# By `id`: builtins that need to know of lazy arrays. Each gives its result, or `NotImplemented`.
BUILTINS: dict[int, Callable[..., Any]] = {}


def prepare(function: Any, /, *arguments: Any, **keywords: Any) -> Prepared:
    """What finishes the call, with no frame of ours between the caller and the callee."""
    tick()
    kind = type(function)
    if kind is types.MethodType:
        return _prepare_method(function, arguments, keywords)
    session = this_thread.session
    if session is None:
        lazy = next((it for it in arguments if type(it) is Lazy), None)
        if lazy is not None:
            arguments, keywords = lazy._session.escape((arguments, keywords))
        return functools.partial(function, *arguments, **keywords)
    if kind is functools.partial:
        return prepare(function.func, *function.args, *arguments, **function.keywords | keywords)
    if (builtin := BUILTINS.get(id(function))) is not None:
        if (result := builtin(session, *arguments, **keywords)) is not NotImplemented:
            return [result].pop

    reason, owner = (
        "it is compiled code",
        function.__self__ if kind is types.BuiltinMethodType else None,
    )
    if (
        type(owner) in CONTAINERS
        and function.__name__ in _KEEPERS
        and _keeps_lazy(session, function, arguments)
    ):
        return functools.partial(function, *arguments, **keywords)
    is_worthwhile = is_large(session, (owner, *arguments, *keywords.values()))
    handler = _handler(function, kind, owner)
    if (
        handler is not None
        and (is_worthwhile or id(function) in _idioms.CREATORS)
        and session.may_fuse()
    ):
        try:
            result = handler(session, *map(settled, arguments), **keywords)
            if result is not NotImplemented:
                return [result].pop
            return _foreign.call(session, function, arguments, keywords, "")
        except FAILURES as error:
            reason = str(error) if isinstance(error, Unfusable) else "these arguments are not fused"

    body = _body(function, kind, arguments, keywords)
    if type(body) is types.FunctionType and _is_worth_seeing(session, body, is_worthwhile):
        twin = _rewriting.twin(body)
        if not isinstance(twin, str):
            return functools.partial(twin, *arguments, **keywords)
        reason = twin
    elif type(method := getattr(kind, "__call__", None)) is types.FunctionType:  # noqa: B004
        return prepare(method, function, *arguments, **keywords)
    elif kind is type and (made := _instantiate(function, arguments, keywords)) is not None:
        return made
    return _foreign.call(session, function, arguments, keywords, reason)


def enter(session: Session, function: Any, arguments: Any, keywords: Any) -> Prepared:
    """The call of a jitted function, which is looked into whatever its arguments."""
    if type(function) is types.MethodType:
        function, arguments = function.__func__, (function.__self__, *arguments)
    if type(function) is not types.FunctionType or _is_deep():
        return prepare(function, *arguments, **keywords)
    twin = _rewriting.twin(function)
    if isinstance(twin, str):
        session.note(f"NumPy: all of `{function.__name__}`, since {twin}")
        return _foreign.call(session, function, arguments, keywords, "")
    return functools.partial(twin, *arguments, **keywords)


def _prepare_method(
    method: types.MethodType, arguments: tuple[Any, ...], keywords: dict[str, Any]
) -> Prepared:
    function, owner = method.__func__, method.__self__
    name, session = getattr(function, "array_method", None), this_thread.session
    if name is None:
        return prepare(function, owner, *arguments, **keywords)
    reason = "NumPy's state forbids it"
    if settled(owner) is not owner:
        return prepare(getattr(settled(owner), name), *arguments, **keywords)
    if session is not None and session.may_fuse():
        try:
            return [_idioms.METHODS[name](session, owner, *map(settled, arguments), **keywords)].pop
        except FAILURES as error:
            reason = str(error) if isinstance(error, Unfusable) else "these arguments are not fused"
    session = typing.cast(Lazy, owner)._session
    session.note(f"NumPy: `{name}`, since {reason}")
    return _foreign.call(session, getattr(session.escape(owner), name), arguments, keywords, "")


@functools.cache
def array_method(name: str) -> Callable[..., Any]:
    """What a lazy array binds in place of the real method."""

    def method(lazy: Lazy, /, *arguments: Any, **keywords: Any) -> Any:
        return prepare(types.MethodType(method, lazy), *arguments, **keywords)()

    method.__name__ = method.__dict__["array_method"] = name
    return method


def _handler(function: Any, kind: type, owner: Any) -> Callable[..., Any] | None:
    if kind is np.ufunc:
        return lambda session, *given, **named: _idioms.call_ufunc(
            session, function, *given, **named
        )
    if type(owner) is np.ndarray:
        found = _idioms.METHODS.get(function.__name__)
    elif type(owner) is np.ufunc:
        found = _idioms.reduce_ufunc if function.__name__ == "reduce" else None
    else:
        return _idioms.FUNCTIONS.get(id(function))
    return found and (lambda session, *given, **named: found(session, owner, *given, **named))


def _body(function: Any, kind: type, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    """The Python function that the call comes to. NumPy first lets other arrays take over."""
    if kind is not _DISPATCHER:
        return function
    given = (*arguments, *keywords.values())
    nested = (
        it for items in given if type(items) in (tuple, list) and len(items) < 64 for it in items
    )
    overrides = any(
        type(it) is not np.ndarray and hasattr(type(it), "__array_function__")
        for it in (*given, *nested)
    )
    return None if overrides or "like" in keywords else getattr(function, "_implementation", None)


def _is_worth_seeing(
    session: Session, function: types.FunctionType, has_large_argument: bool
) -> bool:
    package = _foreign.package_of(function)
    if _foreign.is_library(package) and not (package == "numpy" and has_large_argument):
        return False
    is_near = package == session.package or _rewriting.is_rewritten(function.__code__)
    return (has_large_argument or bool(session.live) or is_near) and not _is_deep()


def _is_deep() -> bool:
    try:
        sys._getframe(_DEEPEST)
    except ValueError:
        return False
    return True


def _instantiate(
    kind: Any, arguments: tuple[Any, ...], keywords: dict[str, Any]
) -> Prepared | None:
    is_plain = kind.__new__ is object.__new__ and type(kind.__init__) is types.FunctionType
    if not is_plain or _foreign.is_library(_foreign.package_of(kind)):
        return None
    instance = object.__new__(kind)
    prepare(kind.__init__, instance, *arguments, **keywords)()
    return [instance].pop


def _keeps_lazy(session: Session, method: Any, arguments: tuple[Any, ...]) -> bool:
    """Whether a container's method may be given lazy arrays, or gives them back."""
    if method.__name__ in ("append", "extend", "insert", "update", "setdefault"):
        takes_items = method.__name__ not in ("extend", "update") or all(
            type(it) in CONTAINERS for it in arguments
        )
        return id(method.__self__) in session.owned and takes_items
    return True


def _hooks() -> Any:
    return sys.modules[f"{__package__}._hooks"]


def _builtin(*functions: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    def register(handler: Callable[..., Any]) -> Callable[..., Any]:
        BUILTINS.update((id(it), functools.partial(handler, it)) for it in functions)
        return handler

    return register


@_builtin(isinstance, issubclass, callable, hasattr, typing.cast)
def _harmless(function: Any, session: Session, *arguments: Any, **keywords: Any) -> Any:
    """None of these needs an array's values."""
    if function is hasattr and arguments and type(arguments[0]) is Lazy:
        return hasattr(arguments[0].__class__, *arguments[1:])
    if function is isinstance and len(arguments) == 2 and type(arguments[0]) is Lazy:
        real = arguments[0]._node.dtype.type(0) if arguments[0]._is_scalar else np.empty(0)
        return isinstance(real, arguments[1])
    return function(*arguments, **keywords)


@_builtin(len)
def _length(function: Any, session: Session, *arguments: Any) -> Any:
    is_known = len(arguments) == 1 and (
        type(arguments[0]) in CONTAINERS or type(arguments[0]) is Lazy
    )
    return len(*arguments) if is_known else NotImplemented


@_builtin(type)
def _type(function: Any, session: Session, *arguments: Any, **keywords: Any) -> Any:
    if len(arguments) != 1:
        return NotImplemented
    return arguments[0].__class__ if type(arguments[0]) is Lazy else type(arguments[0])


@_builtin(getattr)
def _getattr(function: Any, session: Session, thing: Any, name: str, *default: Any) -> Any:
    try:
        return getattr(_hooks().attributes(thing), name)
    except AttributeError:
        if not default:
            raise
        return default[0]


@_builtin(tuple, list, dict, zip, enumerate, reversed, iter)
def _gather(function: Any, session: Session, *arguments: Any, **keywords: Any) -> Any:
    """These only hold their items, so the items may stay lazy."""
    is_seen = (
        type(it) in CONTAINERS
        or type(it) in (Lazy, np.ndarray, int, range)
        or session.may_yield_lazy(it)
        for it in arguments
    )
    if not all(is_seen):
        return NotImplemented
    result = function(*arguments, **keywords)
    if function is not tuple and not any(result is it for it in arguments):
        session.own(result)
    return result


@_builtin(map)
def _map(function: Any, session: Session, *arguments: Any, **keywords: Any) -> Any:
    if keywords or len(arguments) < 2 or not any(is_large(session, it) for it in arguments[1:]):
        return NotImplemented
    applied = arguments[0]
    result = map(lambda *items: prepare(applied, *items)(), *map(_hooks().iterate, arguments[1:]))
    session.own(result)
    return result


@_builtin(sum, functools.reduce)
def _fold(function: Any, session: Session, *arguments: Any, **keywords: Any) -> Any:
    given: Any
    step, given = (
        (operator.add, (*arguments, 0)[:2]) if function is sum else (arguments[0], arguments[1:])
    )
    if (
        keywords
        or not given
        or not (type(given[0]) in (list, tuple) or session.may_yield_lazy(given[0]))
    ):
        return NotImplemented
    # Python's own sum of numbers is more accurate than a loop.
    items = list(given[0])
    if function is sum and not any(is_large(session, it) for it in (*items[:32], *given[1:])):
        return _foreign.call(session, sum, (items, *given[1:]), {}, "")()
    return functools.reduce(lambda total, item: prepare(step, total, item)(), items, *given[1:])


def _operator(name: str) -> Callable[..., Any]:
    def handler(session: Session, *operands: Any, **keywords: Any) -> Any:
        if keywords or len(operands) != (1 if name in _ufuncs.UNARY else 2):
            return NotImplemented
        return (_hooks().unary if len(operands) == 1 else _hooks().binary)(name, *operands)

    return handler


BUILTINS.update((id(_ufuncs.python_operator(name)), _operator(name)) for name in _ufuncs.OPERATORS)
BUILTINS.update({id(builtins.abs): _operator("abs"), id(builtins.pow): _operator("pow")})
