"""A function that stand-ins cannot trace, run as `jit` would run it, provided it is elementwise.

That reaches `np.asarray`, shapes, masks and checks of the arguments. The function runs in every
call, so it may look at a shape or ask `np.any`: it gets the true answer.
"""

from collections.abc import Callable, Sequence
from typing import Any, NoReturn

import numpy as np

from . import _idioms, _native, _tree
from ._classes import DTYPES
from ._errors import TraceError
from ._lazy import Lazy, settled
from ._native import Node, Structure, leaves, package_of
from ._nodes import array_op
from ._plan import Settings
from ._reading import Reading
from ._run import Run, this_thread

_MOST_PARAMETERS = 64


class NotElementwiseError(TraceError):
    """The tracer's own refusal stands."""


class _StrictRun(Run):
    """It refuses to show NumPy any array that was computed from an argument."""

    def __init__(self, settings: Settings, package: str, is_explained: bool) -> None:
        # A kernel raises no floating-point error, whatever `np.errstate` says.
        self.smallest, self.is_strict = 1, True
        # The leaves of the arguments, and of what has been computed from them.
        self.derived: set[Node] = set()
        # The arguments that may be vectors of parameters, and so may be shown, as in `a, b = p`.
        self.parameters: set[Node] = set()
        self.has_shown_parameters = self.has_refused = self.has_returned = False

    def refuse(self) -> NoReturn:
        self.has_refused = True
        raise NotElementwiseError("the function is not elementwise")

    def is_derived(self, node: Node) -> bool:
        return not self.derived.isdisjoint(leaves(node))

    def before_launch(self, results: list[Node], has_out: bool) -> None:
        derived = list(filter(self.is_derived, results))
        if derived and not self.has_returned and (has_out or not _are_elementwise(derived)):
            self.refuse()
        # The function may know what `np.any` has answered.
        self.derived.update(it for it in derived if it.shape)

    def before_claim(self, owner: Lazy) -> None:
        if owner._node in self.parameters:
            self.has_shown_parameters |= not self.has_returned
        elif not self.has_returned and self.is_derived(owner._node):
            self.refuse()


def _are_elementwise(nodes: Sequence[Node]) -> bool:
    def is_allowed(node: Node) -> bool:
        name = node.op[1].split()[0]
        is_question = name in ("any", "all") and not node.shape
        return is_question or name in ("broadcast", "interp", "searchsorted", "take")

    return all(is_allowed(it) for it in Structure(nodes).nodes if it.op[0] is array_op)


def call(function: Any, apply: Callable[..., Any], reading: Reading, settings: Settings) -> Any:
    """`apply(values, enter)` has `enter` call the function with those values."""
    arrays = [it for it in reading.leaves if isinstance(it, np.ndarray)]
    if not all(type(it) is np.ndarray and it.dtype in DTYPES for it in arrays):
        raise NotElementwiseError("an array is not of a plain kind")
    outer, run = this_thread.run, _StrictRun(settings, package_of(function), False)
    is_empty = not all(it.size for it in arrays)

    def argument(leaf: Any) -> Any:
        if not isinstance(leaf, np.ndarray):
            return leaf
        if is_empty or not leaf.ndim:
            return leaf.copy()
        # A lazy copy costs nothing.
        copy = _idioms.METHODS["copy"](run, leaf, "K")
        run.derived.update(leaves(copy._node))
        if len(arrays) > 1 and leaf.ndim == 1 and leaf.size <= _MOST_PARAMETERS:
            run.parameters.add(copy._node)
        return copy

    def enter(function: Any, /, *arguments: Any, **keywords: Any) -> Any:
        return _native.enter(run, function, arguments, keywords)()

    this_thread.run = run
    try:
        with np.errstate(all="ignore"):
            returned = apply(reading.values([argument(it) for it in reading.leaves]), enter)
        results, form = _tree.flatten(returned)
        is_whole = _are_empty(results) if is_empty else _are_alike(run, results)
        run.has_returned = True
        if is_whole and not run.has_refused:
            return _tree.rebuild(form, run.escape(results))
    except Exception as error:
        # What was shown may have been data after all, which scalar code has choked on.
        is_in_doubt = run.has_shown_parameters and isinstance(error, TypeError | ValueError)
        if not run.has_refused and not is_in_doubt:
            raise
    finally:
        this_thread.run, run.has_returned = outer, True
        run.close()
    run.refuse()


def _are_alike(run: _StrictRun, results: Sequence[Any]) -> bool:
    """Whether all are whole arrays of one shape, computed element by element from the arguments."""
    if not all(type(settled(it)) is Lazy and it._mask is it._owner is None for it in results):
        return False
    nodes = [it._node for it in results]
    is_one_shape = len({it.shape for it in nodes}) == 1 and bool(nodes[0].shape)
    return is_one_shape and any(map(run.is_derived, nodes)) and _are_elementwise(nodes)


def _are_empty(results: Sequence[Any]) -> bool:
    return bool(results) and all(isinstance(it, np.ndarray) and not it.size for it in results)
