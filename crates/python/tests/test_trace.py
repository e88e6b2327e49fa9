"""Loops, calls, and what cannot be traced."""

import math
from collections.abc import Callable
from typing import Any

import estrin
import numpy as np
import pytest
import scipy.special


def test_a_while_loop_runs_as_long_as_each_element_needs() -> None:
    @estrin.vectorize
    def collatz(n: Any) -> Any:
        def step(state: Any) -> Any:
            n, count = state
            return np.where(n % 2 == 0, n // 2, 3 * n + 1), count + 1

        return estrin.while_loop(lambda state: state[0] != 1, step, (n, 0))[1]

    assert collatz(np.array([1, 2, 3, 6, 27], np.int32)).tolist() == [0, 1, 7, 8, 111]


def test_loops_nest_and_their_state_widens_to_what_it_meets() -> None:
    @estrin.vectorize
    def triangle(x: Any, n: Any) -> Any:
        def row(i: Any, total: Any) -> Any:
            return estrin.fori_loop(0, i + 1, lambda j, total: total + j * x, total)

        return estrin.fori_loop(0, n, row, 0)

    result = triangle(np.float32(0.5), np.array([-1, 0, 2, 4]))
    assert result.dtype == np.float32
    assert result.tolist() == [0, 0, 0.5, 5]


def test_a_loop_may_swap_its_state() -> None:
    fibonacci = estrin.vectorize(
        lambda n: estrin.fori_loop(0, n, lambda _, pair: (pair[1], pair[0] + pair[1]), (0, 1))[0]
    )
    assert fibonacci([0, 1, 10, 90]).tolist() == [0, 1, 55, 2880067194370816120]


def test_kernels_call_kernels() -> None:
    step = estrin.vectorize("step(x) = where(x > 0, 1.0, 0.0), -x")

    @estrin.vectorize
    def outer(x: Any) -> Any:
        gate, negated = step(x)
        return gate * later(negated, scale=4) + later(0.25)

    @estrin.vectorize
    def later(x: Any, scale: Any = 0) -> Any:
        return (x * scale).astype(np.float32)

    result = outer(np.array([-1, 2], np.float32))
    assert result.dtype == np.float32
    assert result.tolist() == [0, -8]


def leaks(x: Any) -> Any:
    seen = []
    estrin.fori_loop(0, 3, lambda _, y: seen.append(y * y) or y, x)
    return seen[0]


@estrin.vectorize
def recurses(x: Any) -> Any:
    return recurses(x - 1)


IDENTITY = estrin.from_mlir("func.func @same(%x: f64) -> f64 { return %x : f64 }")


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (eval("lambda x: x if x > 0 else -x"), "source.*`np.where` for `if`"),
        (lambda x: math.ulp(x), "no `math.ulp`"),
        (lambda x: scipy.special.zetac(x), "no `zetac`.*outside"),
        (lambda x: np.sum(x), "no `sum`"),
        (lambda x: x.mean(), "`.mean`"),
        (lambda x: np.add.reduce(x), "not elementwise"),
        (lambda x: np.sort(np.asarray(x)), "not elementwise"),
        (lambda x: np.where(x), "`where` cannot be traced"),
        (lambda x: x[x > 0], "cannot be indexed"),
        (lambda x: (1, 2)[int(x)], "cannot be an index"),
        (lambda x: None, "returns nothing"),
        (lambda x: estrin.while_loop(lambda s: s > 0, lambda s: (s, s), x), "same form"),
        (lambda x: IDENTITY(x), "MLIR kernel `same`"),
        (leaks, "outside the loop"),
        (recurses, "calls itself"),
    ],
)
def test_an_error_says_what_to_write(function: Callable[..., Any], message: str) -> None:
    with pytest.raises((estrin.TraceError, estrin.CompileError), match=message):
        estrin.vectorize(function)(np.ones(3))
