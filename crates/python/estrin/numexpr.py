"""A drop-in for numexpr, with its keywords, its types and its exceptions.

>>> import estrin.numexpr as ne
>>> ne.evaluate("sum(2 * x)", {"x": np.array([100, 200], np.uint8)})
array(600, dtype=int32)
"""

import contextvars
import functools
import os
import sys
import weakref
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from . import _api
from ._numexpr_stages import Stage, stage
from ._numexpr_terms import Expression

__all__ = ["evaluate", "re_evaluate", "set_num_threads", "validate"]

_Scope = Mapping[str, Any] | None

# The keywords that have a fixed set of values.
_CHOICES: dict[str, tuple[Any, ...]] = {
    "optimization": ("none", "moderate", "aggressive"),
    "truediv": (False, True, "auto"),
    "order": tuple("CFAKcfak"),
    "casting": ("no", "equiv", "safe", "same_kind", "unsafe"),
}


class _Call(NamedTuple):
    """All of a call but its variables."""

    expression: Expression
    optimization: str
    order: str
    casting: str


# The last call in this thread or task, and its output, which must not be kept alive.
_last: contextvars.ContextVar[tuple[_Call, weakref.ref[Any] | None]]
_last = contextvars.ContextVar("last expression")


def evaluate(
    ex: str,
    local_dict: _Scope = None,
    global_dict: _Scope = None,
    out: Any = None,
    order: str = "K",
    casting: str = "same_kind",
    sanitize: bool | None = None,
    _frame_depth: int = 3,
    disable_cache: bool = False,
    **kwargs: Any,
) -> Any:
    """Computes an expression of the variables in the two dicts: by default, the caller's.

    `out`, `order` and `casting` are a ufunc's. `optimization` decides the type of a power with a
    constant exponent. `truediv` changes nothing. The text is never run as Python, so `sanitize`
    decides only which exception a forbidden character raises. With `disable_cache`, the call is
    not remembered for `re_evaluate`.
    """
    call = _parse(ex, order, casting, _sanitizes(sanitize), **kwargs)
    run, arrays = _bind(call, local_dict, global_dict, _frame_depth - 1)
    if not disable_cache:
        _remember(call, out)
    return run(arrays, out, order, casting)


def validate(
    ex: str,
    local_dict: _Scope = None,
    global_dict: _Scope = None,
    out: Any = None,
    order: str = "K",
    casting: str = "safe",
    _frame_depth: int = 2,
    sanitize: bool | None = None,
    **kwargs: Any,
) -> Exception | None:
    """Gives the exception of a faulty expression. A sound one is ready for `re_evaluate`."""
    try:
        call = _parse(ex, order, casting, _sanitizes(sanitize), **kwargs)
        _bind(call, local_dict, global_dict, _frame_depth)
        _remember(call, out)
    except Exception as error:
        return error
    return None


def re_evaluate(
    local_dict: _Scope = None, global_dict: _Scope = None, _frame_depth: int = 2
) -> Any:
    """Repeats this thread's last `evaluate` or `validate`, on the variables as they are now."""
    last = _last.get(None)
    if last is None:
        raise RuntimeError("there is nothing to repeat: call `evaluate` or `validate` first")
    call, out = last
    run, arrays = _bind(call, local_dict, global_dict, _frame_depth)
    return run(arrays, out and out(), call.order, call.casting)


def set_num_threads(nthreads: int) -> int:
    """As `estrin.set_num_threads`, but the earlier limit is always a number."""
    return _api.set_num_threads(nthreads) or os.cpu_count() or 1


def _sanitizes(sanitize: bool | None) -> bool:
    return os.environ.get("NUMEXPR_SANITIZE") != "0" if sanitize is None else bool(sanitize)


def _remember(call: _Call, out: Any) -> None:
    _last.set((call, None if out is None else weakref.ref(out)))


@functools.lru_cache(maxsize=256)
def _parse(text: str, order: str, casting: str, sanitizes: bool, /, **options: Any) -> _Call:
    if not isinstance(text, str):
        raise ValueError(f"an expression is a string, not {text!r}")
    for name, value in {"order": order, "casting": casting, **options}.items():
        if name not in _CHOICES:
            raise ValueError(f"there is no keyword argument {name!r}")
        if value not in _CHOICES[name]:
            raise ValueError(f"{name!r} must be one of {_CHOICES[name]}, not {value!r}")
    return _Call(
        Expression(text, sanitizes), options.get("optimization", "aggressive"), order, casting
    )


def _bind(call: _Call, near: _Scope, far: _Scope, depth: int) -> tuple[Stage, list[Any]]:
    """`depth` counts the frames from this one to the one whose variables are meant."""
    if near is None:
        near = sys._getframe(depth).f_locals
    arrays = []
    for name in call.expression.names:
        try:
            value = near[name]
        except KeyError:
            value = (sys._getframe(depth).f_globals if far is None else far)[name]
        arrays.append(np.asarray(value))
    return _compile(call, *[it.dtype for it in arrays]), arrays


@functools.lru_cache(maxsize=256)
def _compile(call: _Call, *dtypes: np.dtype[Any]) -> Stage:
    return stage(call.expression.typed(dtypes, call.optimization, call.casting))
