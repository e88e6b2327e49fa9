"""The functions of Python, `math` and `cmath` that scalar code may apply to a varying value."""

import cmath
import dataclasses
import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from . import _functions, _loops
from ._scalar_values import Arithmetic, kind, sample
from ._trace import PYTHON_NUMBERS

# Each takes the run, and then Python's own arguments.
FUNCTIONS: dict[Any, Callable[..., Any]] = {}

# These change nothing, and answer a stand-in rightly or refuse it.
PURE: set[Any] = {
    *(dict, enumerate, getattr, hasattr, isinstance, len, list, reversed, slice, tuple, type, zip),
    *(np.array, np.asarray, np.finfo, np.iinfo, *_functions.FUNCTIONS, *_functions.QUERIES),
}

# These methods of a list or a dict change nothing.
READERS = frozenset({"copy", "get", "items", "keys", "values"})


@dataclasses.dataclass
class Range:
    """A `range` that has a stand-in among its bounds."""

    start: Any
    stop: Any
    step: Any

    def __iter__(self) -> Any:
        return iter(range(self.start, self.stop, self.step))


def _implements(*functions: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    def register(implementation: Callable[..., Any]) -> Callable[..., Any]:
        FUNCTIONS.update(dict.fromkeys(functions, implementation))
        return implementation

    return register


def _require(kinds: str, *operands: Any) -> None:
    for it in operands:
        if kind(it) not in kinds:
            raise TypeError(f"a value of type {type(sample(it)).__name__} cannot stand here")


def _real(name: str, result: Any, run: Arithmetic, *operands: Any) -> Any:
    _require("biuf", *operands)
    return run.emit(name, result, float, *operands)


def _complex(name: str, result: Any, run: Arithmetic, z: Any) -> Any:
    return run.emit(name, result, complex, z)


def _whole(name: str, run: Arithmetic, x: Any) -> Any:
    if type(sample(x)) is np.uint64:
        return x
    return run.convert(x if kind(x) in "biu" else _real(name, 1.0, run, x), 1)


for _module, _apply, _result, _names in (
    (math, _real, 1.0, " ".join(_functions.OF_MATH)),
    (math, _real, True, "isnan isinf isfinite"),
    (cmath, _complex, 1j, "sqrt exp log10 sin cos tan sinh cosh tanh"),
    (cmath, _complex, 1j, "asin acos atan asinh acosh atanh"),
    (cmath, _complex, True, "isnan isinf isfinite"),
):
    for _name in _names.split():
        # `math.fma` came with Python 3.13.
        if hasattr(_module, _name):
            FUNCTIONS[getattr(_module, _name)] = functools.partial(_apply, _name, _result)

FUNCTIONS |= {
    math.floor: functools.partial(_whole, "floor"),
    math.ceil: functools.partial(_whole, "ceil"),
    math.trunc: functools.partial(_whole, "trunc"),
    int: functools.partial(_whole, "trunc"),
    float: functools.partial(_real, "positive", 1.0),
    bool: lambda run, x: run.truth(x),
    abs: lambda run, x: run.operate("abs", x),
    pow: lambda run, base, exp: run.operator("pow", base, exp),
    divmod: lambda run, a, b: (run.operate("floordiv", a, b), run.operate("mod", a, b)),
    cmath.phase: functools.partial(_complex, "angle", 1.0),
    cmath.polar: lambda run, z: (_complex("abs", 1.0, run, z), _complex("angle", 1.0, run, z)),
}

for _type in {np.dtype(it).type for it in "?bhilqBHILQefdFD"}:
    FUNCTIONS[_type] = functools.partial(lambda one, run, x: run.convert(x, one), _type(1))


def _logarithm(log: Callable[..., Any], run: Arithmetic, x: Any, base: Any = None) -> Any:
    return log(run, x) if base is None else run.operate("truediv", log(run, x), log(run, base))


FUNCTIONS[math.log] = functools.partial(_logarithm, functools.partial(_real, "log", 1.0))
FUNCTIONS[cmath.log] = functools.partial(_logarithm, functools.partial(_complex, "log", 1j))


@_implements(math.hypot)
def _hypot(run: Arithmetic, first: Any, *rest: Any) -> Any:
    return functools.reduce(functools.partial(_real, "hypot", 1.0, run), rest or [0.0], first)


def _divisibility(name: str, identity: int, run: Arithmetic, *numbers: Any) -> Any:
    _require("biu", *numbers)
    return functools.reduce(functools.partial(run.emit, name, 1, int), numbers, identity)


FUNCTIONS[math.gcd] = functools.partial(_divisibility, "gcd", 0)
FUNCTIONS[math.lcm] = functools.partial(_divisibility, "lcm", 1)


@_implements(math.frexp)
def _frexp(run: Arithmetic, x: Any, /) -> Any:
    return _real("frexp[0]", 1.0, run, x), _real("frexp[1]", 1, run, x)


@_implements(math.modf)
def _modf(run: Arithmetic, x: Any, /) -> Any:
    return _real("modf[0]", 1.0, run, x), _real("modf[1]", 1.0, run, x)


@_implements(math.ldexp)
def _ldexp(run: Arithmetic, x: Any, i: Any, /) -> Any:
    _require("biuf", x)
    _require("biu", i)
    return _real("positive", 1.0, run, np.ldexp(run.convert(x, 1.0), run.convert(i, 1)))


@_implements(complex)
def _make_complex(run: Arithmetic, real: Any, imag: Any = None) -> Any:
    return run.convert(real, 1j) if imag is None else _real("complex", 1j, run, real, imag)


@_implements(cmath.rect)
def _rect(run: Arithmetic, r: Any, phi: Any) -> Any:
    return _make_complex(run, *(r * _real(it, 1.0, run, phi) for it in ("cos", "sin")))


@_implements(round)
def _round(run: Arithmetic, number: Any, ndigits: Any = None) -> Any:
    if ndigits is None:
        return _whole("rint", run, number)
    _require("f", number)
    if ndigits not in range(23):
        run.trace.refuse("`round` takes from 0 to 22 digits")
    if type(sample(number)) not in PYTHON_NUMBERS:
        return np.round(number, ndigits)
    scale = 10.0**ndigits
    scaled = number * scale
    # Python rounds the exact product. So at a tie, the product's rounding error decides.
    lost, nearest = _real("fma", 1.0, run, number, scale, -scaled), _real("rint", 1.0, run, scaled)
    is_false_tie = (abs(scaled - nearest) == 0.5) & (lost != 0)
    beside = _real("rint", 1.0, run, scaled + _real("copysign", 1.0, run, 0.25, lost))
    rounded = run.select(is_false_tie, beside, nearest) / scale
    return run.select(abs(scaled) < 2.0**53, rounded, number)


def make_range(*bounds: Any) -> Range:
    _require("biu", *bounds)
    if len(bounds) > 3:
        raise TypeError("`range` takes at most 3 arguments")
    start, stop, step = (0, *bounds, 1) if len(bounds) == 1 else (*bounds, 1)[:3]
    return Range(start, stop, step)


# These are scalar code themselves, and are rewritten as any helper is.


def _min(*items: Any) -> Any:
    least, *rest = items[0] if len(items) == 1 else items
    for item in rest:
        least = item if item < least else least  # noqa: FURB136
    return least


def _max(*items: Any) -> Any:
    greatest, *rest = items[0] if len(items) == 1 else items
    for item in rest:
        greatest = item if item > greatest else greatest  # noqa: FURB136
    return greatest


def _sum(items: Any, /, start: Any = 0) -> Any:
    for item in items:
        start = start + item
    return start


def _prod(items: Any, /, *, start: Any = 1) -> Any:
    for item in items:
        start = start * item
    return start


def _any(items: Any, /) -> Any:
    for item in items:  # noqa: SIM110
        if item:
            return True
    return False


def _all(items: Any, /) -> Any:
    return not any(not it for it in items)


def _isclose(a: Any, b: Any, *, rel_tol: Any = 1e-9, abs_tol: Any = 0.0) -> Any:
    if cmath.isinf(a) or cmath.isinf(b):
        return a == b
    return abs(a - b) <= max(rel_tol * max(abs(a), abs(b)), abs_tol)


def _while_loop(condition: Any, body: Any, state: Any) -> Any:
    while condition(state):
        state = body(state)
    return state


def _fori_loop(lower: Any, upper: Any, body: Any, state: Any) -> Any:
    while lower < upper:
        lower, state = lower + 1, body(lower, state)
    return state


IN_PYTHON: dict[Any, Callable[..., Any]] = {
    min: _min,
    max: _max,
    sum: _sum,
    any: _any,
    all: _all,
    math.prod: _prod,
    math.isclose: _isclose,
    cmath.isclose: _isclose,
    _loops.while_loop: _while_loop,
    _loops.fori_loop: _fori_loop,
}
