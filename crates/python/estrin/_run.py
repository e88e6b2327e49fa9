"""One call under `jit`: its lazy arrays, and the moments at which they must become real.

Two rules keep the function's meaning.
- What leaves the code that we see *escapes*: each lazy array in it is computed, and replaced.
- Before anything may write to a real array, the lazy arrays that read it are *protected*: they are
  computed, or else they go on with a copy.
"""

import sys
import threading
import types
import weakref
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from . import _costs, _holders, _layouts, _nodes, _rewriting, _shaping
from ._lazy import Lazy, owner_of
from ._nodes import Node, Structure, array_op
from ._plan import Plan, Settings

# An operation on fewer elements than this is left to NumPy, unless an operand is lazy already.
SMALLEST = 2048

# A longer chain of operations is computed, so that a Python loop does not make one huge kernel.
_DEEPEST = 96
# So is one that keeps more arrays, and more bytes, alive: NumPy would have freed most of them.
_MOST_ARRAYS_HELD = 12
_MOST_BYTES_HELD = 1 << 28
# Beyond so many different kernels in one call, the next call is likely to need yet others.
_USUAL_KERNELS = 32


class _ThisThread(threading.local):
    run: "Run | None" = None


this_thread = _ThisThread()


class Run:
    def __init__(self, settings: Settings, package: str, is_explained: bool) -> None:
        """`package` is the jitted function's."""
        self.settings, self.package = settings, package
        self.smallest = 1 if settings.reproducible else SMALLEST
        # To every lazy array. Some are dead.
        self.references: list[weakref.ref[Lazy]] = []
        # By `id`: the containers, iterators and closures that the code made, until they escape.
        self.owned: dict[int, Any] = {}
        # Of the closures that have escaped, whose variables may yet be given lazy values.
        self.cells: dict[int, types.CellType] = {}
        # A nested function that a hook is about to call, and that may so return lazy arrays.
        self.callee: types.CodeType | None = None
        self.reads_exposed = self.has_views = False
        # By the cost model, how much sooner this call has come so far than the plain one would.
        self.saving = 0.0
        self.kernels = 0
        self.notes: list[str] | None = [] if is_explained else None
        self._plans: set[Plan] = set()
        # By `id`: the bytes of each real array that has been read since the last kernel.
        self._held: dict[int, int] = {}
        self._may_fuse: bool | None = None

    def live(self) -> list[Lazy]:
        """The lazy arrays that have not escaped, and to which something still refers."""
        if self.owned:
            self._forget_unused()
        references, arrays = [], []
        for reference in self.references:
            if (array := reference()) is not None:
                references.append(reference)
                if array._real is None:
                    arrays.append(array)
        self.references = references
        return arrays

    def may_fuse(self) -> bool:
        if self._may_fuse is None:
            self._may_fuse = self._obstacle() is None
            if not self._may_fuse:
                self.note(f"NumPy: all that follows, since {self._obstacle()}")
        return self._may_fuse

    def _obstacle(self) -> str | None:
        if not {"warn", "ignore"}.issuperset(np.geterr().values()):
            return "`np.errstate` asks for an exception or a call"
        if len(self._plans) > _USUAL_KERNELS and not self.has_patience():
            return "it has needed too many different kernels"
        return None

    def has_patience(self) -> bool:
        return self.saving > -_costs.PATIENCE or self.settings.reproducible

    def own(self, holder: Any) -> None:
        count = len(self.owned)
        # Once there are many, it looks only when their number has doubled.
        if count < 16 or count & (count - 1) == 0:
            self._forget_unused()
        self.owned[id(holder)] = holder

    def _forget_unused(self) -> None:
        """A container that nothing else refers to would keep its lazy arrays alive."""
        for key in reversed(list(self.owned)):
            if sys.getrefcount(self.owned[key]) == 2:
                del self.owned[key]

    def note(self, text: str) -> None:
        """For `explain`, with the line of the user's code that is running."""
        if self.notes is None:
            return
        frame: types.FrameType | None = sys._getframe()
        while frame is not None and not _is_users(frame):
            frame = frame.f_back
        place = f"{frame.f_code.co_filename}:{frame.f_lineno}" if frame else "on return"
        if (line := f"{place}: {text}") not in self.notes[-8:]:
            self.notes.append(line)

    # Recording and computing

    def read(self, array: Any) -> Node:
        """The leaf of a real array."""
        node = _nodes.leaf(array)
        if node.is_exposed:
            self.reads_exposed = True
            self._held[id(array)] = array.nbytes
        return node

    def limit(self, node: Node) -> None:
        """Computes a new node if too much is pending."""
        held = self._held
        holds_too_much = len(held) > _MOST_ARRAYS_HELD and sum(held.values()) > _MOST_BYTES_HELD
        if node.depth > _DEEPEST or holds_too_much:
            self.compute([node])

    def compute(self, nodes: Iterable[Node]) -> None:
        """Gives each node an array, in one kernel."""
        wanted = [it for it in dict.fromkeys(nodes) if it.array is None]
        if wanted:
            wanted += self._worth_storing(wanted)
            for node, result in zip(wanted, self._launch(wanted, {})):
                node.hold(np.asarray(result))

    def write(self, node: Node, array: Any) -> None:
        """`array[...] = node`, where `array` is real."""
        self.protect([array])
        if node.array is None:
            self._launch([node], {"out": (array,)})
        else:
            array[...] = node.array
            self.saving -= _costs.COPY * node.size

    def _launch(self, results: list[Node], keywords: dict[str, Any]) -> tuple[Any, ...]:
        structure = Structure(results)
        # The operations were recorded under another state than the present one.
        with np.errstate(all="ignore"):
            plan, operands = structure.plan(self.settings)
            arrays = plan.compiled.run(operands, keywords)
        self._held.clear()
        self._account(structure, plan, results)
        return arrays

    def _worth_storing(self, wanted: list[Node]) -> list[Node]:
        """The costly steps towards `wanted` that another kernel may need."""
        held = {it._node for it in self.live()}.difference(wanted)
        if not held:
            return []
        found, seen = [], set(wanted)
        pending = [it for node in wanted for it in node.operands]
        while pending:
            node = pending.pop()
            if type(node) is not Node or node in seen:
                continue
            seen.add(node)
            if node.work > _costs.WORTH_STORING * node.size and _may_store(node, node in held):
                found.append(node)
            else:
                pending += node.operands
        return found

    def _account(self, structure: Structure, plan: Plan, results: list[Node]) -> None:
        accessed = sum([it.size for it in results])
        for array in structure.leaves:
            if type(array) is np.ndarray and any(array.strides):
                accessed += array.size
        saving = -_costs.LAUNCH - _costs.ACCESS * accessed
        for node in structure.nodes:
            saving += node.credit - node.cost - _costs.NODE
            node.credit = 0
        if plan not in self._plans:
            self._plans.add(plan)
            if len(self._plans) > _USUAL_KERNELS:
                saving -= _costs.COMPILATION
                self._may_fuse = None
        self.saving += saving
        self.kernels += 1
        if self.notes is not None:
            self.note(f"kernel {self.kernels}: {_describe(structure, plan, results)}")

    # Escaping

    def escape(self, thing: Any) -> Any:
        """`thing`, with a real array for each lazy one that it holds. A container stays itself."""
        if type(thing) is Lazy:
            self._settle([thing])
            return thing._real
        if not (self.references or self.owned) or not _holders.may_hold(type(thing)):
            return thing
        if type(thing) is tuple and not _holders.any_may_hold(thing):
            return thing
        search = _holders.Search(self, replaces=False)
        search.visit(thing)
        if not search.found and not search.has_iterators:
            return thing
        self._settle(search.found)
        return _holders.Search(self, replaces=True).visit(thing)

    def escaping(self, iterator: Iterator[Any]) -> Iterator[Any]:
        """It may outlive this run, and go on in another."""
        return (self.escape((this_thread.run or self).hand_over(it)) for it in iterator)

    def hand_over(self, result: Any) -> Any:
        """For foreign code that has called ours, and is about to go on."""
        result = self.escape(result)
        self.before_foreign_code()
        return result

    def _settle(self, arrays: list[Lazy]) -> None:
        """Gives each a real array, and so too every other view of its elements."""
        owners = [owner_of(it) for it in arrays if it._real is None]
        if not owners:
            return
        masks = [it._mask for it in owners if it._mask is not None]
        self.compute([*[it._node for it in owners], *masks])
        for owner in owners:
            if owner._real is None:
                owner._real = self._claim(owner)
        for array in self.live() if self.has_views else ():
            if array._owner is not None and (real := array._owner._real) is not None:
                for view in array._views:
                    real = view.of_array(real)
                array._real = real

    def _claim(self, owner: Lazy) -> Any:
        """An array with the value of a computed node, to which its new holder may write."""
        node, array = owner._node, owner._node.array
        if owner._mask is not None:
            self.saving -= _costs.MASKING * node.size
            return np.ascontiguousarray(array[owner._mask.array])
        if owner._is_scalar:
            return array[()]
        is_free = not node.is_exposed and array.flags.writeable
        if is_free and _layouts.has_layout(array, owner._strides):
            node.is_exposed = self.reads_exposed = True
            return array
        if owner._strides is None and _is_zero(node):
            # The system clears pages only as they are touched.
            return np.zeros(node.shape, node.dtype)
        self.saving -= _costs.COPY * node.size
        return _layouts.copied(array, owner._strides)

    # Protecting

    def before_foreign_code(self) -> None:
        """It may write to any array that it can reach, and call any closure that has escaped."""
        for cell in list(self.cells.values()):
            _holders.update_cell(cell, self.escape)
        self.protect(None)
        self.before_any_call()

    def before_any_call(self) -> None:
        """It may change NumPy's error state."""
        self._may_fuse = self.callee = None

    def protect(self, written: Sequence[Any] | None) -> None:
        """Makes the lazy arrays independent of these real ones, or of all."""
        if not self.reads_exposed:
            return
        readers: list[Node] = []
        endangered: list[Node] = []
        for array in self.live():
            for node in (array._node, array._mask):
                found = [] if node is None else _exposed_leaves(node, written)
                if found and array._owner is not None:
                    # A view's node is made afresh from its owner's.
                    array._seen = None
                elif found and node is not None:
                    readers.append(node)
                    endangered += found
        # It stores whichever are fewer bytes: the readers, or what they read.
        copied = {id(it.array): it.array.nbytes for it in endangered}
        if sum(it.size * it.dtype.itemsize for it in set(readers)) <= sum(copied.values()):
            self.compute(readers)
            endangered = [it for it in readers if it.is_exposed]
        self._detach(set(endangered))
        self.reads_exposed = written is not None

    def _detach(self, leaves: set[Node]) -> None:
        """Gives the leaves copies of their arrays."""
        readers: dict[int, list[Node]] = {}
        for node in leaves:
            readers.setdefault(id(node.array), []).append(node)
        for nodes in readers.values():
            array = nodes[0].array
            # An element that repeats along an axis is copied once.
            copy = array[(*(slice(None if step else 1) for step in array.strides), ...)].copy("K")
            self.saving -= _costs.COPY * copy.size
            if len(nodes) > 1 or copy.shape != array.shape:
                # It is read-only, so no lazy array claims it.
                copy = np.broadcast_to(copy, array.shape)
            for node in nodes:
                node.array, node.is_exposed = copy, False

    def close(self) -> None:
        """A traceback, or a generator that has escaped, may still hold lazy arrays."""
        if self.cells:
            self.before_foreign_code()
            self.cells.clear()
        self.owned.clear()
        if self.references:
            self._settle(self.live())


def _is_users(frame: types.FrameType) -> bool:
    module = str(frame.f_globals.get("__name__"))
    return _rewriting.is_rewritten(frame.f_code) and not module.startswith("numpy.")


def _is_zero(node: Node) -> bool:
    return _shaping.is_uniform(node) and not any(node.array.flat[0].tobytes())


def _may_store(node: Node, is_held: bool) -> bool:
    """If a variable holds it, unless it outgrows its leaves. And any reduction to a few numbers."""
    if is_held:
        return node.size <= max((it.size for it in _nodes.leaves(node)), default=0)
    return node.cost > 16 * _costs.WORTH_STORING * node.size and node.op[0] is array_op


def _exposed_leaves(node: Node, written: Sequence[Any] | None) -> list[Node]:
    exposed = [it for it in _nodes.leaves(node) if it.is_exposed]
    if written is None:
        return exposed
    return [it for it in exposed if any(np.may_share_memory(it.array, a) for a in written)]


def _describe(structure: Structure, plan: Plan, results: list[Node]) -> str:
    names = {it.op[1].split()[0] for it in structure.nodes if it.op[0] is array_op}
    listed = ", ".join(sorted(names | plan.compiled.functions)) or "cast"
    shapes = ", ".join(f"{it.dtype}{list(it.shape)}" for it in results)
    count = len(structure.nodes)
    return f"{count} operation{'s' * (count != 1)} ({listed}) -> {shapes}"
