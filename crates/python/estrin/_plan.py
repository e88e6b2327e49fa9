"""A plan: all that a call needs once its function has been traced for arguments of those kinds.

The leaves of a call's arguments fill the first *slots*. Each *step* then fills one more, with a
constant or with Python's own work on numbers. A step must give the type that it gave in the trace,
and a *guard* the same truth, or the plan does not hold. Some slots are the kernel's operands.
"""

import dataclasses
import functools
import warnings
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from . import _native, _tree, _whole_arrays
from ._native import Loop, Program

INT64 = range(-(2**63), 2**63)

# Elements that NumPy converts at a time: enough that the kernel can share them among threads.
_BUFFER_SIZE = 1 << 17

Step = tuple[Callable[..., Any] | None, Sequence[int], Any]


class Settings(NamedTuple):
    accuracy: str = "precise"
    fastmath: str = ""
    reproducible: bool = False


class Steps:
    """The steps of a plan that is being made."""

    def __init__(self, leaves: Sequence[Any]) -> None:
        self.steps: list[Step] = []
        # What each slot holds in this call.
        self.slots = list(leaves)
        self.operands: list[int] = []
        # The values that the Python integer in a slot may have.
        self.ranges: list[tuple[int, range]] = []

    def constant(self, value: Any) -> int:
        return self._add((None, (), value), value)

    def compute(self, function: Callable[..., Any], operands: Sequence[int], value: Any) -> int:
        """`value` is what `function` gives in this call."""
        return self._add((function, operands, type(value)), value)

    def guard(self, test: Callable[..., bool], *operands: int) -> bool:
        """What `test` says in this call, as it must in any other that takes the plan."""
        truth = test(*(self.slots[it] for it in operands))
        self._add((test, operands, truth), truth)
        return truth

    def operand_values(self) -> list[Any]:
        return [self.slots[it] for it in self.operands]

    def _add(self, step: Step, value: Any) -> int:
        self.steps.append(step)
        self.slots.append(value)
        return len(self.slots) - 1


class Compiled:
    """A program for one set of types."""

    def __init__(
        self, name: str, program: Program, types: Sequence[str], settings: Settings, text: str
    ) -> None:
        """`text` is the program's graph or MLIR."""
        self.name, self.program = name, program
        self.loop: Loop = program.compile(types, settings, "\nloop" in text or "scf." in text)
        self._text, self._has_warned = text, False

    @functools.cached_property
    def functions(self) -> set[str]:
        return {it.split(" ")[1] for it in self._text.split("\n") if it.startswith("apply ")}

    @functools.cached_property
    def ufunc(self) -> np.ufunc:
        return self.loop.ufunc(ufunc_name(self.name))

    def run(self, operands: list[Any], keywords: dict[str, Any]) -> tuple[Any, ...]:
        results = None
        if keywords.keys() <= {"out"}:
            results = self.loop.call(operands, keywords.get("out", ()))
        if results is None and not self.loop.is_elementwise:
            results = self._run_converted(operands, keywords)
        if results is None:
            # This restores the size of the buffers afterwards.
            with np.errstate():
                np.setbufsize(_BUFFER_SIZE)
                results = self.loop.call_ufunc(self.ufunc, *operands or [False], **keywords)
        if not self._has_warned and self.loop.warning:
            self._has_warned = True
            warnings.warn(self.loop.warning, RuntimeWarning, stacklevel=2)
        return results if type(results) is tuple else (results,)

    def _run_converted(self, operands: list[Any], keywords: dict[str, Any]) -> Any:
        """A function that is not elementwise has no ufunc to convert its arrays."""
        for name in keywords.keys() - {"out"}:
            raise TypeError(f"`{name}=` does not apply to `{self.name}`, which is not elementwise")
        return _whole_arrays.run_converted(self.loop, operands, keywords.get("out", ()))


def ufunc_name(name: str) -> str:
    """pandas would mistake a ufunc named `add` for NumPy's."""
    return f"{name} (estrin)"


@dataclasses.dataclass(frozen=True)
class Outcome:
    """How the kernel's results become the function's."""

    form: _tree.Form
    # After the function's results, the kernel has a boolean for each of these. If it is true of
    # any element, the function would have raised it. A string is the message of a `ValueError`.
    errors: tuple[str | Exception, ...] = ()

    @staticmethod
    def of(count: int) -> "Outcome":
        return Outcome(None if count == 1 else (tuple, (), (None,) * count))

    def check(self, results: Sequence[Any]) -> Sequence[Any]:
        """The function's own results."""
        count = len(results) - len(self.errors)
        firsts = [(np.argmax(it), at) for at, it in enumerate(results[count:]) if np.any(it)]
        if firsts:
            error = self.errors[min(firsts)[1]]
            raise ValueError(error) if isinstance(error, str) else _fresh(error)
        return results[:count]


def _fresh(error: Exception) -> Exception:
    """A copy with no traceback. Its class may take other arguments than those that it keeps."""
    copy = type(error).__new__(type(error), *error.args)
    copy.args, copy.__dict__ = error.args, dict(vars(error))
    return copy


class Plan(_native.Plan):
    compiled: Compiled
    outcome: Outcome
    count: int
    # The function may do something else for another class of array, such as a pandas Series.
    asks_class: bool
    # It holds for one value of each number alone.
    is_pinned = False
    _ranges: list[tuple[int, range]]

    def __new__(
        cls, steps: Steps, compiled: Compiled, outcome: Outcome, asks_class: bool = False
    ) -> Self:
        count = len(compiled.loop.outputs) - len(outcome.errors)
        is_bare = outcome == Outcome.of(count)
        plan = super().__new__(cls, steps.steps, steps.operands, compiled.loop, is_bare)
        plan.compiled, plan.outcome, plan.count = compiled, outcome, count
        plan.asks_class = asks_class
        plan._ranges = [(steps.operands.index(slot), values) for slot, values in steps.ranges]
        return plan

    def bind(self, leaves: Sequence[Any]) -> list[Any] | None:
        """The kernel's operands, if the plan holds for these leaves."""
        operands = self.operands(leaves)
        if operands is None or any(operands[at] not in values for at, values in self._ranges):
            return None
        return operands

    def run(self, operands: list[Any], keywords: dict[str, Any]) -> Any:
        if self.outcome.errors and keywords.keys() & {"out", "where"}:
            keywords = self._with_room_for_errors(operands, keywords)
        results = self.outcome.check(self.compiled.run(operands, keywords))
        return _tree.rebuild(self.outcome.form, results)

    def _with_room_for_errors(self, operands: list[Any], keywords: dict[str, Any]) -> Any:
        """An element that `where=` leaves out has no error."""
        out = keywords.get("out", (None,) * self.count)
        shape = np.broadcast_shapes(
            *(np.shape(it) for it in (*operands, *out, keywords.get("where", True)))
        )
        return keywords | {"out": (*out, *(np.zeros(shape, bool) for _ in self.outcome.errors))}
