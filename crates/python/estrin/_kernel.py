"""A function that compiles to a ufunc for each signature that it is called with."""

import functools
import pickle
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from . import _dask, _slabs
from ._native import CompileError, Dispatcher, Loop, Program
from ._source import KINDS, Function, Mlir, Settings, Source
from ._trace import TraceError, Tracer

# Every later release reads what this version wrote.
PICKLE_VERSION = 1

# NumPy's name of a type, the name of a Python number's type, or an integer to compile in.
Binding = str | int


class Report:
    """What `Kernel.check` found. Print it to read all of it."""

    def __init__(self, ulps: float, text: str) -> None:
        self._ulps, self._text = ulps, text

    @property
    def ulps(self) -> float:
        """The worst error, in units in the last place."""
        return self._ulps

    def __repr__(self) -> str:
        return self._text


class Kernel(Dispatcher):
    """A compiled elementwise function, made by `vectorize` or `from_mlir`.

    Call it as a ufunc: arguments broadcast, and `out`, `where`, `dtype`, `casting`, `order` and
    `subok` work. Arguments may be given by name too. It compiles once for each combination of
    argument types, is safe to call from any thread, and pickles without its machine code.
    """

    def __init__(self, source: Source, settings: Settings) -> None:
        Program.validate(settings)
        self._source, self._settings = source, settings
        self._loops: dict[tuple[Binding, ...], Loop] = {}
        self.__name__ = source.name
        if isinstance(source, Function):
            functools.update_wrapper(self, source.function, updated=())

    @property
    def argument_names(self) -> tuple[str, ...]:
        """The names of the arguments, in order."""
        return self._source.argument_names

    @property
    def nin(self) -> int:
        """The number of arguments."""
        return len(self.argument_names)

    @property
    def nout(self) -> int:
        """The number of results."""
        return self._source.program.result_count()

    def mlir(self, *dtypes: DTypeLike) -> str:
        """The function in MLIR, for arguments of these types: by default, float64."""
        return self._source.program.mlir(self._type_names(dtypes), self._settings)

    def assembly(self, *dtypes: DTypeLike) -> str:
        """The code for this CPU, for arguments of these types: by default, float64."""
        return self._source.program.assembly(self._type_names(dtypes), self._settings)

    def check(self, /, *dtypes: DTypeLike, **ranges: tuple[float, float]) -> Report:
        """Samples the error against a more precise reference, as `estrin check` does.

        Each argument takes the values from its `name=(low, high)`, or else all of its type.
        """
        types, ends = self._type_names(dtypes), [(it, (a, b)) for it, (a, b) in ranges.items()]
        return Report(*self._source.program.check(types, ends, self._settings))

    def __repr__(self) -> str:
        return f"<estrin.Kernel {self.__name__}({', '.join(self.argument_names)})>"

    def __reduce__(self) -> tuple[Any, ...]:
        state = pickle.dumps((self._source.store(), tuple(self._settings)), protocol=4)
        return restore, (PICKLE_VERSION, state)

    def __dask_tokenize__(self) -> str:
        return repr((self._source.store(), self._settings))

    def _type_names(self, dtypes: Sequence[DTypeLike]) -> list[str]:
        """One type stands for all."""
        return [np.dtype(dtype).name for dtype in dtypes] * (self.nin if len(dtypes) == 1 else 1)

    def _call(self, *arguments: Any, **keywords: Any) -> Any:
        inputs = self._bind(arguments, keywords)
        if any(isinstance(value, Tracer) for value in inputs):
            return self._inline(inputs, keywords)
        foreign = [value for value in (*inputs, *keywords.get("out", ())) if _overrides(value)]
        if foreign and all(map(_dask.is_array, foreign)):
            return _dask.apply(self, inputs, keywords)
        if foreign:
            return _defer(self, foreign, inputs, keywords)
        loop, operands = self._prepare(inputs, keywords.get("dtype"))
        is_unchanged = len(operands) == self.nin and all(a is b for a, b in zip(operands, inputs))
        if keywords.pop("dtype", None) is not None:
            keywords["signature"] = (*loop.inputs, *loop.outputs)
        elif is_unchanged:
            self._remember(tuple(inputs), loop)
        return _slabs.call(loop, operands, keywords)

    def _bind(self, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> list[Any]:
        """The inputs in order. Leaves the ufunc's own keywords, with `out` as a tuple."""
        inputs, outputs = list(arguments[: self.nin]), arguments[self.nin :]
        for name in self.argument_names[len(inputs) :]:
            if name not in keywords and name not in self._source.defaults:
                raise TypeError(f"{self!r} is missing its argument `{name}`")
            inputs.append(keywords.pop(name, self._source.defaults.get(name)))
        if outputs and ("out" in keywords or len(outputs) != self.nout):
            raise TypeError(f"{self!r} takes {self.nin} arguments, not {len(arguments)}")
        out = outputs or keywords.pop("out", None)
        if out is not None:
            keywords["out"] = out if isinstance(out, tuple) else (out,)
        return inputs

    def _inline(self, inputs: list[Any], keywords: dict[str, Any]) -> Any:
        """A call from a function that is being traced."""
        if isinstance(self._source, Mlir):
            raise TraceError(
                f"the MLIR kernel `{self.__name__}` cannot be called while tracing: "
                "call it on arrays, and pass its result as an argument"
            )
        if keywords:
            raise TraceError(f"`{next(iter(keywords))}=` cannot be traced: use the result")
        trace = next(value.trace for value in inputs if isinstance(value, Tracer))
        nodes = trace.graph.include(self._source.program, [trace.node(it) for it in inputs])
        results = tuple(Tracer(trace, node) for node in nodes)
        return results if len(results) > 1 else results[0]

    def _prepare(self, inputs: list[Any], dtype: DTypeLike | None) -> tuple[Loop, list[Any]]:
        """The loop for these inputs, and the operands of its ufunc."""
        values = [_as_operand(value) for value in inputs]
        if isinstance(self._source, Mlir):
            declared = [np.dtype(dtype) for _, dtype in self._source.program.arguments()]
            values = [_as_declared(*pair) for pair in zip(values, declared)]
            loop = self._loop(tuple(map(_signless, values, declared)))
            choices = iter([loop])
        else:
            choices = map(self._loop, _signatures(values, dtype))
        wanted = None if dtype is None else np.dtype(dtype).name
        for loop in choices:
            if wanted is None or set(loop.outputs) == {wanted}:
                operands = [value for value in values if not _is_huge(value)] or [False]
                loop.check_integers(operands)
                return loop, operands
        raise TypeError(f"{self!r} gives no results of {wanted}: convert them with `.astype`")

    def _loop(self, bindings: tuple[Binding, ...]) -> Loop:
        loop = self._loops.get(bindings)
        if loop is None:
            loop = self._source.program.compile(_ufunc_name(self), bindings, self._settings)
            if loop.warning:
                warnings.warn(loop.warning, RuntimeWarning, stacklevel=4)
            if all(isinstance(binding, str) for binding in bindings):
                self._loops[bindings] = loop
        return loop


def restore(version: int, state: bytes) -> Kernel:
    """Unpickles a kernel. Stored pickles name this function, so it stays where it is."""
    if version > PICKLE_VERSION:
        raise CompileError(f"this kernel was stored in format {version}: upgrade estrin")
    return _restore_once(state)


@functools.lru_cache(maxsize=256)
def _restore_once(state: bytes) -> Kernel:
    """A worker gets the same kernel with every task, and should compile it once."""
    (kind, *arguments), settings = pickle.loads(state)
    return Kernel(KINDS[kind](*arguments), Settings(*settings))


def _is_huge(value: Any) -> bool:
    return type(value) is int and not -(2**63) <= value < 2**63


def _as_operand(value: Any) -> Any:
    is_ready = type(value) in (int, float, complex) or isinstance(value, np.ndarray)
    return value if is_ready else np.asanyarray(value)


def _binding(value: Any) -> Binding:
    if isinstance(value, np.ndarray):
        return str(value.dtype.name)
    return value if _is_huge(value) else type(value).__name__


def _signatures(values: list[Any], dtype: DTypeLike | None) -> Iterator[tuple[Binding, ...]]:
    """For `dtype=`, first the inexact arrays take that type, then the integers, then all."""
    if dtype is None:
        yield tuple(map(_binding, values))
        return
    name = np.dtype(dtype).name
    kinds = [value.dtype.kind if isinstance(value, np.ndarray) else "weak" for value in values]
    steps = [(), ("f", "c"), ("f", "c", "i", "u"), ("f", "c", "i", "u", "b", "weak")]
    for changed in steps[0 if name == "bool" else 1 :]:
        yield tuple(
            name if kind in changed and not _is_huge(value) else _binding(value)
            for value, kind in zip(values, kinds)
        )


def _as_declared(value: Any, dtype: np.dtype[Any]) -> Any:
    """A Python number in the type of an MLIR argument, if that is of its kind."""
    fits = not isinstance(value, np.ndarray) and np.result_type(value, dtype) == dtype
    return np.asarray(value, dtype) if fits else np.asanyarray(value)


def _signless(value: Any, declared: np.dtype[Any]) -> str:
    """MLIR's integers have no sign, so an unsigned array of the same width is taken as it is."""
    is_twin = value.dtype.kind + declared.kind == "ui" and value.itemsize == declared.itemsize
    return str((value.dtype if is_twin else declared).name)


def _overrides(value: Any) -> bool:
    method = getattr(type(value), "__array_ufunc__", np.ndarray.__array_ufunc__)
    return method is not np.ndarray.__array_ufunc__


def _ufunc_name(kernel: Kernel) -> str:
    """pandas would mistake a ufunc named `add` for NumPy's."""
    return f"{kernel.__name__} (estrin)"


class _AsUfunc:
    """What another library's `__array_ufunc__` is handed.

    It calls back with plain arrays, perhaps of several types or in another process, and so gets
    the kernel and not one of its ufuncs.
    """

    signature = None
    identity = None

    def __init__(self, kernel: Kernel) -> None:
        self.kernel, self.nin, self.nout = kernel, kernel.nin, kernel.nout
        self.nargs = self.nin + self.nout
        self.__name__ = _ufunc_name(kernel)

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self.kernel(*arguments, **keywords)


def _defer(kernel: Kernel, foreign: list[Any], inputs: list[Any], keywords: dict[str, Any]) -> Any:
    """NumPy's protocol: each operand is asked in turn, subclasses before their bases."""
    kinds = {type(value) for value in foreign}

    def has_subclass(value: Any) -> bool:
        return any(kind is not type(value) and issubclass(kind, type(value)) for kind in kinds)

    for value in sorted(foreign, key=has_subclass):
        if value.__array_ufunc__ is None:
            break
        if not _dask.is_array(value):
            result = value.__array_ufunc__(_AsUfunc(kernel), "__call__", *inputs, **keywords)
            if result is not NotImplemented:
                return result
    names = ", ".join(sorted(kind.__name__ for kind in kinds))
    raise TypeError(f"{kernel!r} cannot be applied to {names}")
