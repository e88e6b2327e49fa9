"""Real arrays in place of the lazy ones that the native search has found in what escapes."""

import contextlib
import functools
import operator
import types
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from ._classes import CONTAINERS, HOLDERS, ITERATORS, METHODS, get_plainly
from ._native import Lazy, settled

if TYPE_CHECKING:
    from ._run import Run


def replace(run: "Run", thing: Any, mutable: Sequence[Any]) -> Any:
    """`thing`, or what takes its place. `mutable` are the holders in it that stay themselves."""
    replacement = _Replacement(run)
    for holder in mutable:
        replacement.update(holder)
    return replacement.of(thing)


class _Replacement:
    def __init__(self, run: "Run") -> None:
        self._run = run

    def of(self, thing: Any) -> Any:
        kind = type(thing)
        if kind is Lazy:
            return settled(thing)
        if kind is frozenset or issubclass(kind, tuple):
            items = self._changed(thing)
            return thing if items is None else getattr(kind, "_make", kind)(items)
        if kind in ITERATORS:
            return self._run.escaping(thing) if self._run.owns(thing) else thing
        if kind is slice:
            items = self._changed((thing.start, thing.stop, thing.step))
            return thing if items is None else slice(*items)
        if kind is functools.partial:
            items = self._changed((thing.func, *thing.args))
            return thing if items is None else kind(*items, **thing.keywords)
        if kind in METHODS:
            owner = self.of(thing.__self__)
            return thing if owner is thing.__self__ else getattr(owner, thing.__name__)
        return thing

    def _changed(self, items: Iterable[Any]) -> Sequence[Any] | None:
        """The new items, if any differs."""
        if not any(it in HOLDERS or issubclass(it, tuple) for it in set(map(type, items))):
            return None
        old = list(items)
        new = list(map(self.of, old))
        return new if any(map(operator.is_not, new, old)) else None

    def update(self, thing: Any) -> None:
        kind = type(thing)
        if kind is dict:
            self._update_dict(thing)
        elif kind is types.FunctionType:
            for cell in thing.__closure__ or ():
                # The variable may have no value.
                with contextlib.suppress(ValueError):
                    cell.cell_contents = self.of(cell.cell_contents)
            thing.__defaults__ = self.of(thing.__defaults__)
        elif kind not in CONTAINERS:
            self._update_instance(thing)
        elif kind in (list, set) and (items := self._changed(thing)) is not None:
            thing.clear()
            (thing.extend if kind is list else thing.update)(items)

    def _update_dict(self, thing: dict[Any, Any]) -> None:
        """A loop over it may be under way, so a key that can stay in its place does."""
        if (values := self._changed(thing.values())) is not None:
            thing.update(list(zip(thing, values)))
        if (keys := self._changed(thing)) is not None:
            items = list(zip(keys, thing.values()))
            thing.clear()
            thing.update(items)

    def _update_instance(self, thing: Any) -> None:
        kind: type = type(thing)
        if kind.__dictoffset__:
            self._update_dict(get_plainly(thing, "__dict__"))
        for slot in _slots(kind):
            # It may have no value.
            with contextlib.suppress(AttributeError):
                slot.__set__(thing, self.of(slot.__get__(thing)))


@functools.lru_cache(maxsize=256)
def _slots(kind: type) -> list[Any]:
    members = (it for base in kind.__mro__ for it in vars(base).values())
    return [it for it in members if type(it) is types.MemberDescriptorType]
