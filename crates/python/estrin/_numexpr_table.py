"""numexpr's types, operators and functions.

A *kind* is a letter for one of its types. Two kinds meet in the later one of `NUMBERS`, so an
int64 and a float32 meet in float32.
"""

import ast
import operator
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

NUMBERS = "bilfdc"
BYTES = "s"
DTYPES = dict(zip(NUMBERS, map(np.dtype, ("bool", "i4", "i8", "f4", "f8", "c16"))))


class Row(NamedTuple):
    # The function's name in estrin and, unless it has a `plain`, in NumPy.
    name: str
    # For operands that meet in each of `bilfdcs`, the kind to compute in. A dot is a refusal.
    kinds: str
    arity: int = 1
    # The result's kind, if that is not the one computed in.
    result: str | None = None
    # The kinds that NumPy computes, since no kernel can.
    unfused: str = BYTES
    plain: Callable[..., Any] | None = None

    @property
    def in_numpy(self) -> Callable[..., Any]:
        return self.plain or getattr(np, self.name)


def _complex(real: Any, imaginary: Any) -> Any:
    return real + 1j * imaginary


def _contains(text: Any, part: Any) -> Any:
    return np.strings.find(text, part) >= 0


def _rows(names: str, *fields: Any, **named: Any) -> dict[str, Row]:
    return {it: Row(it, *fields, **named) for it in names.split()}


FUNCTIONS: dict[str, Row] = {
    **_rows("sqrt exp expm1 log log2 log10 log1p sin cos tan sinh cosh tanh", "fddfdc."),
    **_rows("arcsin arccos arctan arcsinh arccosh arctanh", "fddfdc.", unfused="c"),
    **_rows("abs", "fddfdc."),
    **_rows("ceil floor", "fddfd.."),
    **_rows("trunc", "ddddd.."),
    **_rows("round sign", "dilddc."),
    **_rows("conj", "cddccc."),
    **_rows("real imag", "dddddc.", result="d"),
    **_rows("isnan isinf isfinite", "fddfdc.", result="b"),
    **_rows("signbit", "fddfd..", result="b"),
    **_rows("arctan2 fmod", "fddfd..", 2),
    **_rows("hypot copysign nextafter maximum minimum", "ddddd..", 2),
    **_rows("copy", "bilfdcs"),
    **_rows("ones_like", ".ilfdc."),
    "where": Row("where", "bilfdc.", 3),
    "complex": Row("complex", "ddddd..", 2, "c", plain=_complex),
    "contains": Row("contains", "......s", 2, "b", plain=_contains),
}

# numexpr's least and greatest pass over a NaN.
REDUCTIONS: dict[str, Row] = {
    **_rows("sum prod", ".ilfdc."),
    "min": Row("nanmin", ".ilfd.."),
    "max": Row("nanmax", ".ilfd.."),
}

# The name in messages, what Python does with constants, and what is done with arrays.
OPERATORS: dict[type[ast.AST], tuple[str, Callable[..., Any], Row]] = {
    ast.UAdd: ("pos", operator.pos, FUNCTIONS["copy"]),
    ast.USub: ("neg", operator.neg, Row("negative", ".ilfdc.")),
    ast.Invert: ("invert", operator.invert, Row("invert", "bil....")),
    ast.Add: ("add", operator.add, Row("add", "bilfdc.", 2)),
    ast.Sub: ("sub", operator.sub, Row("subtract", ".ilfdc.", 2)),
    ast.Mult: ("mul", operator.mul, Row("multiply", "bilfdc.", 2)),
    ast.Div: ("div", operator.truediv, Row("divide", "dddfdc.", 2)),
    ast.FloorDiv: ("floordiv", operator.floordiv, Row("floor_divide", ".ilfd..", 2)),
    ast.Mod: ("mod", operator.mod, Row("remainder", ".ilfd..", 2)),
    ast.Pow: ("pow", operator.pow, Row("power", ".ilfdc.", 2)),
    ast.BitAnd: ("and", operator.and_, Row("bitwise_and", "bil....", 2)),
    ast.BitOr: ("or", operator.or_, Row("bitwise_or", "bil....", 2)),
    ast.BitXor: ("xor", operator.xor, Row("bitwise_xor", "bil....", 2)),
    ast.LShift: ("lshift", operator.lshift, Row("left_shift", ".il....", 2)),
    ast.RShift: ("rshift", operator.rshift, Row("right_shift", ".il....", 2)),
    ast.Lt: ("lt", operator.lt, Row("less", "bilfd.s", 2, "b")),
    ast.LtE: ("le", operator.le, Row("less_equal", "bilfd.s", 2, "b")),
    ast.Gt: ("gt", operator.gt, Row("greater", "bilfd.s", 2, "b")),
    ast.GtE: ("ge", operator.ge, Row("greater_equal", "bilfd.s", 2, "b")),
    ast.Eq: ("eq", operator.eq, Row("equal", "bilfdcs", 2, "b")),
    ast.NotEq: ("ne", operator.ne, Row("not_equal", "bilfdcs", 2, "b")),
}

# By `optimization`, the constant exponents that leave a power in the kind of its base.
SHORT_POWERS: dict[str, frozenset[float]] = {
    "none": frozenset(),
    "moderate": frozenset((-1, 0, 0.5, 1, 2)),
    "aggressive": frozenset(it / 2 for it in range(-100, 101)),
}


def kind_of(dtype: np.dtype[Any]) -> str:
    match dtype.kind:
        case "i":
            return "i" if dtype.itemsize <= 4 else "l"
        case "u":
            return "i" if dtype.itemsize < 4 else "l"
        case "f":
            return "f" if dtype.itemsize <= 4 else "d"
        case "b" | "c" | "S":
            return dtype.kind.lower()
    raise ValueError(f"an expression takes numbers and bytes, not {dtype}")
