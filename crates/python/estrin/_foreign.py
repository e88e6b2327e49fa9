"""Calls that `jit` cannot see into, and which arrays each of them might write to."""

import contextvars
import enum
import functools
import re
import sys
import types
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from . import _costs
from ._classes import CONTAINERS, SCALARS
from ._holders import may_hold
from ._native import Lazy, is_large, package_of
from ._run import Run

# Looking at one of these runs no code of the user's.
_INERT = (
    type, types.ModuleType, slice, np.dtype, np.generic, np.errstate, np.finfo, np.iinfo,
    np.random.Generator, np.random.RandomState, enum.Enum, re.Pattern, BaseException,
    warnings.catch_warnings, contextvars.ContextVar, contextvars.Token, types.GenericAlias,
    types.UnionType, type(np.s_), type(np.empty(0).flags),
)  # fmt: skip
# Their functions touch nothing but their arguments. `ctypes` takes an array by its address.
_LIBRARIES = sys.stdlib_module_names - {"ctypes", "_ctypes"} | {"numpy", __package__}
# NumPy's functions and methods that write to their first argument, besides special methods.
_WRITERS = frozenset(
    """copyto put place putmask fill_diagonal put_along_axis nan_to_num at shuffle sort partition
    fill resize setfield byteswap nditer nested_iters _place _copyto""".split()
)
_METHODS = (types.BuiltinMethodType, types.MethodType, types.MethodWrapperType)
_MEMOIZED = type(functools.cache(len))
_LONGEST_SEQUENCE = 64


def is_inert(thing: Any, depth: int = 3) -> bool:
    """Whether a library that is given it can reach no code of the user's."""
    kind = type(thing)
    if kind in SCALARS or kind is Lazy:
        return True
    if kind is np.ndarray:
        return not thing.dtype.hasobject
    if kind in CONTAINERS:
        items = thing.values() if kind is dict else thing
        if SCALARS.issuperset(map(type, items)):
            return True
        is_short = depth > 0 and len(items) < _LONGEST_SEQUENCE
        return is_short and all(is_inert(it, depth - 1) for it in items)
    if kind is np.ufunc:
        # One that `np.frompyfunc` has made has a loop for objects alone.
        return bool(thing.ntypes != 1 or "O" not in thing.types[0])
    return issubclass(kind, _INERT) or kind.__name__ == "PyCapsule" or kind.__module__ == "typing"


def find_package(function: Any) -> tuple[str, bool]:
    """What `package_of` remembers, and whether that is a library."""
    package = _package(function)
    return package, is_library(package)


def _package(function: Any) -> str:
    kind = type(function)
    if kind is types.FunctionType:
        package = _top(function.__module__)
        # `functools.wraps` gives a wrapper the module of another function.
        return _top(function.__globals__.get("__name__")) if package in _LIBRARIES else package
    if kind is np.ufunc:
        return "numpy" if is_inert(function) else ""
    if kind in _METHODS and (owner := function.__self__) is not None:
        if not isinstance(owner, types.ModuleType):
            function = owner if isinstance(owner, type) else type(owner)
    elif kind in (types.MethodDescriptorType, types.WrapperDescriptorType):
        function = function.__objclass__
    return _top(getattr(function, "__module__", None))


def _top(module: Any) -> str:
    return module.partition(".")[0] if type(module) is str else ""


def is_library(package: str) -> bool:
    return package in _LIBRARIES


def before_operator(run: Run, operands: tuple[Any, ...], writes: bool) -> None:
    """On real operands. If it `writes`, that is to the first."""
    if not all(map(is_inert, operands)):
        run.before_foreign_code()
    elif writes and type(operands[0]) is np.ndarray:
        run.protect(operands[:1])


def call(
    run: Run,
    function: Any,
    arguments: tuple[Any, ...],
    keywords: dict[str, Any],
    reason: str | None = None,
) -> Callable[[], Any]:
    """The call, on real arrays, once it is safe to make."""
    run.saving -= _costs.SLOW_HOOK
    if run.notes is not None and reason and is_large(run, (*arguments, *keywords.values())):
        name = getattr(function, "__name__", type(function).__name__)
        run.note(f"NumPy: `{name}`, since {reason}")
    if run.is_in_use:
        function, arguments, keywords = _escaped(run, function, arguments, keywords)
    if run.reads_exposed or run.cells:
        _protect(run, function, arguments, keywords)
    run.before_any_call()
    return functools.partial(function, *arguments, **keywords)


def _escaped(run: Run, function: Any, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    owner = function.__self__ if type(function) is types.BuiltinMethodType else function
    # These look at none of a container's items, of which there may be very many.
    only_adds = type(owner) in (list, set) and function.__name__ in ("append", "add")
    if may_hold(type(owner)) and not (only_adds and id(owner) not in run.owned):
        return run.escape((function, arguments, keywords))
    if keywords:
        return function, *run.escape((arguments, keywords))
    return function, run.escape(arguments), keywords


def _protect(run: Run, function: Any, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> None:
    owner = function.__self__ if type(function) in _METHODS else None
    if owner is not None and type(owner) not in CONTAINERS:
        arguments = (owner, *arguments)
    given = (*arguments, *keywords.values())
    if type(function) is _MEMOIZED:
        # A function that is worth memoizing has no effects, and no array can be its argument.
        return
    package = package_of(function)
    if not is_library(package) or not all(map(is_inert, given)):
        run.before_foreign_code()
    elif _arrays(given) and (written := _written(function, package, arguments, keywords)):
        run.protect(written)


def _written(
    function: Any, package: str, arguments: tuple[Any, ...], keywords: dict[str, Any]
) -> list[Any]:
    """Any argument might be an `out`, but for the first of most of NumPy's functions."""
    if getattr(function, "__self__", None) is sys.modules["builtins"]:
        return []
    given = [it for it in arguments if not isinstance(it, types.ModuleType | np.ufunc)]
    name = getattr(function, "__name__", "")
    # `np.median` has the option `overwrite_input`.
    may_overwrite = any(it is True for it in given) or any("overwrite" in it for it in keywords)
    if package == "numpy" and not (name in _WRITERS or name.startswith("__") or may_overwrite):
        del given[: getattr(function, "nin", 1)]
    return _arrays([*given, *keywords.values()])


def _arrays(things: Sequence[Any], depth: int = 3) -> list[Any]:
    arrays = []
    for thing in things:
        if type(thing) is np.ndarray:
            arrays.append(thing)
        elif type(thing) in (tuple, list) and depth and len(thing) < _LONGEST_SEQUENCE:
            arrays += _arrays(thing, depth - 1)
    return arrays
