"""Runs a tree of numexpr's terms: NumPy computes each that no kernel can, and the rest is fused."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ._formula import Formula
from ._graph import Graph
from ._kernel import Kernel
from ._numexpr_table import BYTES, DTYPES
from ._numexpr_terms import Constant, Operation, Reduction, Term, Variable
from ._plan import Settings

# Takes the variables, and then a ufunc's `out`, `order` and `casting`.
Stage = Callable[[list[Any], Any, str, Any], Any]
_Operand = Callable[[list[Any]], Any]


def stage(term: Term) -> Stage:
    if isinstance(term, Constant) or _is_unfused(term):
        compute = _in_numpy(term)
        return lambda arrays, out, order, casting: _store(compute(arrays), out, order, casting)
    fusion = _Fusion()
    text = fusion.graph.text([fusion.node(term, term.kind)])
    kernel, operands = Kernel(Formula.from_graph(text, "numexpr", {}), Settings()), fusion.operands

    def run(arrays: list[Any], out: Any, order: str, casting: Any) -> Any:
        given = [it(arrays) for it in operands]
        if isinstance(term, Reduction):
            result = kernel(*given)
            if np.ndim(result) == 0 and np.size(out) != 1:
                raise ValueError("the output of a whole reduction must have one element")
            return _store(result, out, order, casting)
        if order != "K" or (out is not None and out.dtype != DTYPES[term.kind]):
            result = kernel(*given, out=out, order=order, casting=casting)
        else:
            result = kernel(*given) if out is None else kernel(*given, out=out)
        return np.asarray(result) if out is None else out

    return run


def _store(result: Any, out: Any, order: Any, casting: Any) -> Any:
    if out is None:
        return np.asarray(result, order=order)
    np.copyto(out, result, casting)
    return out


def _is_unfused(term: Term) -> bool:
    if isinstance(term, Operation):
        return term.operands[-1][1] in term.row.unfused
    return term.kind == BYTES


def _in_numpy(term: Term) -> _Operand:
    """A new array that has the term's value."""
    if isinstance(term, Constant):
        return lambda _: np.array(term.value, DTYPES.get(term.kind))
    if isinstance(term, Variable):
        return lambda arrays: np.array(arrays[term.position], DTYPES.get(term.kind))
    assert isinstance(term, Operation)
    function = term.row.in_numpy
    operands = [(_operand(it), DTYPES.get(kind)) for it, kind in term.operands]

    def compute(arrays: list[Any]) -> Any:
        with np.errstate(all="ignore"):
            return function(*(np.asarray(it(arrays), dtype) for it, dtype in operands))

    return compute


def _operand(term: Term) -> _Operand:
    if isinstance(term, Variable):
        return lambda arrays: arrays[term.position]
    run = stage(term)
    return lambda arrays: run(arrays, None, "K", "same_kind")


class _Fusion:
    """The graph of one kernel, and how to get each of its operands from the variables."""

    def __init__(self) -> None:
        self.graph = Graph("numexpr")
        self.operands: list[_Operand] = []
        self._variables: dict[int, int] = {}

    def node(self, term: Term, kind: str) -> int:
        """`term`, converted to `kind`."""
        add = self.graph.add
        if isinstance(term, Constant):
            node = self.graph.literal(np.array(term.value, DTYPES[kind]).item())
        elif isinstance(term, Variable):
            node = self._variable(term)
        elif isinstance(term, Reduction):
            if isinstance(term.operand, Constant):
                operand = self._argument(_in_numpy(term.operand))
            else:
                operand = self.node(term.operand, term.kind)
            axis = [] if term.axis is None else [f"axis={term.axis}"]
            node = add("array", term.row.name, *axis, operand)
        elif _is_unfused(term):
            node = self._argument(_in_numpy(term))
        else:
            node = self._apply(term.row.name, [self.node(*it) for it in term.operands])
        if not isinstance(term, Constant) and term.kind != kind:
            node = add("cast", DTYPES[term.kind].name, node)
        return add("cast", DTYPES[kind].name, node)

    def _apply(self, name: str, operands: list[int]) -> int:
        if name == "copy":
            return operands[0]
        if name == "ones_like":
            # The choice gives the ones their operand's shape.
            one = self.graph.literal(1)
            return self.graph.add("apply where", self._apply("equal", operands * 2), one, one)
        return self.graph.add("apply", name, *operands)

    def _variable(self, variable: Variable) -> int:
        if variable.position not in self._variables:
            # A kernel converts every type but long double as it reads.
            is_long = variable.dtype.char in "gG"
            operand = _in_numpy(variable) if is_long else _operand(variable)
            self._variables[variable.position] = self._argument(operand)
        return self._variables[variable.position]

    def _argument(self, operand: _Operand) -> int:
        self.operands.append(operand)
        return self.graph.argument("")
