"""The rarer cases of `prepare`, the hook that rewritten code makes its calls through."""

import functools
import types
from collections.abc import Callable
from typing import Any

import numpy as np

from . import _costs, _foreign
from ._classes import CONTAINERS
from ._native import class_attribute, finished, package_of, prepare
from ._run import Run

Arguments = tuple[Any, ...]
Keywords = dict[str, Any]
# It finishes a call, with no frame of ours between the caller and the callee.
Prepared = Callable[[], Any]

# By `id`: functions that need to know of lazy arrays, whatever their arguments. Each takes the run
# and the arguments, and gives a prepared call or `None`.
SPECIAL: dict[int, Callable[..., Prepared | None]] = {}
# The same for callable objects, by their class. Each takes the object after the run.
CALLERS: dict[type, Callable[..., Prepared]] = {}

_CALL_CLASS = vars(type)["__call__"]
# The methods of lists and dicts that put items in, and those that only hand them out.
_STORES = frozenset({"append", "extend", "insert", "update", "setdefault"})
_LOADS = frozenset({"pop", "get", "items", "values", "keys", "copy"})


def keeps_lazy(run: Run, method: Any, arguments: Arguments) -> bool:
    """Whether a container's method may be given lazy arrays, or gives them back."""
    name, container = method.__name__, method.__self__
    if type(container) is not list and arguments and name != "update":
        # A key is hashed, and could end up in a `KeyError`.
        if run.escape(arguments[0]) is not arguments[0]:
            return False
    if name in ("extend", "update") and not CONTAINERS.issuperset(map(type, arguments)):
        return False
    return name in _LOADS or (name in _STORES and run.owns(container))


def implementation(function: Any, arguments: Arguments, keywords: Keywords) -> Any:
    """The function behind one of NumPy's, unless an array of another class may take over."""
    given = [*arguments, *keywords.values()]
    kinds = set(map(type, given))
    for items in given:
        if type(items) in (tuple, list):
            kinds.update(map(type, items))
    overrides = any(hasattr(it, "__array_function__") for it in kinds - {np.ndarray})
    return None if overrides or "like" in keywords else getattr(function, "_implementation", None)


def call_object(run: Run, thing: Any, arguments: Arguments, keywords: Keywords) -> Prepared | None:
    """The call of what is not a function, or `None` if that is foreign."""
    kind = type(thing)
    run.saving -= _costs.SLOW_HOOK
    if kind is functools.partial:
        return prepare(thing.func, *thing.args, *arguments, **thing.keywords | keywords)
    if kind in CALLERS:
        return CALLERS[kind](run, thing, *arguments, **keywords)
    method = class_attribute(kind, "__call__")
    if method is _CALL_CLASS:
        return _instantiate(run, thing, arguments, keywords)
    if type(method) is types.FunctionType:
        return prepare(method, thing, *arguments, **keywords)
    return None


def _instantiate(run: Run, kind: Any, arguments: Arguments, keywords: Keywords) -> Prepared | None:
    """As `type.__call__`."""
    new, initialize = kind.__new__, class_attribute(kind, "__init__")
    if _foreign.is_library(package_of(kind)):
        return None
    if new is object.__new__ and type(initialize) is types.FunctionType:
        instance = new_instance(run, kind)
    elif type(new) is types.FunctionType:
        instance = prepare(new, kind, *arguments, **keywords)()
        if not type.__subclasscheck__(kind, type(instance)):
            return finished(instance)
        initialize = class_attribute(type(instance), "__init__")
    else:
        return None
    if type(initialize) is types.FunctionType:
        result = prepare(initialize, instance, *arguments, **keywords)()
    elif initialize is not object.__init__:
        bind = class_attribute(type(initialize), "__get__")
        method = initialize if bind is None else bind(initialize, run.escape(instance), kind)
        result = prepare(method, *arguments, **keywords)()
    else:
        result = None
    if result is not None:
        raise TypeError(f"__init__() should return None, not '{result.__class__.__name__}'")
    return finished(instance)


def new_instance(run: Run, kind: type) -> Any:
    """The run owns it, unless that would put off its finalizer."""
    instance: Any = object.__new__(kind)
    if class_attribute(kind, "__del__") is None:
        run.own_instance(instance)
    return instance
