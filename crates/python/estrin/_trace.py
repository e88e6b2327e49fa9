"""The record of one run of a function: a graph for the kernel, and steps for Python's numbers.

NumPy itself decides every type. Each traced value has a *sample*, on which the real operation is
done first: an empty array of its type, or its very value if it depends on no array. So the types
and the exceptions are the installed NumPy's, and the graph has a cast wherever NumPy has one.
"""

import contextlib
import contextvars
import dataclasses
import enum
import operator
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NoReturn

import numpy as np

from ._errors import TraceError
from ._graph import Graph
from ._plan import INT64, Steps

PYTHON_NUMBERS = (bool, int, float, complex)

_WEAK_DTYPES: dict[type, np.dtype[Any]] = {it: np.dtype(it) for it in PYTHON_NUMBERS}
_MAX_CALL_DEPTH = 50

# The traces that are open in this thread, the innermost last.
active: contextvars.ContextVar[tuple[Any, ...]] = contextvars.ContextVar("traces", default=())


class Constants(enum.Enum):
    """What becomes of a real number or array that meets a traced value."""

    # A number is compiled in, and an array is refused.
    COMPILED = enum.auto()
    # A number is an operand of the kernel, since the next call may have another in its place.
    NUMBERS = enum.auto()
    # So is an array.
    ARRAYS = enum.auto()


@dataclasses.dataclass(slots=True)
class Value:
    sample: Any
    # In the graph. A number gets one only once an array needs it.
    node: int | None = None
    # In the plan, if it has been computed there.
    slot: int | None = None
    # How the plan could compute it: a function and its operands.
    step: tuple[Callable[..., Any], Sequence["Value"]] | None = None
    # The sample is the value itself.
    is_known: bool = False
    # The slots of the arrays to whose broadcast shape it belongs.
    arrays: frozenset[int] = frozenset()
    # The loop condition or body that it was made in.
    region: object = None
    # Only a trace of whole arrays keeps these two. No variable of a derivative affects *data*.
    shape: tuple[int, ...] = ()
    is_data: bool = False

    @property
    def is_weak(self) -> bool:
        return type(self.sample) in PYTHON_NUMBERS

    @property
    def is_constant(self) -> bool:
        return self.is_known and self.slot is None and self.step is None

    @property
    def dtype(self) -> np.dtype[Any]:
        kind = type(self.sample)
        return _WEAK_DTYPES[kind] if kind in _WEAK_DTYPES else self.sample.dtype


def is_number(value: Any) -> bool:
    kind = type(value)
    return kind in PYTHON_NUMBERS or (
        kind.__module__ == "numpy" and issubclass(kind, np.generic) and value.dtype.kind in "biufc"
    )


def as_builtin(given: Any) -> Any:
    """A number of a derived class, such as an `IntEnum`, in its base class. Others stay."""
    if is_number(given) or not isinstance(given, int | float | complex):
        return given
    if isinstance(given, np.generic):
        return np.asarray(given)[()]
    base: Any = next(it for it in (int, float, complex) if isinstance(given, it))
    return base(given)


def as_strong(given: Any) -> Any:
    """Such a number in NumPy's own type."""
    number = as_builtin(given)
    return given if number is given else np.asarray(number)[()]


# What a ufunc makes of such a number. NumPy 2.0 still takes it as weak.
as_operand = as_strong if np.lib.NumpyVersion(np.__version__) >= "2.1.0" else as_builtin


class Trace:
    def __init__(self, name: str, leaves: Sequence[Any], constants: Constants) -> None:
        self.graph, self.steps, self.constants = Graph(name), Steps(leaves), constants
        self.regions: list[object] = [None]
        # The first refusal, which stands even if the function catches it.
        self.refusal: Exception | None = None
        # The last of NumPy's own refusals of a type.
        self.rejection: tuple[TypeError, str] | None = None
        # As in an `Outcome`, each with the node that tells which elements raise it.
        self.errors: list[tuple[str | Exception, int]] = []
        self.asks_class = False
        # Python's numbers have `.astype` and its kin.
        self.is_lenient = False
        # The base of its stand-ins' classes, unless it is the usual one.
        self.stand_in: type | None = None
        self.is_differentiated = False

    def refuse(self, message: str, kind: type[TraceError] = TraceError) -> NoReturn:
        error = kind(message)
        self.refusal = self.refusal or error
        raise error

    def input(self, slot: int, name: str | None = None, declared: str | None = None) -> Value:
        """The number or the array in `slot`."""
        given = self.steps.slots[slot]
        if not isinstance(given, np.ndarray):
            return Value(given, slot=slot, is_known=True)
        is_known = given.ndim == 0
        sample = np.array(given) if is_known else np.empty((0,) * given.ndim, given.dtype)
        value = Value(sample, None, slot, None, is_known, frozenset(() if is_known else (slot,)))
        self.argument(value, name, declared)
        return value

    def constant(self, given: Any) -> Value:
        """A real operand of an operation on a traced value."""
        if type(given) in PYTHON_NUMBERS:
            return Value(given, is_known=True)
        given = as_operand(given)
        if type(given) is np.ndarray and given.ndim == 0 and given.dtype.kind in "biufc":
            return Value(given.copy(), is_known=True)
        if is_number(given):
            return Value(given, is_known=True)
        if type(given) not in (np.ndarray, list, tuple):
            self.refuse(f"a kernel computes with numbers, not with {given!r}")
        if self.constants is not Constants.ARRAYS:
            self.refuse("an array cannot be compiled into a kernel: pass it as an argument")
        return self.input(self.steps.constant(np.asarray(given)))

    def slot(self, value: Value) -> int:
        """Has the plan compute a known value."""
        if value.slot is not None:
            return value.slot
        if value.step is None:
            return self.steps.constant(value.sample)
        function, operands = value.step
        value.slot = self.steps.compute(function, [self.slot(it) for it in operands], value.sample)
        return value.slot

    def compute(self, function: Callable[..., Any], *operands: Value) -> Value:
        """Python's own work on known values, which the plan repeats in each call."""
        try:
            result = function(*(it.sample for it in operands))
        except Exception as error:
            self.refuse(f"{error!r} depends on the value of a number")
        if all(it.is_constant for it in operands):
            return Value(result, is_known=True)
        value = Value(result, step=(function, operands), is_known=True)
        self.slot(value)
        return value

    def guard(self, test: Callable[..., bool], *operands: Value) -> bool:
        if all(it.is_constant for it in operands):
            return test(*(it.sample for it in operands))
        return self.steps.guard(test, *map(self.slot, operands))

    def node(self, value: Value) -> int:
        """`value` in the graph, where a Python number is weak."""
        if value.region not in self.regions:
            self.refuse(
                "a value is used outside the loop condition or body that made it: carry it in the "
                "loop's state"
            )
        if value.node is not None:
            return value.node
        if value.is_constant and self.constants is Constants.COMPILED:
            return self.literal(value)
        value.slot = self.slot(value)
        return self.argument(value)

    def literal(self, value: Value) -> int:
        if value.is_weak:
            return self.graph.literal(value.sample)
        return self.graph.add(
            "cast", self.type_name(value.dtype), self.graph.literal(value.sample.item())
        )

    def convert(self, value: Value, dtype: np.dtype[Any]) -> int:
        """The node of `value` in the type that NumPy computes in."""
        if type(value.sample) is int and value.is_known:
            if dtype.kind in "iu" and value.sample not in values_of(dtype):
                self.refuse(f"{value.sample} does not fit in {dtype}: write {dtype}'s own value")
            if value.sample not in INT64:
                wide: Any = {"u": np.uint64, "b": bool}.get(dtype.kind, float)
                value = self.compute(wide, value)
        node = self.node(value)
        if type(value.sample) is int and value.slot is not None and dtype.kind in "iu":
            self.steps.ranges.append((value.slot, values_of(dtype)))
        if value.dtype == dtype and not value.is_weak:
            return node
        return self.graph.add("cast", self.type_name(dtype), node)

    def result(self, sample: Any, node: int, operands: Sequence[Value]) -> Value:
        """What an operation gives, if `sample` is what it gave on the operands' samples."""
        value = Value(sample, node, region=self.regions[-1])
        for operand in operands:
            value.arrays |= operand.arrays
        if not isinstance(sample, np.ndarray) or sample.ndim == 0:
            # Such a sample must not overflow or divide by zero, whatever is done with it next.
            value.sample = _one_like(sample)
        value.node = self.graph.add("cast", self.type_name(value.dtype), node)
        return value

    def variable(self, value: Value, is_input: bool = False) -> Value:
        """A copy with respect to which a derivative can be taken. No guard can stand on it, and it
        has a node of its own. An input that nothing else uses is one already."""
        self.is_differentiated = True
        node, sample = self.node(value), _one_like(value.sample)
        node = node if is_input else self.graph.add("apply positive", node)
        step = _itself, (value,)
        return Value(sample, node, None, step, False, value.arrays, self.regions[-1], value.shape)

    def inline(self, source: Any, values: Sequence[Any], compiler: Any) -> Any:
        """A call of the kernel that has this source."""
        return source.inline(self, values, compiler)

    def type_name(self, dtype: np.dtype[Any]) -> str:
        name = _TYPE_NAMES.get((dtype.kind, dtype.itemsize))
        return name or self.refuse(f"estrin cannot compute with {dtype}")

    def require_shape(self, target: Value, operand: Value, message: str) -> None:
        """Raises NumPy's `ValueError` unless `operand` broadcasts to the shape of `target`."""
        if operand.arrays <= target.arrays:
            return
        count = self.steps.constant(len(target.arrays))
        if not self.steps.guard(_keeps_shape, count, *target.arrays, *operand.arrays):
            raise ValueError(message)

    def require_no_negative(self, value: Value, message: str) -> None:
        """Raises NumPy's `ValueError` if an element is negative. In a loop nothing is checked."""
        if value.is_known:
            if self.guard(operator.truth, self.compute(operator.lt, value, self.constant(0))):
                raise ValueError(message)
        elif value.dtype.kind == "i" and len(self.regions) == 1:
            is_negative = self.graph.add("apply less", self.node(value), self.graph.literal(0))
            self.errors.append((message, is_negative))

    def argument(self, value: Value, name: str | None = None, declared: str | None = None) -> int:
        """Makes a slot's value an operand of the kernel."""
        assert value.slot is not None
        self.steps.operands.append(value.slot)
        if type(value.sample) is int:
            self.steps.ranges.append((value.slot, INT64))
        kind = type(value.sample).__name__ if value.is_weak else self.type_name(value.dtype)
        value.node = self.graph.argument(kind, name, declared or "any")
        return value.node


@contextlib.contextmanager
def opened(trace: Any, name: str) -> Iterator[None]:
    """While the function `name` runs on stand-ins. Raises any refusal, though it was caught."""
    if len(active.get()) >= _MAX_CALL_DEPTH:
        trace.refuse(f"`{name}` calls itself: use `estrin.while_loop`")
    token = active.set((*active.get(), trace))
    try:
        yield
    except Exception as error:
        if trace.refusal is None or trace.refusal is error:
            raise
    finally:
        active.reset(token)
    if trace.refusal is not None:
        raise trace.refusal


_TYPE_NAMES = {(it.kind, it.itemsize): it.name for it in map(np.dtype, "?bhiqBHIQefdFD")}


def values_of(dtype: np.dtype[Any]) -> range:
    limits = np.iinfo(dtype)
    return range(limits.min, limits.max + 1)


def _one_like(sample: Any) -> Any:
    return sample.__class__(1) if is_number(sample) else np.ones_like(sample)


def _itself(given: Any) -> Any:
    return given


def _keeps_shape(count: int, first: Any, *arrays: Any) -> bool:
    """Whether the first `count` arrays have the same broadcast shape as all of them."""
    if all(it.shape == first.shape for it in arrays):
        return True
    shapes = [it.shape for it in (first, *arrays)]
    return np.broadcast_shapes(*shapes[:count]) == np.broadcast_shapes(*shapes)
