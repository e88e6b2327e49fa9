"""A Python function is run once on stand-ins, which record what it does in a graph."""

import contextvars
import sys
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

import numpy as np
from numpy.typing import DTypeLike

from ._native import Graph, Program


class TraceError(TypeError):
    """A function does something that is not elementwise arithmetic, or that estrin lacks."""

    __module__ = "estrin"


class Trace:
    """One function's graph while it is being recorded."""

    def __init__(self, name: str) -> None:
        self.graph = Graph(name)
        self.is_open = True

    def node(self, value: Any) -> int:
        if not self.is_open or (isinstance(value, Tracer) and value.trace is not self):
            raise TraceError("a traced value is used outside its function: pass it as an argument")
        if isinstance(value, Tracer):
            return value.node
        if isinstance(value, np.generic | np.ndarray) and value.ndim == 0:
            if value.dtype.kind in "biufc":
                return self.graph.cast(value.dtype.name, self.graph.literal(value.item()))
        elif isinstance(value, int | float | complex):
            return self.graph.literal(value)
        elif isinstance(value, np.ndarray | list):
            raise TraceError("an array cannot be compiled into a kernel: pass it as an argument")
        raise TraceError(f"a kernel computes with numbers, not with {value!r}")

    def operator(self, name: str, *operands: Any) -> "Tracer":
        """As Python's operators, which make a Python number of Python numbers."""
        return Tracer(self, self.graph.apply(name, [self.node(value) for value in operands]))

    def function(self, name: str, *operands: Any) -> "Tracer":
        """As NumPy's functions, whose results have a type of their own."""
        return self.strong(self.operator(name, *operands))

    def strong(self, value: Any) -> "Tracer":
        return Tracer(self, self.graph.strong(self.node(value)))

    def cast(self, value: Any, dtype: DTypeLike | None) -> "Tracer":
        node = self.node(value)
        return Tracer(self, node if dtype is None else self.graph.cast(np.dtype(dtype).name, node))


active: contextvars.ContextVar[tuple[Trace, ...]] = contextvars.ContextVar("traces", default=())

_MAX_CALL_DEPTH = 50


def trace(function: Callable[..., Any], name: str, argument_names: Sequence[str]) -> Program:
    if len(active.get()) >= _MAX_CALL_DEPTH:
        raise TraceError(f"`{name}` calls itself: use `estrin.while_loop`")
    current = Trace(name)
    arguments = [Tracer(current, current.graph.parameter(name)) for name in argument_names]
    token = active.set((*active.get(), current))
    try:
        returned = function(*arguments)
        if returned is None:
            raise TraceError(f"`{name}` returns nothing: a kernel must return its results")
        results = returned if isinstance(returned, tuple) else (returned,)
        return current.graph.finish([current.strong(value).node for value in results])
    finally:
        current.is_open = False
        active.reset(token)


def _unary(name: str) -> Callable[["Tracer"], "Tracer"]:
    return lambda self: self.trace.operator(name, self)


def _binary(name: str) -> Callable[["Tracer", Any], "Tracer"]:
    return lambda self, other: self.trace.operator(name, self, other)


def _both_ways(name: str) -> tuple[Callable[["Tracer", Any], "Tracer"], ...]:
    return _binary(name), lambda self, other: self.trace.operator(name, other, self)


def _refusal(message: str) -> Callable[..., NoReturn]:
    def refuse(*_: Any, **__: Any) -> NoReturn:
        raise TraceError(message)

    return refuse


_NO_NUMBER = (
    "a traced value is not a Python number, so `math.sin(x)`, `float(x)` and the like cannot "
    "take it: write `np.sin(x)`, or `x.astype(np.float64)`"
)
_NO_ELEMENTS = (
    "a traced value stands for one element, and cannot be indexed, iterated or measured: for "
    "`x[mask] = y` write `x = np.where(mask, y, x)`, and slice arrays before the call"
)


class Tracer:
    """A value that is known only when the kernel runs."""

    __slots__ = ("node", "trace")

    def __init__(self, trace: Trace, node: int) -> None:
        self.trace, self.node = trace, node

    def __repr__(self) -> str:
        return f"<traced value {self.node}>"

    __add__, __radd__ = _both_ways("add")
    __sub__, __rsub__ = _both_ways("subtract")
    __mul__, __rmul__ = _both_ways("multiply")
    __truediv__, __rtruediv__ = _both_ways("divide")
    __floordiv__, __rfloordiv__ = _both_ways("floor_divide")
    __mod__, __rmod__ = _both_ways("remainder")
    __and__, __rand__ = _both_ways("bitwise_and")
    __or__, __ror__ = _both_ways("bitwise_or")
    __xor__, __rxor__ = _both_ways("bitwise_xor")
    __lshift__, __rlshift__ = _both_ways("left_shift")
    __rshift__, __rrshift__ = _both_ways("right_shift")
    __rpow__ = _both_ways("power")[1]
    __lt__, __le__ = _binary("less"), _binary("less_equal")
    __gt__, __ge__ = _binary("greater"), _binary("greater_equal")
    __eq__: Any = _binary("equal")
    __ne__: Any = _binary("not_equal")
    __pos__, __neg__ = _unary("positive"), _unary("negative")
    __abs__, __invert__ = _unary("absolute"), _unary("invert")
    conj = conjugate = _unary("conjugate")
    real, imag = property(_unary("real")), property(_unary("imag"))

    def __pow__(self, exponent: Any) -> "Tracer":
        # NumPy's operator takes these two short cuts, which its `power` does not.
        if type(exponent) is int and exponent == 2:
            return self.trace.operator("square", self)
        if type(exponent) is float and exponent == 0.5:
            return self.trace.operator("sqrt", self.trace.operator("where", True, self, 0.0))
        return self.trace.operator("power", self, exponent)

    def __divmod__(self, other: Any) -> tuple["Tracer", "Tracer"]:
        return self // other, self % other

    def __rdivmod__(self, other: Any) -> tuple["Tracer", "Tracer"]:
        return other // self, other % self

    def astype(self, dtype: DTypeLike, *, copy: bool = True) -> "Tracer":
        return self.trace.cast(self, np.dtype(dtype))

    def clip(self, min: Any = None, max: Any = None) -> "Tracer":
        return _clip(self.trace, self, min, max)

    def round(self, decimals: int = 0) -> "Tracer":
        return _round(self.trace, self, decimals)

    def copy(self) -> "Tracer":
        return self

    __bool__ = _refusal(
        "a traced value has no truth, so `if`, `while`, `and`, `or`, `not`, `min` and `max` cannot "
        "take it: write `np.where(condition, a, b)`, `&`, `|`, `~`, `np.minimum`, `np.maximum` "
        "or `estrin.while_loop`"
    )
    __float__ = __int__ = __complex__ = __round__ = __trunc__ = _refusal(_NO_NUMBER)
    __index__ = _refusal(
        "a traced value cannot be an index or the bound of a `range`: write `estrin.fori_loop`"
    )
    __getitem__ = __setitem__ = __iter__ = __len__ = _refusal(_NO_ELEMENTS)
    __array__ = _refusal(
        "a traced value cannot become an array: leave out `np.asarray`, write "
        "`x.astype(np.float32)` for `np.float32(x)`, and return several results as a tuple"
    )

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("_") or not hasattr(np.ndarray, name):
            raise AttributeError(f"a traced value has no attribute `{name}`")
        raise TraceError(
            f"`.{name}` cannot be traced, since a kernel is elementwise and is traced once for all "
            "types and shapes: do this outside it"
        )

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **keywords: Any) -> Any:
        name, trace = ufunc.__name__, self.trace
        if method != "__call__":
            raise TraceError(
                f"`{name}.{method}` is not elementwise: apply it to the kernel's result"
            )
        dtype = keywords.pop("dtype", None)
        if keywords:
            raise TraceError(f"`{next(iter(keywords))}=` cannot be traced: use `{name}`'s result")
        operands = [trace.cast(value, dtype) for value in inputs]
        if ufunc is np.divmod:
            return tuple(map(trace.strong, operands[0].__divmod__(operands[1])))
        if Graph.has_function(name) and ufunc is getattr(np, name, None):
            return trace.function(name, *operands)
        if Graph.has_function(name) and ufunc is getattr(
            sys.modules.get("scipy.special"), name, None
        ):
            nodes = [trace.graph.single_or_double(operand.node) for operand in operands]
            return Tracer(trace, trace.graph.apply(name, nodes))
        raise _lacking(name)

    def __array_function__(self, function: Any, _: Any, arguments: Any, keywords: Any) -> Any:
        if function not in _FUNCTIONS:
            raise _lacking(function.__name__)
        try:
            return _FUNCTIONS[function](self.trace, *arguments, **keywords)
        except TraceError:
            raise
        except TypeError as error:
            raise TraceError(
                f"`{function.__name__}` cannot be traced with these arguments"
            ) from error


def _lacking(name: str) -> TraceError:
    return TraceError(
        f"estrin has no `{name}`: write it with the elementwise functions that estrin has, or "
        "compute it outside the kernel and pass the result as an argument"
    )


def _clip(
    trace: Trace, a: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None
) -> Tracer:
    low, high = (a_min if min is None else min), (a_max if max is None else max)
    value = trace.strong(a)
    if low is not None and high is not None:
        return trace.function("clip", value, low, high)
    value = value if low is None else trace.function("maximum", value, low)
    return value if high is None else trace.function("minimum", value, high)


def _round(trace: Trace, a: Any, decimals: int = 0) -> Tracer:
    if decimals != 0:
        raise TraceError("`round` is traced without decimals: write `np.rint(x * 100) / 100`")
    return trace.function("round", a)


def _angle(trace: Trace, z: Any, deg: bool = False) -> Tracer:
    angle = trace.function("angle", z)
    return trace.function("rad2deg", angle) if deg else angle


def _filled(value: bool) -> Callable[..., Tracer]:
    """A boolean gives way to any type that it meets."""
    return lambda trace, a, dtype=None: trace.cast(trace.function("where", True, value, a), dtype)


def _select(trace: Trace, condlist: Any, choicelist: Any, default: Any = 0) -> Tracer:
    result = default
    for condition, choice in reversed(list(zip(condlist, choicelist, strict=True))):
        result = trace.operator("where", condition, choice, result)
    return trace.strong(result)


def _polyval(trace: Trace, p: Any, x: Any) -> Tracer:
    result = _filled(False)(trace, x)
    for coefficient in np.asarray(p):
        result = result * x + coefficient
    return result


_FUNCTIONS: dict[Any, Callable[..., Any]] = {
    np.angle: _angle,
    np.around: _round,
    np.clip: _clip,
    np.copy: lambda trace, a: trace.strong(a),
    np.fix: lambda trace, x: trace.function("trunc", x),
    np.imag: lambda trace, val: trace.operator("imag", val),
    np.ones_like: _filled(True),
    np.polyval: _polyval,
    np.real: lambda trace, val: trace.operator("real", val),
    np.round: _round,
    np.select: _select,
    np.where: lambda trace, condition, x, y: trace.function("where", condition, x, y),
    np.zeros_like: _filled(False),
}
