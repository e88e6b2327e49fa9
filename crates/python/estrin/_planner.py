"""A kernel's caches: its plans by the kinds of the arguments, and its code by graph and types."""

from collections.abc import Hashable, Sequence
from typing import Any, TypeVar

from ._errors import TraceError
from ._native import Program
from ._plan import Compiled, Plan, Settings
from ._reading import Reading
from ._source import Source

_MAX_ENTRIES = 256
# For one kind of call. Each is a path through the function's branches on numbers.
_MAX_PLANS = 32

_Entry = TypeVar("_Entry")


class Planner:
    def __init__(self, source: Source, settings: Settings) -> None:
        self._source, self._settings = source, settings
        self._plans: dict[Hashable, list[Plan]] = {}
        self._code: dict[Hashable, Compiled] = {}

    def compile(self, text: str, types: Sequence[str], program: Program | None = None) -> Compiled:
        key = (text, *types)
        compiled = self._code.get(key)
        if compiled is None:
            program = program or Program.from_graph(text)
            compiled = Compiled(self._source.name, program, types, self._settings, text)
            keep(self._code, key, compiled)
        return compiled

    def resolve(self, values: Sequence[Any]) -> tuple[Plan, list[Any]]:
        readings, unread = [], iter(self._source.readings(values))
        for reading in unread:
            readings.append(reading)
            if not self._plans:
                break
            for plan in self.plans(reading) or ():
                operands = plan.bind(reading.leaves)
                if operands is not None:
                    return plan, operands
        try:
            return self._plan(readings[0])
        except Exception as error:
            for reading in _worth_trying([*readings, *unread], error):
                try:
                    return self._plan(reading)
                except Exception as other:
                    # The function's own exception says more than a refusal of another reading.
                    is_own = isinstance(error, TraceError) and not isinstance(other, TraceError)
                    error = other if is_own and not reading.is_lenient else error
            raise error from error.__cause__

    def plans(self, reading: Reading) -> list[Plan] | None:
        return self._plans.get(reading.key())

    def _plan(self, reading: Reading) -> tuple[Plan, list[Any]]:
        plan, operands, is_reusable = self._source.plan(reading, self)
        key = reading.key()
        if is_reusable and key is not None:
            plans = self._plans.get(key) or keep(self._plans, key, [])
            # In place, since the dispatcher has this very list.
            plans[:] = [*(it for it in plans[1 - _MAX_PLANS :] if not it.is_pinned), plan]
        return plan, operands


def _worth_trying(readings: list[Reading], error: Exception) -> list[Reading]:
    """The readings that differ from the first, which failed with `error`, in what matters."""
    first, *others = readings
    return [
        it
        for it in others
        if it.form != first.form or (it.is_lenient and isinstance(error, AttributeError))
    ]


def keep(cache: dict[Hashable, _Entry], key: Hashable, entry: _Entry) -> _Entry:
    if len(cache) >= _MAX_ENTRIES:
        for old in list(cache)[: _MAX_ENTRIES // 4]:
            cache.pop(old, None)
    cache[key] = entry
    return entry
