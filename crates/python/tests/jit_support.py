"""A jitted function beside its plain one."""

import copy
import itertools
import linecache
from collections.abc import Callable
from typing import Any

import estrin
import numpy as np

_files = itertools.count()


def from_source(source: str, name: str = "f", **names: Any) -> Callable[..., Any]:
    """As SymPy's `lambdify` makes a function: its source is in `linecache` alone."""
    file = f"<generated-{next(_files)}>"
    linecache.cache[file] = len(source), None, source.splitlines(keepends=True), file
    namespace = {"np": np, **names}
    exec(compile(source, file, "exec"), namespace)
    return namespace[name]


def assert_same(got: Any, expected: Any, is_exact: bool = False) -> None:
    """In classes, types, shapes, layouts, values, and in which arrays share their elements."""
    pairs = list(_arrays(got, expected))
    for a, b in pairs:
        assert (a.dtype, a.shape) == (b.dtype, b.shape)
        if b.dtype.kind in "fc" and not is_exact:
            noise = 200 * np.finfo(b.dtype).eps
            np.testing.assert_allclose(a, b, rtol=noise, atol=noise)
        else:
            np.testing.assert_array_equal(a, b)
        assert (a.flags.c_contiguous, a.flags.f_contiguous) == (
            b.flags.c_contiguous,
            b.flags.f_contiguous,
        )
        assert memoryview(a).readonly == memoryview(b).readonly
    arrays = [(a, b) for a, b in pairs if type(b) is np.ndarray]
    for (a, b), (c, d) in itertools.combinations(arrays, 2):
        assert (a is c, np.shares_memory(a, c)) == (b is d, np.shares_memory(b, d))


def _arrays(got: Any, expected: Any) -> Any:
    assert type(got) is type(expected)
    if isinstance(expected, dict):
        assert list(got) == list(expected)
        yield from _arrays(list(got.values()), list(expected.values()))
    elif isinstance(expected, tuple | list):
        assert len(got) == len(expected)
        for pair in zip(got, expected):
            yield from _arrays(*pair)
    elif isinstance(expected, np.ndarray | np.generic):
        yield got, expected
    elif isinstance(expected, float):
        np.testing.assert_allclose(got, expected, rtol=1e-13)
    else:
        assert got == expected


def assert_agrees(function: Callable[..., Any], *arguments: Any) -> None:
    """In its result, and in what it leaves in its arguments."""
    ours, theirs = copy.deepcopy(arguments), copy.deepcopy(arguments)
    with np.errstate(all="ignore"):
        assert_same((estrin.jit(function)(*ours), ours), (function(*theirs), theirs))


def count_kernels(function: Callable[..., Any], *arguments: Any) -> int:
    """Asserts that NumPy is left nothing to do."""
    explanation = estrin.jit(function).explain(*arguments)
    assert "NumPy:" not in explanation
    return explanation.count(": kernel ")
