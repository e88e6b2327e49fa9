"""Gradients and Jacobians of a function of whole arrays. The compiler differentiates its graph."""

import functools
import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from . import _grad_indexing as indexing
from . import _tree, _ufuncs
from ._array_ops import Shape, setting
from ._grad_calls import Calls, Repeat
from ._grad_kernel import Partials, Request, partials
from ._grad_scope import Pure
from ._grad_trace import ArrayTrace, sample_for
from ._kernel import Kernel
from ._mlir import Mlir
from ._native import Program
from ._plan import Settings
from ._stand_in import Traced, wrap
from ._trace import Value, active

# A Jacobian with so few columns, or rows, has them all in one kernel, where they share their work.
_MOST_AT_ONCE = 16
# One that is differentiated again must have, however many they are. That takes long to compile.
_MOST_NESTED = 256


def derivative(
    name: str, function: Callable[..., Any], argnums: int | Sequence[int], settings: Settings
) -> Callable[..., Any]:
    """What `grad`, `value_and_grad` or `jacobian` gives, by that `name`."""
    if not callable(function):
        raise TypeError(f"{name} takes a function or a kernel, not {function!r}")
    places = tuple(map(operator.index, argnums)) if isinstance(argnums, Sequence) else None
    request = Request(name, operator.index(argnums) if places is None else places)  # type: ignore[arg-type]
    if places == ():
        raise ValueError("`argnums` must name an argument")
    if isinstance(function, Kernel) and isinstance(function._source, Mlir):
        raise TypeError(f"{name} cannot differentiate the MLIR kernel `{function._source.name}`")
    if isinstance(function, Kernel) and function._is_elementwise:
        return Kernel(Partials(function, request), settings)
    return Derivative(function, request, settings)


class Derivative(Pure):
    """A derivative of a function of arrays, made by `grad`, `value_and_grad` or `jacobian`."""

    def __init__(self, function: Callable[..., Any], request: Request, settings: Settings) -> None:
        Program.validate(settings)
        functools.update_wrapper(self, function, updated=())
        self._function, self._request, self._settings = function, request, settings
        self._name = f"{request.name}_{getattr(function, '__name__', 'f')}"
        body = functools.partial(_trace, function, request, is_outermost=True)
        self._calls = Calls(self._name, body, settings)
        # By the number of positional arguments.
        self._places = functools.cache(request.places)

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        if traces := active.get():
            trace = traces[-1]
            if isinstance(trace, ArrayTrace) and not trace.is_per_element():
                return _trace(self._function, self._request, trace, arguments, keywords)[0]
            if any(issubclass(type(it), Traced) for it in _tree.flatten((arguments, keywords))[0]):
                # Within a kernel each value is one element.
                seen = (
                    trace.see(self._function) if isinstance(trace, ArrayTrace) else self._function
                )
                function = functools.partial(seen, **keywords)
                return partials(self._request, function, arguments, _names(self._function))
        return self._calls.call(arguments, keywords, self._places(len(arguments)))

    def __repr__(self) -> str:
        return f"<estrin.{self._request.name} of {self._function!r}>"

    def __reduce__(self) -> tuple[Any, ...]:
        request = self._request
        return restore, (request.name, self._function, request.argnums, tuple(self._settings))


def restore(name: str, function: Any, argnums: Any, settings: tuple[str, str, bool]) -> Any:
    """Stored pickles name this function, so it stays where it is."""
    return derivative(name, function, argnums, Settings(*settings))


def _names(function: Any) -> Sequence[str]:
    """Of its positional parameters, as far as they are plain to see."""
    if isinstance(function, Kernel):
        return function.argument_names
    code = getattr(function, "__code__", None)
    return code.co_varnames[hasattr(function, "__self__") : code.co_argcount] if code else ()


def _trace(
    function: Callable[..., Any],
    request: Request,
    trace: ArrayTrace,
    arguments: Sequence[Any],
    keywords: dict[str, Any],
    is_outermost: bool = False,
) -> tuple[Any, Repeat | None]:
    names = _names(function)
    arguments, variables, inner = request.with_variables(trace, arguments, names, is_outermost)
    results, form = request.results(trace, trace.see(function)(*arguments, **keywords))
    results, repeat = [indexing.cast(trace, it, it.dtype) for it in results], None
    if request.name != "jacobian":
        rows = [_gradients(trace, request.name, results[0], variables)]
    else:
        jacobians = _Jacobians(trace, [(y, x) for y in results for x in variables], is_outermost)
        blocks, repeat = iter(jacobians.blocks()), jacobians.repeat
        rows = [[next(blocks) for _ in variables] for _ in results]
    derivatives = [_tree.rebuild(inner, [wrap(trace, it) for it in row]) for row in rows]
    return request.answer(trace, results, form, derivatives), repeat


def _gradients(trace: ArrayTrace, name: str, y: Value, variables: list[Value]) -> list[Value]:
    if y.shape or y.dtype.kind == "c":
        kind = f"an array of the shape {y.shape}" if y.shape else "a complex number"
        trace.refuse(
            f"`{name}` takes a function that gives one real number, not {kind}: use `jacobian`"
        )
    # Lines that follow one another are worked out in one pass.
    nodes = [trace.graph.add("array gradient", trace.node(y), trace.node(x)) for x in variables]
    return [_typed(trace, node, x.shape, x.dtype) for node, x in zip(nodes, variables)]


def _typed(trace: ArrayTrace, node: int, shape: Shape, dtype: np.dtype[Any]) -> Value:
    sample = sample_for(shape, dtype)
    return Value(sample, trace.graph.add("cast", trace.type_name(dtype), node), shape=shape)


class _Jacobians:
    """A block is made of columns in forward mode, or of rows in reverse mode if they are fewer."""

    def __init__(
        self, trace: ArrayTrace, pairs: list[tuple[Value, Value]], may_repeat: bool
    ) -> None:
        self._trace, self._pairs = trace, pairs
        self.repeat: Repeat | None = None
        count = max((math.prod(_plan(y, x)[1].shape) for y, x in pairs), default=0)
        if count > _MOST_NESTED and not may_repeat:
            trace.refuse(
                f"within a derivative, a Jacobian has {_MOST_NESTED} rows or columns at most"
            )
        if count > _MOST_AT_ONCE and may_repeat:
            self._number = trace.input(trace.steps.constant(np.int64(0)))
            trace.node(self._number)
            gather = [
                functools.partial(_gather, y.shape, x.shape, _plan(y, x)[0]) for y, x in pairs
            ]
            self.repeat = Repeat(len(trace.steps.operands) - 1, count, list(gather))

    def blocks(self) -> list[Value]:
        """With several runs, each is only the one column or row that a run gives."""
        return [self._one_of_runs(*it) if self.repeat else self._whole(*it) for it in self._pairs]

    def _one_of_runs(self, y: Value, x: Value) -> Value:
        trace = self._trace
        positions = trace.constant(indexing.positions_of(_plan(y, x)[1].shape))
        return self._along(y, x, trace.node(_ufuncs.operate(trace, "eq", positions, self._number)))

    def _whole(self, y: Value, x: Value) -> Value:
        trace, (is_forward, seeded) = self._trace, _plan(y, x)
        shape, count = (*y.shape, *x.shape), math.prod(seeded.shape)
        if not count:
            return trace.constant(np.zeros(shape, _dtype(y, x)))
        if not seeded.shape:
            return self._along(y, x, None)
        # The directions are literals, so the compiler drops the work on their zeros.
        digits, parts = [trace.graph.literal(0.0), trace.graph.literal(1.0)], []
        lengths = setting(seeded.shape)
        for number in range(count):
            unit = trace.graph.add("array stack", *(digits[at == number] for at in range(count)))
            parts.append(self._along(y, x, trace.graph.add(f"array reshape shape={lengths}", unit)))
        block = indexing.join(trace, "stack", parts, -1 if is_forward else 0, parts[0].dtype)
        return block if block.shape == shape else indexing.reshape(trace, block, shape)

    def _along(self, y: Value, x: Value, seed: int | None) -> Value:
        trace, is_forward = self._trace, _plan(y, x)[0]
        head = "tangent direction=_" if is_forward else "gradient weights=_"
        nodes = [trace.node(y), trace.node(x), *([] if seed is None else [seed])]
        node = trace.graph.add("array", head.split()[0] if seed is None else head, *nodes)
        return _typed(trace, node, (y if is_forward else x).shape, _dtype(y, x))


def _plan(y: Value, x: Value) -> tuple[bool, Value]:
    """Whether forward mode serves, and the value along each of whose elements a pass is made."""
    is_forward = y.dtype.kind == "c" or math.prod(x.shape) <= math.prod(y.shape)
    return is_forward, x if is_forward else y


def _dtype(y: Value, x: Value) -> np.dtype[Any]:
    return np.result_type(y.dtype, x.sample)


def _gather(y_shape: Shape, x_shape: Shape, is_forward: bool, runs: Sequence[Any]) -> Any:
    count = math.prod(x_shape if is_forward else y_shape)
    block = np.array(runs)[:count]
    return (np.moveaxis(block, 0, -1) if is_forward else block).reshape((*y_shape, *x_shape))[()]
