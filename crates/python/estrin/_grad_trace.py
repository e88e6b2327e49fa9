"""A trace of whole arrays, for a function that is to be differentiated.

Each value has its true shape, and the plan holds for those shapes alone. Any value can also be made
*real*: the plan then has NumPy compute it in each call. So a branch on a value is a guard, and what
estrin cannot do to *data*, which no variable affects, is a step.
"""

import contextlib
import functools
import linecache
import operator
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from . import _scalar, _stand_in, _tree
from ._array_ops import Shape, outline
from ._errors import NeedsScalarsError
from ._formula import Formula
from ._function import is_same
from ._inspection import callers_frame
from ._trace import Constants, Trace, Value, is_number
from ._ufuncs import is_written

if TYPE_CHECKING:
    from ._source import Compiler, Source


def is_data(value: Value) -> bool:
    """Whether its derivative is zero with respect to every variable."""
    return value.is_known or value.is_data


def is_plain_array(thing: Any) -> bool:
    return type(thing) in (np.ndarray, np.memmap) and thing.dtype.kind in "biufc"


def sample_for(shape: Shape, dtype: np.dtype[Any]) -> Any:
    return np.empty((0,) * len(shape), dtype) if shape else dtype.type(1)


class ArrayTrace(Trace):
    def __init__(
        self, name: str, leaves: Sequence[Any], compiler: "Compiler", stand_in: type
    ) -> None:
        super().__init__(name, leaves, Constants.ARRAYS)
        self.stand_in, self.is_differentiated, self._compiler = stand_in, True, compiler
        # The guards cover all that the function has read, and it has had no effect.
        self.is_repeatable = True
        # Some step computes with NumPy, and must not warn.
        self.has_numpy_steps = False
        # Gives what a function that is reached in some other way than by name is to be run as.
        self.see: Callable[..., Any] = lambda thing: thing
        # How many of NumPy's own Python functions are being traced, one within another.
        self.depth_in_numpy = 0
        self._captured: dict[int, tuple[bytes, Value]] = {}

    def input(self, slot: int, name: str | None = None, declared: str | None = None) -> Value:
        value = super().input(slot, name, declared)
        value.shape, value.is_data = getattr(self.steps.slots[slot], "shape", ()), True
        return value

    def varying_input(self, slot: int) -> Value:
        """The number or the array in `slot`, which a step fills. Its form must stay as it is."""
        given = self.steps.slots[slot]
        if isinstance(given, np.ndarray):
            self.steps.guard(functools.partial(_has_form, given.dtype, given.shape), slot)
        return self.input(slot)

    def constant(self, given: Any) -> Value:
        """A real array is copied, since the function may go on to change it."""
        array = np.asarray(given) if type(given) in (list, tuple, range) else given
        if not is_plain_array(array) or array.ndim == 0:
            if isinstance(array, np.ndarray) and not is_plain_array(array):
                self.refuse(f"a derivative takes plain arrays of numbers, not {_kind_of(array)}")
            return super().constant(array)
        elements, (earlier, value) = array.tobytes(), self._captured.get(id(given), (None, None))
        if value is None or (elements, array.dtype, array.shape) != (
            earlier,
            value.dtype,
            value.shape,
        ):
            copy = np.frombuffer(elements, array.dtype).reshape(array.shape)
            value = self.input(self.steps.constant(copy))
            self._captured[id(given)] = elements, value
        return value

    def node(self, value: Value) -> int:
        """A number that cannot differ in the next trace is compiled in."""
        if value.is_constant and value.node is None and value.is_weak:
            if value.sample in (0, 1) or is_written(self, value):
                return self.literal(value)
        return super().node(value)

    def result(self, sample: Any, node: int, operands: Sequence[Value]) -> Value:
        value = super().result(sample, node, operands)
        shapes = {it.shape for it in operands} - {()}
        value.shape = np.broadcast_shapes(*shapes) if len(shapes) > 1 else next(iter(shapes), ())
        value.is_data = value.dtype.kind not in "fc" or all(map(is_data, operands))
        return value

    def require_shape(self, target: Value, operand: Value, message: str) -> None:
        if np.broadcast_shapes(target.shape, operand.shape) != target.shape:
            raise ValueError(message)

    def array(
        self,
        head: str,
        operands: Sequence[Value],
        shape: Shape,
        dtype: np.dtype[Any],
        function: Callable[..., Any] | None,
    ) -> Value:
        """A line of the graph that begins with `array head`. `function` is NumPy's way to do it."""
        if len(self.regions) > 1:
            self.refuse(f"a loop is elementwise, and cannot hold `{head.split()[0]}`")
        nodes = [self.convert(it, it.dtype) for it in operands]
        sample = sample_for(shape, dtype)
        value = Trace.result(self, sample, self.graph.add("array", head, *nodes), operands)
        value.shape, value.is_data = shape, dtype.kind not in "fc" or all(map(is_data, operands))
        value.step = function and (function, operands)
        return value

    def broadcast(self, value: Value, shape: Shape) -> Value:
        like = self.input(self.steps.constant(np.broadcast_to(False, shape)))
        np.broadcast_to(outline(value.shape), shape)
        return self.array("broadcast", [value, like], shape, value.dtype, _broadcast_like)

    def inline(self, source: "Source", values: Sequence[Any], compiler: "Compiler") -> Any:
        """A kernel takes real arrays as arguments too, and gives each result the shape of all."""
        leaves, form = _tree.flatten(values)
        leaves = [
            _stand_in.wrap(self, self.constant(it)) if is_plain_array(it) else it for it in leaves
        ]
        if isinstance(source, Formula) and not source.is_elementwise:
            return self._inline_whole(source, _stand_in.values(self, *values), compiler)
        arrays = _stand_in.values(self, *filter(_stand_in.is_stand_in, leaves))
        shape, captured = np.broadcast_shapes(*(it.shape for it in arrays)), len(self._captured)
        returned = source.inline(self, _tree.rebuild(form, leaves), compiler)
        # No guard stands on an array that the kernel's function has found for itself.
        self.is_repeatable &= len(self._captured) == captured
        if not shape or self.is_per_element():
            return returned
        leaves, form = _tree.flatten(returned)
        results = _stand_in.values(self, *leaves)
        wholes = [self.broadcast(it, np.broadcast_shapes(it.shape, shape)) for it in results]
        return _tree.rebuild(form, [_stand_in.wrap(self, it) for it in wholes])

    def _inline_whole(self, formula: Formula, arguments: list[Value], compiler: "Compiler") -> Any:
        """A run on zeros tells the shapes of its results."""
        zeros = [np.zeros(it.shape, it.dtype) if it.shape else it.sample for it in arguments]
        plan, operands = compiler.resolve(zeros)
        nodes, results = formula.splice(self, arguments, casts_arguments=True), []
        for real, node in zip(plan.compiled.run(operands, {}), nodes):
            spliced = Value(real.dtype.type(1), node, is_data=all(map(is_data, arguments)))
            results.append(self.array("broadcast", [spliced], real.shape, real.dtype, None))
        return _tree.rebuild(plan.outcome.form, [_stand_in.wrap(self, it) for it in results])

    def is_per_element(self) -> bool:
        """Within a loop or scalar code, where a value stands for each element in turn."""
        return len(self.regions) > 1 or _scalar.open_run(self) is not None

    def slot(self, value: Value) -> int:
        """Has the plan compute any value, and computes it now."""
        pending = [value]
        while pending and not value.is_known:
            last = pending[-1]
            operands = last.step[1] if last.step and last.slot is None else ()
            if missing := [it for it in operands if it.slot is None and not it.is_known]:
                pending += missing
            elif pending.pop().slot is None:
                last.slot = self._compute_now(last)
        return super().slot(value)

    def _compute_now(self, value: Value) -> int:
        if value.step is not None:
            return self.step(value.step[0], [self.slot(it) for it in value.step[1]])
        # NumPy has no way to do it, so it gets a kernel of its own.
        whole = self.array("broadcast", [value], value.shape, value.dtype, None)
        compiled = self._compiler.compile(self.graph.text([self.node(whole)]), self.graph.types)
        slot = self.step(lambda *given: compiled.run(list(given), {})[0], list(self.steps.operands))
        is_python_number = value.is_weak and not value.shape
        return self.step(operator.methodcaller("item"), [slot]) if is_python_number else slot

    def step(self, function: Callable[..., Any], slots: Sequence[int]) -> int:
        self.has_numpy_steps = True
        return self.steps.compute(
            function, slots, function(*(self.steps.slots[it] for it in slots))
        )

    def ask(self, function: Callable[[Any], Any], value: Value) -> Any:
        """The number that `function` makes of the real value, as it must in any other call."""
        slot = self.step(function, [self.slot(value)])
        answer = self.steps.slots[slot]
        self.steps.guard(functools.partial(is_same, answer), slot)
        return answer

    def foreign(self, function: Callable[..., Any], arguments: Any, keywords: Any) -> Any:
        """`function` of the real values of the stand-ins, as a step. Gives stand-ins again."""
        leaves, form = _tree.flatten((arguments, keywords))
        places = [at for at, it in enumerate(leaves) if _stand_in.is_stand_in(it)]
        slots = [self.slot(it) for it in _stand_in.values(self, *(leaves[at] for at in places))]
        kept = [None if at in places else _snapshot(it) for at, it in enumerate(leaves)]

        def call(*reals: Any) -> Any:
            given = dict(zip(places, map(read_only, reals)))
            arguments, keywords = _tree.rebuild(form, [given.get(*it) for it in enumerate(kept)])
            return function(*arguments, **keywords)

        return self._adopt(self.step(call, slots))

    def _adopt(self, slot: int) -> Any:
        result = self.steps.slots[slot]
        if type(result) is bool:
            return self.steps.guard(operator.truth, slot)
        if is_plain_array(result) or is_number(result):
            value = self.varying_input(slot)
            if is_plain_array(result):
                # It may be a view of an operand, which a write would have to reach.
                value.sample.flags.writeable = result.flags.writeable
            return _stand_in.wrap(self, value)
        if not isinstance(result, tuple | list):
            self.is_repeatable = False
            return result
        self.steps.guard(len(result).__eq__, self.step(len, [slot]))
        items = [
            self._adopt(self.step(operator.itemgetter(at), [slot])) for at in range(len(result))
        ]
        return getattr(type(result), "_make", type(result))(items)

    def refuse_to_show(self, what: str) -> NoReturn:
        """The value would go on as a plain one, whose derivative would count as zero."""
        frame = callers_frame()
        code, line = frame.f_code, frame.f_lineno
        text = linecache.getline(code.co_filename, line, frame.f_globals).strip()
        self.refuse(
            f"`{code.co_qualname}` turns a value that is being differentiated into {what}, for "
            f"code that estrin cannot see into: write that with NumPy's functions\n"
            f"  {code.co_filename}:{line}: {text}",
            # A kernel's function is then tried as scalar code, which sees into `math`.
            NeedsScalarsError,
        )


def read_only(real: Any) -> Any:
    """The caller's arrays must not be changed."""
    if isinstance(real, np.ndarray):
        real = real.view()
        with contextlib.suppress(ValueError):
            real.flags.writeable = False
    return real


def _snapshot(thing: Any) -> Any:
    return read_only(thing.copy()) if isinstance(thing, np.ndarray) else thing


def _has_form(dtype: np.dtype[Any], shape: Shape, array: Any) -> bool:
    return bool(array.shape == shape and array.dtype == dtype)


def _broadcast_like(x: Any, like: Any) -> Any:
    return np.broadcast_to(x, like.shape)[()]


def _kind_of(array: Any) -> str:
    return f"one of {array.dtype}" if type(array) is np.ndarray else f"a {type(array).__name__}"
