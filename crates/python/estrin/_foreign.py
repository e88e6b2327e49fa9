"""Calls that `jit` cannot see into, and which arrays each of them might write to."""

import contextvars
import enum
import functools
import re
import sys
import types
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ._lazy import Lazy
from ._operations import NUMBERS, is_large
from ._session import Session

SCALARS = NUMBERS | {str, bytes, type(None), type(...), range, slice}
CONTAINERS = frozenset(
    {tuple, list, dict, set, frozenset, type({}.keys()), type({}.values()), type({}.items())}
)

# Looking at one of these runs no code of the user's.
_INERT = (
    type, types.ModuleType, np.dtype, np.generic, np.ufunc, np.errstate, np.finfo, np.iinfo,
    np.random.Generator, np.random.RandomState, enum.Enum, re.Pattern, BaseException,
    warnings.catch_warnings, contextvars.ContextVar, contextvars.Token,
)  # fmt: skip
# NumPy's functions and methods that write to their first argument.
_WRITERS = frozenset(
    """copyto put place putmask fill_diagonal put_along_axis nan_to_num at shuffle sort partition
    fill resize setfield byteswap nditer nested_iters _place __setitem__ __setstate__""".split()
)
_MEMOIZED = type(functools.cache(len))


def is_inert(thing: Any) -> bool:
    kind = type(thing)
    if kind in SCALARS or kind is np.ndarray or kind is Lazy:
        return True
    if kind in CONTAINERS:
        items = thing.values() if kind is dict else thing
        return SCALARS.issuperset(map(type, items)) or (
            len(items) < 64 and all(map(_is_inert_item, items))
        )
    return isinstance(thing, _INERT) or kind.__name__ == "PyCapsule"


def _is_inert_item(item: Any) -> bool:
    """A list may hold itself, so only tuples are followed further."""
    return SCALARS.issuperset(map(type, item)) if type(item) in (list, dict) else is_inert(item)


def package_of(function: Any) -> str:
    owner = getattr(function, "__self__", None)
    if owner is not None and not isinstance(owner, types.ModuleType):
        function = owner if isinstance(owner, type) else type(owner)
    if type(function) is np.ufunc:
        return "numpy"
    return str(getattr(function, "__module__", None) or "").partition(".")[0]


def is_library(package: str) -> bool:
    """Its functions touch nothing but their arguments."""
    return package in ("numpy", __package__) or package in sys.stdlib_module_names


def call(
    session: Session,
    function: Any,
    arguments: tuple[Any, ...],
    keywords: dict[str, Any],
    reason: str,
) -> Callable[[], Any]:
    """The call, on real arrays, once it is safe to make."""
    if (
        session.notes is not None
        and reason
        and any(is_large(session, it) for it in (*arguments, *keywords.values()))
    ):
        session.note(
            f"NumPy: `{getattr(function, '__name__', type(function).__name__)}`, since {reason}"
        )
    function, arguments, keywords = session.escape((function, arguments, keywords))
    owner = (
        getattr(function, "__self__", None)
        if type(function) in (types.BuiltinMethodType, types.MethodType)
        else None
    )
    given = (
        *([] if owner is None or type(owner) in CONTAINERS else [owner]),
        *arguments,
        *keywords.values(),
    )
    package = package_of(function)
    is_exception = isinstance(function, type) and issubclass(function, BaseException)
    # A function that is worth memoizing has no effects.
    if (
        type(function) is _MEMOIZED
        or is_exception
        or (is_library(package) and all(map(is_inert, given)))
    ):
        if session.reads_exposed and (
            written := list(_written(function, package, given, keywords))
        ):
            session.protect(written)
        session.after_any_call()
    else:
        session.before_foreign_code()
    return functools.partial(function, *arguments, **keywords)


def _written(
    function: Any, package: str, given: tuple[Any, ...], keywords: dict[str, Any]
) -> Iterator[Any]:
    """Any argument might be an `out`, but for the first of one of NumPy's."""
    given = tuple(it for it in given if not isinstance(it, types.ModuleType | np.ufunc))
    overwrites = any(name.startswith("overwrite") for name in keywords)
    if package == "numpy" and getattr(function, "__name__", "") not in _WRITERS and not overwrites:
        is_positional = len(given) > len(keywords)
        given = given[getattr(function, "nin", 1) * is_positional :]
    elif package == "builtins" and getattr(function, "__self__", None) is sys.modules["builtins"]:
        return
    for it in given:
        for item in it if type(it) in (tuple, list) and len(it) < 64 else (it,):
            if type(item) is np.ndarray:
                yield item
