"""What a call from rewritten code becomes: a recorded operation, a twin, or a foreign call."""

import functools
import sys
import types
from collections.abc import Callable
from typing import Any

import numpy as np

from . import _costs, _foreign, _idioms, _idioms_tables, _idioms_views, _rewriting  # noqa: F401
from ._holders import CONTAINERS
from ._idioms import FAILURES, Handler
from ._idioms_elementwise import call_ufunc
from ._idioms_reductions import reduce_ufunc
from ._lazy import Lazy, settled
from ._operations import any_is_large, is_large
from ._run import Run, this_thread

Arguments = tuple[Any, ...]
Keywords = dict[str, Any]
# It finishes a call, with no frame of ours between the caller and the callee.
Prepared = Callable[[], Any]

# By `id`: functions that need to know of lazy arrays, whatever their arguments. Each takes the run
# and the arguments, and gives a prepared call or `None`.
SPECIAL: dict[int, Callable[..., Prepared | None]] = {}

# A twin takes more of the C stack than its function, so deep recursion goes on without twins.
_DEEPEST = 200
_DISPATCHER = type(np.sum)
_COMPILED = frozenset({types.BuiltinFunctionType, np.ufunc, _DISPATCHER})
# The methods of lists and dicts that put items in, and those that only hand them out.
_STORES = frozenset({"append", "extend", "insert", "update", "setdefault"})
_LOADS = frozenset({"pop", "get", "items", "values", "keys", "copy"})


def prepare(function: Any, /, *arguments: Any, **keywords: Any) -> Prepared:
    kind, run = type(function), this_thread.run
    if kind is types.MethodType:
        if type(function.__self__) is Lazy:
            return _prepare_method(function.__self__, function.__name__, arguments, keywords)
        function, arguments = function.__func__, (function.__self__, *arguments)
        kind = type(function)
    if run is None:
        return functools.partial(function, *map(real, arguments), **keywords)
    if function is isinstance and arguments and type(arguments[0]) is not Lazy:
        # In real code, this is the commonest call by far.
        run.saving -= _costs.LOOKUP
        return functools.partial(function, *arguments, **keywords)
    run.saving -= _costs.CALL
    special = SPECIAL.get(id(function))
    if special is not None and (prepared := special(run, *arguments, **keywords)) is not None:
        return prepared
    if kind is functools.partial:
        return prepare(function.func, *function.args, *arguments, **function.keywords | keywords)

    owner = function.__self__ if kind is types.BuiltinMethodType else None
    if type(owner) in CONTAINERS and _keeps_lazy(run, function, arguments):
        return functools.partial(function, *arguments, **keywords)
    has_large = any_is_large(run, (*arguments, *keywords.values()) if keywords else arguments)
    has_large = has_large or (type(owner) is np.ndarray and is_large(run, owner))
    reason = ""
    if has_large or id(function) in _idioms.CREATORS:
        handler, first = _handler(function, kind, owner)
        if handler is not None and run.may_fuse():
            try:
                result = _handle(handler, run, (*first, *arguments), keywords)
            except FAILURES as error:
                reason = _idioms.reason_of(error)
            else:
                if result is NotImplemented:
                    return _foreign.call(run, function, arguments, keywords)
                return finished(result)
    return _look_into(run, function, arguments, keywords, has_large, reason)


def finished(result: Any) -> Prepared:
    """A call that has been made already."""
    return [result].pop


def real(thing: Any) -> Any:
    """For code that runs outside any run, as a generator that has escaped may."""
    return thing._run.escape(thing) if type(thing) is Lazy else thing


def _handler(function: Any, kind: type, owner: Any) -> tuple[Handler | None, Arguments]:
    """Also gives the arguments that go before the call's own."""
    if (handler := _idioms.FUNCTIONS.get(id(function))) is not None:
        return handler, ()
    if kind is np.ufunc:
        return call_ufunc, (function,)
    if type(owner) is np.ndarray:
        return _idioms.METHODS.get(function.__name__), (owner,)
    if type(owner) is np.ufunc and function.__name__ == "reduce":
        return reduce_ufunc, (owner,)
    return None, ()


def _handle(handler: Handler, run: Run, arguments: Arguments, keywords: Keywords) -> Any:
    if keywords:
        keywords = {name: settled(it) for name, it in keywords.items()}
    return handler(run, *map(settled, arguments), **keywords)


def _prepare_method(array: Lazy, name: str, arguments: Arguments, keywords: Keywords) -> Prepared:
    run = this_thread.run
    if run is not None and array._real is None and is_large(run, array) and run.may_fuse():
        run.saving -= _costs.CALL
        try:
            return finished(_handle(_idioms.METHODS[name], run, (array, *arguments), keywords))
        except FAILURES as error:
            run.note(f"NumPy: `{name}`, since {_idioms.reason_of(error)}")
        return _foreign.call(run, getattr(real(array), name), arguments, keywords)
    return prepare(getattr(real(array), name), *arguments, **keywords)


@functools.cache
def array_method(name: str) -> Callable[..., Any]:
    """What a lazy array binds in place of the real method."""

    def method(array: Lazy, /, *arguments: Any, **keywords: Any) -> Any:
        return _prepare_method(array, name, arguments, keywords)()

    method.__name__ = name
    return method


def _keeps_lazy(run: Run, method: Any, arguments: Arguments) -> bool:
    """Whether a container's method may be given lazy arrays, or gives them back."""
    name, container = method.__name__, method.__self__
    if type(container) is not list and arguments and type(arguments[0]) is Lazy:
        # As a key, it could end up in a `KeyError`.
        return False
    if name in ("extend", "update") and not CONTAINERS.issuperset(map(type, arguments)):
        return False
    return name in _LOADS or (name in _STORES and id(container) in run.owned)


def enter(run: Run, function: Any, arguments: Arguments, keywords: Keywords) -> Prepared:
    """The call of a jitted function, which is looked into whatever its arguments."""
    if type(function) is types.MethodType:
        function, arguments = function.__func__, (function.__self__, *arguments)
    if type(function) is not types.FunctionType:
        return prepare(function, *arguments, **keywords)
    twin = _rewriting.twin(function)
    if isinstance(twin, str):
        run.note(f"NumPy: all of `{function.__name__}`, since {twin}")
        return _foreign.call(run, function, arguments, keywords)
    return _call_twin(run, twin, arguments, keywords)


def _call_twin(run: Run, twin: Any, arguments: Arguments, keywords: Keywords) -> Prepared:
    run.callee = twin.__code__
    return functools.partial(twin, *arguments, **keywords)


def _look_into(
    run: Run, function: Any, arguments: Arguments, keywords: Keywords, has_large: bool, reason: str
) -> Prepared:
    """`reason` is why a handler has refused the call, if one has."""
    kind = type(function)
    body = function
    if kind is _DISPATCHER and has_large:
        body = _implementation(function, arguments, keywords)
    if type(body) is types.FunctionType:
        if _is_worth_seeing(run, body, has_large):
            twin = _rewriting.twin(body)
            if not isinstance(twin, str):
                return _call_twin(run, twin, arguments, keywords)
            reason = twin
    elif kind is type:
        if (prepared := _instantiate(run, function, arguments, keywords)) is not None:
            return prepared
    elif kind not in _COMPILED:
        if type(method := class_attribute(kind, "__call__")) is types.FunctionType:
            return prepare(method, function, *arguments, **keywords)
    return _foreign.call(run, function, arguments, keywords, reason or "jit does not see into it")


def _implementation(function: Any, arguments: Arguments, keywords: Keywords) -> Any:
    """The function behind one of NumPy's, unless an array of another class may take over."""
    given = [*arguments, *keywords.values()]
    kinds = set(map(type, given))
    for items in given:
        if type(items) in (tuple, list):
            kinds.update(map(type, items))
    overrides = any(hasattr(it, "__array_function__") for it in kinds - {np.ndarray})
    return None if overrides or "like" in keywords else getattr(function, "_implementation", None)


def _is_worth_seeing(run: Run, function: Any, has_large_argument: bool) -> bool:
    package = _foreign.package_of(function)
    if has_large_argument:
        is_promising = package == "numpy" or not _foreign.is_library(package)
    elif _foreign.is_library(package) or not run.has_patience():
        is_promising = False
    else:
        # A foreign call would have lazy arrays computed: to protect them, or for a closure.
        is_promising = package == run.package or run.reads_exposed or id(function) in run.owned
    return is_promising and not is_deep()


def is_deep() -> bool:
    try:
        sys._getframe(_DEEPEST)
    except ValueError:
        return False
    return True


def class_attribute(kind: type, name: str) -> Any:
    """As the class holds it, with no descriptor applied; or `None`."""
    for base in kind.__mro__:
        if name in (attributes := base.__dict__):
            return attributes[name]
    return None


def _instantiate(run: Run, kind: Any, arguments: Arguments, keywords: Keywords) -> Prepared | None:
    if kind.__new__ is not object.__new__ or _foreign.is_library(_foreign.package_of(kind)):
        return None
    initialize = class_attribute(kind, "__init__")
    if type(initialize) is not types.FunctionType:
        return None
    instance = object.__new__(kind)
    result = prepare(initialize, instance, *arguments, **keywords)()
    if result is not None:
        raise TypeError(f"__init__() should return None, not '{result.__class__.__name__}'")
    return finished(instance)
