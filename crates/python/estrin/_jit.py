"""`estrin.jit`: any function, with what it does to large arrays fused.

The function runs on every call, as its twin (`_rewriting`), whose operations go through `_hooks`.
These record nodes (`_nodes`) in lazy arrays (`_lazy`), and a `_run` computes them when it must.
"""

import copy
import functools
import itertools
import sys
import types
from collections.abc import Callable, Hashable, Iterable
from typing import Any

import numpy as np

from . import _builtins, _calls, _costs, _foreign, _protocols, _tree  # noqa: F401
from ._calls import Arguments, Keywords, Prepared
from ._native import Program
from ._plan import Settings
from ._run import Run, this_thread

_MAX_KINDS = 256
# The data may change, so a function that has gained nothing is tried again after so many calls.
_FIRST_RETRY = 256
# So many items of a container, or attributes of an object, tell the kind of a call.
_TELLING_ITEMS = 16


class Explanation(str):
    """What `explain` found: a line for each kernel, and for each operation that NumPy did."""

    def __repr__(self) -> str:
        return str(self)


class Jit:
    """A function that gives what the plain one gives, made by `jit`."""

    def __init__(self, function: Callable[..., Any], settings: Settings) -> None:
        if not callable(function):
            raise TypeError(f"jit takes a function, not {function!r}")
        Program.validate(settings)
        functools.update_wrapper(self, function, updated=())
        self._function, self._settings = function, settings
        self._package = _foreign.package_of(getattr(function, "__func__", function))
        # For each kind of call that gained nothing: how many such calls there have been, or 0 if
        # it is never to be tried again.
        self._plain_calls: dict[Hashable, int] = {}

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        kind = _kind((*arguments, *keywords.values()) if keywords else arguments)
        count = self._plain_calls.get(kind)
        if count:
            self._plain_calls[kind] = count = count + 1
        # A retry comes ever more seldom: at each power of two.
        is_plain = count is not None and (count < _FIRST_RETRY or count & (count - 1))
        if is_plain or _calls.is_deep():
            return self._function(*arguments, **keywords)
        run = Run(self._settings, self._package, is_explained=False)
        result = self._call_in(run, arguments, keywords)
        if _gains(run):
            self._plain_calls.pop(kind, None)
        elif count is None or run.kernels:
            if len(self._plain_calls) >= _MAX_KINDS:
                self._plain_calls.clear()
            # A kernel rounds otherwise than NumPy, so such calls do not go back and forth.
            self._plain_calls[kind] = 0 if run.kernels else 1
        return result

    def _call_in(self, run: Run, arguments: Arguments, keywords: Keywords) -> Any:
        outer, this_thread.run = this_thread.run, run
        try:
            return run.escape(_calls.enter(run, self._function, arguments, keywords)())
        finally:
            this_thread.run = outer
            run.close()

    def explain(self, /, *arguments: Any, **keywords: Any) -> Explanation:
        """Calls the function, on copies of the arrays, and tells what was fused, and what not."""
        leaves, form = _tree.flatten((arguments, keywords))
        copies = [copy.copy(it) if isinstance(it, np.ndarray) else it for it in leaves]
        run = Run(self._settings, self._package, is_explained=True)
        self._call_in(run, *_tree.rebuild(form, copies))
        lines = run.notes or [f"no kernels: it found no operation on {run.smallest} elements"]
        if not _gains(run):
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


def _gains(run: Run) -> bool:
    return run.saving > _costs.START or run.settings.reproducible


def _kind(arguments: Arguments) -> Hashable:
    """Calls of one kind are likely to gain alike: their arrays are about as large."""
    kind: list[Any] = []
    for it in arguments:
        cls = type(it)
        if cls is np.ndarray:
            kind.append(it.size.bit_length())
        elif cls is float:
            kind.append(cls)
        elif cls is int:
            kind.append(it.bit_length())
        elif cls is str or cls is bool:
            kind.append((it,))
        elif cls is tuple or cls is list or cls is dict:
            kind.append(_largest(it.values() if cls is dict else it))
        elif cls.__dictoffset__ and not isinstance(it, type):
            kind.append((cls, _largest(_attributes(it))))
        else:
            kind.append(cls)
    return tuple(kind)


def _attributes(thing: Any) -> Iterable[Any]:
    try:
        attributes: dict[str, Any] = object.__getattribute__(thing, "__dict__")
    except AttributeError:
        return ()
    return attributes.values()


def _largest(items: Iterable[Any]) -> int:
    """The order of magnitude of the largest array among the first items."""
    size = 0
    for it in list(itertools.islice(items, _TELLING_ITEMS)):
        if type(it) is np.ndarray and it.size > size:
            size = it.size
    return size.bit_length()


def _call_within(run: Run, function: Jit, /, *arguments: Any, **keywords: Any) -> Prepared:
    """One jitted function that another calls joins its run, if the options are the same."""
    if function._settings != run.settings:
        return _foreign.call(run, function, arguments, keywords, "it has other options")
    if _calls.is_deep() or not run.has_patience():
        return _foreign.call(run, function, arguments, keywords)
    return _calls.enter(run, function._function, arguments, keywords)


def _call_bound(run: Run, bound: _Bound, /, *arguments: Any, **keywords: Any) -> Prepared:
    return _call_within(run, bound.__func__, bound.__self__, *arguments, **keywords)


_calls.SPECIAL[id(Jit.__call__)] = _call_within
_calls.SPECIAL[id(_Bound.__call__)] = _call_bound
