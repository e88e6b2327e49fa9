"""What a traced function is given in place of an array or a number.

A stand-in answers as the real thing would, or refuses. There is a class of them for each real
class, with just the special methods that the real one has. So a scalar has no `len`, and `+=`
changes an array but rebinds a number, as Python arranges by itself.
"""

import functools
import inspect
import math
import operator
import sys
from collections.abc import Callable
from typing import Any, ClassVar, NoReturn

import numpy as np

from . import _functions, _tree, _ufuncs
from ._errors import NeedsScalarsError, TraceError
from ._trace import PYTHON_NUMBERS, Trace, Value, active, as_builtin
from ._ufuncs import BINARY, COMPARISONS, UNARY, python_operator


class Traced:
    """The base of all that a function is given in place of its real arguments."""

    __slots__ = ()


class StandIn(Traced):
    __slots__ = ("_trace", "_value", "_view")

    # What a subclass answers otherwise, or besides.
    _attributes: ClassVar[dict[str, Any]] = {}

    _trace: Trace
    _value: Value
    # If this is a part of an array, as `z.real` is: that array, and what takes the part of it.
    _view: tuple["StandIn", Callable[..., Value]] | None

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **keywords: Any) -> Any:
        trace, name = trace_of(self), ufunc.__name__
        if method == "reduce" and type(inputs[0]) in (tuple, list) and not keywords:
            return wrap(trace, _ufuncs.reduce(trace, ufunc, values(trace, *inputs[0])))
        if method != "__call__":
            trace.refuse(f"`{name}.{method}` is not elementwise: apply it to the kernel's result")
        dtype, operands = keywords.pop("dtype", None), values(trace, *inputs)
        if keywords:
            trace.refuse(f"`{next(iter(keywords))}=` cannot be traced: use `{name}`'s result")
        results = [_ufuncs.call(trace, ufunc, operands, dtype, it) for it in range(ufunc.nout)]
        return tuple(wrap(trace, it) for it in results) if results[1:] else wrap(trace, results[0])

    def __array_function__(self, function: Any, _: Any, arguments: Any, keywords: Any) -> Any:
        trace, name = trace_of(self), function.__name__
        leaves, form = _tree.flatten((arguments, keywords))
        given = [value_of(trace, it) if is_stand_in(it) else it for it in leaves]
        if function in _functions.QUERIES:
            samples = (it.sample if type(it) is Value else it for it in given)
            arguments, keywords = _tree.rebuild(form, samples)
            return function(*arguments, **keywords)
        if function in (np.real, np.imag):
            return getattr(self, name)
        implementation = _functions.FUNCTIONS.get(function) or trace.refuse(_ufuncs.lacking(name))
        arguments, keywords = _tree.rebuild(form, given)
        try:
            _signature(implementation).bind(trace, *arguments, **keywords)
        except TypeError:
            trace.refuse(f"`{name}` cannot be traced with these arguments")
        result = implementation(trace, *arguments, **keywords)
        same = (leaf for leaf, value in zip(leaves, given) if value is result)
        return next(same) if any(it is result for it in given) else wrap(trace, result)

    def __copy__(self, *_: Any) -> Any:
        return _copy(self)

    __deepcopy__ = __copy__

    def _real_class(self) -> type:
        self._trace.asks_class = True
        return type(self._value.sample)

    def __getattr__(self, name: str) -> Any:
        trace, sample = trace_of(self), self._value.sample
        if trace.is_lenient and type(sample) in PYTHON_NUMBERS and name in METHODS:
            return getattr(wrap(trace, _ufuncs.cast(trace, self._value, self._value.dtype)), name)
        if name in ("__array__", "__array_interface__", "__array_struct__"):
            trace.refuse(_NO_ARRAY)
        getattr(sample, name)
        trace.refuse(
            f"`.{name}` cannot be traced, since a kernel is elementwise: do this outside it"
        )

    def __setattr__(self, name: str, new: Any) -> None:
        if name not in ("real", "imag") or type(self._value.sample) is not np.ndarray:
            trace_of(self).refuse(f"`.{name}` of a traced value cannot be set")
        part = getattr(self, name)
        _assign(part, *values(part._trace, new))


_signature = functools.cache(inspect.signature)
_set = object.__setattr__


def is_stand_in(thing: Any) -> bool:
    return issubclass(type(thing), StandIn)


def wrap(trace: Trace, value: Value) -> Any:
    kind = _class_for(value.sample.__class__, trace.stand_in or StandIn)
    stand_in: StandIn = object.__new__(kind)
    _set(stand_in, "_trace", trace)
    _set(stand_in, "_value", value)
    _set(stand_in, "_view", None)
    return stand_in


def trace_of(stand_in: StandIn) -> Trace:
    if not stand_in._trace.regions:
        (active.get() or (stand_in._trace,))[-1].refuse(_OUTSIDE)
    return stand_in._trace


def value_of(trace: Trace, stand_in: StandIn) -> Value:
    if stand_in._trace is not trace:
        trace.refuse(_OUTSIDE)
    if stand_in._view is None:
        return stand_in._value
    whole, part = stand_in._view
    return part(trace, value_of(trace, whole))


def values(trace: Trace, *operands: Any) -> list[Value]:
    return [value_of(trace, it) if is_stand_in(it) else trace.constant(it) for it in operands]


def copy(thing: Any) -> Any:
    """A stand-in that no alias shares. Anything else stays as it is."""
    return _copy(thing) if is_stand_in(thing) else thing


def strong(thing: Any) -> Any:
    """A kernel's result, which has a type of NumPy's even if it is a Python number."""
    if not is_stand_in(thing):
        return np.asarray(thing)[()] if type(thing) in PYTHON_NUMBERS else thing
    trace, value = _own(thing)
    return wrap(trace, _ufuncs.cast(trace, value, np.result_type(value.sample)))


def _own(stand_in: StandIn) -> tuple[Trace, Value]:
    trace = trace_of(stand_in)
    return trace, value_of(trace, stand_in)


def operate(name: str, stand_in: StandIn, *operands: Any) -> Any:
    trace = trace_of(stand_in)
    if stand_in._value.is_weak:
        operands = tuple(it if is_stand_in(it) else as_builtin(it) for it in operands)
    result = _ufuncs.operate(trace, name, *values(trace, *operands))
    if type(result.sample) is bool and result.is_known and not trace.is_lenient:
        # No stand-in could answer `is True` or `case True`, so this is the real one.
        return trace.guard(operator.truth, result)
    return wrap(trace, result)


def _update(name: str, self: StandIn, other: Any) -> StandIn:
    """`self += other`, which keeps an array's type and shape, and which every alias sees."""
    trace, old = _own(self)
    (operand,) = values(trace, other)
    update = python_operator(f"i{name}")
    # The sample of a part of a real array is read-only, and must stay so.
    _ufuncs.sample_of(
        trace, name, lambda a, b: update(a.copy() if a.ndim == 0 else a, b), old, operand
    )
    _assign(self, _ufuncs.operate(trace, name, old, operand))
    return self


def _assign(self: StandIn, new: Value) -> None:
    trace, old = _own(self)
    whole, part = self._view or (self, None)
    if whole._value.region is not trace.regions[-1]:
        trace.refuse("a loop cannot change an array from outside it: carry it in the loop's state")
    if not old.sample.flags.writeable:
        raise ValueError("assignment destination is read-only")
    trace.require_shape(old, new, "non-broadcastable output operand: it would have to grow")
    node = trace.convert(new, old.dtype)
    if part is not None:
        other = _functions.imag if part is _functions.real else _functions.real
        nodes = [node, trace.node(other(trace, whole._value))]
        node = trace.graph.add(
            "apply complex", *(nodes if part is _functions.real else nodes[::-1])
        )
    _set(whole, "_value", trace.result(whole._value.sample, node, [whole._value]))


def _part(part: Callable[..., Value], self: StandIn) -> Any:
    trace, value = _own(self)
    if value.is_weak and value.is_known:
        return wrap(trace, trace.compute(operator.attrgetter(part.__name__), value))
    result = part(trace, value)
    if result is value:
        return self
    stand_in = wrap(trace, result)
    if type(value.sample) is np.ndarray and value.dtype.kind == "c":
        _set(stand_in, "_view", (self, part))
    return stand_in


def _truth(self: StandIn) -> bool:
    trace, value = _own(self)
    if not value.is_known:
        trace.refuse(
            "a traced array has no truth, so `if`, `while`, `and`, `or`, `not`, `min` and `max` "
            "cannot take it: write `np.where(condition, a, b)`, `&`, `|`, `~`, `np.minimum`, "
            "`np.maximum` or `estrin.while_loop`",
            NeedsScalarsError,
        )
    return trace.guard(operator.truth, value)


def _rounding(function: Callable[..., Any]) -> Callable[..., Any]:
    def method(self: StandIn, *digits: Any) -> Any:
        trace = trace_of(self)
        operands = values(trace, self, *digits)
        if not all(it.is_known for it in operands):
            trace.refuse(_NO_NUMBER)
        return wrap(trace, trace.compute(function, *operands))

    return method


def _astype(self: StandIn, dtype: Any, *, copy: bool = True, **keywords: Any) -> Any:
    trace, value = _own(self)
    _ufuncs.sample_of(trace, "astype", lambda it: it.astype(dtype, **keywords), value)
    if not copy and value.dtype == np.dtype(dtype):
        return self
    return wrap(trace, _ufuncs.cast(trace, value, np.dtype(dtype)))


def _copy(self: StandIn, *_: Any, **__: Any) -> Any:
    trace, value = _own(self)
    return np.copy(self) if type(value.sample) is np.ndarray else self


def _conjugate(self: StandIn) -> Any:
    trace, value = _own(self)
    if value.is_weak and value.is_known:
        return wrap(trace, trace.compute(operator.methodcaller("conjugate"), value))
    return np.conjugate(self) if value.dtype.kind == "c" else self


def _clip(self: StandIn, min: Any = None, max: Any = None, **keywords: Any) -> Any:
    return self.__array_function__(np.clip, (), (self, min, max), keywords)


def _describe(self: StandIn, *_: Any) -> str:
    """A number's text would be that of this one call."""
    if self._value.is_known and self._trace.regions:
        self._trace.refuse("a traced number has no text")
    return f"<traced {self._value.dtype} value>"


def asks_class() -> bool:
    """Whether the code that reads a `__class__` is testing it. NumPy's dispatch reads it too."""
    frame = sys._getframe(2)
    is_ours = frame.f_globals.get("__package__") == __package__
    return not is_ours and not {"isinstance", "__class__"}.isdisjoint(frame.f_code.co_names)


def _class(self: StandIn) -> type:
    kind = type(self._value.sample)
    self._trace.asks_class |= kind is np.ndarray and asks_class()
    return kind


def _refusal(message: str) -> Callable[..., NoReturn]:
    return lambda self, *_, **__: trace_of(self).refuse(message)


def _refusal_of_number(message: str) -> Callable[..., NoReturn]:
    return lambda self, *_: trace_of(self).refuse(
        message, TraceError if self._value.is_known else NeedsScalarsError
    )


_OUTSIDE = "a traced value is used outside its function: pass it as an argument"
_NO_NUMBER = (
    "a traced value is not a Python number, so `math.sin(x)`, `float(x)` and the like cannot "
    "take it: write `np.sin(x)`, or `x.astype(np.float64)`"
)
_NO_ELEMENTS = (
    "a traced value stands for one element, and cannot be indexed, iterated or measured: slice "
    "arrays before the call, or use `estrin.jit`"
)
_NO_ARRAY = (
    "a traced value becomes an array, in a function that is not elementwise or in a call with "
    "more than plain arrays and `out=`: leave out `np.asarray`, or use `estrin.jit`"
)


def operator_methods(apply: Callable[..., Any], update: Callable[..., Any]) -> dict[str, Any]:
    """Special methods that call `apply(name, self, *operands)` or `update(name, self, other)`."""

    def forward(name: str) -> Callable[..., Any]:
        return lambda self, *other: apply(name, self, self, *other)

    def reflected(name: str) -> Callable[..., Any]:
        return lambda self, other: apply(name, self, other, self)

    def in_place(name: str) -> Callable[..., Any]:
        return lambda self, other: update(name, self, other)

    return {
        **{f"__{name}__": forward(name) for name in (*BINARY, *COMPARISONS, *UNARY)},
        **{f"__r{name}__": reflected(name) for name in BINARY},
        **{f"__i{name}__": in_place(name) for name in BINARY},
        "__divmod__": lambda self, other: (self // other, self % other),
        "__rdivmod__": lambda self, other: (other // self, other % self),
    }


METHODS: dict[str, Any] = {
    "astype": _astype,
    "clip": _clip,
    "conj": _conjugate,
    "conjugate": _conjugate,
    "copy": _copy,
    "round": lambda self, *given, **named: np.round(self, *given, **named),
}

_ATTRIBUTES: dict[str, Any] = {
    **operator_methods(operate, _update),
    **METHODS,
    **{
        it: property(operator.attrgetter(f"_value.sample.{it}"))
        for it in ("dtype", "ndim", "itemsize")
    },
    "real": property(functools.partial(_part, _functions.real)),
    "imag": property(functools.partial(_part, _functions.imag)),
    "__class__": property(_class),
    "__bool__": _truth,
    "__round__": _rounding(round),
    "__trunc__": _rounding(math.trunc),
    "__floor__": _rounding(math.floor),
    "__ceil__": _rounding(math.ceil),
    **dict.fromkeys(("__repr__", "__str__", "__format__"), _describe),
    **dict.fromkeys(
        ("__float__", "__int__", "__complex__", "__hash__"), _refusal_of_number(_NO_NUMBER)
    ),
    **dict.fromkeys(("__array__", "__reduce_ex__"), _refusal(_NO_ARRAY)),
    **dict.fromkeys(
        ("__getitem__", "__setitem__", "__iter__", "__len__", "__contains__"),
        _refusal(_NO_ELEMENTS),
    ),
    **dict.fromkeys(("__matmul__", "__rmatmul__"), _refusal(_ufuncs.lacking("matmul"))),
    "__index__": _refusal_of_number(
        "a traced value cannot be an index or the bound of a `range`: write `estrin.fori_loop`"
    ),
}


class _Mimic(type):
    """Makes `type(x) == np.ndarray` true."""

    _real: type

    def __eq__(cls, other: object) -> bool:
        return other is cls or (other is cls._real and _asked_by_user())

    __hash__ = type.__hash__


def _asked_by_user() -> bool:
    return bool(sys._getframe(2).f_globals.get("__package__") != __package__)


@functools.cache
def _class_for(real: Any, parent: Any) -> Any:
    own = {name for base in real.__mro__ for name, it in vars(base).items() if it is not None}
    namespace = {name: it for name, it in (_ATTRIBUTES | parent._attributes).items() if name in own}
    # NumPy's scalars have `__getitem__`, by which Python would otherwise iterate over them.
    namespace["__hash__" if real is np.ndarray else "__iter__"] = None
    return _Mimic(real.__name__, (parent,), {**namespace, "__slots__": (), "_real": real})
