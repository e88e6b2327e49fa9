"""The search for lazy arrays in the containers, closures and iterators that may hold them."""

import functools
import gc
import operator
import types
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

from . import _rewriting
from ._classes import DICT_VIEWS, HOLDERS, ITERATORS
from ._lazy import Lazy, settled

if TYPE_CHECKING:
    from ._run import Run


def may_hold(kind: type) -> bool:
    return kind in HOLDERS or issubclass(kind, tuple)


def any_may_hold(items: Iterable[Any]) -> bool:
    for kind in set(map(type, items)):
        if kind in HOLDERS or issubclass(kind, tuple):
            return True
    return False


class Search:
    """It visits what is about to escape, which the run then no longer owns."""

    def __init__(self, run: "Run", replaces: bool) -> None:
        """A first search finds the lazy arrays. When all are real, a second `replaces` them."""
        self._run, self._replaces = run, replaces
        self._seen: set[int] = set()
        self.found: list[Lazy] = []
        self.has_iterators = False

    def visit(self, thing: Any) -> Any:
        """`thing`, or what takes its place. What is mutable stays itself."""
        kind = type(thing)
        if kind is Lazy:
            self.found.append(thing)
            return settled(thing) if self._replaces else thing
        if kind is frozenset or issubclass(kind, tuple):
            items = self._changed(thing)
            return thing if items is None else getattr(kind, "_make", kind)(items)
        if kind not in HOLDERS:
            return thing
        if kind in ITERATORS:
            return self._iterator(thing)
        if kind is slice:
            items = self._changed((thing.start, thing.stop, thing.step))
            return thing if items is None else slice(*items)
        if kind is functools.partial:
            self.visit(thing.keywords)
            items = self._changed((thing.func, *thing.args))
            return thing if items is None else kind(*items, **thing.keywords)
        if kind is types.MethodType or kind is types.BuiltinMethodType:
            owner = self.visit(thing.__self__)
            return thing if owner is thing.__self__ else getattr(owner, thing.__name__)
        if id(thing) not in self._seen:
            self._seen.add(id(thing))
            self._run.owned.pop(id(thing), None)
            self._update(thing)
        return thing

    def _changed(self, items: Iterable[Any]) -> Sequence[Any] | None:
        """The new items, if any differs."""
        if not any_may_hold(items):
            return None
        old = list(items)
        new = list(map(self.visit, old))
        return new if any(map(operator.is_not, new, old)) else None

    def _update(self, thing: Any) -> None:
        kind = type(thing)
        if kind is dict:
            self._update_dict(thing)
        elif kind is types.FunctionType:
            self._update_function(thing)
        elif kind in DICT_VIEWS:
            self._changed(gc.get_referents(thing))
        elif (items := self._changed(thing)) is not None:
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

    def _update_function(self, function: types.FunctionType) -> None:
        if not _rewriting.is_rewritten(function.__code__):
            return
        for cell in function.__closure__ or ():
            self._run.cells[id(cell)] = cell
            update_cell(cell, self.visit)
        function.__defaults__ = self.visit(function.__defaults__)
        self.visit(function.__kwdefaults__)

    def _iterator(self, iterator: Any) -> Any:
        if id(iterator) not in self._run.owned:
            return iterator
        self.has_iterators = True
        return self._run.escaping(iterator) if self._replaces else iterator


def update_cell(cell: types.CellType, change: Callable[[Any], Any]) -> None:
    try:
        old = cell.cell_contents
    except ValueError:
        # The variable has no value.
        return
    if (new := change(old)) is not old:
        cell.cell_contents = new
