"""`estrin.jit`: any function, with what it does to large arrays fused.

The function runs on every call, as its twin (`_rewriting`), whose operations go through `_hooks`.
These record nodes (`_nodes`) in lazy arrays (`_lazy`), and a `_run` computes them when it must.
"""

import copy
import functools
import sys
import types
from collections.abc import Callable
from typing import Any

import numpy as np

from . import _builtins, _calls, _protocols, _tree  # noqa: F401
from ._calls import Prepared
from ._native import Entry, Program, enter, foreign_call, is_deep, package_of
from ._plan import Settings
from ._run import Run


class Explanation(str):
    """What `explain` found: a line for each kernel, and for each operation that NumPy did."""

    def __repr__(self) -> str:
        return str(self)


class Jit(Entry):
    """A function that gives what the plain one gives, made by `jit`."""

    def __init__(self, function: Callable[..., Any], settings: Settings) -> None:
        if not callable(function):
            raise TypeError(f"jit takes a function, not {function!r}")
        Program.validate(settings)
        functools.update_wrapper(self, function, updated=())
        self._function, self._settings = function, settings
        self._package = package_of(getattr(function, "__func__", function))

    def explain(self, /, *arguments: Any, **keywords: Any) -> Explanation:
        """Calls the function, on copies of the arrays, and tells what was fused, and what not."""
        leaves, form = _tree.flatten((arguments, keywords))
        copies = [copy.copy(it) if isinstance(it, np.ndarray) else it for it in leaves]
        run = Run(self._settings, self._package, is_explained=True)
        self._call_in(run, self._function, *_tree.rebuild(form, copies))
        lines = run.notes or [f"no kernels: it found no operation on {run.smallest} elements"]
        if not run.gains():
            lines.append("too little is gained: after one such call, the plain function is called")
        return Explanation("\n".join(lines))

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        kind = type(self._function)
        binds = hasattr(kind, "__get__") and kind not in (types.MethodType, staticmethod)
        return _Bound(self, instance) if binds and instance is not None else self

    def __reduce__(self) -> Any:
        """By name if it has taken its function's, as a decorator does."""
        found: Any = sys.modules.get(self.__module__)
        for name in getattr(self, "__qualname__", "?").split("."):
            found = getattr(found, name, None)
        if found is self:
            return self.__dict__["__qualname__"]
        return restore, (self._function, tuple(self._settings))

    def __repr__(self) -> str:
        return f"<estrin.jit of {self._function!r}>"


class _Bound:
    """A method of an object, whose `explain` takes the same arguments as its call."""

    def __init__(self, function: Jit, instance: object) -> None:
        self.__func__, self.__self__ = function, instance
        self.__wrapped__ = types.MethodType(function._function, instance)

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        return self.__func__(self.__self__, *arguments, **keywords)

    def explain(self, /, *arguments: Any, **keywords: Any) -> Explanation:
        return self.__func__.explain(self.__self__, *arguments, **keywords)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.__dict__["__func__"], name)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Bound) and self.__wrapped__ == other.__wrapped__

    def __hash__(self) -> int:
        return hash(self.__wrapped__)

    def __reduce__(self) -> Any:
        return getattr, (self.__self__, self.__name__)


def restore(function: Callable[..., Any], settings: tuple[str, str, bool]) -> Jit:
    """Stored pickles name this function, so it stays where it is."""
    return Jit(function, Settings(*settings))


def _call_within(run: Run, function: Jit, /, *arguments: Any, **keywords: Any) -> Prepared:
    """One jitted function that another calls joins its run, if the options are the same."""
    if function._settings != run.settings:
        return foreign_call(run, function, arguments, keywords, "it has other options")
    if is_deep() or not run.has_patience():
        return foreign_call(run, function, arguments, keywords)
    return enter(run, function._function, arguments, keywords)


def _call_bound(run: Run, bound: _Bound, /, *arguments: Any, **keywords: Any) -> Prepared:
    return _call_within(run, bound.__func__, bound.__self__, *arguments, **keywords)


_calls.CALLERS |= {Jit: _call_within, _Bound: _call_bound}
