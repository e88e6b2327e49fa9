"""Scalar code: a function that branches on an element or calls `math`, as `np.vectorize` runs it.

That gives the function Python's own numbers, so a float32 is computed in double precision. But it
takes the type of the result from a call on NumPy's scalars. So the function runs twice here too.
"""

import contextlib
import dataclasses
import functools
import operator
from collections.abc import Callable, Collection, Sequence
from typing import Any

import numpy as np

from . import _tree
from ._errors import NeedsScalarsError, TraceError, UnsupportedTypeError
from ._reading import is_operand
from ._scalar_flow import Unreachable
from ._scalar_run import Run
from ._scalar_syntax import current
from ._scalar_values import is_numeric, is_stand_in, is_varying, sample
from ._stand_in import values, wrap
from ._trace import PYTHON_NUMBERS, Constants, Trace, opened

# Calls the function with a value for each parameter, by means of the given `operator.call`.
Apply = Callable[[Sequence[Any], Callable[..., Any]], Any]

_AS_PYTHONS = {np.dtype(it) for it in PYTHON_NUMBERS}


@dataclasses.dataclass(frozen=True)
class ScalarCode:
    """A way to trace a function."""

    unrolls: bool = False
    # The function is refused unless it turns out to do what only scalar code can.
    is_in_doubt: bool = False

    def __call__(
        self, trace: Trace, apply: Apply, given: Sequence[Any], defaults: Collection[Any]
    ) -> Any:
        """`given` and the result are as for array code."""
        leaves, form = _tree.flatten(given)
        run = Run(trace, self.unrolls)
        results, result_form = _run(run, apply, form, [_as_python(run, it) for it in leaves])
        if self.is_in_doubt and not run.is_scalar:
            trace.refuse("the function is not scalar code")
        _report_errors(run)
        if not all(map(is_numeric, results)):
            return _tree.rebuild(result_form, results)
        dtypes = [np.result_type(sample(it)) for it in results]
        if any(
            is_operand(it) and np.result_type(it) not in _AS_PYTHONS for it in map(sample, leaves)
        ):
            with contextlib.suppress(Exception):
                typed = self._types(trace, apply, form, leaves, defaults)
                dtypes = [_result_type(*it) for it in zip(dtypes, typed, strict=True)]
        arrays = values(trace, *filter(is_varying, leaves))
        shape = (0,) * max((np.ndim(it.sample) for it in arrays), default=0)
        finals = [
            trace.result(np.ones(shape, dtype)[()], trace.convert(it, it.dtype), arrays)
            for it, dtype in zip(values(trace, *results), dtypes)
        ]
        return _tree.rebuild(result_form, [wrap(trace, it) for it in finals])

    def _types(
        self, outer: Trace, apply: Apply, form: Any, leaves: list[Any], defaults: Collection[Any]
    ) -> list[np.dtype[Any]]:
        """Of the results on NumPy's scalars, which every argument becomes but a default."""

        def is_default(leaf: Any) -> bool:
            if not is_stand_in(leaf):
                return any(leaf is it for it in defaults)
            (value,) = values(outer, leaf)
            tests = (functools.partial(operator.is_, it) for it in defaults)
            return value.is_known and any(outer.guard(it, value) for it in tests)

        trace = Trace("types", [], Constants.COMPILED)
        run = Run(trace, self.unrolls, narrows=True)

        def as_numpys(leaf: Any) -> Any:
            if is_varying(leaf):
                return run.convert(False, np.result_type(sample(leaf)).type(1))
            number = sample(leaf)
            return np.asarray(number)[()] if is_operand(number) and not is_default(leaf) else number

        with opened(trace, "types"):
            results, _ = _run(run, apply, form, list(map(as_numpys, leaves)))
        return [np.result_type(sample(it)) for it in results]


def open_run(trace: Trace) -> Run | None:
    """The run of scalar code that is adding to `trace`, if any is."""
    run: Run | None = current.get(None)
    return run if run is not None and run.trace is trace else None


def _run(run: Run, apply: Apply, form: Any, leaves: list[Any]) -> tuple[list[Any], _tree.Form]:
    token = current.set(run)
    try:
        return _tree.flatten(apply(_tree.rebuild(form, leaves), run.call))
    except Unreachable:
        if len(run.exceptions) != 1:
            run.refuse("the function returns for no element")
        raise run.exceptions[0] from None
    except TraceError as error:
        # A caller must not take this for a reason to try scalar code.
        if isinstance(error, NeedsScalarsError):
            run.trace.refusal = TraceError(*error.args)
        raise
    except Exception as error:
        # It may be on a path that no element takes.
        kind = UnsupportedTypeError if isinstance(error, TypeError) else TraceError
        raise kind(f"scalar code met {error!r} while it was traced") from error
    finally:
        current.reset(token)


def _as_python(run: Run, leaf: Any) -> Any:
    """An element of an argument. An int64 cannot hold every uint64, so that stays as it is."""
    given = sample(leaf)
    if not is_operand(given) or type(given) in PYTHON_NUMBERS:
        return leaf
    if not is_varying(leaf):
        return run.in_python(operator.methodcaller("item"), leaf)
    one = given.dtype.type(1)
    return run.convert(leaf, one if given.dtype == np.uint64 else one.item())


def _result_type(computed: np.dtype[Any], typed: np.dtype[Any]) -> np.dtype[Any]:
    """NumPy's booleans add up to a boolean, which would lose Python's sum."""
    return computed if typed.kind == "b" else typed


def _report_errors(run: Run) -> None:
    trace = run.trace
    if not is_varying(run.error):
        return
    if len(trace.regions) > 1:
        trace.refuse("scalar code that may raise cannot be called within one of estrin's loops")
    for number, exception in enumerate(run.exceptions, 1):
        trace.errors.append((exception, trace.node(*values(trace, run.error == number))))
