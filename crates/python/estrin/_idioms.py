"""The table of NumPy's functions and methods that `jit` records. `_idioms_*` fill it.

A *handler* takes the run and then the function's own arguments, of which one is lazy or large. If
it raises or gives `NotImplemented`, it has changed nothing, and NumPy does the call instead. Most
of NumPy's functions need no row: those written in Python are rewritten like any other code.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from ._lazy import Lazy
from ._native import Replayed
from ._nodes import Unfusable, supported

Handler = Callable[..., Any]

# By the function's `id`.
FUNCTIONS: dict[int, Handler] = {}
# Those that are recorded whatever their arguments, since they may make a large array.
CREATORS = frozenset({id(np.zeros), id(np.empty), id(np.ones), id(np.full)})
# By name. They take the array as their first argument.
METHODS: dict[str, Handler] = {}

# After one of these, NumPy does the operation, and raises its own exception if it has one.
FAILURES = (Unfusable, TypeError, ValueError, IndexError, OverflowError, AttributeError)

_USUAL_REASON = "these arguments are not fused"


def implements(*targets: Any) -> Callable[[Handler], Handler]:
    """A target is a function, or the name of an array's method."""

    def register(handler: Handler) -> Handler:
        for target in targets:
            if type(target) is str:
                METHODS[target] = handler
            else:
                FUNCTIONS[id(target)] = handler
        return handler

    return register


def replays(*targets: Any) -> Callable[[Handler], Handler]:
    """As `implements`, for a handler that looks at no element of its array and changes nothing.

    If its other arguments are options, it runs once for each kind of call. Later calls are given
    what it recorded then.
    """
    return lambda handler: implements(*targets)(Replayed(handler))


def require(condition: Any, reason: str = _USUAL_REASON) -> None:
    if not condition:
        raise Unfusable(reason)


def reason_of(failure: Exception) -> str:
    return str(failure) if isinstance(failure, Unfusable) else _USUAL_REASON


def as_dtype(given: Any) -> np.dtype[Any]:
    """`np.dtype` refuses a real array, but would take a lazy one's attribute."""
    require(type(given) is not Lazy)
    return supported(np.dtype(given))
