"""The search for lazy arrays in the containers, closures and iterators that may hold them."""

import functools
import gc
import types
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

from . import _rewriting
from ._lazy import Lazy

if TYPE_CHECKING:
    from ._run import Run

_DICT_VIEWS: tuple[type, ...] = (type({0: 0}.keys()), type({0: 0}.values()), type({0: 0}.items()))
CONTAINERS = frozenset({tuple, list, dict, set, frozenset, *_DICT_VIEWS})

_ITERABLES: list[Any] = [(), [], {}, {0: 0}.values(), {0: 0}.items()]
_ITERATORS = frozenset(
    {types.GeneratorType, zip, enumerate, map, type(iter({0}))}
    | {type(start(it)) for start in (iter, reversed) for it in _ITERABLES}
)
_CALLABLES = {functools.partial, types.FunctionType, types.MethodType, types.BuiltinMethodType}
_HOLDERS = CONTAINERS | _ITERATORS | _CALLABLES | {Lazy, slice}


def may_hold(kind: type) -> bool:
    return kind in _HOLDERS or issubclass(kind, tuple)


class Search:
    """It visits what is about to escape, which the run then no longer owns."""

    def __init__(self, run: "Run", replace: Callable[[Lazy], Any]) -> None:
        self._run, self._replace = run, replace
        self._seen: set[int] = set()
        # One `Search` finds the lazy arrays, and a second one replaces them.
        self.has_iterators = False
        self.wraps_iterators = False

    def visit(self, thing: Any) -> Any:
        """`thing`, with what `replace` gives for each lazy array. What is mutable stays itself."""
        kind = type(thing)
        if kind is Lazy:
            return self._replace(thing)
        if kind is frozenset or issubclass(kind, tuple):
            items = self._changed(thing)
            return thing if items is None else getattr(kind, "_make", kind)(items)
        if kind not in _HOLDERS:
            return thing
        if kind in _ITERATORS:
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
        if not any(map(may_hold, set(map(type, items)))):
            return None
        old = list(items)
        new = [self.visit(it) for it in old]
        return new if any(a is not b for a, b in zip(new, old)) else None

    def _update(self, thing: Any) -> None:
        kind = type(thing)
        if kind is dict:
            self._update_dict(thing)
        elif kind is types.FunctionType:
            self._update_function(thing)
        elif kind in _DICT_VIEWS:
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
        return self._run.escaping(iterator) if self.wraps_iterators else iterator


def update_cell(cell: types.CellType, change: Callable[[Any], Any]) -> None:
    try:
        old = cell.cell_contents
    except ValueError:
        # The variable has no value.
        return
    if (new := change(old)) is not old:
        cell.cell_contents = new
