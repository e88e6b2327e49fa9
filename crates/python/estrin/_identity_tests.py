"""Finds the tests by `is` that a stand-in would fail: `type(x) is np.ndarray` in a helper that has
no frozen copy, and `c is np.True_` anywhere."""

import contextlib
import dis
import functools
import itertools
import math
import sys
import types
from collections.abc import Collection, Iterable, Iterator
from typing import Any

import numpy as np

from ._errors import TraceError
from ._frozen import Globals
from ._inspection import names_in, top_package
from ._stand_in import Traced
from ._trace import Trace, is_number

_OURS = ("numpy", __package__)
# The last is the class of NumPy's functions that are not ufuncs.
_NUMPYS = (np.ndarray, np.ufunc, type(np.where))
_TRUTHS = frozenset({"True_", "False_"})
_SUSPECT_NAMES = _TRUTHS | {"ndarray"}


@contextlib.contextmanager
def watched(trace: Trace, function: Any, leaves: Iterable[Any]) -> Iterator[None]:
    """Refuses the trace if such code gets a stand-in. A debugger's own hook is left alone."""
    if sys.gettrace() is not None or _is_harmless(function, leaves):
        yield
        return

    def on_call(frame: types.FrameType, event: str, _: Any) -> None:
        # This runs at every call during the trace, our own too, so most must leave at once.
        if _SUSPECT_NAMES.isdisjoint(frame.f_code.co_names):
            return
        if message := _misleading_test(frame):
            trace.refusal = trace.refusal or TraceError(message)

    sys.settrace(on_call)
    try:
        yield
    finally:
        if sys.gettrace() is on_call:
            sys.settrace(None)


def truth_test(code: types.CodeType) -> str | None:
    """The reason to refuse `code`, if it asks whether a value is one of NumPy's two booleans."""
    if _TRUTHS.isdisjoint(code.co_names) or not _is_operand_of_is(code, _TRUTHS):
        return None
    return (
        f"`{code.co_name}` asks `is np.True_` or `is np.False_`, which a traced value cannot "
        "answer: test its truth, as in `if c:`"
    )


def _is_harmless(function: Any, leaves: Iterable[Any]) -> bool:
    """Watching nearly doubles the time of a trace, which this spares the simplest functions."""
    if type(function) is not types.FunctionType or function.__closure__:
        return False
    names = names_in(function)
    if names & _TRUTHS:
        return False
    named = [function.__globals__.get(it) for it in names]
    is_plain = (
        it is None or is_number(it) or type(it) in _NUMPYS or it is np or it is math
        for it in (*named, *leaves)
    )
    return all(is_plain) and dis.opmap["IMPORT_NAME"] not in function.__code__.co_code[::2]


def _misleading_test(frame: types.FrameType) -> str | None:
    code = frame.f_code
    message = truth_test(code)
    if type(frame.f_globals) is not Globals and _tests_class(code):
        message = (
            f"`{code.co_name}` asks `type(x) is np.ndarray`, which a traced value "
            "cannot answer there: write `isinstance`, or use `estrin.jit`"
        )
    if message is None or top_package(frame.f_globals.get("__name__")) in _OURS:
        return None
    return message if any(issubclass(type(it), Traced) for it in frame.f_locals.values()) else None


def _tests_class(code: types.CodeType) -> bool:
    names = code.co_names
    return "ndarray" in names and "type" in names and _is_operand_of_is(code, ("ndarray",))


@functools.lru_cache(maxsize=1024)
def _is_operand_of_is(code: types.CodeType, names: Collection[str]) -> bool:
    """A name on the right comes just before the test, and one on the left starts where it does."""
    instructions = list(dis.get_instructions(code))
    starts = {_start(it) for it in instructions if it.opname == "IS_OP"}
    return any(
        load.argval in names and (after.opname == "IS_OP" or _start(load) in starts)
        for load, after in itertools.pairwise(instructions)
    )


def _start(instruction: dis.Instruction) -> tuple[int | None, int | None] | None:
    place = instruction.positions
    return place and (place.lineno, place.col_offset)
