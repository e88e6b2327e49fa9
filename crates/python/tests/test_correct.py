"""`accuracy="correct"`: no short cut of NumPy's or of ours costs it a bit."""

import pickle
from collections.abc import Callable
from typing import Any

import estrin
import numpy as np
import pytest
from jit_support import assert_same

# The f64 logarithm of this rounds to the wrong f32.
HARD = np.full(3, 9.472636, np.float32)
RIGHT = np.full(3, 2.2484071, np.float32)
X = np.random.default_rng(0).uniform(0.01, 30, 3000).astype(np.float32)


def logarithm(x: Any) -> Any:
    return np.log(x)


def test_every_way_in_rounds_correctly() -> None:
    kernel = estrin.vectorize(logarithm, accuracy="correct")
    jitted = estrin.jit(logarithm, accuracy="correct")
    for ours in (kernel, jitted, *pickle.loads(pickle.dumps((kernel, jitted)))):
        # A later call of `jit` would go to NumPy if its cost counted.
        for _ in range(3):
            assert_same(ours(HARD), RIGHT, is_exact=True)
    assert_same(estrin.evaluate("log(x)", {"x": HARD}, accuracy="correct"), RIGHT, is_exact=True)
    slope = estrin.grad(lambda a, x: np.sum(a * np.log(x)), accuracy="correct")
    assert_same(slope(np.ones(3, np.float32), HARD), RIGHT, is_exact=True)


@pytest.mark.parametrize(
    "function",
    [
        lambda x: x**2,
        lambda x: x**0.5,
        lambda x: x**-1,
        lambda x: x**3,
        lambda x: x**-2.5,
        lambda x: np.power(x, 5),
        lambda x: 10**x,
        lambda x: 2.0**x,
    ],
)
def test_powers_are_rounded_once(function: Callable[[Any], Any]) -> None:
    # At these arguments no f64 result is near enough to a midpoint to mislead.
    right = function(X.astype(np.float64)).astype(np.float32)
    for decorate in (estrin.vectorize, estrin.jit):
        assert_same(decorate(function, accuracy="correct")(X), right, is_exact=True)


def test_an_exponent_that_is_passed_and_a_reciprocal_root_are_as_written() -> None:
    for decorate in (estrin.vectorize, estrin.jit):
        power = decorate(lambda x, n: x**n, accuracy="correct")
        for n in (2, 3, 0.5, -1, -7.0):
            right = (X.astype(np.float64) ** n).astype(np.float32)
            assert_same(power(X, n), right, is_exact=True)
        root = decorate(lambda x: 1 / np.sqrt(x), accuracy="correct")
        assert_same(root(X), 1 / np.sqrt(X), is_exact=True)


def test_a_kernel_refuses_f64() -> None:
    wide = X.astype(np.float64)
    for call in (
        lambda: estrin.vectorize(logarithm, accuracy="correct")(wide),
        lambda: estrin.vectorize(lambda x: np.log(np.asarray(x)), accuracy="correct")(wide),
        lambda: estrin.evaluate("log(x)", {"x": wide}, accuracy="correct"),
        lambda: estrin.grad(lambda x: np.sum(x * np.log(x)), accuracy="correct")(wide),
    ):
        with pytest.raises((ValueError, TypeError), match="has no `log` of f64"):
            call()


def test_jit_leaves_to_numpy_what_the_tier_lacks() -> None:
    def mixed(x: Any, wide: Any) -> Any:
        return np.log(x), np.exp(wide) * 2, np.logaddexp(x, x), np.linalg.norm(wide * 1j)

    wide = X.astype(np.float64)
    # What another tier has learnt of these operations must not carry over.
    estrin.jit(mixed)(X, wide)
    ours = estrin.jit(mixed, accuracy="correct")
    first, *others, norm = ours(HARD, wide)
    assert_same(first, RIGHT, is_exact=True)
    assert_same(others, list(mixed(HARD, wide)[1:3]), is_exact=True)
    assert_same(norm, mixed(HARD, wide)[3])
    assert "the accuracy `correct` has no `exp` of f64" in ours.explain(HARD, wide)
