"""Iteration whose length differs from element to element."""

from collections.abc import Callable
from typing import Any

from ._trace import TraceError, Tracer, active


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
    variables = trace.graph.begin_loop([trace.node(value) for value in _leaves(state, state)])
    tracers = iter([Tracer(trace, node) for node in variables])
    current = _rebuild(state, lambda: next(tracers))
    trace.graph.begin_body(trace.node(condition(current)))
    trace.graph.end_loop([trace.node(value) for value in _leaves(body(current), state)])
    return current


def fori_loop(lower: Any, upper: Any, body: Callable[[Any, Any], Any], state: Any) -> Any:
    """For each element, does `state = body(i, state)` for `i` in `range(lower, upper)`.

    The bounds may be traced values. The state is as for `while_loop`, and is returned.
    """
    return while_loop(
        lambda both: both[0] < upper, lambda both: (both[0] + 1, body(*both)), (lower, state)
    )[1]


def _leaves(value: Any, like: Any) -> list[Any]:
    is_nested = isinstance(like, tuple | list)
    if is_nested != isinstance(value, tuple | list) or (is_nested and len(value) != len(like)):
        raise TraceError("a loop's body must return a state of the same form as the first one")
    if not is_nested:
        return [value]
    return [leaf for pair in zip(value, like) for leaf in _leaves(*pair)]


def _rebuild(like: Any, leaf: Callable[[], Tracer]) -> Any:
    if not isinstance(like, tuple | list):
        return leaf()
    return getattr(like, "_make", tuple)([_rebuild(item, leaf) for item in like])
