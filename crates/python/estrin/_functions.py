"""The table of NumPy's functions, other than ufuncs, that a traced value may be given to."""

import functools
import operator
import sys
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ._trace import Trace, Value, as_strong, values_of
from ._ufuncs import call, cast, operate, sample_of, traced

# Each takes the trace and then NumPy's own arguments, with a `Value` for each traced one. It gives
# a `Value`, which is the very argument if NumPy's function would give that back.
FUNCTIONS: dict[Any, Callable[..., Value]] = {}

# These depend on types alone, and so are answered from the samples.
QUERIES = (np.can_cast, np.common_type, np.iscomplexobj, np.isrealobj, np.ndim, np.result_type)

# The functions of `math` that are the compiler's own of that name on floats, each with its arity.
OF_MATH = {
    **dict.fromkeys("sqrt cbrt exp exp2 expm1 log log2 log10 log1p".split(), 1),
    **dict.fromkeys("sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh".split(), 1),
    **dict.fromkeys("erf erfc gamma lgamma fabs degrees radians".split(), 1),
    **dict.fromkeys("atan2 copysign fmod hypot pow".split(), 2),
    "fma": 3,
}

_BOOL, _DOUBLE = np.dtype(bool), np.dtype(float)


def _implements(*functions: Any) -> Callable[[Callable[..., Value]], Callable[..., Value]]:
    def register(implementation: Callable[..., Value]) -> Callable[..., Value]:
        FUNCTIONS.update(dict.fromkeys(functions, implementation))
        return implementation

    return register


def _values(trace: Trace, *given: Any) -> list[Value]:
    return [it if type(it) is Value else trace.constant(it) for it in given]


def _like(
    trace: Trace,
    function: Callable[..., Any],
    operands: Sequence[Value],
    build: Callable[[np.dtype[Any]], int],
) -> Value:
    """`build` makes the node, given the type of what `function` gives."""
    sample = sample_of(trace, getattr(function, "__name__", "it"), function, *operands)
    if sample is operands[0].sample and type(sample) is np.ndarray:
        return operands[0]
    return traced(trace, function, operands, sample, build(np.result_type(sample)))


def _builtin(trace: Trace, name: str, function: Callable[..., Any], value: Value) -> Value:
    """A builtin of the compiler that takes `value` in its own type."""
    return _like(
        trace, function, [value], lambda _: trace.graph.add("apply", name, trace.node(value))
    )


@_implements(np.where)
def where(trace: Trace, condition: Any, x: Any, y: Any, /) -> Value:
    test, *choices = operands = _values(trace, condition, x, y)

    def build(dtype: np.dtype[Any]) -> int:
        nodes = [trace.convert(it, dtype) for it in choices]
        return trace.graph.add("apply where", trace.convert(test, _BOOL), *nodes)

    return _like(trace, np.where, operands, build)


@_implements(np.select)
def select(trace: Trace, condlist: Any, choicelist: Any, default: Any = 0) -> Value:
    tests, choices = (
        _values(trace, *condlist),
        _values(trace, *map(as_strong, (*choicelist, default))),
    )

    def select(*samples: Any) -> Any:
        return np.select(samples[: len(tests)], samples[len(tests) : -1], samples[-1])

    def build(dtype: np.dtype[Any]) -> int:
        node = trace.convert(choices[-1], dtype)
        for test, choice in reversed(list(zip(tests, choices))):
            node = trace.graph.add(
                "apply where", trace.node(test), trace.convert(choice, dtype), node
            )
        return node

    return _like(trace, select, [*tests, *choices], build)


@_implements(np.clip)
def clip(
    trace: Trace, a: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None
) -> Value:
    given = {"maximum": a_min if min is None else min, "minimum": a_max if max is None else max}
    names = [name for name, bound in given.items() if bound is not None]
    value, *bounds = operands = _values(trace, a, *(given[name] for name in names))

    def clip(sample: Any, *limits: Any) -> Any:
        return np.clip(sample, *(dict(zip(names, limits)).get(name) for name in given))

    def build(dtype: np.dtype[Any]) -> int:
        if dtype.kind == "c":
            trace.refuse("`clip` of complex numbers cannot be traced: use `np.maximum`")
        node = trace.convert(value, dtype)
        for name, bound in zip(names, bounds):
            node = trace.graph.add(
                "apply", name, node, trace.convert(_bound(trace, name, bound, dtype), dtype)
            )
        return node

    return _like(trace, clip, operands, build)


def _bound(trace: Trace, name: str, bound: Value, dtype: np.dtype[Any]) -> Value:
    """A Python integer beyond the type, on the side where it cannot bind, becomes its limit."""
    if type(bound.sample) is not int or not bound.is_known or dtype.kind not in "iu":
        return bound
    if not _CLIP_TAKES_WIDE_BOUNDS:
        return bound
    values = values_of(dtype)
    choose, limit = (max, values[0]) if name == "maximum" else (min, values[-1])
    return trace.compute(choose, bound, trace.constant(limit))


_CLIP_TAKES_WIDE_BOUNDS = np.lib.NumpyVersion(np.__version__) >= "2.1.0"


@_implements(np.round, np.around)
def round_(trace: Trace, a: Any, decimals: Any = 0) -> Value:
    value, digits = _values(trace, a, decimals)
    if not digits.is_known:
        trace.refuse("`decimals` must be a number, not a traced array")
    # It is compiled in, so another count needs another kernel.
    count = operator.index(digits.sample)
    trace.guard(operator.eq, digits, trace.constant(count))

    def build(dtype: np.dtype[Any]) -> int:
        node = trace.convert(value, dtype)
        if count == 0:
            return trace.graph.add("apply round", node)
        return trace.graph.add("apply around", node, trace.graph.literal(count))

    return _like(trace, functools.partial(np.round, decimals=count), [value], build)


@_implements(np.sinc)
def sinc(trace: Trace, x: Value) -> Value:
    return _like(
        trace, np.sinc, [x], lambda to: trace.graph.add("apply sinc", trace.convert(x, to))
    )


@_implements(np.isclose)
def isclose(
    trace: Trace, a: Any, b: Any, rtol: Any = 1e-5, atol: Any = 1e-8, equal_nan: Any = False
) -> Value:
    *numbers, flag = operands = _values(trace, a, b, rtol, atol, equal_nan)
    if not flag.is_known:
        trace.refuse("`equal_nan` must be True or False")

    def build(_: np.dtype[Any]) -> int:
        nodes = [trace.node(_as_float(trace, it)) for it in numbers]
        return trace.graph.add("apply isclose", *nodes, trace.convert(flag, _BOOL))

    return _like(trace, np.isclose, operands, build)


def _as_float(trace: Trace, value: Value) -> Value:
    """A Python integer that is about to meet a float, and so need fit no integer type."""
    return trace.compute(float, value) if type(value.sample) is int and value.is_known else value


@_implements(np.nan_to_num)
def nan_to_num(
    trace: Trace, x: Any, copy: Any = True, nan: Any = 0.0, posinf: Any = None, neginf: Any = None
) -> Value:
    if copy is not True:
        trace.refuse("`nan_to_num` cannot be traced in place: use its result")
    given = {"nan": nan, "posinf": posinf, "neginf": neginf}
    keys = [key for key, it in given.items() if it is not None or key == "nan"]
    value, *substitutes = operands = _values(trace, x, *(given[key] for key in keys))
    for substitute in substitutes:
        trace.require_shape(value, substitute, "a substitute does not broadcast to the array")

    def nan_to_num(sample: Any, *others: Any) -> Any:
        return np.nan_to_num(sample, True, **dict(zip(keys, others)))

    def build(dtype: np.dtype[Any]) -> int:
        node, add = trace.convert(value, dtype), trace.graph.add
        if dtype.kind not in "fc":
            return node
        nodes = {"posinf": add("apply finfo.max", node), "neginf": add("apply finfo.min", node)}
        nodes |= {
            key: trace.convert(it, np.finfo(dtype).dtype) for key, it in zip(keys, substitutes)
        }
        return add("apply nan_to_num", node, *(nodes[key] for key in given))

    return _like(trace, nan_to_num, operands, build)


@_implements(np.fix)
def fix(trace: Trace, x: Value) -> Value:
    return _like(
        trace, np.fix, [x], lambda to: trace.graph.add("apply trunc", trace.convert(x, to))
    )


@_implements(np.real)
def real(trace: Trace, val: Value) -> Value:
    return _builtin(trace, "real", np.real, val)


@_implements(np.imag)
def imag(trace: Trace, val: Value) -> Value:
    return _builtin(trace, "imag", np.imag, val)


@_implements(np.angle)
def angle(trace: Trace, z: Value, deg: Any = False) -> Value:
    if type(deg) is Value:
        trace.refuse("`deg` must be True or False")

    def build(dtype: np.dtype[Any]) -> int:
        operand = trace.node(z) if z.dtype.kind == "c" else trace.convert(z, dtype)
        return trace.graph.add("apply angle", operand)

    radians = _like(trace, np.angle, [z], build)
    return call(trace, np.rad2deg, [radians]) if deg else radians


@_implements(np.copy)
def copy(trace: Trace, a: Value) -> Value:
    return _like(trace, np.copy, [a], lambda _: trace.node(a))


@_implements(np.full_like)
def full_like(trace: Trace, a: Value, fill_value: Any, dtype: Any = None) -> Value:
    (fill,) = _values(trace, fill_value)
    trace.require_shape(a, fill, "the fill value does not broadcast to the array's shape")
    function = functools.partial(np.full_like, dtype=dtype)
    return _like(trace, function, [a, fill], functools.partial(trace.convert, fill))


@_implements(np.zeros_like)
def zeros_like(trace: Trace, a: Value, dtype: Any = None) -> Value:
    return full_like(trace, a, False, dtype)


@_implements(np.ones_like)
def ones_like(trace: Trace, a: Value, dtype: Any = None) -> Value:
    return full_like(trace, a, True, dtype)


@_implements(np.polyval)
def polyval(trace: Trace, p: Any, x: Any) -> Value:
    if type(p) is Value:
        trace.refuse("the coefficients of `polyval` must be a tuple or a list, not a traced array")
    coefficients, (point,) = _values(trace, *p), _values(trace, x)
    if any(it.arrays for it in coefficients):
        trace.refuse("each coefficient of `polyval` must be a number")
    common = np.array([it.sample for it in coefficients]).dtype
    point = cast(trace, point, point.dtype)
    total = zeros_like(trace, point)
    for coefficient in coefficients:
        total = operate(
            trace, "add", operate(trace, "mul", total, point), cast(trace, coefficient, common)
        )
    return total


def polygamma(trace: Trace, x: Value, order: int) -> Value:
    """SciPy's, of the order 0 or 1. It gives doubles, but computes `psi` in that ufunc's type."""
    special = sys.modules["scipy.special"]
    if order:
        node = trace.graph.add("apply trigamma", trace.convert(x, _DOUBLE))
    else:
        node = trace.convert(call(trace, special.psi, [x]), _DOUBLE)
    function = functools.partial(special.polygamma, order)
    return traced(trace, function, [x], function(x.sample), node)
