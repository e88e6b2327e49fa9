"""Which arrays a call that `jit` cannot see into might write to."""

import contextvars
import enum
import re
import sys
import types
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from ._classes import METHODS
from ._inspection import top_package
from ._native import package_of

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


def is_inert(thing: Any) -> bool:
    """Whether a library can reach no code of the user's through it. It is no array or container."""
    kind = type(thing)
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
        package = top_package(function.__module__)
        # `functools.wraps` gives a wrapper the module of another function.
        return (
            top_package(function.__globals__.get("__name__")) if package in _LIBRARIES else package
        )
    if kind is np.ufunc:
        return "numpy" if is_inert(function) else ""
    if kind in METHODS and (owner := function.__self__) is not None:
        if not isinstance(owner, types.ModuleType):
            function = owner if isinstance(owner, type) else type(owner)
    elif kind in (types.MethodDescriptorType, types.WrapperDescriptorType):
        function = function.__objclass__
    return top_package(getattr(function, "__module__", None))


def is_library(package: str) -> bool:
    return package in _LIBRARIES


def written(
    function: Any, owner: Any, arguments: tuple[Any, ...], keywords: dict[str, Any]
) -> list[Any]:
    """Any argument might be an `out`, but for the first of most of NumPy's functions."""
    if getattr(function, "__self__", None) is sys.modules["builtins"]:
        return []
    given = [it for it in arguments if not isinstance(it, types.ModuleType | np.ufunc)]
    if owner is not None and not isinstance(owner, np.ufunc):
        given.insert(0, owner)
    name = getattr(function, "__name__", "")
    # `np.median` has the option `overwrite_input`.
    may_overwrite = any(it is True for it in given) or any("overwrite" in it for it in keywords)
    may_write = name in _WRITERS or name.startswith("__") or may_overwrite
    if package_of(function) == "numpy" and not may_write:
        del given[: getattr(function, "nin", 1)]
    return _arrays([*given, *keywords.values()])


def _arrays(things: Sequence[Any], depth: int = 3) -> list[Any]:
    arrays = []
    for thing in things:
        if type(thing) is np.ndarray:
            arrays.append(thing)
        elif type(thing) in (tuple, list) and depth:
            arrays += _arrays(thing, depth - 1)
    return arrays
