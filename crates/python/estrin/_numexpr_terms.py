"""An expression in numexpr's language, as a tree of terms that have numexpr's types."""

import ast
import dataclasses
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from ._numexpr_table import (
    BYTES,
    DTYPES,
    FUNCTIONS,
    NUMBERS,
    OPERATORS,
    REDUCTIONS,
    SHORT_POWERS,
    Row,
    kind_of,
)

_QUOTED = re.compile(r"'[^']*'|\"[^\"]*\"")
_FORBIDDEN = re.compile(r"[:;\[]|__\w+__")


@dataclasses.dataclass
class Constant:
    kind: str
    value: Any


@dataclasses.dataclass
class Variable:
    kind: str
    position: int
    dtype: np.dtype[Any]


@dataclasses.dataclass
class Operation:
    kind: str
    row: Row
    # Each with the kind that it is converted to.
    operands: list[tuple["Term", str]]


@dataclasses.dataclass
class Reduction:
    kind: str
    row: Row
    operand: "Term"
    axis: int | None


Term = Constant | Variable | Operation | Reduction


class Expression:
    def __init__(self, text: str, sanitizes: bool) -> None:
        if sanitizes and (found := _FORBIDDEN.search(_QUOTED.sub("", text))):
            raise ValueError(f"{found[0]!r} is forbidden in the expression {text!r}")
        self._tree = ast.parse(text, "<expr>", "eval").body
        nodes = list(ast.walk(self._tree))
        for it in nodes:
            if isinstance(it, ast.Attribute) and it.attr not in ("real", "imag"):
                error = ValueError if sanitizes else AttributeError
                raise error(f"`.{it.attr}` is forbidden in the expression {text!r}")
        called = {it.func for it in nodes if isinstance(it, ast.Call)}
        self.names = sorted({it.id for it in nodes if type(it) is ast.Name and it not in called})

    def typed(self, dtypes: Sequence[np.dtype[Any]], optimization: str, casting: Any) -> Term:
        """For variables of these types, in the order of `names`."""
        variables = [Variable(kind_of(it), at, it) for at, it in enumerate(dtypes)]
        for it in variables:
            if it.kind != BYTES and not np.can_cast(it.dtype, DTYPES[it.kind], casting):
                raise TypeError(f"Cannot cast {it.dtype} to {DTYPES[it.kind]} under {casting!r}")
        with np.errstate(all="ignore"):
            return _Typer(dict(zip(self.names, variables)), optimization).term(self._tree)


@dataclasses.dataclass
class _Typer:
    variables: dict[str, Variable]
    optimization: str

    def term(self, node: ast.expr) -> Term:
        match node:
            case ast.Constant(value):
                return _constant(value)
            case ast.Name(name):
                return self.variables[name]
            case ast.Attribute(value, name):
                return _call(name, [self.term(value)])
            case ast.UnaryOp(op, operand) if type(op) in OPERATORS:
                return self._operate(op, self.term(operand))
            case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]) if (
                type(op) in OPERATORS
            ):
                return self._operate(op, self.term(left), self.term(right))
            case ast.Call(ast.Name(name), [operand, *rest], keywords) if name in REDUCTIONS:
                axes = [*rest, *(it.value for it in keywords)]
                if len(axes) > 1 or any(it.arg != "axis" for it in keywords):
                    raise TypeError(f"`{name}` takes an array and an axis")
                return _reduce(name, self.term(operand), self._axis(axes[0]) if axes else None)
            case ast.Call(ast.Name(name), operands, []) if name in FUNCTIONS:
                return _call(name, [self.term(it) for it in operands])
            case ast.BoolOp() | ast.IfExp() | ast.UnaryOp() | ast.Compare():
                raise TypeError(f"write `{ast.unparse(node)}` with `&`, `|`, `~` or `where`")
        raise TypeError(f"an expression cannot have `{ast.unparse(node)}`")

    def _axis(self, node: ast.expr) -> int | None:
        if isinstance(node, ast.Constant) and node.value is None:
            return None
        axis = self.term(node)
        if not isinstance(axis, Constant) or axis.kind not in "il":
            raise TypeError("an axis is a constant integer, or None")
        if axis.value < 0:
            raise ValueError("an axis cannot be negative")
        return int(axis.value)

    def _operate(self, op: ast.AST, *operands: Term) -> Term:
        name, fold, row = OPERATORS[type(op)]
        if (values := _values(operands)) is not None:
            return _constant(fold(*values))
        base, exponent = operands[0], operands[-1]
        if name == "pow" and isinstance(exponent, Constant) and exponent.kind in "bilfd":
            if exponent.value < 0 and exponent.kind in "il" and base.kind in "il":
                raise ValueError("Integers to negative integer powers are not allowed.")
            if exponent.value in SHORT_POWERS[self.optimization] and base.kind != BYTES:
                return _short_power(row, base, float(exponent.value))
        return _apply(name, row, operands)


def _short_power(row: Row, base: Term, exponent: float) -> Term:
    if exponent == 0.5:
        return _call("sqrt", [base])
    is_whole = exponent.is_integer()
    if base.kind == "b" and is_whole and exponent > 0:
        return base
    kind = base.kind if base.kind in "fdc" or (is_whole and exponent >= 0) else "d"
    power = Constant(kind, int(exponent) if is_whole else exponent)
    return _apply("pow", row, [base, power])


def _constant(value: Any) -> Constant:
    if isinstance(value, str):
        value = value.encode("ascii")
    if type(value) is int:
        return Constant("i" if -(2**31) <= value < 2**31 else "l", value)
    if not isinstance(value, bool | float | complex | bytes | np.generic):
        raise TypeError(f"an expression cannot have {value!r}")
    return Constant(kind_of(np.asarray(value).dtype), value)


def _values(operands: Sequence[Term]) -> list[Any] | None:
    """If all are constant."""
    values = [it.value for it in operands if isinstance(it, Constant)]
    return values if len(values) == len(operands) else None


def _call(name: str, operands: Sequence[Term]) -> Term:
    row = FUNCTIONS[name]
    if len(operands) != row.arity:
        raise TypeError(f"`{name}` takes {row.arity} arguments, not {len(operands)}")
    if name == "where" and isinstance(operands[0], Constant):
        return operands[1 if operands[0].value else 2]
    if (values := _values(operands)) is not None:
        return _constant(np.asarray(row.in_numpy(*values))[()])
    return _apply(name, row, operands)


def _apply(name: str, row: Row, operands: Sequence[Term]) -> Operation:
    tests = operands[:1] if name == "where" else ()
    given = {it.kind for it in operands[len(tests) :]}
    met = max(given, key=(NUMBERS + BYTES).index)
    kind = _kind_to_compute(row, met, operands)
    is_mixed = met == BYTES and len(given) > 1
    if is_mixed and row.result != "b":
        raise TypeError(f"`{name}` cannot mix bytes and numbers")
    if is_mixed or kind == "." or any(it.kind != "b" for it in tests):
        raise _lacking(name, row.result or met, operands)
    kinds = "b" * len(tests) + kind * row.arity
    return Operation(row.result or kind, row, list(zip(operands, kinds)))


def _reduce(name: str, operand: Term, axis: int | None) -> Reduction:
    row = REDUCTIONS[name]
    if _kind_to_compute(row, operand.kind, [operand]) == ".":
        raise _lacking(name, operand.kind, [operand])
    return Reduction(operand.kind, row, operand, axis)


def _kind_to_compute(row: Row, met: str, operands: Sequence[Term]) -> str:
    if any(isinstance(it, Reduction) for it in operands):
        raise RuntimeError("a reduction must be the last operation of an expression")
    return row.kinds[(NUMBERS + BYTES).index(met)]


def _lacking(name: str, result: str, operands: Sequence[Term]) -> NotImplementedError:
    """numexpr's name for an operation has the kinds of its result and of its operands."""
    signature = f"{name}_{result}{''.join(it.kind for it in operands)}"
    types = " and ".join(str(DTYPES.get(it.kind, "bytes")) for it in operands)
    return NotImplementedError(f"`{name}` does not take {types}: there is no opcode {signature!r}")
