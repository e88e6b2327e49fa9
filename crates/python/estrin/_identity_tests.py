"""Finds the tests by `is` that a stand-in would fail: `type(x) is np.ndarray` in a helper that has
no frozen copy, and `c is np.True_` anywhere."""

import contextlib
import dis
import functools
import itertools
import math
import sys
import types
from collections.abc import Iterable, Iterator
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


@contextlib.contextmanager
def watched(trace: Trace, function: Any, leaves: Iterable[Any]) -> Iterator[None]:
    """Refuses the trace if such code gets a stand-in. A debugger's own hook is left alone."""
    if sys.gettrace() is not None or _is_harmless(function, leaves):
        yield
        return

    def on_call(frame: types.FrameType, event: str, _: Any) -> None:
        if message := _misleading_test(frame):
            trace.refusal = trace.refusal or TraceError(message)

    sys.settrace(on_call)
    try:
        yield
    finally:
        if sys.gettrace() is on_call:
            sys.settrace(None)


def truth_test(code: types.CodeType) -> str | None:
    """The reason to refuse `code`, if it may ask whether a value is one of NumPy's two booleans."""
    if _TRUTHS.isdisjoint(code.co_names) or dis.opmap["IS_OP"] not in code.co_code[::2]:
        return None
    return (
        f"`{code.co_name}` may ask `is np.True_` or `is np.False_`, which a traced value cannot "
        "answer: test its truth, as in `if c:`"
    )


def _is_harmless(function: Any, leaves: Iterable[Any]) -> bool:
    """Watching nearly doubles the time of a trace, which this spares the simplest functions."""
    if type(function) is not types.FunctionType or function.__closure__:
        return False
    names = names_in(function)
    if not _TRUTHS.isdisjoint(names):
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
    if "ndarray" in code.co_names and type(frame.f_globals) is not Globals and _tests_class(code):
        message = (
            f"`{code.co_name}` asks `type(x) is np.ndarray`, which a traced value "
            "cannot answer there: write `isinstance`, or use `estrin.jit`"
        )
    if message is None or top_package(frame.f_globals.get("__name__")) in _OURS:
        return None
    return message if any(issubclass(type(it), Traced) for it in frame.f_locals.values()) else None


@functools.lru_cache(maxsize=1024)
def _tests_class(code: types.CodeType) -> bool:
    pairs = itertools.pairwise(dis.get_instructions(code))
    is_tested = any(load.argval == "ndarray" and test.opname == "IS_OP" for load, test in pairs)
    return is_tested and "type" in code.co_names
