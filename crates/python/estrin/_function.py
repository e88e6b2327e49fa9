"""A kernel from a Python function, which is run on stand-ins to see what it does.

At first every number is a stand-in too, so that the trace holds for other values: Python's work on
it becomes steps of the plan, and a branch on it a guard. That fails if the function needs the
number itself, as `math.log(k)` and `range(n)` do, or has an option that may change, such as `self`.
Then it is run on the real numbers in each call, and finds its kernel by the structure of its graph.

There is more than one *way* to run it: `_first_way` chooses.
"""

import contextlib
import functools
import operator
import types
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from typing import Any, TypeVar

import numpy as np

from . import _identity_tests, _stand_in, _storing, _tree
from ._errors import NeedsScalarsError, TraceError, UnsupportedTypeError
from ._frozen import freeze
from ._native import CompileError, Program
from ._parameters import Parameters
from ._plan import Outcome, Plan
from ._reading import Reading, is_array, is_operand, readings
from ._scalar import Apply, ScalarCode, open_run
from ._source import Compiler, Source
from ._trace import Constants, Trace, active, is_number, opened

# Runs the function on stand-ins for its parameters' values. The last argument is their defaults.
Way = Callable[[Trace, Apply, Sequence[Any], Collection[Any]], Any]

_Result = TypeVar("_Result")


def _array_code(trace: Trace, apply: Apply, values: Sequence[Any], _: Collection[Any]) -> Any:
    return apply(values, operator.call)


def _first_way(attempt: Callable[[Way], _Result]) -> _Result:
    """A function is array code if it can be. Otherwise it may be scalar code."""
    try:
        return attempt(_array_code)
    except Exception as error:
        failure = error
    is_scalar = isinstance(failure, NeedsScalarsError)
    # NumPy may reject a line, such as `n /= 2` on integers, before the first branch is reached.
    if is_scalar or type(failure) is not TraceError:
        for unrolls in False, True:
            try:
                return attempt(ScalarCode(unrolls, is_in_doubt=not is_scalar))
            except TraceError as error:
                failure = error if is_scalar and not unrolls else failure
            except Exception:
                if is_scalar:
                    raise
    raise failure


class Function(Source):
    def __init__(self, function: Callable[..., Any]) -> None:
        if not callable(function):
            raise TypeError(f"vectorize takes a function or a formula, not {function!r}")
        self.function, self.name = function, getattr(function, "__name__", "f")
        self.parameters = Parameters.of(function)
        is_instance = type(type(function).__call__) is types.FunctionType
        # It has an object, whose attributes may change from call to call.
        self.is_method = is_instance or type(function) is types.MethodType
        self._need_numbers: set[Hashable] = set()

    @functools.cached_property
    def frozen(self) -> Callable[..., Any]:
        """It is made late, so that the function may call what is defined after it."""
        if type(self.function) is types.MethodType:
            return types.MethodType(freeze(self.function.__func__), self.function.__self__)
        return freeze(self.function)

    def apply(self, values: Sequence[Any], call: Callable[..., Any] = operator.call) -> Any:
        return self.parameters.call(functools.partial(call, self.frozen), values)

    def readings(self, values: Sequence[Any]) -> Iterable[Reading]:
        return readings(values, self.parameters.has_rest)

    def plan(self, reading: Reading, compiler: Compiler) -> tuple[Plan, list[Any], bool]:
        return _first_way(functools.partial(self._plan, reading, compiler))

    def _plan(self, reading: Reading, compiler: Compiler, way: Way) -> tuple[Plan, list[Any], bool]:
        key = None if self.is_method else reading.key()
        numbers = [
            at for at, it in enumerate(reading.leaves) if is_operand(it) and np.ndim(it) == 0
        ]
        if key is not None and (key, way) not in self._need_numbers:
            try:
                trace = Trace(self.name, reading.leaves, Constants.COMPILED)
                return *self._compile(trace, reading, (), compiler, way), True
            except Exception:
                if not numbers:
                    raise
        trace = Trace(self.name, reading.leaves, Constants.NUMBERS if key else Constants.ARRAYS)
        is_reusable = key is not None and not any(is_array(reading.leaves[it]) for it in numbers)
        for slot in numbers if is_reusable else ():
            trace.steps.guard(is_same, slot, trace.steps.constant(reading.leaves[slot]))
        plan, operands = self._compile(trace, reading, numbers, compiler, way)
        plan.is_pinned = True
        self._need_numbers.add((key, way))
        return plan, operands, is_reusable

    def _compile(
        self, trace: Trace, reading: Reading, real: Sequence[int], compiler: Compiler, way: Way
    ) -> tuple[Plan, list[Any]]:
        results, form = self._trace(trace, reading, real, {}, way)
        return plan_of(trace, results, form, compiler), trace.steps.operand_values()

    def _trace(
        self, trace: Trace, reading: Reading, real: Sequence[int], names: dict[int, str], way: Way
    ) -> tuple[list[int], _tree.Form]:
        """The leaves at `real` get no stand-in. Gives the results' nodes, and their form."""
        trace.is_lenient = reading.is_lenient

        def argument(slot: int, leaf: Any) -> Any:
            if slot in real:
                return leaf.copy() if is_array(leaf) else leaf
            is_traced = is_operand(leaf)
            return _stand_in.wrap(trace, trace.input(slot, names.get(slot))) if is_traced else leaf

        try:
            with opened(trace, self.name), np.errstate(all="ignore"):
                values = reading.values([argument(*it) for it in enumerate(reading.leaves)])
                with _identity_tests.watched(trace, self.function, reading.leaves):
                    returned = way(trace, self.apply, values, self.parameters.defaults.values())
                leaves, form = _tree.flatten(returned)
                if returned is None or not leaves:
                    trace.refuse(f"`{self.name}` returns nothing: a kernel must return its results")
                results = _stand_in.values(trace, *leaves)
                return [trace.convert(it, np.result_type(it.sample)) for it in results], form
        except TypeError as error:
            if trace.rejection is None or error is not trace.rejection[0]:
                raise
            raise UnsupportedTypeError(trace.rejection[1]) from error
        finally:
            trace.regions.clear()

    def inline(self, trace: Trace, values: Sequence[Any], compiler: Compiler) -> Any:
        if run := open_run(trace):
            return self._inline(trace, values, lambda *_: self.apply(values, run.call))
        refusal, regions, count = trace.refusal, list(trace.regions), len(trace.errors)
        try:
            return self._inline(trace, values, _array_code)
        except NeedsScalarsError:
            # A loop that was left open cannot be taken back.
            if refusal is not None or trace.regions != regions:
                raise
        trace.refusal, trace.errors[count:] = None, []
        try:
            return self._inline(trace, values, ScalarCode())
        except Exception as error:
            trace.refusal = trace.refusal or error
            raise

    def _inline(self, trace: Trace, values: Sequence[Any], way: Way) -> Any:
        leaves, form = _tree.flatten(values)
        copies = _tree.rebuild(form, map(_stand_in.copy, leaves))
        with opened(trace, self.name):
            returned = way(trace, self.apply, copies, self.parameters.defaults.values())
        leaves, form = _tree.flatten(returned)
        return _tree.rebuild(form, map(_stand_in.strong, leaves))

    def plain(self, values: Sequence[Any], fused: Callable[..., Any]) -> Any:
        leaves, form = _tree.flatten(values)
        # The function may write to its arguments, but a kernel never does.
        copies = [
            it.copy() if hasattr(it, "__array_ufunc__") and hasattr(it, "copy") else it
            for it in leaves
        ]
        token = active.set(())
        try:
            return self.apply(_tree.rebuild(form, copies))
        except TraceError:
            # It has one of estrin's loops.
            return NotImplemented
        except (TypeError, ValueError):
            if self._is_scalar_code(values):
                return NotImplemented
            raise
        finally:
            active.reset(token)

    def _is_scalar_code(self, values: Sequence[Any]) -> bool:
        """For these values, if each is a number, an option or one of NumPy's arrays."""
        reading = Reading.of(values)

        def attempt(way: Way) -> bool:
            self._trace(Trace(self.name, reading.leaves, Constants.COMPILED), reading, (), {}, way)
            return way is not _array_code

        with contextlib.suppress(Exception):
            return _first_way(attempt)
        return False

    def program_for(self, dtypes: Sequence[str]) -> tuple[Program, list[str]]:
        trace, results = self._trace_arrays(dtypes)
        with _as_trace_error():
            return Program.from_graph(trace.graph.text(results)), trace.graph.types

    def result_count(self) -> int:
        try:
            return len(self._trace_arrays([])[1])
        except UnsupportedTypeError:
            return len(self._trace_arrays(["int64"] * len(self.parameters.positional))[1])

    def _trace_arrays(self, dtypes: Sequence[str]) -> tuple[Trace, list[int]]:
        return _first_way(functools.partial(self._trace_arrays_as, dtypes))

    def _trace_arrays_as(self, dtypes: Sequence[str], way: Way) -> tuple[Trace, list[int]]:
        """Each positional argument is an array, or has its default if the function needs that."""
        names, defaults = self.parameters.positional, self.parameters.defaults
        if len(dtypes) > len(names):
            raise CompileError(f"`{self.name}` takes {len(names)} arguments, not {len(dtypes)}")
        arrays = [np.empty(0, it) for it in (*dtypes, *["float64"] * len(names))][: len(names)]

        def attempt(count: int) -> tuple[Trace, list[int]]:
            reading = Reading.of(self.parameters.with_defaults(arrays[:count]))
            trace = Trace(self.name, reading.leaves, Constants.COMPILED)
            real = range(count, len(reading.leaves))
            return trace, self._trace(trace, reading, real, dict(enumerate(names[:count])), way)[0]

        required = sum(name not in defaults for name in names)
        for count in range(len(names), required, -1):
            with contextlib.suppress(TraceError):
                return attempt(count)
        return attempt(required)

    def store(self) -> tuple[Any, ...]:
        return _storing.store(self.name, self.parameters, self.frozen)


def plan_of(trace: Trace, results: Sequence[int], form: _tree.Form, compiler: Compiler) -> Plan:
    """For a finished trace. `results` are nodes, and `form` is theirs."""
    text = trace.graph.text([*results, *(node for _, node in trace.errors)])
    with _as_trace_error():
        compiled = compiler.compile(text, trace.graph.types)
    outcome = Outcome(form, tuple(message for message, _ in trace.errors))
    return Plan(trace.steps, compiled, outcome, trace.asks_class)


@contextlib.contextmanager
def _as_trace_error() -> Iterator[None]:
    """NumPy has taken these types, so the compiler's refusal is a limit of tracing."""
    try:
        yield
    except CompileError as error:
        raise UnsupportedTypeError(*error.args) from None


def is_same(given: Any, traced: Any) -> bool:
    """Unlike `==`, this tells the signs of zero apart."""
    return given is traced or (is_number(given) and given == traced and repr(given) == repr(traced))


class Stored(Function):
    """A function from a pickle."""

    def __init__(self, *stored: Any) -> None:
        name, fields, self._recordings, code = self._stored = stored
        self._loaded = _storing.load(code)
        super().__init__(self._loaded or (lambda: None))
        self.name = name
        if self._loaded is None:
            self.parameters = Parameters(*fields)

    def apply(self, values: Sequence[Any], call: Callable[..., Any] = operator.call) -> Any:
        if self._loaded is not None:
            return super().apply(values, call)
        return _storing.replay(self.name, len(self.parameters.names), self._recordings, values)

    def store(self) -> tuple[Any, ...]:
        return "function", *self._stored
