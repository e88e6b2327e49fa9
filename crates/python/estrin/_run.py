"""One call under `jit`: its lazy arrays, and the moments at which they must become real.

Two rules keep the function's meaning.
- What leaves the code that we see *escapes*: each lazy array in it is computed, and replaced.
- Before anything may write to a real array, the lazy arrays that read it are *protected*: they are
  computed, or else they go on with a copy.
"""

import sys
import types
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from . import _costs, _layouts, _native, _rewriting, _shaping
from ._native import Lazy, Node, Structure, leaves, this_thread
from ._nodes import array_op
from ._plan import Plan

__all__ = ["Run", "this_thread"]

# It gives the same object for as long as NumPy's error state is the same, and otherwise another.
_state = getattr(sys.modules.get("numpy._core.umath"), "_extobj_contextvar", None)
error_state: Callable[[], object] = object if _state is None else _state.get


def ignores_errors() -> bool:
    return {"warn", "ignore"}.issuperset(np.geterr().values())


class Run(_native.Run):
    """The base class records and computes, and leaves these rarer cases to this one."""

    __slots__ = ()

    # Pending work that keeps many real arrays alive is computed at so many bytes: NumPy would have
    # freed most of them.
    most_bytes_held = 1 << 28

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

    def note_kernel(self, structure: Structure, plan: Plan, results: list[Node]) -> None:
        self.note(f"kernel {self.kernels}: {_describe(structure, plan, results)}")

    def write(self, node: Node, array: Any) -> None:
        """`array[...] = node`, where `array` is real."""
        self.protect([array])
        if node.array is None:
            self.launch(node, array)
        else:
            array[...] = node.array
            self.saving -= _costs.COPY * node.size

    # Escaping

    def escaping(self, iterator: Iterator[Any]) -> Iterator[Any]:
        """It may outlive this run, and go on in another."""
        return (self.escape((this_thread.run or self).hand_over(it)) for it in iterator)

    def hand_over(self, result: Any) -> Any:
        """For foreign code that has called ours, and is about to go on."""
        result = self.escape(result)
        self.before_foreign_code()
        return result

    def copy_for(self, owner: Lazy) -> Any:
        """An array with the value of a computed node, whose own array will not do."""
        node, array = owner._node, owner._node.array
        if owner._mask is not None:
            self.saving -= _costs.MASKING * node.size
            return np.ascontiguousarray(array[owner._mask.array])
        if owner._strides is None and _is_zero(node):
            # The system clears pages only as they are touched.
            return np.zeros(node.shape, node.dtype)
        self.saving -= _costs.COPY * node.size
        return _layouts.copied(array, owner._strides)

    # Protecting

    def protect_live(self, written: Sequence[Any] | None) -> None:
        """`protect`, once there are lazy arrays that may read a real one."""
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


def _is_users(frame: types.FrameType) -> bool:
    module = str(frame.f_globals.get("__name__"))
    return _rewriting.is_rewritten(frame.f_code) and not module.startswith("numpy.")


def _is_zero(node: Node) -> bool:
    return _shaping.is_uniform(node) and not any(node.array.flat[0].tobytes())


def _exposed_leaves(node: Node, written: Sequence[Any] | None) -> list[Node]:
    exposed = [it for it in leaves(node) if it.is_exposed]
    if written is None:
        return exposed
    return [it for it in exposed if any(np.may_share_memory(it.array, a) for a in written)]


def _describe(structure: Structure, plan: Plan, results: list[Node]) -> str:
    names = {it.op[1].split()[0] for it in structure.nodes if it.op[0] is array_op}
    listed = ", ".join(sorted(names | plan.compiled.functions)) or "cast"
    shapes = ", ".join(f"{it.dtype}{list(it.shape)}" for it in results)
    count = len(structure.nodes)
    return f"{count} operation{'s' * (count != 1)} ({listed}) -> {shapes}"
