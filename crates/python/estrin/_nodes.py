"""The values that `jit` has put off computing, and the kernel that computes some of them.

Recording a node must be quick, since it is done on every call. So a node has only an *op*, its
operands, a type and a shape. The tracer sees the nodes once for each structure, to make a kernel.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from . import _costs, _ufuncs
from ._classes import SCALAR_TYPES
from ._costs import Cost
from ._native import Literal, Node, Program, Structure, Unfusable, elementwise, private_leaf
from ._plan import Compiled, Outcome, Plan, Settings
from ._trace import Constants, Trace, Value

__all__ = ["Literal", "Node", "Unfusable", "elementwise", "private_leaf"]

# A function from a trace, the operands' values and the rest of this tuple to the result's value.
Op = tuple[Any, ...]

# Arrays of so few elements are quick to compare.
_TINY = 64
_MAX_PLANS_OF_A_STRUCTURE = 8


def supported(dtype: np.dtype[Any]) -> np.dtype[Any]:
    if dtype.type not in SCALAR_TYPES or not dtype.isnative or dtype.metadata is not None:
        raise Unfusable(f"estrin cannot compute with {dtype!r}")
    return dtype


def are_equal(first: Node, second: Node) -> bool:
    """Whether two nodes are the same work on the same operands."""
    pending: list[tuple[Any, Any]] = [(first, second)]
    seen = set()
    while pending:
        a, b = pending.pop()
        if a is b or (id(a), id(b)) in seen:
            continue
        seen.add((id(a), id(b)))
        if type(a) is not Node or type(b) is not Node:
            is_equal = type(a) is type(b) and repr(a) == repr(b)
        elif a.array is not None and b.array is not None:
            is_equal = a.array is b.array or _are_equal_and_tiny(a.array, b.array)
        else:
            is_equal = a.op == b.op and len(a.operands) == len(b.operands)
            pending += zip(a.operands, b.operands)
        if not is_equal:
            return False
    return True


def _are_equal_and_tiny(a: Any, b: Any) -> bool:
    is_alike = a.size <= _TINY and a.shape == b.shape and a.dtype == b.dtype
    return bool(is_alike and a.tobytes() == b.tobytes())


def ufunc_op(trace: Trace, operands: Sequence[Value], ufunc: Any, dtype: str | None) -> Value:
    if ufunc is np.power:
        operands = _with_guarded_exponent(trace, *operands)
    return _ufuncs.call(trace, ufunc, operands, dtype)


def operator_op(trace: Trace, operands: Sequence[Value], name: str) -> Value:
    if name == "pow":
        operands = _with_guarded_exponent(trace, *operands)
    return _ufuncs.operate(trace, name, *operands)


def _with_guarded_exponent(trace: Trace, base: Value, exponent: Value) -> tuple[Value, Value]:
    """NumPy takes a root where a lone exponent is 0.5. The tracer would have the kernel test for
    that at each element, so a guard rules it out, and the tracer is not told the value."""
    is_lone = exponent.is_known and not exponent.is_constant and exponent.dtype.kind == "f"
    if not is_lone or base.is_known or trace.guard(_is_half, exponent):
        return base, exponent
    return base, Value(exponent.sample, trace.node(exponent))


def _is_half(number: Any) -> bool:
    return float(number) == 0.5


def function_op(
    trace: Trace, operands: Sequence[Value], function: Callable[..., Value], *rest: Any
) -> Value:
    return function(trace, *operands, *rest)


def array_op(trace: Trace, operands: Sequence[Value], words: str, dtype: np.dtype[Any]) -> Value:
    """`words` are the function and its settings, as a graph has them."""
    node = trace.graph.add("array", words, *map(trace.node, operands))
    return trace.result(np.empty(0, dtype), node, ())


def try_out(op: Op, operands: Sequence[Any], is_correct: bool) -> tuple[np.dtype[Any], Cost] | str:
    """The result's type and the op's cost, or why there can be no kernel of it."""
    samples = [np.empty(0, it.dtype) if type(it) is Node else it for it in operands]
    trace = Trace("f", samples, Constants.COMPILED)
    try:
        with np.errstate(all="ignore"):
            value = op[0](trace, [_input(trace, *it) for it in enumerate(samples)], *op[1:])
        supported(value.dtype)
        settings = Settings("correct") if is_correct else Settings()
        compiled = _compile(trace, [trace.node(value)], settings)
    except Exception as error:
        return str(error).partition(":")[0]
    if trace.errors:
        return "NumPy checks each element here"
    if "reciprocal" in compiled.functions and value.dtype.kind in "iu":
        return "what NumPy makes of an integer's reciprocal at 0 varies"
    if op == (operator_op, "pow") and np.result_type(_number(samples[0])).kind == "b":
        return "the type of a power of booleans depends on the exponent's value"
    return value.dtype, _costs.of_functions(compiled.functions)


def _number(operand: Any) -> Any:
    return operand.value if type(operand) is Literal else operand


def _input(trace: Trace, slot: int, given: Any) -> Value:
    return Value(given.value, is_known=True) if type(given) is Literal else trace.input(slot)


def _compile(trace: Trace, results: Sequence[int], settings: Settings) -> Compiled:
    text = trace.graph.text(results)
    return Compiled("jit", Program.from_graph(text), trace.graph.types, settings, text)


class _Plan(Plan):
    # It raises no floating-point error before its kernel runs, and the structure's key has all the
    # ranges of its integers. So the native half may run it.
    is_direct: bool


def plan_and_run(
    structure: Structure, plans: list[Plan], settings: Settings, out: Any
) -> tuple[Plan, Any]:
    """Also gives the result, or a tuple of several. `plans` are the structure's so far."""
    # The operations were recorded under another state than the present one.
    with np.errstate(all="ignore"):
        plan, operands = _plan(structure, plans, settings)
        arrays = plan.compiled.run(operands, {} if out is None else {"out": (out,)})
    return plan, arrays[0] if len(arrays) == 1 else arrays


def _plan(structure: Structure, plans: list[Plan], settings: Settings) -> tuple[Plan, list[Any]]:
    """Also gives the kernel's operands."""
    leaves = structure.leaves
    for plan in plans:
        if (operands := plan.bind(leaves)) is not None:
            return plan, operands
    trace = Trace("jit", leaves, Constants.COMPILED)
    results = _replay(structure, trace)
    plan = _Plan(trace.steps, _compile(trace, results, settings), Outcome.of(len(results)))
    plan.is_direct = all(function in (None, _is_half) for function, _, _ in trace.steps.steps)
    plans[:] = [plan, *plans[: _MAX_PLANS_OF_A_STRUCTURE - 1]]
    return plan, trace.steps.operand_values()


def _replay(structure: Structure, trace: Trace) -> list[int]:
    slots = enumerate(structure.leaves)
    values: list[Value] = []
    for line in structure.lines:
        if line is None:
            values.append(_input(trace, *next(slots)))
        else:
            op, operands = line
            values.append(op[0](trace, [values[it] for it in operands], *op[1:]))
    results = [trace.node(values[it]) for it in structure.results]
    if structure.is_ragged:
        # Without an array op, a graph's results would all be broadcast together.
        results[0] = trace.graph.add("array broadcast", results[0])
    return results
