"""The gamma and beta functions, beside SciPy's."""

import math
from typing import Any

import estrin
import numpy as np
import pytest
import scipy.special
from jit_support import assert_agrees, count_kernels

SHAPES = [0.01, 0.75, 1, 2.5, 7, 40, 300]
SIGNED = [-np.inf, -7, -2.25, -1, -0.0, 0, 0.125, 1, 3.5, 30, np.inf, np.nan]
POINTS = [-1, 0, 0.5, 1, 3, 35, 320, np.inf, np.nan]

# The values of each argument.
GRIDS: dict[str, list[list[float]]] = {
    **dict.fromkeys(("psi", "digamma", "rgamma", "gammasgn"), [SIGNED]),
    **dict.fromkeys(("beta", "betaln"), [[-7, -2.25, 0, *SHAPES], [*SHAPES, np.inf]]),
    "poch": [[-7, -2.25, 0, *SHAPES, np.nan], [-3, -0.5, 0, 0.25, 2, 9]],
    **dict.fromkeys(
        ("gammainc", "gammaincc", "chdtr", "chdtrc", "pdtr", "pdtrc"),
        [[-0.5, 0, *SHAPES, np.inf], POINTS],
    ),
    "betainc": [[-1, 0, *SHAPES, np.inf]] * 2 + [[-1, 0, 0.125, 0.5, 0.875, 1, 2, np.nan]],
    "stdtr": [[-1, 0, *SHAPES, np.inf, np.nan], SIGNED],
}


@pytest.mark.parametrize("name", GRIDS)
def test_a_function_agrees_with_scipy(name: str) -> None:
    ufunc = getattr(scipy.special, name)
    function = [lambda x: ufunc(x), lambda x, y: ufunc(x, y), lambda x, y, z: ufunc(x, y, z)]
    # The tolerance in double precision is for SciPy's errors.
    for dtype, tolerance in (np.float32, 4e-6), (np.float64, 2e-12):
        arguments = np.meshgrid(*(np.array(it, dtype) for it in GRIDS[name]))
        got = estrin.vectorize(function[ufunc.nin - 1])(*arguments)
        assert got.dtype == ufunc(*arguments).dtype
        # Some of SciPy's functions lose a hundred ULPs in single precision.
        with np.errstate(over="ignore"):
            expected = ufunc(*(it.astype(float) for it in arguments)).astype(dtype)
        least = tolerance if name == "betaln" else np.finfo(dtype).tiny
        np.testing.assert_allclose(got, expected, rtol=tolerance, atol=least)


def test_small_rising_factorials_are_exact() -> None:
    z, m = np.meshgrid(np.arange(-9.0, 10), np.arange(9.0))
    expected = [math.prod(range(int(a), int(a + b))) for a, b in zip(z.flat, m.flat)]
    assert estrin.evaluate("poch(z, m)", {"z": z, "m": m}).ravel().tolist() == expected


def test_betainc_is_a_nan_only_if_both_shapes_are_past_the_limit() -> None:
    a, b = np.array([2.0**50, 2.0**51, 2.0**51]), np.array([2.0**50, 1, 2.0**51])
    got = estrin.evaluate("betainc(a, b, 0.5)", {"a": a, "b": b})
    np.testing.assert_allclose(got, [0.5, 0, np.nan], rtol=1e-15)


def test_polygamma_in_a_formula() -> None:
    x = np.array(SIGNED)
    for order in 0, 1:
        got = estrin.evaluate(f"scipy.special.polygamma({order}, x)", {"x": x})
        np.testing.assert_allclose(got, scipy.special.polygamma(order, x), rtol=1e-14)
    for call in "polygamma(2, x)", "polygamma(x, x)", "polygamma(1 + 1, x)", "polygamma(1, x, x)":
        with pytest.raises(estrin.CompileError, match="`polygamma`"):
            estrin.evaluate(call, {"x": x})
    assert estrin.evaluate("2 * polygamma", {"polygamma": np.ones(1)}).tolist() == [2]


@pytest.mark.parametrize("order", [0, 1, 2])
def test_polygamma_under_jit(order: int) -> None:
    def f(x: Any) -> Any:
        return np.exp(scipy.special.polygamma(order, np.sqrt(x) + 2) * 2)

    for dtype in np.float32, np.float64, np.int32:
        x = np.arange(5000, dtype=dtype)
        # SciPy gives double precision even where it has computed in single.
        if (order, dtype) == (0, np.float32):
            got = estrin.jit(f)(x)
            assert got.dtype == np.float64
            np.testing.assert_allclose(got, f(x), rtol=1e-5)
        else:
            assert_agrees(f, x)
        if order < 2:
            assert count_kernels(f, x) == 1
        else:
            assert "NumPy:" in estrin.jit(f).explain(x)
