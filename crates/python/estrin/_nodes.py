"""The values that `jit` has put off computing, and the kernel that computes some of them.

Recording a node must be quick, since it is done on every call. So a node has only an *op*, its
operands, a type and a shape. The tracer sees the nodes once for each structure, to make a kernel.
"""

import bisect
import functools
import math
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from . import _costs, _ufuncs
from ._costs import Cost
from ._layouts import Shape
from ._native import Program
from ._plan import Compiled, Outcome, Plan, Settings
from ._trace import Constants, Trace, Value

# A function from a trace, the operands' values and the rest of this tuple to the result's value.
Op = tuple[Any, ...]

_NAMES = "b1 i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8 c8 c16".split()
DTYPES = frozenset(map(np.dtype, _NAMES))
# `np.longlong` is missing where it equals `np.int64`: a kernel's result would lose that class.
SCALAR_TYPES = frozenset(np.dtype(it).type for it in _NAMES)

# An array of so few elements is copied when it is read, and so needs no watching.
_TINY = 64
_MAX_STRUCTURES = 512
_MAX_PLANS_OF_A_STRUCTURE = 8
_MAX_TYPED_OPS = 8192
# Between two of these widths in bits, integers fit the same types.
_WIDTHS = (7, 8, 15, 16, 31, 32, 63, 64, 1000)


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
        "credit",
        "depth",
        "dtype",
        "is_exposed",
        "op",
        "operands",
        "shape",
        "size",
        "work",
    )

    def __init__(
        self,
        op: Op,
        operands: Sequence[Any],
        dtype: np.dtype[Any],
        shape: Shape,
        cost: Cost = _costs.FREE,
    ) -> None:
        """An operand is a node, a `Literal` or a number."""
        self.op = op
        self.operands = operands
        self.dtype = dtype
        self.shape = shape
        self.size = elements = math.prod(shape)
        self.array: Any = None
        # Code that we cannot see may write to the array.
        self.is_exposed = False
        depth, work = 0, 0.0
        for it in operands:
            if type(it) is Node:
                work += it.work
                if it.depth >= depth:
                    depth = it.depth + 1
                if it.size > elements:
                    elements = it.size
        self.depth: int = depth
        # The time that NumPy would take, until a kernel is credited with it.
        self.credit: float = cost.numpy * elements
        # The time that a kernel takes: for this op alone, and for all of them from the leaves on.
        self.cost: float = cost.kernel * elements
        self.work: float = work + self.cost

    def hold(self, array: Any) -> None:
        self.array = array
        self.op = self.operands = ()
        self.depth = self.work = 0


def supported(dtype: np.dtype[Any]) -> np.dtype[Any]:
    if dtype.type not in SCALAR_TYPES or not dtype.isnative:
        raise Unfusable(f"estrin cannot compute with {dtype!r}")
    return dtype


def private_leaf(array: Any) -> Node:
    """Of an array to which nothing else refers."""
    node = Node((), (), supported(array.dtype), array.shape)
    node.array = array
    return node


def leaf(array: Any) -> Node:
    if array.size <= _TINY:
        return private_leaf(array.copy())
    node = private_leaf(array)
    node.is_exposed = True
    return node


def leaves(node: Node) -> list[Node]:
    pending, seen, found = [node], set(), []
    while pending:
        node = pending.pop()
        if type(node) is Node and node not in seen:
            seen.add(node)
            pending += node.operands
            if node.array is not None:
                found.append(node)
    return found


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
    if kind is Literal:
        return operand
    if kind is int:
        bits = (operand if operand >= 0 else ~operand).bit_length()
        return operand < 0, bisect.bisect_left(_WIDTHS, bits)
    if kind is not float and issubclass(kind, np.signedinteger):
        return kind, bool(operand < 0)
    return kind


_typed_ops: dict[Hashable, tuple[np.dtype[Any], Cost] | str] = {}


def elementwise(op: Op, operands: Sequence[Any]) -> Node:
    key: list[Any] = [op]
    shape: Shape = ()
    for it in operands:
        if type(it) is not Node:
            key.append(_kind(it))
            continue
        key.append(it.dtype)
        if it.shape and it.shape != shape:
            shape = broadcast(shape, it.shape) if shape else it.shape
    found = _typed_ops.get(tuple(key))
    if found is None:
        if len(_typed_ops) >= _MAX_TYPED_OPS:
            _typed_ops.clear()
        found = _typed_ops[tuple(key)] = _try_out(op, operands)
    if isinstance(found, str):
        raise Unfusable(found)
    return Node(op, operands, found[0], shape, found[1])


@functools.lru_cache(maxsize=256)
def broadcast(first: Shape, second: Shape) -> Shape:
    return np.broadcast_shapes(first, second)


def _try_out(op: Op, operands: Sequence[Any]) -> tuple[np.dtype[Any], Cost] | str:
    """The result's type and the op's cost, or why there can be no kernel of it."""
    samples = [np.empty(0, it.dtype) if type(it) is Node else it for it in operands]
    trace = Trace("f", samples, Constants.COMPILED)
    try:
        with np.errstate(all="ignore"):
            value = op[0](trace, [_input(trace, *it) for it in enumerate(samples)], *op[1:])
        supported(value.dtype)
        compiled = _compile(trace, [trace.node(value)], Settings("precise", "", False))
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


class Structure:
    """The work that some nodes need, in a form that is equal for equal work on other operands."""

    def __init__(self, results: Sequence[Node]) -> None:
        # Each is an op and the lines of its operands, or else `None` and the kind of a leaf.
        self._lines: list[Any] = []
        # The line of each node, and of each leaf's array, by its `id`.
        self._places: dict[int, int] = {}
        # The arrays and the numbers.
        self.leaves: list[Any] = []
        self.nodes: list[Node] = []
        self._results = tuple(map(self._visit, results))
        # Without an array op, a graph's results would all be broadcast together.
        self._is_ragged = any(it.shape != results[0].shape for it in results)

    def _visit(self, operand: Any) -> int:
        lines = self._lines
        if type(operand) is not Node:
            self.leaves.append(operand)
            lines.append((None, _kind(operand)))
            return len(lines) - 1
        array = operand.array
        key = id(operand if array is None else array)
        place = self._places.get(key)
        if place is None:
            if array is None:
                line = (operand.op, *[self._visit(it) for it in operand.operands])
                self.nodes.append(operand)
            else:
                line = (None, operand.dtype, bool(operand.shape))
                self.leaves.append(array)
            place = self._places[key] = len(lines)
            lines.append(line)
        return place

    def plan(self, settings: Settings) -> tuple[Plan, list[Any]]:
        """Also gives the kernel's operands."""
        plans = _plans(settings, self._results, self._is_ragged, *self._lines)
        for plan in plans:
            if (operands := plan.bind(self.leaves)) is not None:
                return plan, operands
        trace = Trace("jit", self.leaves, Constants.COMPILED)
        with np.errstate(all="ignore"):
            results = self._replay(trace)
        plan = Plan(trace.steps, _compile(trace, results, settings), Outcome.of(len(results)))
        plans[:] = [plan, *plans[: _MAX_PLANS_OF_A_STRUCTURE - 1]]
        return plan, trace.steps.operand_values()

    def _replay(self, trace: Trace) -> list[int]:
        slots = enumerate(self.leaves)
        values: list[Value] = []
        for op, *operands in self._lines:
            if op is None:
                values.append(_input(trace, *next(slots)))
            else:
                values.append(op[0](trace, [values[it] for it in operands], *op[1:]))
        results = [trace.node(values[it]) for it in self._results]
        if self._is_ragged:
            results[0] = trace.graph.add("array broadcast", results[0])
        return results


@functools.lru_cache(maxsize=_MAX_STRUCTURES)
def _plans(*structure: Hashable) -> list[Plan]:
    return []
