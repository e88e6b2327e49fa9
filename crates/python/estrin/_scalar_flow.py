"""The control flow of scalar code, by if-conversion.

Both sides of a varying branch run, each under a *mask*: the truth of which elements are there.
Where paths meet, each variable is a select. `break`, `continue` and `return` set their elements
aside as a `_Path`, until the place that they jump to. `raise` gives them an error's number.

    if x < 0:           mask = x < 0
        return 0.0      returned = (mask, 0.0); mask = not mask
    return sqrt(x)      returned = (True, where(mask, sqrt(x), 0.0))

A *rolled* loop is a loop of the kernel, which an element outside the mask never enters. An
*unrolled* one is Python's.
"""

import contextlib
import dataclasses
import types
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, NoReturn

import numpy as np

from . import _tree
from ._errors import TraceError
from ._scalar_values import Arithmetic, Carried, Missing, carried_leaves, filled, is_varying
from ._stand_in import values, wrap
from ._trace import Trace, Value

Block = Callable[[], Any]

_MAX_DEPTH = 32
_MAX_UNROLLED_PASSES = 10_000


class Unreachable(BaseException):
    """No element gets past this point, so the rest of the block is skipped."""


class _Path(NamedTuple):
    mask: Any
    # The result, or by name each variable's truth of being bound and its value.
    state: Any


class _PartlyBound(NamedTuple):
    """What a variable holds if only some elements have set it."""

    is_bound: Any
    value: Any


UNBOUND = _PartlyBound(False, Missing.UNUSED)


@dataclasses.dataclass
class _Frame:
    cells: dict[str, types.CellType]
    # The elements that wait at the end of the innermost loop, of its pass, and of the function.
    jumps: dict[str, _Path | None] = dataclasses.field(
        default_factory=lambda: dict.fromkeys(("break", "continue", "return"))
    )


class Flow(Arithmetic):
    def __init__(self, trace: Trace, narrows: bool) -> None:
        super().__init__(trace, narrows)
        self.mask: Any = True
        self.exceptions: list[Exception] = []
        # For each element, 0 or the number of its exception, from 1.
        self.error: Any = 0
        # It has done something that an array would not allow.
        self.is_scalar = False
        self._frames = [_Frame({})]
        self._passes = 0

    def refuse(self, message: str) -> NoReturn:
        self.trace.refuse(message)

    def function(self, variables: Any, body: Block) -> Any:
        """Runs a function's body. `variables` is a closure over all of its local variables."""
        if len(self._frames) > _MAX_DEPTH:
            self.refuse("a function calls itself without a known end: write a loop")
        frame = _Frame(dict(zip(variables.__code__.co_freevars, variables.__closure__ or ())))
        mask, error = self.mask, self.error
        self._frames.append(frame)
        try:
            with contextlib.suppress(Unreachable):
                body()
                if (earlier := frame.jumps["return"]) and earlier.state is not None:
                    self.throw(TraceError("for some element, the function returns nothing"))
                self.give(None)
        finally:
            self._frames.pop()
        if (returned := frame.jumps["return"]) is None:
            raise Unreachable
        if returned.mask is not mask:
            # A closure that outlives the call would see the last path's variables.
            for cell in frame.cells.values():
                cell.cell_contents = Missing.CONFLICT
        self.mask = mask if self.error is error else returned.mask
        return self.read(returned.state, "a function's result")

    def read(self, value: Any, name: str) -> Any:
        if type(value) is _PartlyBound:
            message = f"{name} is read before it is set"
            self.fail(self.negation(value.is_bound), UnboundLocalError(message))
            value = value.value
        if any(it is Missing.CONFLICT for it in _tree.flatten(value)[0]):
            self.refuse(f"{name} differs among elements, so it must hold numbers in one form")
        return value

    def give(self, result: Any) -> NoReturn:
        self._set_aside("return", _Path(self.mask, result))
        raise Unreachable

    def jump(self, kind: str) -> NoReturn:
        self._set_aside(kind, self._here())
        raise Unreachable

    def throw(self, exception: Exception) -> NoReturn:
        self._flag(self.mask, exception)
        raise Unreachable

    def fail(self, condition: Any, exception: Exception) -> None:
        """The elements of which `condition` is true raise `exception`."""
        if condition is True:
            self.throw(exception)
        if condition is not False:
            self._flag(self.both(self.mask, condition), exception)
            self.mask = self.both(self.mask, self.negation(condition))

    def _flag(self, mask: Any, exception: Exception) -> None:
        known = list(map(repr, self.exceptions))
        if repr(exception) not in known:
            self.exceptions.append(exception)
        number = [*known, repr(exception)].index(repr(exception)) + 1
        self.error = self.select(mask, number, self.error)

    def branch(self, test: Any, then: Block, otherwise: Block) -> Any:
        """An `if`, or a conditional expression."""
        condition = self.truth(test)
        if not is_varying(condition):
            return then() if condition else otherwise()
        self.is_scalar = True
        start, ends = self._here(), []
        with self._rejoining():
            for truth, side in (condition, then), (self.negation(condition), otherwise):
                self._resume(_Path(self.both(start.mask, truth), start.state))
                with contextlib.suppress(Unreachable):
                    result = side()
                    ends.append((self._here(), result))
            if not ends:
                raise Unreachable
            (first, a), (last, b) = ends[0], ends[-1]
            mask = first.mask if first is last else self.either(first.mask, last.mask)
            self._resume(_Path(mask, self.select(condition, first.state, last.state)))
        return self.read(self.select(condition, a, b), "a conditional expression")

    def loop(self, passes: Callable[[], None], otherwise: Block) -> None:
        """`passes` calls `unrolled_pass` and `roll`. `otherwise` is the loop's `else`."""
        jumps = self._frames[-1].jumps
        outer, is_finished = {it: jumps[it] for it in ("break", "continue")}, False
        with self._rejoining():
            jumps.update(dict.fromkeys(outer))
            with contextlib.suppress(Unreachable):
                passes()
                is_finished = True
            broken = jumps["break"]
            jumps.update(outer)
            self._resume(self._join(broken, self._end_of(otherwise) if is_finished else None))

    def unrolled_pass(self, body: Block) -> None:
        self._passes += 1
        if self._passes > _MAX_UNROLLED_PASSES:
            self.refuse("a loop is too long to unroll")
        self._pass(body)

    def roll(self, condition: Any, test: Block, body: Block) -> None:
        """The rest of a `while` loop, whose test has just given `condition`."""
        start, error, jumps = self._here(), self.error, self._frames[-1].jumps
        earlier = dict(jumps)

        def step(state: dict[str, Any]) -> dict[str, Any]:
            self._resume(_Path(True, state["variables"]))
            self.error = 0
            jumps.update(dict.fromkeys(jumps))
            end, goes_on = None, False
            with contextlib.suppress(Unreachable):
                self._pass(body)
                truth = self.truth(test())
                end, goes_on = self._here(), self.both(self.mask, truth)
            broken, returned = jumps["break"], jumps["return"]
            end = self._join(end, broken)
            return {
                "goes_on": goes_on,
                "variables": end.state if end else state["variables"],
                "broke": broken.mask if broken else False,
                "returned": returned.mask if returned else False,
                "result": returned.state if returned else Missing.UNUSED,
                "error": self.error,
            }

        first = {"goes_on": self.both(start.mask, condition), "variables": start.state}
        first |= {"broke": False, "returned": False, "result": Missing.UNUSED, "error": 0}
        self.is_scalar |= is_varying(condition)
        last = self._fixed_point(first, step)
        jumps.update(earlier)
        failed = self.truth(last["error"])
        self.error = self.select(failed, last["error"], error)
        for kind, mask, state in ("break", "broke", "variables"), ("return", "returned", "result"):
            if last[mask] is not False:
                self._set_aside(kind, _Path(last[mask], last[state]))
        gone = self.either(failed, self.either(last["broke"], last["returned"]))
        self._resume(_Path(self.both(start.mask, self.negation(gone)), last["variables"]))

    def _fixed_point(self, first: dict[str, Any], step: Callable[[Any], Any]) -> Any:
        """Traces a loop again until it carries all that it changes. Earlier tries are dead code."""
        trace = self.trace
        template = first | {"goes_on": Carried(True)}

        def nodes_of(state: Any) -> list[int]:
            return [
                trace.convert(values(trace, leaf)[0], np.result_type(it.sample))
                for it, leaf in carried_leaves(template, state)
            ]

        def state_of(nodes: list[int]) -> Any:
            samples = (it.sample for it, _ in carried_leaves(template, first))
            leaves = (Value(*it, region=trace.regions[-1]) for it in zip(samples, nodes))
            return filled(template, (wrap(trace, it) for it in leaves))

        while True:
            nodes = [trace.graph.add("variable", it) for it in nodes_of(first)]
            trace.graph.add("loop", *nodes)
            trace.graph.add("while", nodes[0])
            trace.regions.append(object())
            following = step(state_of(nodes))
            wider = self.widened(template, following)
            trace.graph.add("repeat", *(nodes_of(following) if wider is template else nodes))
            trace.regions.pop()
            if wider is template:
                return state_of(nodes)
            template = wider

    def _pass(self, body: Block) -> None:
        jumps = self._frames[-1].jumps
        with self._rejoining():
            end = self._join(self._end_of(body), jumps["continue"])
            jumps["continue"] = None
            self._resume(end)

    @contextlib.contextmanager
    def _rejoining(self) -> Iterator[None]:
        """If no element leaves meanwhile, the mask afterwards is the one from before."""
        jumps = self._frames[-1].jumps
        mask, error, earlier = self.mask, self.error, dict(jumps)
        yield
        if self.error is error and all(jumps[it] is earlier[it] for it in jumps):
            self.mask = mask

    def _end_of(self, block: Block) -> _Path | None:
        with contextlib.suppress(Unreachable):
            block()
            return self._here()
        return None

    def _set_aside(self, kind: str, path: _Path) -> None:
        jumps = self._frames[-1].jumps
        jumps[kind] = self._join(jumps[kind], path)

    def _join(self, a: _Path | None, b: _Path | None) -> _Path | None:
        if a is None or b is None:
            return a or b
        return _Path(self.either(a.mask, b.mask), self.select(b.mask, b.state, a.state))

    def _here(self) -> _Path:
        state = {}
        for name, cell in self._frames[-1].cells.items():
            held = cell.cell_contents
            state[name] = tuple(held) if type(held) is _PartlyBound else (True, held)
        return _Path(self.mask, state)

    def _resume(self, path: _Path | None) -> None:
        if path is None:
            raise Unreachable
        self.mask = path.mask
        for name, cell in self._frames[-1].cells.items():
            is_bound, value = path.state[name]
            cell.cell_contents = value if is_bound is True else _PartlyBound(is_bound, value)
