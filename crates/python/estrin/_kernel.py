"""A function that compiles for each kind of call, and is called as a ufunc is."""

import contextlib
import functools
import hashlib
import inspect
import pickle
import sys
import types
import unicodedata
import uuid
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from . import _containers, _elementwise, _methods, _tree, _whole_arrays
from ._errors import TraceError
from ._formula import Formula
from ._function import Function, Stored
from ._grad_kernel import Partials
from ._mlir import Mlir
from ._native import CompileError, Dispatcher, Program
from ._plan import Outcome, Plan, Settings
from ._planner import Planner
from ._reading import Reading, is_array
from ._recording import Recording
from ._report import Report
from ._source import Source
from ._stand_in import Traced
from ._trace import PYTHON_NUMBERS, active, is_number, opened

# Every later release reads what this version and the earlier ones wrote.
PICKLE_VERSION = 2

_MAX_UNTRACEABLE = 256

_KINDS: dict[str, Callable[..., Source]] = {
    "formula": Formula.parse,
    "mlir": Mlir,
    "function": Stored,
    "partials": Partials.load,
    # What version 1 stored of a function.
    "graph": Formula.from_graph,
}


def _ends(name: str, values: Any) -> tuple[float, float]:
    try:
        low, high = values if np.iterable(values) else (values, values)
        return low.__float__(), high.__float__()
    except (AttributeError, TypeError, ValueError):
        message = f"the range of {name!r} must be (low, high) or one number, not {values!r}"
        raise TypeError(message) from None


class Kernel(Dispatcher):
    """A compiled elementwise function, made by `vectorize` or `from_mlir`.

    Call it as a ufunc: arguments broadcast, and `out`, `where`, `dtype`, `casting`, `order` and
    `subok` work. Arguments may be given by name too. It compiles once for each combination of
    argument types, is safe to call from any thread, and pickles without its machine code.

    A formula, or MLIR, may also reduce, slice or look up. Of the keywords it then takes only `out`.
    """

    def __init__(self, source: Source, settings: Settings) -> None:
        Program.validate(settings)
        self._source, self._settings, self._planner = source, settings, Planner(source, settings)
        self._is_in_class = False
        # The kinds of call for which the function must be run each time.
        self._untraceable: set[Hashable] = set()
        self._is_elementwise = not isinstance(source, Formula | Mlir) or source.is_elementwise
        self.__name__, parameters = source.name, source.parameters
        if type(source) is Function:
            functools.update_wrapper(self, source.function, updated=())
        else:
            self.__signature__ = parameters.signature()
        if not parameters.has_keywords:
            names = [sys.intern(it) for it in parameters.names]
            self._declare(names, parameters.defaults, self.nin, parameters.has_rest)

    @property
    def argument_names(self) -> tuple[str, ...]:
        """The names of the positional arguments, in order."""
        return self._source.parameters.positional

    @property
    def nin(self) -> int:
        """The number of positional arguments."""
        return len(self.argument_names)

    @functools.cached_property
    def nout(self) -> int:
        """The number of results."""
        return self._source.result_count()

    def outer(self, a: Any, b: Any, /, **keywords: Any) -> Any:
        """The function of every pair of elements, with the axes of `a` and then those of `b`."""
        return _methods.outer(self, a, b, keywords)

    def reduce(
        self,
        array: Any,
        /,
        axis: int | tuple[int, ...] | None = 0,
        dtype: DTypeLike | None = None,
        out: Any = None,
        keepdims: bool = False,
        **keywords: Any,
    ) -> Any:
        """Folds one axis from its start, as a ufunc with no identity does.

        `initial` and `where` are NumPy's too. The result must have the type of the operands.
        """
        keywords |= {"axis": axis, "keepdims": keepdims}
        return _methods.fold(self, "reduce", array, dtype, out, keywords)

    def accumulate(
        self, array: Any, /, axis: int = 0, dtype: DTypeLike | None = None, out: Any = None
    ) -> Any:
        """As `reduce`, but keeps the result of every step."""
        return _methods.fold(self, "accumulate", array, dtype, out, {"axis": axis})

    def mlir(self, *dtypes: DTypeLike) -> str:
        """The function in MLIR, for arguments of these types: by default, float64."""
        program, names = self._program_for(dtypes)
        return program.mlir(names, self._settings)

    def assembly(self, *dtypes: DTypeLike) -> str:
        """The code for this CPU, for arguments of these types: by default, float64."""
        program, names = self._program_for(dtypes)
        return program.assembly(names, self._settings)

    def check(
        self,
        /,
        *dtypes: DTypeLike,
        max_ulp: Any = None,
        exhaustive: Any = None,
        no_suggestion: Any = None,
        **ranges: tuple[float, float] | float,
    ) -> Report:
        """Measures the error against a more precise reference, as `estrin check` does.

        Each argument takes the values from its `name=(low, high)`, or the one of `name=value`, or
        else all of its type. An argument hides an option of the same name.

        max_ulp: the error past which an input is bad; by default 16.
        exhaustive: try every input, in place of samples.
        no_suggestion: do not search for a better formula.
        """
        program, names = self._program_for(dtypes)
        options = {"max_ulp": max_ulp, "exhaustive": exhaustive, "no_suggestion": no_suggestion}
        for name in self.argument_names:
            if options.get(name) is not None:
                ranges[name] = options.pop(name)
        ends = [(unicodedata.normalize("NFKC", it), _ends(it, ranges[it])) for it in ranges]
        is_set = {name for name, value in options.items() if value}
        choices = (options.get("max_ulp"), "exhaustive" in is_set, "no_suggestion" in is_set)
        return Report(*program.check(names, ends, choices, self._settings))

    def __repr__(self) -> str:
        return f"<estrin.Kernel {self.__name__}({', '.join(self.argument_names)})>"

    def __set_name__(self, owner: type, name: str) -> None:
        self._is_in_class |= getattr(self, "__qualname__", "") == f"{owner.__qualname__}.{name}"

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        """A method binds its object. A kernel that a class merely holds does not."""
        if instance is not None and self.argument_names[:1] in (("self",), ("cls",)):
            return types.MethodType(self, instance)
        if instance is not None and self._is_in_class:
            return functools.update_wrapper(
                functools.partial(self._call_on, instance), self, updated=()
            )
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return restore, (PICKLE_VERSION, self._state())

    def __dask_tokenize__(self) -> str:
        try:
            return hashlib.sha256(self._state()).hexdigest()
        except Exception:
            return self.__dict__.setdefault("_token", uuid.uuid4().hex)  # type: ignore[no-any-return]

    def _state(self) -> bytes:
        return pickle.dumps((self._source.store(), tuple(self._settings)), protocol=4)

    def _reduce_by_value(self) -> Any:
        """Within the bytecode of a function that calls this kernel."""
        if type(self._source) is not Function:
            return NotImplemented
        return of_function, (self._source.frozen, tuple(self._settings))

    def _program_for(self, dtypes: Sequence[DTypeLike]) -> tuple[Program, list[str]]:
        """One type stands for all."""
        names = [np.dtype(dtype).name for dtype in dtypes] * (self.nin if len(dtypes) == 1 else 1)
        return self._source.program_for(names)

    def _call_on(self, instance: object, /, *arguments: Any, **keywords: Any) -> Any:
        """If its first parameter is not named `self`, the function may have no use for one."""
        names = {name: None for name in keywords if name in self._source.parameters.names}
        try:
            inspect.signature(self).bind(instance, *arguments, **names)
        except TypeError:
            return self(*arguments, **keywords)
        return self(instance, *arguments, **keywords)

    def _call(self, /, *arguments: Any, **keywords: Any) -> Any:
        """The long way, for a call that the dispatcher does not know."""
        source = self._source
        constants = (
            source.constants
            if isinstance(source, Formula) and (keywords or len(arguments) > self.nin)
            else []
        )
        if given := tuple(name for name in constants if name in keywords):
            return self._with_arguments(given)(*arguments, **keywords)
        values, extra = source.parameters.bind(self, arguments, keywords)
        if extra and constants:
            raise TypeError(
                f"{self!r} takes `{constants[0]}` for the constant, and would write its result to "
                f"the last array: pass `{constants[0]}=` or `out=` by name, or write a head"
            )
        if extra and "out" in keywords:
            raise TypeError(f"{self!r} takes {self.nin} arguments, not {len(arguments)}")
        out = extra or keywords.pop("out", None)
        if out is not None:
            keywords["out"] = out if isinstance(out, tuple) else (out,)
        if active.get() and any(issubclass(type(it), Traced) for it in _tree.flatten(values)[0]):
            return self._inline(values, keywords)
        return self._apply(values, keywords, len(extra))

    def _with_arguments(self, constants: tuple[str, ...]) -> "Kernel":
        assert isinstance(self._source, Formula)
        kernels: dict[tuple[str, ...], Kernel] = self.__dict__.setdefault("_variants", {})
        if constants not in kernels:
            kernels[constants] = Kernel(self._source.with_arguments(constants), self._settings)
        return kernels[constants]

    def _inline(self, values: list[Any], keywords: dict[str, Any]) -> Any:
        trace = active.get()[-1]
        if keywords:
            trace.refuse(f"`{next(iter(keywords))}=` cannot be traced: use the result")
        if not isinstance(trace, Recording):
            return trace.inline(self._source, values, self._planner)
        if not isinstance(self._source, Function):
            return trace.call_kernel(self, values)
        with opened(trace, self.__name__):
            return trace.call_function(self._source.apply, values)

    def _apply(self, values: Sequence[Any], keywords: dict[str, Any], by_position: int = 0) -> Any:
        """`by_position` of the outputs were given after the arguments."""
        if not self._is_elementwise:
            for name in sorted(keywords.keys() - {"out"}):
                raise TypeError(f"{self!r} is not elementwise, and takes no `{name}=`")
        reading = Reading.of(values)
        if _containers.are_among((*reading.leaves, *keywords.get("out", ()))):
            return _containers.apply(_containers.Call(self, reading), keywords)
        if by_position and self._planner.resolve(values)[0].count != by_position:
            raise TypeError(f"{self!r} takes {self.nin} arguments, not {self.nin + by_position}")
        return self._fused(values, keywords, reading)

    def _fused(
        self, values: Sequence[Any], keywords: dict[str, Any], reading: Reading | None = None
    ) -> Any:
        """Any subclass of an array is taken as a ufunc takes it."""
        keywords = dict(keywords)
        dtype = keywords.pop("dtype", None)
        if dtype is not None:
            plan, operands = self._resolve_as(values, np.dtype(dtype), keywords)
            loop = plan.compiled.loop
            return plan.run(
                operands, keywords | {"signature": (*(loop.inputs or "?"), *loop.outputs)}
            )
        reading = reading or Reading.of(values)
        if self._untraceable and reading.key() in self._untraceable:
            with contextlib.suppress(_elementwise.NotElementwiseError):
                return self._untraced(values, keywords)
        try:
            plan, operands = self._planner.resolve(values)
        except TraceError as refusal:
            try:
                result = self._untraced(values, keywords)
            except TraceError:
                raise refusal from refusal.__cause__
            if reading.key() is not None and len(self._untraceable) < _MAX_UNTRACEABLE:
                self._untraceable.add(reading.key())
            return result
        if all(map(_is_simple, values)) and plan in (plans := self._planner.plans(reading) or []):
            self._remember(values, plans)
        if not self._is_elementwise:
            return _whole_arrays.run(plan, operands, keywords.get("out", ()))
        return plan.run(operands, keywords)

    def _untraced(self, values: Sequence[Any], keywords: dict[str, Any]) -> Any:
        source = self._source
        if not isinstance(source, Function) or keywords.keys() - {"out"} or active.get():
            raise _elementwise.NotElementwiseError("only a function can be run")
        reading = next(iter(source.readings(values)))
        if isinstance(source, Partials):
            result = source.untraced(reading.values(reading.leaves))
        else:
            result = _elementwise.call(source.function, source.apply, reading, self._settings)
        return _whole_arrays.store(result, keywords.get("out", ()))

    def _resolve_as(
        self, values: Sequence[Any], dtype: np.dtype[Any], keywords: dict[str, Any]
    ) -> tuple[Plan, list[Any]]:
        """The plan whose results are all of `dtype`. Its ufunc then converts the arrays."""
        reading = next(iter(self._source.readings(values)))
        for kinds in _kinds_to_convert(dtype):
            leaves = [
                _retyped(it, kinds, dtype, keywords.get("casting", "same_kind"))
                for it in reading.leaves
            ]
            plan, operands = self._planner.resolve(reading.values(leaves))
            if set(plan.compiled.loop.outputs[: plan.count]) == {dtype.name}:
                real = {id(new): old for new, old in zip(leaves, reading.leaves) if np.ndim(new)}
                return plan, [real.get(id(it), it) for it in operands]
        raise TypeError(f"{self!r} gives no results of {dtype}: convert them with `.astype`")

    def _plain(self, values: Sequence[Any]) -> Any:
        def fused(name: str, *operands: Any) -> Any:
            return _builtin(name, len(operands), self._settings)._fused(operands, {})

        return self._source.plain(values, fused)

    def _of_graph(self, text: str) -> "Kernel":
        """A kernel with the same options."""
        return _of_graph(text, self._settings)

    def _specialize(
        self, values: Sequence[Any], keywords: dict[str, Any]
    ) -> tuple["Kernel", Outcome, Sequence[Any]]:
        """For one call, a kernel that has no options and always pickles, and its arguments."""
        if not isinstance(self._source, Function):
            return self, Outcome.of(self.nout), values
        dtype = keywords.get("dtype")
        if dtype is None:
            plan, operands = self._planner.resolve(values)
        else:
            plan, operands = self._resolve_as(values, np.dtype(dtype), keywords)
        graph = Formula.from_graph(plan.compiled.program.to_graph() or "", self.__name__, {})
        return Kernel(graph, self._settings), plan.outcome, operands


def restore(version: int, state: bytes) -> Kernel:
    """Unpickles a kernel. Stored pickles name this function, so it stays where it is."""
    if version > PICKLE_VERSION:
        raise CompileError(f"this kernel was stored in format {version}: upgrade estrin")
    return _restore_once(state)


def of_function(function: Callable[..., Any], settings: tuple[str, str, bool]) -> Kernel:
    """Stored pickles name this function too."""
    return Kernel(Function(function), Settings(*settings))


@functools.lru_cache(maxsize=256)
def _restore_once(state: bytes) -> Kernel:
    """A worker gets the same kernel with every task, and should compile it once."""
    (kind, *arguments), settings = pickle.loads(state)
    return Kernel(_KINDS[kind](*arguments), Settings(*settings))


@functools.lru_cache(maxsize=256)
def _of_graph(text: str, settings: Settings) -> Kernel:
    return Kernel(Formula.from_graph(text, Program.from_graph(text).name(), {}), settings)


@functools.cache
def _builtin(name: str, count: int, settings: Settings) -> Kernel:
    return Kernel(Formula.parse(f"{name}({', '.join('abc'[:count])})"), settings)


def _is_simple(value: Any) -> bool:
    """Whether the dispatcher's key says all that a plan's does."""
    if type(value) is tuple:
        return all(map(_is_simple, value))
    return type(value) in (np.ndarray, str, type(None)) or is_number(value)


def _kinds_to_convert(dtype: np.dtype[Any]) -> Iterator[str]:
    """For `dtype=`, first the inexact arrays take that type, then the integers, then all."""
    return iter(["", "fc", "fciu", "fciubw"][0 if dtype.kind == "b" else 1 :])


def _retyped(leaf: Any, kinds: str, dtype: np.dtype[Any], casting: Any) -> Any:
    """`w` is the kind of Python's numbers. An array keeps only its shape."""
    if type(leaf) in PYTHON_NUMBERS:
        return dtype.type(leaf) if "w" in kinds and type(leaf) is not bool else leaf
    if not (is_array(leaf) or is_number(leaf)) or leaf.dtype.kind not in kinds:
        return leaf
    if leaf.ndim == 0:
        return leaf.astype(dtype, casting=casting)
    return np.broadcast_to(np.zeros((), dtype), leaf.shape)
