"""The stand-in for a whole array, and where each call on one goes.

A function is the first of these that takes it: a handler of `_grad_functions`, the elementwise
tracer, a step on real values if it is given only data, or NumPy's own Python code for it.
"""

import functools
import inspect
import math
import operator
import sys
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from . import _functions, _grad_reductions, _stand_in, _tree, _ufuncs  # noqa: F401
from . import _grad_indexing as indexing
from ._array_ops import REDUCTION_OF_UFUNC
from ._classes import NO_VALUE
from ._errors import NeedsScalarsError, TraceError
from ._grad_functions import COUNTING, HANDLERS
from ._grad_indexing import Buffer, Selection, elementwise, part_of, value_of
from ._grad_trace import ArrayTrace, is_data, read_only
from ._stand_in import StandIn, is_stand_in, values, wrap
from ._trace import PYTHON_NUMBERS

# The modules whose functions and classes depend on their arguments alone, but for those below.
_HOMES = (
    *("numpy", "numpy.linalg", "numpy.fft", "numpy.polynomial.polynomial", "scipy.special"),
    *("builtins", "math", "cmath", "operator", "itertools", "functools"),
)
_IMPURE = frozenset(
    "__import__ breakpoint compile datetime64 delattr eval exec fromfile fromregex genfromtxt "
    "get_printoptions geterr globals id input load loadtxt locals memmap open print save savetxt "
    "savez savez_compressed set_printoptions setattr seterr vars".split()
)

_REDUCTIONS: dict[Any, str] = {
    **{ufunc: f"numpy.{name}" for ufunc, name in REDUCTION_OF_UFUNC.items()},
    np.logaddexp: "numpy.logaddexp.reduce",
}
_SCANS = {np.add: "numpy.cumsum", np.multiply: "numpy.cumprod"}

# Each of these methods is the function of its name.
_METHODS = frozenset(
    "all any argmax argmin argsort cumprod cumsum diagonal dot max mean min nonzero prod ravel "
    "repeat searchsorted squeeze std sum swapaxes take trace var".split()
)

# Keywords with these values are as good as left out.
_DEFAULTS = {"out": None, "dtype": None, "where": True}

# A function of NumPy's that calls a method, which calls the function, would never end.
_DEEPEST_IN_NUMPY = 10


def pure_name(thing: Any) -> str | None:
    """Such as `numpy.sum`, if it is a function or a class that is known to be pure."""
    name = getattr(thing, "__name__", None) if callable(thing) else None
    if type(name) is not str or name in _IMPURE:
        return None
    homes = (it for it in _HOMES if it in sys.modules and vars(sys.modules[it]).get(name) is thing)
    return next((f"{it}.{name}" for it in homes), None)


def _trace_of(stand_in: Any) -> ArrayTrace:
    trace = _stand_in.trace_of(stand_in)
    assert isinstance(trace, ArrayTrace)
    return trace


def _are_data(trace: ArrayTrace, things: Any) -> bool:
    """A function among them might close over a value that is no data."""
    leaves = _tree.flatten(things)[0]
    if any(inspect.isfunction(it) for it in leaves):
        return False
    return all(map(is_data, values(trace, *filter(is_stand_in, leaves))))


def _handle(trace: ArrayTrace, name: str | None, arguments: Any, keywords: Any) -> Any:
    handler = HANDLERS.get(name or "")
    if handler is None:
        return NotImplemented
    try:
        return handler(trace, *arguments, **keywords)
    except TypeError as error:
        # Raised by the call itself, so the handler does not take these arguments.
        if error.__traceback__ and error.__traceback__.tb_next is None:
            return NotImplemented
        raise


def apply(trace: ArrayTrace, function: Any, arguments: Any, keywords: dict[str, Any]) -> Any:
    """A call of a function of NumPy's or its kin, some of whose arguments are stand-ins."""
    name = pure_name(function)
    keywords = {
        key: it
        for key, it in keywords.items()
        if it is not NO_VALUE and it is not _DEFAULTS.get(key, NO_VALUE)
    }
    if name == "numpy.ndim":
        given = arguments[0] if arguments else keywords["a"]
        return np.ndim(indexing.as_operand(trace, given)._value.sample)
    if (result := _handle(trace, name, arguments, keywords)) is not NotImplemented:
        return result
    is_counting = name in COUNTING or (function is np.where and len(arguments) == 1)
    is_elementwise = function in _functions.FUNCTIONS and function is not np.polyval
    if function in _functions.QUERIES or (is_elementwise and not is_counting):
        own = next(filter(is_stand_in, _tree.flatten((arguments, keywords))[0]))

        def call(*operands: Any) -> Any:
            first = next(filter(is_stand_in, operands), own)
            return StandIn.__array_function__(first, function, (), operands, keywords)

        if function in (np.where, np.clip) and not keywords:
            return elementwise(trace, call, *arguments)
        return call(*arguments)
    if is_counting or _are_data(trace, (arguments, keywords)):
        # One that is not known to be pure is called in each call, and may then give anything.
        trace.is_repeatable &= name is not None
        return _on_data(trace, function, arguments, keywords)
    return _through_source(trace, function, arguments, keywords)


def _on_data(trace: ArrayTrace, function: Any, arguments: Any, keywords: Any) -> Any:
    result = trace.foreign(function, arguments, keywords)
    sample = result._value.sample if is_stand_in(result) else None
    if not isinstance(sample, np.ndarray) or sample.flags.writeable:
        return result
    first = next(filter(is_stand_in, _tree.flatten((arguments, keywords))[0]))
    return indexing.view(trace, first, lambda _: result._value, None)


def _through_source(trace: ArrayTrace, function: Any, arguments: Any, keywords: Any) -> Any:
    message = f"estrin cannot differentiate `{function.__name__}`"
    source, earlier = inspect.unwrap(function), trace.refusal
    if not inspect.isfunction(source) or trace.depth_in_numpy >= _DEEPEST_IN_NUMPY:
        trace.refuse(message + (" with these arguments" if pure_name(function) in HANDLERS else ""))
    trace.depth_in_numpy += 1
    try:
        result = trace.see(source, is_library=True)(*arguments, **keywords)
        if trace.refusal is earlier:
            return result
    except Exception:
        if trace.refusal is earlier:
            raise
    finally:
        trace.depth_in_numpy -= 1
    cause, trace.refusal = trace.refusal, earlier or TraceError(message + " with these arguments")
    raise trace.refusal from cause


class ArrayStandIn(StandIn):
    __slots__ = ()

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **keywords: Any) -> Any:
        trace = _trace_of(self)
        if "out" in keywords:
            return _into(trace, getattr(ufunc, method), inputs, keywords)
        result = NotImplemented
        if method == "__call__" and _ufuncs.module_of(ufunc) and keywords.keys() <= {"dtype"}:
            call = functools.partial(StandIn.__array_ufunc__, self, ufunc, method, **keywords)
            result = elementwise(trace, call, *inputs)
        elif method == "__call__":
            result = _handle(trace, pure_name(ufunc), inputs, keywords)
        elif method == "reduce" or (method == "accumulate" and np.ndim(inputs[0])):
            names = _REDUCTIONS if method == "reduce" else _SCANS
            given = {key: it for key, it in keywords.items() if key != "dtype" or it is not None}
            result = _handle(trace, names.get(ufunc), inputs, {"axis": 0} | given)
        elif method == "outer":
            a, b = (wrap(trace, value_of(trace, it)) for it in inputs)
            result = ufunc(a[(..., *[None] * np.ndim(b))], b, **keywords)
        if result is not NotImplemented:
            return result
        name = ufunc.__name__ + ("" if method == "__call__" else f".{method}")
        if method == "at" or not _are_data(trace, inputs):
            trace.refuse(f"estrin cannot differentiate `{name}`")
        trace.is_repeatable &= pure_name(ufunc) is not None
        return trace.foreign(getattr(ufunc, method), inputs, keywords)

    def __array_function__(self, function: Any, _: Any, arguments: Any, keywords: Any) -> Any:
        return apply(_trace_of(self), function, arguments, keywords)

    def __getattr__(self, name: str) -> Any:
        trace, sample = _trace_of(self), self._value.sample
        if name in ("__array_interface__", "__array_struct__"):
            raise AttributeError(name)
        if name == "__array__":
            return functools.partial(_as_real, self)
        getattr(sample, name)
        if name in _METHODS:
            return lambda *given, **named: apply(trace, getattr(np, name), (self, *given), named)
        if new := part_of(self, Buffer):
            return getattr(new.real, name)
        if not is_data(value_of(trace, self)) or trace.is_per_element():
            trace.refuse(f"estrin cannot differentiate `.{name}`")
        return getattr(_as_real(self) if type(sample) is np.ndarray else _as_real(self)[()], name)

    def __setattr__(self, name: str, new: Any) -> None:
        _trace_of(self).refuse(f"`.{name}` of a traced value cannot be set")


def _into(trace: ArrayTrace, function: Any, inputs: Any, keywords: dict[str, Any]) -> Any:
    """A ufunc with `out=`."""
    (out, *others), where = keywords.pop("out"), keywords.pop("where", True)
    if not is_stand_in(out) and _are_data(trace, inputs) and not others:
        reals = [np.asarray(it) if is_stand_in(it) else it for it in (where, *inputs)]
        return function(*reals[1:], out=out, where=reals[0], **keywords)
    if not is_stand_in(out) or others:
        trace.refuse_to_show("a part of a plain array")
    result = function(*inputs, **keywords)
    np.copyto(out, result if where is True else np.where(where, result, out))
    return out


def _as_real(self: Any, dtype: Any = None, copy: Any = None) -> Any:
    """No guard can stand on what is done with it, so the function must be run in each call."""
    trace = _trace_of(self)
    if new := part_of(self, Buffer):
        return np.array(new.real, dtype, copy=copy)
    value = value_of(trace, self)
    if not is_data(value) or trace.is_per_element():
        trace.refuse_to_show("a plain array")
    trace.is_repeatable = False
    return np.array(read_only(trace.steps.slots[trace.slot(value)]), dtype, copy=copy)


def _number(function: Callable[..., Any], *, is_constant: bool = False) -> Callable[..., Any]:
    """A method that gives a real number. It `is_constant` if that changes only in jumps."""

    def method(self: Any) -> Any:
        trace = _trace_of(self)
        value = value_of(trace, self)
        if not (is_constant or is_data(value)) or (trace.is_per_element() and not value.is_known):
            trace.refuse_to_show("a plain number")
        return trace.ask(function, value)

    return method


def _index(self: Any) -> int:
    """NumPy tries this on every subscript, before it asks for an array."""
    if np.ndim(self) or self._value.dtype.kind not in "iu":
        raise TypeError("only integer scalar arrays can be converted to a scalar index")
    return int(_number(operator.index)(self))


def _truth(self: Any) -> bool:
    trace = _trace_of(self)
    value = value_of(trace, self)
    if not value.is_known and (trace.is_per_element() or math.prod(value.shape) != 1):
        message = "an array has no truth: write `np.where`, `np.any` or `np.all`"
        trace.refuse(message, NeedsScalarsError)
    return bool(trace.ask(bool, value))


def _round(self: Any, digits: Any = None) -> Any:
    is_whole = digits is None
    return _number(round, is_constant=True)(self) if is_whole else np.round(self, digits)


def _format(self: Any, form: str = "") -> str:
    """A number's text could be read back as a number."""
    trace = _trace_of(self)
    value = value_of(trace, self)
    if not is_data(value) or trace.is_per_element():
        return f"<traced {value.dtype} value>"
    trace.is_repeatable = False
    return format(trace.steps.slots[trace.slot(value)], form)


def _describe(self: Any) -> str:
    is_open = self._trace.regions
    return _format(self) if is_open else f"<traced {self._value.dtype} value>"


def _operate(name: str, self: Any, *operands: Any) -> Any:
    trace = _trace_of(self)
    result = elementwise(trace, functools.partial(_stand_in.operate, name, self), *operands)
    samples = (it._value.sample if is_stand_in(it) else it for it in operands)
    gives_bool = name in _ufuncs.COMPARISONS and all(type(it) in PYTHON_NUMBERS for it in samples)
    # As in `_stand_in.operate`, but for a number that is being differentiated.
    return bool(result) if gives_bool and not trace.is_per_element() else result


def _update(name: str, self: Any, other: Any) -> Any:
    """`self += other`"""
    trace = _trace_of(self)
    other = indexing.as_operand(trace, other)
    result = _operate(name, self, self, other)
    given = other._value if is_stand_in(other) else trace.constant(other)
    update = _ufuncs.python_operator(f"i{name}")
    # This raises NumPy's own error, if the result cannot be cast back.
    _ufuncs.sample_of(trace, name, lambda a, b: update(a.copy(), b), self._value, given)
    if part_of(result, Selection):
        indexing.store(trace, self._view[0], result._view[0]._value)
    else:
        indexing.store(trace, self, value_of(trace, result))
    return self


def _length(self: Any) -> Any:
    if not (shape := np.shape(self)):
        raise TypeError("len() of unsized object")
    return shape[0]


def _elements(self: Any) -> Iterator[Any]:
    return (self[at] for at in range(len(self)))


def as_python(self: Any) -> Any:
    """The one element as a number of Python's, which is weak."""
    trace = _trace_of(self)
    value = value_of(trace, np.reshape(self, ()) if np.ndim(self) else self)
    sample = np.asarray(value.sample).item()
    node = trace.convert(value, np.dtype(type(sample)))
    return wrap(
        trace, _ufuncs.traced(trace, lambda it: np.asarray(it).item(), [value], sample, node)
    )


def _to_list(self: Any) -> Any:
    return [_to_list(it) for it in self] if np.ndim(self) else as_python(self)


def _with_sequence(function: Any) -> Callable[..., Any]:
    """For `x.reshape(2, 3)` and `x.reshape((2, 3))` alike."""

    def method(self: Any, *given: Any, **keywords: Any) -> Any:
        return function(self, given[0] if len(given) == 1 else given or None, **keywords)

    return method


ArrayStandIn._attributes = {
    **_stand_in.operator_methods(_operate, _update),
    "shape": property(np.shape),
    "size": property(np.size),
    "T": property(np.transpose),
    "reshape": _with_sequence(np.reshape),
    "transpose": _with_sequence(np.transpose),
    "flatten": lambda self, order="C": np.copy(np.ravel(self, order)),
    "fill": lambda self, value: self.__setitem__(..., value),
    "item": as_python,
    "tolist": _to_list,
    "__array__": _as_real,
    "__getitem__": lambda self, key: indexing.get(_trace_of(self), self, key),
    "__setitem__": lambda self, key, new: indexing.assign(_trace_of(self), self, key, new),
    "__len__": _length,
    "__iter__": _elements,
    "__contains__": lambda self, item: bool(np.any(self == item)),
    "__matmul__": lambda self, other: np.matmul(self, other),
    "__rmatmul__": lambda self, other: np.matmul(other, self),
    "__bool__": _truth,
    "__index__": _index,
    "__round__": _round,
    **{f"__{it.__name__}__": _number(it) for it in (float, complex, hash)},
    **{
        f"__{it.__name__}__": _number(it, is_constant=True)
        for it in (int, math.floor, math.ceil, math.trunc)
    },
    "__format__": _format,
    **dict.fromkeys(("__repr__", "__str__"), _describe),
}
