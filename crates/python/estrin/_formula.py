"""A kernel from a formula. Its work on Python integers alone is exact, and done once in a call."""

import dataclasses
import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from . import _graph, _stand_in, _tree, _whole_arrays
from ._errors import TraceError
from ._native import CompileError, Program
from ._plan import INT64, Outcome, Plan
from ._reading import Reading
from ._source import Compiler, Text
from ._trace import PYTHON_NUMBERS, Constants, Trace, Value
from ._ufuncs import OPERATORS, python_operator

CONSTANTS = ("pi", "e", "inf", "nan")

_OPERATORS = {ufunc.__name__: python_operator(name) for name, ufunc in OPERATORS.items()}

_EXACT: dict[str, Callable[..., Any]] = {
    **_OPERATORS,
    # In a formula `~` negates a condition.
    "invert": lambda n: not n if type(n) is bool else ~n,
    "square": lambda n: n * n,
    "minimum": min,
    "maximum": max,
    "where": lambda condition, chosen, other: chosen if condition else other,
    "logical_not": operator.not_,
    "logical_and": lambda left, right: bool(left and right),
}


class Formula(Text):
    """Or a graph that an earlier release traced and stored."""

    def __init__(self, program: Program, stored: tuple[Any, ...]) -> None:
        super().__init__(program, stored)
        self.graph_text = program.to_graph() or ""
        self.is_elementwise = "\narray " not in self.graph_text

    @staticmethod
    def parse(text: str, bound: tuple[str, ...] = ()) -> "Formula":
        """`bound` are the constants that are arguments instead."""
        return Formula(Program.from_formula(text, bound), ("formula", text, bound))

    @staticmethod
    def from_graph(text: str, name: str, defaults: dict[str, Any]) -> "Formula":
        formula = Formula(Program.from_graph(text), ("graph", text, name, defaults))
        formula.name = name
        formula.parameters = dataclasses.replace(formula.parameters, defaults=defaults)
        return formula

    @functools.cached_property
    def constants(self) -> list[str]:
        """The names that were taken for constants, though the writer may have meant arguments."""
        if self._stored[0] != "formula":
            return []
        names = Formula.parse(self._stored[1], CONSTANTS).parameters.positional
        return [name for name in names if name not in self.parameters.positional]

    def with_arguments(self, constants: Sequence[str]) -> "Formula":
        return Formula.parse(self._stored[1], (*self._stored[2], *constants))

    def plan(self, reading: Reading, compiler: Compiler) -> tuple[Plan, list[Any], bool]:
        self._check_uniforms(reading.leaves)
        trace = Trace(self.name, reading.leaves, Constants.COMPILED)
        arguments = []
        for slot, (name, declared) in enumerate(self.program.arguments()):
            given = reading.leaves[slot]
            is_exact = type(given) in (bool, int) and declared is None
            if type(given) is int and not is_exact and given not in INT64:
                kind: Any = np.uint64 if declared == "uint64" else float
                slot = trace.steps.compute(kind, [slot], kind(given))
            value = (
                Value(given, is_known=True)
                if type(given) is bool and is_exact
                else trace.input(slot, name, declared)
            )
            if not is_exact and value.node is None:
                trace.argument(value, name, declared)
            arguments.append(value)
        types = [
            type(it).__name__ if type(it) in PYTHON_NUMBERS else trace.type_name(it.dtype)
            for it in reading.leaves
        ]
        if "int" not in types and bool not in map(type, reading.leaves):
            compiled = compiler.compile(self.graph_text, types, self.program)
        else:
            text = trace.graph.text(self.splice(trace, arguments, casts_arguments=False))
            try:
                compiled = compiler.compile(text, trace.graph.types)
            except CompileError:
                # If the formula as it was written has the same fault, its error shows the place.
                compiler.compile(self.graph_text, types, self.program)
                raise
        plan = Plan(trace.steps, compiled, Outcome.of(self.result_count()))
        return plan, trace.steps.operand_values(), trace.refusal is None

    def _check_uniforms(self, values: Sequence[Any]) -> None:
        for node in _graph.parse(self.graph_text) if "\nuniform " in self.graph_text else ():
            if node.head[0] == "uniform" and np.ndim(values[int(node.head[1])]):
                raise ValueError(f"`{node.head[3]}` is uniform: it takes one value, not an array")

    def inline(self, trace: Trace, values: Sequence[Any], compiler: Compiler) -> Any:
        if not self.is_elementwise:
            trace.refuse(f"`{self.name}` is not elementwise: call it outside the kernel")
        arguments = _stand_in.values(trace, *values)
        for it in arguments:
            if trace.constants is not Constants.COMPILED and it.is_constant:
                # It may be another number in the next call.
                it.slot = trace.slot(it)
        plan, _ = compiler.resolve([it.sample for it in arguments])
        shape = (0,) * max(np.ndim(it.sample) for it in arguments)
        samples = [np.ones(shape, it)[()] for it in plan.compiled.loop.outputs]
        nodes = self.splice(trace, arguments, casts_arguments=True)
        results = [trace.result(*pair, arguments) for pair in zip(samples, nodes)]
        return _tree.rebuild(plan.outcome.form, [_stand_in.wrap(trace, it) for it in results])

    def splice(self, trace: Trace, arguments: list[Value], casts_arguments: bool) -> list[int]:
        """Copies the graph into the trace, but for the nodes that Python can work out exactly."""
        *nodes, returned = _graph.parse(self.graph_text)
        meets_integers = any(not it.is_weak and it.dtype.kind in "biu" for it in arguments) or any(
            it.head[0] == "cast" and it.head[1][0] in "iu" for it in nodes
        )
        terms: list[Value | int] = []
        parameters, variables = [], {it.variable for it in nodes}

        def node(term: Value | int) -> int:
            return _weak_node(trace, term, meets_integers) if isinstance(term, Value) else term

        for it in nodes:
            operands = [terms[number] for number in it.operands]
            number = _graph.number_of(it)
            if it.head[0] in _graph.ARGUMENTS:
                term: Value | int = arguments[int(it.head[1])]
                if it.head[2] != "any" and casts_arguments:
                    term = trace.graph.add("cast", it.head[2], node(term))
                elif it.head[2] != "any" or not _is_exact(term):
                    term = trace.node(arguments[int(it.head[1])])
                if casts_arguments and len(terms) in variables:
                    # Another argument may be this very value, or be computed from it.
                    term = trace.graph.add("apply positive", node(term))
                parameters += [term] if isinstance(term, int) else []
            elif isinstance(number, int):
                term = Value(number, is_known=True)
            else:
                exact = _exactly(trace, it.head, operands)
                term = exact or trace.graph.add(*it.head, *map(node, operands))
            terms.append(term)
        return [trace.graph.add("strong", node(terms[it]), *parameters) for it in returned.operands]

    def plain(self, values: Sequence[Any], fused: Callable[..., Any]) -> Any:
        *nodes, returned = _graph.parse(self.graph_text)
        terms: list[Any] = []
        for node in nodes:
            operands = [terms[number] for number in node.operands]
            are_numbers = all(type(it) in PYTHON_NUMBERS for it in operands)
            match node.head:
                case ["argument" | "uniform", position, declared, _]:
                    term = values[int(position)]
                    term = term if declared == "any" else _cast(term, declared)
                case ["apply", name] if are_numbers:
                    term = fused(name, *operands).item()
                case ["apply", name] if name in _OPERATORS:
                    term = _OPERATORS[name](*operands)
                case ["apply", name]:
                    ufunc = getattr(np, name, None)
                    term = ufunc(*operands) if type(ufunc) is np.ufunc else fused(name, *operands)
                case ["array", name, *_]:
                    term = _whole_arrays.in_numpy(name, *_graph.arguments(node, operands))
                case ["cast", dtype]:
                    term = _cast(operands[0], dtype)
                case ["strong"]:
                    term = operands[0]
                case _:
                    term = _graph.number_of(node)
                    if term is None:
                        return NotImplemented
            terms.append(term)
        results = tuple(terms[it] for it in returned.operands)
        return results if len(results) > 1 else results[0]


def _is_exact(term: Value | int) -> bool:
    return isinstance(term, Value) and term.is_known and type(term.sample) in (bool, int)


def _exactly(trace: Trace, head: list[str], operands: list[Any]) -> Value | None:
    """Work on literals alone is the compiler's. So is what Python refuses, such as `1 // 0`."""
    function = _EXACT.get(head[-1]) if head[0] == "apply" else None
    if function is None or not all(map(_is_exact, operands)):
        return None
    if all(it.is_constant and type(it.sample) is int for it in operands):
        return None
    try:
        return trace.compute(function, *operands)
    except TraceError:
        return None


def _weak_node(trace: Trace, value: Value, meets_integers: bool) -> int:
    if not _is_exact(value):
        return trace.node(value)
    if value.is_constant:
        return trace.literal(value)
    if type(value.sample) is bool:
        return trace.graph.add(
            "apply not_equal", trace.node(trace.compute(int, value)), trace.graph.literal(0)
        )
    if value.sample in INT64:
        return trace.node(value)
    # No weak argument is this wide. As a literal it is exact, but each value needs its own kernel.
    if meets_integers:
        trace.guard(value.sample.__eq__, value)
        return trace.literal(value)
    trace.guard(INT64.__contains__, value)
    return trace.node(trace.compute(float, value))


def _cast(value: Any, name: str) -> Any:
    """`name` is a formula's, such as `f32`, which counts bits where NumPy's `f4` counts bytes."""
    dtype = np.dtype(name if name == "bool" else f"{name[0]}{int(name[1:]) // 8}")
    return value.astype(dtype) if hasattr(value, "astype") else dtype.type(value)
