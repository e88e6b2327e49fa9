"""NumPy's ufuncs and Python's operators on traced values."""

import functools
import operator
import sys
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ._inspection import callers_frame
from ._native import FUNCTIONS
from ._plan import INT64
from ._trace import Constants, Trace, Value, is_number

# The name of each operator's special method, with the ufunc that it is on arrays.
BINARY: dict[str, np.ufunc] = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "truediv": np.divide,
    "floordiv": np.floor_divide,
    "mod": np.remainder,
    "pow": np.power,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
    "lshift": np.left_shift,
    "rshift": np.right_shift,
}
COMPARISONS: dict[str, np.ufunc] = {
    "lt": np.less,
    "le": np.less_equal,
    "gt": np.greater,
    "ge": np.greater_equal,
    "eq": np.equal,
    "ne": np.not_equal,
}
UNARY: dict[str, np.ufunc] = {
    "pos": np.positive,
    "neg": np.negative,
    "abs": np.absolute,
    "invert": np.invert,
}
OPERATORS = BINARY | COMPARISONS | UNARY

_BOOL = np.dtype(bool)

# Each operation asks these of its operands, and a generator would be slow to start.
_sample, _is_known, _is_weak = map(operator.attrgetter, ("sample", "is_known", "is_weak"))

# SciPy's are NaN at an infinity, where those of formulas have their limits.
_NAN_AT_INFINITY = ("i0", "i1", "j0", "j1", "y0", "y1")


@functools.cache
def python_operator(name: str) -> Callable[..., Any]:
    function: Callable[..., Any] = getattr(operator, f"__{name}__")
    return function


def module_of(ufunc: Any) -> str | None:
    """Where a ufunc that estrin has comes from."""
    name = ufunc.__name__
    homes = ("numpy", "scipy.special") if name in FUNCTIONS else ()
    for home in homes:
        if getattr(sys.modules.get(home), name, None) is ufunc:
            return home
    return None


def lacking(name: str) -> str:
    return (
        f"estrin has no `{name}`: write it with the elementwise functions that estrin has, or "
        "compute it outside the kernel and pass the result as an argument"
    )


def sample_of(trace: Trace, name: str, function: Callable[..., Any], *operands: Value) -> Any:
    """What `function` gives on the samples. Its exceptions are the ones that the plain call has."""
    try:
        return function(*map(_sample, operands))
    except TypeError as error:
        if "Cannot cast" not in str(error):
            types = " and ".join(str(it.dtype) for it in operands)
            trace.rejection = error, f"`{name}` does not take {types}: {error}"
        raise
    except Exception as error:
        if any(it.is_known and not it.is_constant for it in operands):
            # It may be due to a number's value, on which no guard stands.
            trace.refuse(f"`{name}` raised {error!r}")
        raise


def traced(
    trace: Trace, function: Callable[..., Any], operands: Sequence[Value], sample: Any, node: int
) -> Value:
    """The result of `function`, which the kernel computes as `node`. The plan can compute it too,
    should a guard need it."""
    value = trace.result(sample, node, operands)
    value.step = function, operands
    if all(map(_is_known, operands)):
        value.sample, value.is_known = sample, True
    return value


def operate(trace: Trace, name: str, *operands: Value) -> Value:
    function, ufunc = python_operator(name), OPERATORS[name]
    if all(map(_is_weak, operands)):
        if all(map(_is_known, operands)):
            return trace.compute(function, *operands)
        return _operate_in_loop(trace, name, operands)
    sample = sample_of(trace, ufunc.__name__, function, *operands)
    if type(sample) is complex and all(map(_is_known, operands)):
        # `np.float64` is a `float`, so Python's complex numbers take it themselves.
        return trace.compute(function, *operands)
    node = _short_power(trace, operands[0], operands[1], sample) if name == "pow" else None
    if node is None:
        node = _apply(trace, ufunc, operands, None)
    return traced(trace, function, operands, sample, node)


def call(
    trace: Trace, ufunc: Any, operands: Sequence[Value], dtype: Any = None, result: int = 0
) -> Value:
    """`result` chooses among those of a ufunc that has several."""
    if module_of(ufunc) is None:
        trace.refuse(lacking(ufunc.__name__))
    function = ufunc if dtype is None else functools.partial(ufunc, dtype=dtype)
    if ufunc.nout > 1:
        function = functools.partial(_one_result, function, result)
    sample = sample_of(trace, ufunc.__name__, function, *operands)
    return traced(trace, function, operands, sample, _apply(trace, ufunc, operands, dtype, result))


def _one_result(function: Callable[..., Any], result: int, *arguments: Any) -> Any:
    return function(*arguments)[result]


def reduce(trace: Trace, ufunc: Any, operands: Sequence[Value]) -> Value:
    """`ufunc.reduce((a, b, ...))`, which stacks arrays of one shape and folds the new axis."""
    sample = sample_of(trace, ufunc.__name__, lambda *items: ufunc.reduce(items), *operands)
    common = np.array([it.sample for it in operands]).dtype
    for other in operands[1:]:
        for pair in (operands[0], other), (other, operands[0]):
            trace.require_shape(*pair, "the arrays of a tuple to reduce differ in shape")
    terms = [cast(trace, cast(trace, it, common), sample.dtype) for it in operands]
    return functools.reduce(lambda total, term: call(trace, ufunc, (total, term)), terms)


def cast(trace: Trace, value: Value, dtype: np.dtype[Any]) -> Value:
    """As `.astype`."""

    def function(given: Any) -> Any:
        return (
            dtype.type(given) if type(given) in (bool, int, float, complex) else given.astype(dtype)
        )

    sample = sample_of(trace, "astype", function, value)
    return traced(trace, function, (value,), sample, trace.convert(value, dtype))


def _apply(trace: Trace, ufunc: Any, operands: Sequence[Value], dtype: Any, result: int = 0) -> int:
    name = ufunc.__name__
    if ufunc in COMPARISONS.values() and all(it.dtype.kind in "iu" for it in operands):
        # Integers compare by value, whatever their types.
        return trace.graph.add("apply", name, *(_comparable(trace, it) for it in operands))
    types = _loop_types(ufunc, None if dtype is None else np.dtype(dtype), *map(_typing, operands))
    if ufunc is np.power and types[1].kind == "i":
        trace.require_no_negative(
            operands[1], "Integers to negative integer powers are not allowed."
        )
    nodes = [trace.convert(operands[0], types[0])]
    for operand, to in zip(operands[1:], types[1:]):
        # A known exponent or divisor makes for much quicker code.
        if name in ("power", "floor_divide", "remainder", "divmod") and is_written(trace, operand):
            nodes.append(trace.graph.add("cast", trace.type_name(to), trace.literal(operand)))
        else:
            nodes.append(trace.convert(operand, to))
    node = trace.graph.add("apply", name if ufunc.nout == 1 else f"{name}[{result}]", *nodes)
    if ufunc is np.power and types[0].kind == "f" and operands[1].is_known:
        node = _as_root_at_one_half(trace, node, nodes[0], operands[1])
    if name == "gammaln":
        # SciPy's gives an infinity back, where C's has +inf for both.
        node = trace.graph.add("apply where", trace.graph.add("apply isinf", *nodes), *nodes, node)
    if name in _NAN_AT_INFINITY:
        is_infinite = trace.graph.add("apply isinf", *nodes)
        node = trace.graph.add("apply where", is_infinite, trace.graph.literal(np.nan), node)
    return node


def _typing(value: Value) -> Any:
    """As `resolve_dtypes` takes it: Python's own class if it is weak."""
    kind = type(value.sample)
    return kind if kind in (int, float, complex) else value.dtype


# Typed, since `np.dtype(float)` is equal to `float`.
@functools.lru_cache(maxsize=1024, typed=True)
def _loop_types(ufunc: Any, dtype: np.dtype[Any] | None, *given: Any) -> tuple[np.dtype[Any], ...]:
    """The types in which a ufunc computes: those of its operands, and then of its results."""
    signature = (None,) * ufunc.nin + (dtype,) * ufunc.nout
    unknown = (None,) * ufunc.nout
    types = ufunc.resolve_dtypes((*given, *unknown), signature=signature, casting="unsafe")
    return (_BOOL,) * len(types) if ufunc.__name__.startswith("logical_") else tuple(types)


def _comparable(trace: Trace, value: Value) -> int:
    if value.is_known and value.is_weak and value.sample not in INT64:
        if trace.guard(range(2**64).__contains__, value):
            return trace.convert(value, np.dtype(np.uint64))
        # It is beyond every array's integers, so only its sign matters.
        trace.guard(INT64.__contains__, value)
        return trace.graph.literal(2**64 if trace.guard((0).__lt__, value) else -(2**64))
    return trace.node(value)


def is_written(trace: Trace, value: Value) -> bool:
    """Whether a number is the same in every call: as a global is, or one in the traced code."""
    if not value.is_constant or not value.is_weak:
        return False
    if trace.constants is Constants.COMPILED:
        return True
    return any(it == value.sample for it in callers_frame().f_code.co_consts if is_number(it))


def _short_power(trace: Trace, base: Value, exponent: Value, sample: Any) -> int | None:
    """The short cuts of an array's `**`, as far as they can change more than a rounding."""
    if isinstance(base.sample, np.ndarray) and exponent.is_weak and is_written(trace, exponent):
        name = {2: "square", 0.5: "sqrt"}.get(exponent.sample)
        if name and (type(exponent.sample) is int or base.dtype.kind in "fc"):
            return trace.graph.add("apply", name, trace.convert(base, sample.dtype))
    return None


def _as_root_at_one_half(trace: Trace, power: int, base: int, exponent: Value) -> int:
    """NumPy takes the square root for a scalar exponent of 0.5. That differs at -0 and -inf."""
    if exponent.dtype.kind != "f" or (is_written(trace, exponent) and exponent.sample != 0.5):
        return power
    if trace.is_differentiated:
        # The choice below has the right values, but not the right slopes.
        return power
    add, literal = trace.graph.add, trace.graph.literal
    is_half = add("apply equal", trace.node(exponent), literal(0.5))
    differs = add("apply logical_and", is_half, add("apply less_equal", base, literal(0.0)))
    root = add("apply where", add("apply equal", base, literal(0.0)), base, literal(np.nan))
    return add("apply where", differs, root, power)


def _operate_in_loop(trace: Trace, name: str, operands: Sequence[Value]) -> Value:
    """Python numbers that a loop changes are int64, float64 or complex128, and stay weak."""
    sample = sample_of(trace, name, python_operator(name), *operands)
    dtype = np.result_type(type(sample), *(it.dtype for it in operands))
    sample = np.True_ if type(sample) is bool else sample
    nodes = [trace.convert(it, dtype) for it in operands]
    node = trace.graph.add("apply", OPERATORS[name].__name__, *nodes)
    return traced(trace, python_operator(name), operands, sample, node)
