"""Iteration whose length differs from element to element."""

from collections.abc import Callable
from typing import Any

import numpy as np

from . import _tree
from ._errors import TraceError
from ._stand_in import values, wrap
from ._trace import Trace, Value, active


def while_loop(condition: Callable[[Any], Any], body: Callable[[Any], Any], state: Any) -> Any:
    """For each element, repeats `state = body(state)` while `condition(state)`. Gives the state.

    The state is a value or a tuple of them. Each takes the type in which its first and its later
    values meet. Use this inside a function that `vectorize` compiles.

    >>> import estrin
    >>> @estrin.vectorize
    ... def halvings(x):
    ...     return while_loop(lambda s: s[0] > 1, lambda s: (s[0] / 2, s[1] + 1), (x, 0))[1]
    >>> halvings([1.0, 8.0, 9.0])
    array([0, 3, 4])
    """
    if not active.get():
        raise TraceError("estrin's loops work only inside a function that `vectorize` compiles")
    trace = active.get()[-1]
    first, form = _tree.flatten(_as_tuples(state))

    def step(leaves: list[Any]) -> list[Any]:
        following, new_form = _tree.flatten(_as_tuples(body(_tree.rebuild(form, leaves))))
        if _lengths(new_form) != _lengths(form):
            trace.refuse("a loop's body must return a state of the same form as the first one")
        return following

    def goes_on(leaves: list[Any]) -> Any:
        return condition(_tree.rebuild(form, leaves))

    if isinstance(trace, Trace):
        return _tree.rebuild(form, _trace_loop(trace, goes_on, step, first))
    return _tree.rebuild(form, trace.loop(goes_on, step, first))


def fori_loop(lower: Any, upper: Any, body: Callable[[Any, Any], Any], state: Any) -> Any:
    """For each element, does `state = body(i, state)` for `i` in `range(lower, upper)`.

    The bounds may be traced values. The state is as for `while_loop`, and is returned.
    """
    return while_loop(
        lambda both: both[0] < upper, lambda both: (both[0] + 1, body(*both)), (lower, state)
    )[1]


def _as_tuples(state: Any) -> Any:
    return tuple(map(_as_tuples, state)) if type(state) in (list, tuple) else state


def _lengths(form: _tree.Form) -> Any:
    return form and [_lengths(it) for it in form[2]]


def _trace_loop(
    trace: Trace,
    condition: Callable[[list[Any]], Any],
    body: Callable[[list[Any]], list[Any]],
    state: list[Any],
) -> list[Any]:
    """Traces the loop again until its body widens no type. The earlier tries are dead code.

    Inside the loop a variable is one element, and so a scalar: `+=` rebinds it.
    """
    graph, first = trace.graph, values(trace, *state)
    samples = [_meet(it.sample, it.sample) for it in first]
    while True:
        types = [np.result_type(it) for it in samples]
        initial = [trace.convert(*pair) for pair in zip(first, types)]
        nodes = [graph.add("variable", it) for it in initial]
        variables = [
            Value(sample, node, arrays=it.arrays) for sample, node, it in zip(samples, nodes, first)
        ]
        graph.add("loop", *nodes)
        (test,) = _in_region(trace, lambda leaves: [condition(leaves)], variables)
        graph.add("while", trace.convert(test, np.dtype(bool)))
        trace.regions.pop()
        following = _in_region(trace, body, variables)
        wider = [_meet(sample, it.sample) for sample, it in zip(samples, following)]
        is_settled = all(type(old) is type(new) for old, new in zip(samples, wider))
        graph.add("repeat", *(map(trace.convert, following, types) if is_settled else nodes))
        trace.regions.pop()
        if is_settled:
            break
        samples = wider
    sources = [*first, test, *following]
    rank = max(np.ndim(it.sample) for it in sources)
    finals = [
        it if rank == 0 or _is_weak(it) else np.empty((0,) * rank, it.dtype) for it in samples
    ]
    return [wrap(trace, trace.result(*pair, sources)) for pair in zip(finals, nodes)]


def _in_region(
    trace: Trace, function: Callable[[list[Any]], list[Any]], variables: list[Value]
) -> list[Value]:
    """Opens a region, and leaves it open. An exception must not let the trace go on within it."""
    trace.regions.append(object())
    try:
        return values(trace, *function([wrap(trace, it) for it in variables]))
    except Exception as error:
        trace.refusal = trace.refusal or error
        raise


def _is_weak(sample: Any) -> bool:
    return not isinstance(sample, np.generic | np.ndarray)


def _meet(first: Any, second: Any) -> Any:
    """A scalar of the type in which two samples meet, which is weak if both are."""
    ones = (type(it)(1) if _is_weak(it) else it for it in (first, second))
    one = np.result_type(*ones).type(1)
    return one.item() if _is_weak(first) and _is_weak(second) and one.dtype != bool else one
