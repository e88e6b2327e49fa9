"""Finds `type(x) is np.ndarray` in a helper that has no frozen copy, where it would be false."""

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


@contextlib.contextmanager
def watched(trace: Trace, function: Any, leaves: Iterable[Any]) -> Iterator[None]:
    """Refuses the trace if such a helper gets a stand-in. A debugger's own hook is left alone."""
    if sys.gettrace() is not None or _has_no_helpers(function, leaves):
        yield
        return

    def on_call(frame: types.FrameType, event: str, _: Any) -> None:
        if "ndarray" in frame.f_code.co_names and _would_be_misled(frame):
            message = (
                f"`{frame.f_code.co_name}` asks `type(x) is np.ndarray`, which a traced value "
                "cannot answer there: write `isinstance`, or use `estrin.jit`"
            )
            trace.refusal = trace.refusal or TraceError(message)

    sys.settrace(on_call)
    try:
        yield
    finally:
        if sys.gettrace() is on_call:
            sys.settrace(None)


def _has_no_helpers(function: Any, leaves: Iterable[Any]) -> bool:
    """Watching nearly doubles the time of a trace, which this spares the simplest functions."""
    if type(function) is not types.FunctionType or function.__closure__:
        return False
    named = [function.__globals__.get(it) for it in names_in(function)]
    is_plain = (
        it is None or is_number(it) or type(it) in _NUMPYS or it is np or it is math
        for it in (*named, *leaves)
    )
    return all(is_plain) and dis.opmap["IMPORT_NAME"] not in function.__code__.co_code[::2]


def _would_be_misled(frame: types.FrameType) -> bool:
    package = top_package(frame.f_globals.get("__name__"))
    if type(frame.f_globals) is Globals or package in _OURS or not _tests_class(frame.f_code):
        return False
    return any(issubclass(type(it), Traced) for it in frame.f_locals.values())


@functools.lru_cache(maxsize=1024)
def _tests_class(code: types.CodeType) -> bool:
    pairs = itertools.pairwise(dis.get_instructions(code))
    is_tested = any(load.argval == "ndarray" and test.opname == "IS_OP" for load, test in pairs)
    return is_tested and "type" in code.co_names
