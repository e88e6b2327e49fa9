"""`estrin.jit`: any function, with what it does to large arrays fused."""

import copy
import functools
import sys
import types
from collections.abc import Callable, Hashable
from typing import Any

import numpy as np

from . import _calls, _foreign, _hooks, _tree
from ._native import Program
from ._plan import Settings
from ._session import Session, this_thread

# Roughly what one hook costs, in nanoseconds.
_HOOK = 400
_MAX_KINDS = 256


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
        # For each kind of call that gained nothing: how many such calls have been plain since.
        self._plain_calls: dict[Hashable, int] = {}

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        kind = _kind((*arguments, *keywords.values()) if keywords else arguments)
        count = self._plain_calls.get(kind)
        if count is not None:
            self._plain_calls[kind] = count = count + (count > 0)
            # The data may have changed, so it looks again, ever more seldom.
            if count < 256 or count & (count - 1):
                return self._function(*arguments, **keywords)
        start = _calls.tick()
        result, session = self._run(arguments, keywords, is_explained=False)
        if session.saving > _HOOK * (_calls.tick() - start) or self._settings.reproducible:
            self._plain_calls.pop(kind, None)
        elif count is None:
            if len(self._plain_calls) >= _MAX_KINDS:
                self._plain_calls.clear()
            # A kernel rounds otherwise than NumPy, so such calls do not go back and forth.
            self._plain_calls[kind] = 0 if session.kernels else 1
        return result

    def _run(self, arguments: Any, keywords: Any, is_explained: bool) -> tuple[Any, Session]:
        outer = this_thread.session
        package = _foreign.package_of(getattr(self._function, "__func__", self._function))
        session = this_thread.session = Session(self._settings, package, is_explained)
        try:
            return session.escape(
                _calls.enter(session, self._function, arguments, keywords)()
            ), session
        finally:
            this_thread.session = outer
            session.close()

    def explain(self, /, *arguments: Any, **keywords: Any) -> Explanation:
        """Calls the function, on copies of the arrays, and tells what was fused, and why."""
        leaves, form = _tree.flatten((arguments, keywords))
        copies = [copy.copy(it) if isinstance(it, np.ndarray) else it for it in leaves]
        given, named = _tree.rebuild(form, copies)
        session = self._run(given, named, is_explained=True)[1]
        nothing = f"no kernels: an operation needs {session.smallest} elements to be recorded"
        return Explanation(
            "\n".join([*(session.notes or ()), *([] if session.kernels else [nothing])])
        )

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        binds = (
            instance is not None
            and hasattr(self._function, "__get__")
            and type(self._function) is not types.MethodType
        )
        return _Bound(self, instance) if binds else self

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


def _kind(arguments: tuple[Any, ...]) -> Hashable:
    """Calls of one kind are likely to gain alike: their arrays are about as large."""
    kind: list[Any] = []
    for it in arguments:
        cls = type(it)
        if cls is np.ndarray:
            kind.append(it.size.bit_length())
        elif cls is int:
            kind.append(it.bit_length())
        elif cls in (tuple, list, dict) and it:
            first = next(iter(it.values() if cls is dict else it))
            kind.append(first.size.bit_length() if type(first) is np.ndarray else cls)
        else:
            kind.append(it if cls is str or cls is bool else cls)
    return tuple(kind)


def _within(session: Session, function: Jit, /, *arguments: Any, **keywords: Any) -> Any:
    """One jitted function that another calls joins its session, if the options are the same."""
    if function._settings != session.settings:
        return _foreign.call(session, function, arguments, keywords, "it has other options")()
    return _calls.enter(session, function._function, arguments, keywords)()


_calls.BUILTINS[id(Jit.__call__)] = _within
_calls.BUILTINS[id(_Bound.__call__)] = lambda session, bound, /, *given, **named: _hooks.prepare(
    bound.__func__, bound.__self__, *given, **named
)()
