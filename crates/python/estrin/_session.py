"""One call under `jit`: its lazy arrays, and the moments at which they must become real.

Two rules keep the function's meaning.
- What leaves the code that we see *escapes*: each lazy array in it is computed, and replaced.
- Before anything may write to a real array, the lazy arrays that read it are *protected*: they are
  computed, or else they go on with a copy.
"""

import functools
import gc
import sys
import threading
import types
import weakref
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from . import _rewriting
from ._lazy import Lazy, current, settled
from ._nodes import Node, Structure
from ._plan import Settings

# An operation on fewer elements than this is left to NumPy, unless an operand is lazy already.
SMALLEST = 2048

# A value that took so many simple ops is stored, if it may be needed again.
_WORTH_STORING = 16

_DICT_VIEWS: tuple[type, ...] = (type({}.values()), type({}.items()))
_HOLDERS = frozenset({
    Lazy, tuple, list, dict, set, frozenset, slice, functools.partial, types.FunctionType,
    types.MethodType, types.GeneratorType, zip, enumerate, reversed, map, *_DICT_VIEWS,
    type(iter({0: 0}.items())),
    *(type(it) for it in (iter((0,)), iter([0]), reversed([0]), iter({0: 0}.values()))),
})  # fmt: skip


class _Current(threading.local):
    session: "Session | None" = None


this_thread = _Current()


class Session:
    def __init__(self, settings: Settings, package: str, is_explained: bool) -> None:
        self.settings, self.package = settings, package
        self.smallest = 1 if settings.reproducible else SMALLEST
        self.live = _Identities()
        # By `id`: the containers and iterators that the code made, and that have not escaped.
        self.owned: dict[int, Any] = {}
        # Of the closures that have escaped, whose variables may yet be given lazy values.
        self._cells: dict[int, types.CellType] = {}
        self.reads_exposed = False
        # Roughly the nanoseconds that kernels have saved, less what it took to record them.
        self.saving = 0.0
        self.kernels = 0
        self.notes: list[str] | None = [] if is_explained else None
        self._may_fuse: bool | None = None

    def may_fuse(self) -> bool:
        """A kernel cannot raise `FloatingPointError`, nor call a handler."""
        if self._may_fuse is None:
            self._may_fuse = {"warn", "ignore"}.issuperset(np.geterr().values())
            if not self._may_fuse:
                self.note("NumPy: `np.errstate` asks for an exception or a call")
        return self._may_fuse

    def own(self, container: Any) -> None:
        if len(self.owned) % 64 == 63:
            self._forget_unused()
        self.owned[id(container)] = container

    def _forget_unused(self) -> None:
        """A container that nothing else refers to would keep its lazy arrays alive."""
        for key in [key for key in self.owned if sys.getrefcount(self.owned[key]) == 2]:
            del self.owned[key]

    def note(self, text: str) -> None:
        """For `explain`, with the line of the user's code that is running."""
        if self.notes is None:
            return
        frame: Any = sys._getframe()
        while frame and (
            not _rewriting.is_rewritten(frame.f_code)
            or frame.f_globals.get("__name__", "").startswith("numpy.")
        ):
            frame = frame.f_back
        place = f"{frame.f_code.co_filename}:{frame.f_lineno}" if frame else "on return"
        if (line := f"{place}: {text}") not in self.notes[-8:]:
            self.notes.append(line)

    def compute(self, nodes: Iterable[Node], out: Any = None) -> None:
        """Gives each node an array, in one kernel. Or else writes the one node's value to `out`."""
        wanted = list({id(it): it for it in nodes if it.array is None}.values())
        if not wanted:
            return
        if out is None:
            wanted += self._worth_storing(wanted)
        structure = Structure(wanted)
        plan, operands = structure.plan(self.settings)
        results = plan.compiled.run(operands, {} if out is None else {"out": (out,)})
        self._account(structure, plan.compiled.functions, wanted)
        for node, result in zip(wanted, results) if out is None else ():
            array = np.asarray(result)
            node.hold(
                np.ascontiguousarray(array) if node.is_row_major and array.ndim > 1 else array
            )

    def _worth_storing(self, wanted: list[Node]) -> list[Node]:
        """The last costly steps towards `wanted` that a variable still holds."""
        self._forget_unused()
        held = {id(it._node) for it in self.live if it._real is None and it._owner is None}
        held.difference_update(map(id, wanted))
        found: list[Node] = []
        pending, seen = ([it for node in wanted for it in node.operands] if held else []), set()
        while pending:
            node = pending.pop()
            if type(node) is Node and node.cost >= _WORTH_STORING and id(node) not in seen:
                seen.add(id(node))
                if id(node) in held and node.size <= max(
                    (it.size for it in _leaves([node])), default=0
                ):
                    found.append(node)
                else:
                    pending += node.operands
        return found

    def _account(self, structure: Structure, functions: set[str], results: list[Node]) -> None:
        work = sum(
            it.size * (1 + 0.15 * (it.cost - sum(o.cost for o in it.operands if type(o) is Node)))
            for it in structure.nodes
        )
        self.saving += (
            0.4 * (work - sum(it.size for it in results)) - 4000 * len(structure.nodes) - 10_000
        )
        self.kernels += 1
        if self.notes is not None:
            names = functions | {
                it.op[1].split()[0]
                for it in structure.nodes
                if type(it.op[-1]) is not type and it.op[0].__name__ == "array_op"
            }
            shapes = ", ".join(f"{it.dtype}{list(it.shape)}" for it in results)
            count = len(structure.nodes)
            work_done = f"{count} operation{'s' * (count != 1)} ({', '.join(sorted(names))})"
            self.note(f"kernel {self.kernels}: {work_done} -> {shapes}")

    def escape(self, thing: Any) -> Any:
        """`thing`, with a real array for each lazy one that it holds. A container stays itself."""
        if type(thing) not in _HOLDERS and not isinstance(thing, tuple):
            return thing
        if not self.live and not self.owned and not _may_close(thing):
            return thing
        found: list[Lazy] = []
        self._walk(thing, found.append, set())
        if not found:
            return self._walk(thing, settled, set()) if self.live else thing
        owners = [it if it._owner is None else it._owner for it in found]
        owners = [it for it in owners if it._real is None]
        self.compute(node for it in owners for node in (it._node, it._mask) if node is not None)
        for owner in owners:
            if owner._real is None:
                owner._real = self._claim(owner)
        return self._walk(thing, settled, set())

    def _claim(self, lazy: Lazy) -> Any:
        node = lazy._node
        if lazy._mask is not None:
            return node.array[lazy._mask.array]
        if lazy._is_scalar:
            return node.array[()]
        if node.is_exposed or not node.array.flags.writeable:
            is_zero = not any(node.array.strides) and not any(node.array.flat[0].tobytes())
            order: Any = "C" if node.is_row_major else "K"
            return np.zeros(node.shape, node.dtype) if is_zero else node.array.copy(order)
        node.is_exposed = self.reads_exposed = True
        return node.array

    def _walk(self, thing: Any, replace: Any, seen: set[int]) -> Any:
        """Calls `replace` on each lazy array. What that gives, unless `None`, takes its place."""
        kind = type(thing)
        if kind is Lazy:
            new = replace(thing)
            return thing if new is None else new
        if kind not in _HOLDERS and not issubclass(kind, tuple):
            return thing

        def each(items: Any) -> list[Any] | None:
            if _HOLDERS.isdisjoint(kinds := set(map(type, items))) and not any(
                issubclass(it, tuple) for it in kinds
            ):
                return None
            new = [self._walk(it, replace, seen) for it in items]
            return new if any(a is not b for a, b in zip(new, items)) else None

        if issubclass(kind, tuple | frozenset):
            return thing if (new := each(thing)) is None else getattr(kind, "_make", kind)(new)
        if kind is slice:
            return (
                thing
                if (new := each((thing.start, thing.stop, thing.step))) is None
                else slice(*new)
            )
        if kind is functools.partial:
            self._walk(thing.keywords, replace, seen)
            new = each((thing.func, *thing.args))
            return thing if new is None else functools.partial(new[0], *new[1:], **thing.keywords)
        if kind is types.MethodType:
            new = each((thing.__self__,))
            return thing if new is None else getattr(new[0], thing.__name__)
        if id(thing) in seen:
            return thing
        seen.add(id(thing))
        if kind in (list, dict, set):
            self.owned.pop(id(thing), None)
            if (new := each([*thing, *thing.values()] if kind is dict else thing)) is not None:
                thing.clear()
                (thing.extend if kind is list else thing.update)(
                    zip(new, new[len(new) // 2 :]) if kind is dict else new
                )
        elif kind in _DICT_VIEWS:
            each(gc.get_referents(thing))
        elif kind is types.FunctionType:
            if _rewriting.is_rewritten(thing.__code__):
                self._cells.update((id(it), it) for it in thing.__closure__ or ())
                self._walk_cells(thing.__closure__ or (), replace, seen)
                thing.__defaults__ = self._walk(thing.__defaults__, replace, seen)
                self._walk(thing.__kwdefaults__, replace, seen)
        elif replace is settled and self.may_yield_lazy(thing):
            return (self.escape(it) for it in thing)
        return thing

    def may_yield_lazy(self, iterator: Any) -> bool:
        if type(iterator) is types.GeneratorType and _rewriting.is_rewritten(iterator.gi_code):
            return True
        return id(iterator) in self.owned

    def _walk_cells(self, cells: Iterable[types.CellType], replace: Any, seen: set[int]) -> None:
        for cell in cells:
            try:
                cell.cell_contents = self._walk(cell.cell_contents, replace, seen)
            except ValueError:
                continue

    def before_foreign_code(self) -> None:
        """It may write to any array that it can reach, and call any closure that has escaped."""
        for cell in list(self._cells.values()):
            try:
                contents = cell.cell_contents
            except ValueError:
                continue
            cell.cell_contents = self.escape(contents)
        self.protect(None)
        self.after_any_call()

    def after_any_call(self) -> None:
        self._may_fuse = None

    def protect(self, written: Sequence[Any] | None) -> None:
        """Makes the lazy arrays independent of these real ones, or of all."""
        if not self.reads_exposed:
            return
        self._forget_unused()
        readers: list[Node] = []
        read: dict[int, Node] = {}
        for lazy in [it for it in self.live if settled(it) is it and it._owner is None]:
            for node in (current(lazy), lazy._mask):
                exposed = [it for it in _leaves([node] if node else []) if it.is_exposed]
                if written is not None:
                    exposed = [
                        it
                        for it in exposed
                        if any(np.may_share_memory(it.array, a) for a in written)
                    ]
                if node and exposed:
                    readers.append(node)
                    read.update((id(it), it) for it in exposed)
        arrays = {id(it.array): it.array for it in read.values()}
        if sum(it.size for it in readers) <= sum(it.size for it in arrays.values()):
            self.compute(readers)
            read = {id(it): it for it in readers if it.is_exposed}
        copies: dict[int, Any] = {}
        for node in read.values():
            if id(node.array) not in copies:
                copies[id(node.array)] = node.array, _read_only_copy(node.array)
                self.saving -= 0.4 * node.array.size
            node.array, node.is_exposed = copies[id(node.array)][1], False
        self.reads_exposed = written is not None

    def close(self) -> None:
        """A traceback, or a generator that has escaped, may still hold lazy arrays."""
        self.owned.clear()
        self.before_foreign_code()


class _Identities(weakref.WeakValueDictionary):  # type: ignore[type-arg]
    """A weak set that neither hashes nor compares its members."""

    def add(self, member: Any) -> None:
        self[id(member)] = member

    def __iter__(self) -> Iterator[Any]:
        return iter(list(self.values()))


def _may_close(thing: Any) -> bool:
    """A closure's variable may be given a lazy value later, though there is none yet."""
    items = (
        thing.values()
        if type(thing) is dict
        else thing
        if type(thing) is tuple and len(thing) < 64
        else ()
    )
    return type(thing) is types.FunctionType or any(map(_may_close, items))


def _leaves(nodes: Sequence[Node]) -> list[Node]:
    pending, seen, leaves = list(nodes), set(), []
    while pending:
        node = pending.pop()
        if type(node) is Node and id(node) not in seen:
            seen.add(id(node))
            pending += node.operands
            if node.array is not None:
                leaves.append(node)
    return leaves


def _read_only_copy(array: Any) -> Any:
    """An element that repeats along an axis is copied once."""
    distinct = array[tuple(slice(None if step else 1) for step in array.strides)]
    return np.broadcast_to(distinct.copy("K"), array.shape)
