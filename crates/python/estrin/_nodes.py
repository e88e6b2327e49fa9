"""The values that `jit` has put off computing, and the kernel that computes some of them.

Recording a node must be quick, since it is done on every call. So a node has only an *op*, its
operands, a type and a shape. The tracer sees the nodes once for each structure, to make a kernel.
"""

import functools
import math
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from . import _ufuncs
from ._native import Program
from ._plan import Compiled, Outcome, Plan, Settings
from ._trace import Constants, Trace, Value

# A function from a trace, the operands' values and the rest of this tuple to the result's value.
Op = tuple[Any, ...]
Shape = tuple[int, ...]

DTYPES = frozenset(map(np.dtype, "?bhilqBHILQefdFD"))

# An array of so few elements is copied when it is read, and so needs no watching.
_TINY = 64
_MAX_KERNELS = 512
_COSTLY = frozenset({"divide", "sqrt", "floor_divide", "remainder", "fmod", "reciprocal"})
_CHEAP = frozenset(
    """add subtract multiply negative positive absolute fabs sign square minimum maximum fmin fmax
    floor ceil trunc rint conjugate copysign heaviside deg2rad rad2deg radians degrees signbit
    invert left_shift right_shift""".split()
)


class Unfusable(Exception):
    """NumPy must do this operation. The message says why."""


class Literal(NamedTuple):
    """A number that stands in the source, and so can be compiled in."""

    value: Any
    # It tells 1 from 1.0, and 0.0 from -0.0.
    text: str


class Node:
    """It never changes its value. Once it has an `array`, it is a *leaf* and has no operands."""

    __slots__ = (
        "array",
        "cost",
        "depth",
        "dtype",
        "is_exposed",
        "is_row_major",
        "op",
        "operands",
        "shape",
    )

    def __init__(
        self, op: Op, operands: Sequence[Any], dtype: np.dtype[Any], shape: Shape, cost: int = 0
    ) -> None:
        """An operand is a node, a `Literal` or a number."""
        self.op, self.operands, self.dtype, self.shape = op, operands, dtype, shape
        self.array: Any = None
        # Code that we cannot see may write to the array.
        self.is_exposed = False
        # NumPy would lay it out with the last index varying fastest.
        self.is_row_major = True
        self.depth, self.cost = 0, cost
        for it in operands:
            if type(it) is Node:
                self.depth, self.cost = max(self.depth, it.depth + 1), self.cost + it.cost
                self.is_row_major &= it.is_row_major

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def hold(self, array: Any) -> None:
        self.array, self.op, self.operands, self.depth, self.cost = array, (), (), 0, 0


def leaf(array: Any) -> Node:
    if array.dtype not in DTYPES:
        raise Unfusable(f"estrin cannot compute with {array.dtype}")
    node = Node((), (), array.dtype, array.shape)
    node.is_exposed = array.size > _TINY
    node.array = array if node.is_exposed else array.copy("K")
    if array.ndim > 1 and not array.flags.c_contiguous:
        steps = [
            abs(step) for step, length in zip(array.strides, array.shape) if step and length > 1
        ]
        node.is_row_major = steps == sorted(steps, reverse=True)
    return node


def repeated(element: Any, shape: Shape) -> Any:
    """An array of `shape` that has the memory of one element."""
    array = np.ndarray(shape, element.dtype, element, 0, (0,) * len(shape))
    array.flags.writeable = False
    return array


def are_equal(first: Any, second: Any) -> bool:
    """Whether two nodes surely have the same value."""
    if first is second or type(first) is not Node or type(second) is not Node:
        return first is second or (type(first) is type(second) and repr(first) == repr(second))
    if first.array is not None or second.array is not None:
        arrays = first.array, second.array
        return all(it is not None for it in arrays) and (
            arrays[0] is arrays[1] or arrays[0].__array_interface__ == arrays[1].__array_interface__
        )
    return (
        first.op == second.op
        and first.depth < 8
        and all(map(are_equal, first.operands, second.operands))
    )


def ufunc_op(trace: Trace, operands: Sequence[Value], ufunc: Any, dtype: Any) -> Value:
    return _ufuncs.call(trace, ufunc, operands, dtype)


def operator_op(trace: Trace, operands: Sequence[Value], name: str) -> Value:
    return _ufuncs.operate(trace, name, *operands)


def function_op(
    trace: Trace, operands: Sequence[Value], function: Callable[..., Value], *rest: Any
) -> Value:
    return function(trace, *operands, *rest)


def array_op(trace: Trace, operands: Sequence[Value], words: str, dtype: np.dtype[Any]) -> Value:
    """`words` are the function and its settings, as a graph has them."""
    node = trace.graph.add("array", words, *map(trace.node, operands))
    return trace.result(np.empty(0, dtype), node, ())


def _kind(operand: Any) -> Any:
    """All that an op's type, and its kernel, may depend on."""
    kind = type(operand)
    if kind is Node:
        return operand.dtype
    if kind is int:
        # Between two of these widths, integers fit the same types.
        bits = (operand if operand >= 0 else ~operand).bit_length()
        return operand < 0, *((bits > it) for it in (7, 8, 15, 16, 31, 32, 63, 64, 1000))
    if issubclass(kind, np.signedinteger):
        return kind, bool(operand < 0)
    return operand if kind is Literal else kind


_types: dict[Hashable, tuple[np.dtype[Any], int] | str] = {}


def elementwise(op: Op, operands: Sequence[Any], shape: Shape) -> Node:
    key = (op, *map(_kind, operands))
    found = _types.get(key)
    if found is None:
        if len(_types) > 16 * _MAX_KERNELS:
            _types.clear()
        found = _types[key] = _try_out(op, operands)
    if isinstance(found, str):
        raise Unfusable(found)
    return Node(op, operands, found[0], shape, found[1])


def _try_out(op: Op, operands: Sequence[Any]) -> tuple[np.dtype[Any], int] | str:
    """The result's type and the op's cost, or why there can be no kernel of it."""
    leaves = [np.empty(0, it.dtype) if type(it) is Node else it for it in operands]
    trace = Trace("f", leaves, Constants.COMPILED)
    try:
        with np.errstate(all="ignore"):
            value = op[0](trace, [_input(trace, *it) for it in enumerate(leaves)], *op[1:])
        text = trace.graph.text([trace.node(value)])
        used = Compiled(
            "f", Program.from_graph(text), trace.graph.types, Settings("precise", "", False), text
        ).functions
    except Exception as error:
        return str(error).partition(":")[0]
    if trace.errors:
        return "NumPy checks each element here"
    is_costly = (
        it not in _CHEAP
        and not it.startswith(
            ("is", "logical", "bitwise", "less", "greater", "equal", "not", "where", "real", "imag")
        )
        for it in used - _COSTLY
    )
    return value.dtype, 20 if any(is_costly) else 8 if used & _COSTLY else 1


def _input(trace: Trace, slot: int, given: Any) -> Value:
    return Value(given.value, is_known=True) if type(given) is Literal else trace.input(slot)


class Structure:
    """The work that some nodes need, in a form that is equal for equal work on other operands."""

    def __init__(self, results: Sequence[Node]) -> None:
        self.lines: list[Any] = []
        self.leaves: list[Any] = []
        # The line of each node, and of each leaf's array, by its `id`.
        self.places: dict[int, int] = {}
        self.nodes: list[Node] = []
        self.results = tuple(map(self._visit, results))
        arrays = {it.shape for it in self.leaves if type(it) is np.ndarray and it.ndim}
        # Without an array op, a graph's results would all be broadcast together.
        self._is_ragged = len({it.shape for it in results}) > 1 or (
            len(results) > 1 and len(arrays) > 1
        )

    def _visit(self, operand: Any) -> int:
        if type(operand) is not Node:
            self.leaves.append(operand)
            self.lines.append((None, _kind(operand)))
            return len(self.lines) - 1
        key = id(operand if operand.array is None else operand.array)
        if key not in self.places:
            if operand.array is None:
                line = (operand.op, *map(self._visit, operand.operands))
                self.nodes.append(operand)
            else:
                line = (None, operand.dtype, bool(operand.shape))
                self.leaves.append(operand.array)
            self.places[key] = len(self.lines)
            self.lines.append(line)
        return self.places[key]

    def plan(self, settings: Settings) -> tuple[Plan, list[Any]]:
        plans = _plans(settings, self.results, self._is_ragged, *self.lines)
        for plan in plans:
            if (operands := plan.bind(self.leaves)) is not None:
                return plan, operands
        trace, slots = Trace("jit", self.leaves, Constants.COMPILED), iter(enumerate(self.leaves))
        values: list[Value] = []
        with np.errstate(all="ignore"):
            for op, *operands in self.lines:
                given = [values[it] for it in operands] if op else []
                values.append(op[0](trace, given, *op[1:]) if op else _input(trace, *next(slots)))
        nodes = [trace.node(values[it]) for it in self.results]
        if self._is_ragged:
            nodes[0] = trace.graph.add("array broadcast", nodes[0])
        text = trace.graph.text(nodes)
        compiled = Compiled("jit", Program.from_graph(text), trace.graph.types, settings, text)
        plans[:] = [*plans[-7:], Plan(trace.steps, compiled, Outcome.of(len(nodes)))]
        return plans[-1], trace.steps.operand_values()


@functools.lru_cache(maxsize=_MAX_KERNELS)
def _plans(*structure: Hashable) -> list[Plan]:
    return []
