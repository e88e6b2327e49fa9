"""Calls of a function of whole arrays: a plan for each kind of call, or a trace in every call."""

import dataclasses
import functools
import types
from collections.abc import Callable, Collection, Hashable, Sequence
from typing import Any

import numpy as np

from . import _stand_in, _tree
from ._errors import NeedsScalarsError, TraceError
from ._function import plan_of
from ._grad_scope import Scope
from ._grad_stand_in import ArrayStandIn
from ._grad_trace import ArrayTrace, is_plain_array
from ._kernel import Kernel
from ._plan import Plan, Settings
from ._planner import Planner, keep
from ._reading import LONGEST_TUPLE, is_operand, kind_of
from ._trace import Value, is_number, opened

# For one kind of call. Each is a path through the function's branches.
_MAX_PLANS = 8

_NUMBERS = frozenset({float, int, np.float64, np.float32})


@dataclasses.dataclass
class Repeat:
    """The kernel is run once for each value of an operand, from 0 up. `gather` then makes each of
    the function's results of those of all the runs."""

    operand: int
    count: int
    gather: list[Callable[[Sequence[Any]], Any]]


# Runs the function on the trace's stand-ins for its arguments and keywords.
Body = Callable[[ArrayTrace, Sequence[Any], dict[str, Any]], tuple[Any, Repeat | None]]


@dataclasses.dataclass
class _Known:
    plan: Plan
    repeat: Repeat | None
    has_numpy_steps: bool

    def bind(self, leaves: Sequence[Any]) -> list[Any] | None:
        if not self.has_numpy_steps:
            return self.plan.bind(leaves)
        with np.errstate(all="ignore"):
            return self.plan.bind(leaves)

    def run(self, operands: list[Any]) -> Any:
        plan, repeat = self.plan, self.repeat
        if repeat is None:
            return plan.run(operands, {})
        runs = []
        for number in range(repeat.count):
            operands[repeat.operand] = np.int64(number)
            runs.append(plan.outcome.check(plan.compiled.run(operands, {})))
        results = [gather(each) for gather, each in zip(repeat.gather, zip(*runs))]
        return _tree.rebuild(plan.outcome.form, results)


class Calls:
    def __init__(self, name: str, body: Body, settings: Settings) -> None:
        self._name, self._body = name, body
        source: Any = types.SimpleNamespace(name=name)
        self.compiler = Planner(source, settings)
        self._known: dict[Hashable, list[_Known]] = {}

    def call(
        self, arguments: tuple[Any, ...], keywords: dict[str, Any], opened: Collection[int]
    ) -> Any:
        """A list is taken apart in the arguments at `opened`, and is an option in the others."""
        key = None if keywords else _plain_key(arguments)
        leaves: Sequence[Any] = arguments
        form: _tree.Form = None
        if key is None:
            leaves, form = _flatten(arguments, keywords, opened)
            kinds = tuple(map(_kind, leaves))
            key = None if None in kinds else (form, kinds)
        for known in self._known.get(key, ()):
            if (operands := known.bind(leaves)) is not None:
                return known.run(operands)
        trace = ArrayTrace(self._name, leaves, self.compiler, ArrayStandIn)
        known = self._trace(trace, leaves, form)
        if trace.is_repeatable and key is not None:
            keep(self._known, key, [known, *self._known.get(key, ())][:_MAX_PLANS])
        return known.run(trace.steps.operand_values())

    def _trace(self, trace: ArrayTrace, leaves: Sequence[Any], form: _tree.Form) -> _Known:
        scope = Scope(trace)
        trace.see = scope.see_function

        def argument(slot: int, leaf: Any) -> Any:
            is_traced = is_plain_array(leaf) or (is_number(leaf) and is_operand(leaf))
            return _stand_in.wrap(trace, trace.input(slot)) if is_traced else scope.see(leaf)

        try:
            with opened(trace, self._name), np.errstate(all="ignore"):
                given = [argument(*it) for it in enumerate(leaves)]
                arguments, keywords = _tree.rebuild(form, given) if form else (given, {})
                returned, repeat = self._body(trace, arguments, keywords)
                results, result_form = _tree.flatten(returned)
                nodes = [_whole(trace, it) for it in _stand_in.values(trace, *results)]
        except NeedsScalarsError as error:
            # No scalar code is tried here, and that class is no public one.
            raise TraceError(*error.args).with_traceback(error.__traceback__) from None
        finally:
            trace.regions.clear()
        plan = plan_of(trace, nodes, result_form, self.compiler)
        return _Known(plan, repeat, trace.has_numpy_steps)


def _whole(trace: ArrayTrace, value: Value) -> int:
    """With an `array` line in the graph, each result keeps its own shape."""
    return trace.node(trace.array("broadcast", [value], value.shape, value.dtype, None))


def _plain_key(arguments: tuple[Any, ...]) -> Hashable:
    """The quick way, for arrays and the usual numbers."""
    key: list[Any] = []
    for it in arguments:
        kind = type(it)
        if kind is np.ndarray:
            key.append((it.dtype, it.shape))
        elif kind in _NUMBERS:
            key.append(kind)
        else:
            return None
    return tuple(key)


def _flatten(
    arguments: tuple[Any, ...], keywords: dict[str, Any], opened: Collection[int]
) -> tuple[list[Any], _tree.Form]:
    closed = functools.partial(_tree.flatten, kinds=(tuple, dict), longest=LONGEST_TUPLE)
    parts = [(_tree.flatten if at in opened else closed)((it,)) for at, it in enumerate(arguments)]
    named, named_form = closed(keywords)
    forms = tuple(form[2][0] for _, form in parts if form)
    leaves = [*(leaf for own, _ in parts for leaf in own), *named]
    return leaves, (tuple, (), ((tuple, (), forms), named_form))


def _kind(leaf: Any) -> Any:
    """All that a plan takes for granted of it. `None` if it may change unnoticed."""
    if isinstance(leaf, np.ndarray):
        return (leaf.dtype, leaf.shape) if is_plain_array(leaf) else None
    return (leaf,) if type(leaf) in (types.FunctionType, Kernel) else kind_of(leaf)
