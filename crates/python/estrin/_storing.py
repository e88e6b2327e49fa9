"""A Python function in a pickle: as recordings, and if they may not serve every call, as bytecode.

Any Python can replay a recording. Bytecode runs only on the Python version that made it, and needs
the modules that the function uses, so the recordings stay as the fallback.
"""

import contextlib
import dataclasses
import importlib
import importlib.util
import io
import marshal
import pickle
import sys
import types
from collections.abc import Callable, Sequence
from typing import Any

from . import _frozen, _inspection, _recording, _scalar_syntax
from ._errors import TraceError
from ._parameters import Parameters
from ._reading import is_operand

# A block, with the defaults that it was recorded at, by their places among the call's values.
Recorded = tuple[dict[int, Any], _recording.Block]


def store(name: str, parameters: Parameters, function: Callable[..., Any]) -> tuple[Any, ...]:
    defaults = {k: v if _recording.is_portable(v) else ... for k, v in parameters.defaults.items()}
    names = parameters.names
    options = {it for it, default in defaults.items() if not is_operand(default)}
    keyword_only = defaults.keys() & parameters.keyword_only
    recordings: list[Recorded] = []
    failures, is_whole = [], not (options or parameters.has_rest or parameters.has_keywords)
    for bound in dict.fromkeys(map(frozenset, (options, (), keyword_only, options | keyword_only))):

        def call(given: list[Any], bound: frozenset[str] = bound) -> Any:
            values = [parameters.defaults[it] if it in bound else v for it, v in zip(names, given)]
            return parameters.call(function, [*values, (), {}])

        try:
            block, is_exact = _recording.record(name, call, len(names))
        except Exception as error:
            failures.append(error)
        else:
            recordings.append(({names.index(it): defaults[it] for it in sorted(bound)}, block))
            is_whole &= is_exact
    code = None
    if failures or not is_whole or _tests_identity(function):
        with contextlib.suppress(Exception):
            code = importlib.util.MAGIC_NUMBER + _dump(function)
    if not recordings and code is None:
        raise failures[0]
    fields = dataclasses.astuple(dataclasses.replace(parameters, defaults={}))
    return "function", name, (*fields[:2], defaults, *fields[3:]), recordings, code


def _tests_identity(function: Any) -> bool:
    """A recording does not see `weight is None`."""
    instructions = (
        _inspection.instructions(function) if type(function) is types.FunctionType else ()
    )
    return any(it.opname == "IS_OP" or it.opname.endswith("_NONE") for it in instructions)


def load(code: bytes | None) -> Callable[..., Any] | None:
    if code is not None and code.startswith(importlib.util.MAGIC_NUMBER):
        with contextlib.suppress(ImportError, AttributeError):
            function: Callable[..., Any] = pickle.loads(code[len(importlib.util.MAGIC_NUMBER) :])
            return function
    return None


def replay(name: str, count: int, recordings: Sequence[Recorded], values: Sequence[Any]) -> Any:
    """`values` are a call's, of which the first `count` are the named parameters'."""

    def fits(bound: dict[int, Any], at: int, value: Any) -> bool:
        if at in bound:
            return type(value) is type(bound[at]) and repr(value) == repr(bound[at])
        return (
            hasattr(value, "__array_ufunc__")
            or isinstance(value, int | float | complex)
            or is_operand(value)
        )

    for bound, block in recordings:
        if not any(values[count:]) and all(fits(bound, *it) for it in enumerate(values[:count])):
            return _recording.replay(block, values[:count])
    raise TraceError(
        f"the pickle of `{name}` cannot serve these arguments: load it on the version of Python "
        "that made it, beside the modules that the function uses"
    )


def _dump(function: Callable[..., Any]) -> bytes:
    file = io.BytesIO()
    _Pickler(file, protocol=4).dump(function)
    return file.getvalue()


class _Pickler(pickle.Pickler):
    """Stores by value a function that cannot be imported: a lambda, a closure or a frozen copy."""

    def reducer_override(self, item: Any) -> Any:
        if hasattr(type(item), "_reduce_by_value"):
            return item._reduce_by_value()
        if isinstance(item, types.ModuleType):
            return importlib.import_module, (item.__name__,)
        if type(item) is not types.FunctionType or _is_importable(item):
            return NotImplemented
        scope = item.__globals__
        live = scope.live if isinstance(scope, _frozen.Globals) else scope
        read = sorted(_inspection.names_in(item, "LOAD_GLOBAL", "LOAD_NAME") & live.keys())
        cells = enumerate(item.__closure__ or ())
        state = (
            {it: _frozen.unfrozen(scope[it]) for it in read},
            {
                at: _frozen.unfrozen(it.cell_contents)
                for at, it in cells
                if not _inspection.is_empty(it)
            },
            item.__defaults__,
            item.__kwdefaults__,
            # Scalar code is compiled from its tree, and the source may not be there to read.
            _scalar_syntax.definition(item),
        )
        # Version 2 has no references, which would depend on reference counts.
        code = marshal.dumps(item.__code__, 2)
        return new_function, (code, item.__module__), state, None, None, fill_function


def _is_importable(function: types.FunctionType) -> bool:
    module = sys.modules.get(function.__module__) if function.__module__ != "__main__" else None
    return getattr(module, function.__qualname__, None) is function


def new_function(code: bytes, module: str) -> types.FunctionType:
    """Stored pickles name this function, so it stays where it is."""
    loaded = marshal.loads(code)
    cells = tuple(types.CellType() for _ in loaded.co_freevars)
    return types.FunctionType(loaded, {"__name__": module}, None, None, cells)


def fill_function(function: types.FunctionType, state: tuple[Any, ...]) -> None:
    """A step of its own, since a function may refer to itself. Stored pickles name it too."""
    scope, cells, function.__defaults__, function.__kwdefaults__, *trees = state
    for tree in filter(None, trees):
        _scalar_syntax.set_definition(function, tree)
    function.__globals__.update(scope)
    for index, value in cells.items():
        (function.__closure__ or ())[index].cell_contents = value
