"""The edges of the functions that take numbers apart, and of those that are not ufuncs."""

import cmath
import math
from collections.abc import Callable
from typing import Any

import estrin
import jit_support
import numpy as np
import pytest
from support import assert_agrees

FLOATS = [np.dtype(code) for code in "efd"]


def any_bits(dtype: np.dtype[Any], count: int = 20_000, seed: int = 0) -> Any:
    return np.frombuffer(np.random.default_rng(seed).bytes(count * dtype.itemsize), dtype)


def floats(dtype: np.dtype[Any]) -> Any:
    info = np.finfo(dtype)
    edges = [0, info.smallest_subnormal, info.tiny / 3, info.tiny, 0.5, 1, 2, info.max, np.inf]
    sizes = np.array([*edges, np.nan], dtype)
    return np.concatenate([sizes, -sizes, any_bits(dtype)])


def assert_same_bits(function: Callable[..., tuple[Any, ...]], *arguments: Any) -> None:
    """A NaN's bits aside."""
    with np.errstate(all="ignore"):
        results = function(*arguments)
    for got, expected in zip(estrin.vectorize(function)(*arguments), results, strict=True):
        assert got.dtype == expected.dtype
        for part in np.real, np.imag:
            np.testing.assert_array_equal(part(got), part(expected))
            is_number = part(expected) == part(expected)
            assert (np.signbit(part(got)) == np.signbit(part(expected)))[is_number].all()


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_the_parts_of_a_float(dtype: np.dtype[Any]) -> None:
    x, info = floats(dtype), np.finfo(dtype)
    assert_same_bits(lambda x: (*np.frexp(x), *np.modf(x), np.spacing(x)), x)
    reach = 2 * info.maxexp + info.nmant + 3
    n = np.random.default_rng(1).integers(-reach, reach, len(x), dtype=np.int32)
    # These land on subnormals, where two roundings would show.
    with np.errstate(all="ignore"):
        to_subnormal = info.minexp - np.frexp(x)[1] - n % (info.nmant + 3)
    far = n.astype(np.int64) << 40
    assert_same_bits(lambda x, *all_: tuple(np.ldexp(x, n) for n in all_), x, n, to_subnormal, far)


@pytest.mark.parametrize("dtype", list(map(np.dtype, "bBhHiIlL")), ids=str)
def test_divisors_and_bits(dtype: np.dtype[Any]) -> None:
    a, b, c = (any_bits(dtype, 2000, seed) for seed in range(3))
    half = 4 * dtype.itemsize
    shared = (a >> half) * (c >> half), (b >> half) * (c >> half)
    pairs = np.concatenate([[a, b], shared], axis=1)
    assert_same_bits(lambda a, b: (np.gcd(a, b), np.lcm(a, b), np.bitwise_count(a)), *pairs)


@pytest.mark.parametrize("dtype", list(map(np.dtype, "bHlefdFD")), ids=str)
def test_rounding_to_decimals(dtype: np.dtype[Any]) -> None:
    x = np.random.default_rng(0).uniform(0, 127, 500).round(3)
    x = (x - 1j * x[::-1] if dtype.kind == "c" else x).astype(dtype)
    counts = [-2, -1, 0, 1, 2, 5, 25, *([400, -400] if dtype.kind in "fc" else [])]
    assert_same_bits(lambda x: tuple(np.round(x, it) for it in counts), x)
    assert_agrees(lambda x, n: x.round(n), (x, 1), (x, -1), (x, np.int8(2)), (x, 0.5))


@pytest.mark.parametrize("dtype", list(map(np.dtype, "?befdFD")), ids=str)
def test_nan_to_num(dtype: np.dtype[Any]) -> None:
    x = floats(np.finfo(dtype).dtype)[:20].view(dtype) if dtype.kind in "fc" else np.ones(2, dtype)
    assert_same_bits(
        lambda x, a: (np.nan_to_num(x), np.nan_to_num(x, nan=a, posinf=np.inf, neginf=-1)), x, 0.1
    )


def test_nan_to_num_in_place_is_not_lost() -> None:
    def mends(x: Any) -> Any:
        y = x * 2
        np.nan_to_num(y, copy=False)
        return y

    jit_support.assert_agrees(mends, np.tile([1, np.nan], 50_000))
    assert_agrees(mends, (np.array([1, np.nan]),))


@pytest.mark.parametrize(
    "types", ["dd", "ff", "fd", "df", "ee", "ll", "bf", "fb", "?B", "DD", "fD"]
)
def test_isclose(types: str) -> None:
    def tests(a: Any, b: Any, tolerance: float) -> Any:
        return (
            np.isclose(a, b),
            np.isclose(a, b, tolerance, 0, equal_nan=True),
            np.isclose(a, 1.00001),
            np.isclose(10**30, b, atol=np.float64(1e30)),
        )

    # They lie on both sides of each tolerance, within a rounding of it.
    near = [1 + 1e-5 + 1e-8 * step for step in range(-12, 13)]
    values = np.array([0, 1e-8, 1, 1.1, 10, 11, -128, *near, np.inf, -np.inf, np.nan])
    a, b = ((values if it in "efdD" else values[:7].astype(int)).astype(it) for it in types)
    assert_same_bits(tests, *np.meshgrid(a, b), 0.1)


def test_sinc() -> None:
    for code in "?bfdFD":
        x = np.array([0, 0.25, 0.5, 1, 2, 7.3, 100]).astype(code)
        assert_agrees(lambda x: np.sinc(x), (x,), (x + 0.5j,))


def test_complex_numbers_are_in_numpys_order() -> None:
    parts = np.array([-1, 0, 2, np.inf, np.nan])
    z = np.stack(np.meshgrid(parts, parts), axis=-1).view(complex).ravel()
    ufuncs = np.less, np.less_equal, np.greater, np.greater_equal
    ufuncs += np.minimum, np.maximum, np.fmin, np.fmax
    assert_same_bits(lambda z, w: tuple(it(z, w) for it in ufuncs), z, z[:, None])


def test_a_whole_power_of_a_complex_number_is_numpys() -> None:
    z, n = np.array([1j, -1j, -1, 1 + 1j, 2, 0.5 - 0.5j]), np.arange(100)[:, None]
    for dtype in np.complex64, np.complex128:
        assert_same_bits(lambda z, n: (z**n,), z.astype(dtype), n.astype(np.int8))
    power = estrin.vectorize(lambda z, n: z**n)
    np.testing.assert_array_equal(power(z, -n), z**-n)
    assert power(z, 6).tolist() == [-1, -1, 1, -8j, 64, 0.125j]


def test_scalar_code_has_them() -> None:
    def parts(x: float, n: int) -> Any:
        z = complex(x, n)
        results = *math.frexp(x), *math.modf(x), math.ldexp(x, n), math.lcm(n, 6, 4), math.gcd(n)
        return *results, cmath.asin(z), cmath.acosh(z), cmath.atan(z)

    x, n = [0.0, -2.75, 1e-310, 6.0], [0, -3, 9, 4]
    got = estrin.vectorize(parts)(np.array(x), np.array(n))
    for column, expected in zip(got, zip(*map(parts, x, n)), strict=True):
        assert column.dtype == np.array(expected).dtype
        np.testing.assert_allclose(column, expected, rtol=1e-15, atol=1e-322)


def test_jit_fuses_them() -> None:
    def function(x: Any, n: Any) -> Any:
        mantissa, exponent = np.frexp(np.nan_to_num(x, neginf=-5))
        whole = np.gcd(exponent, n) + np.bitwise_count(n) + np.divmod(n, 7)[1]
        smooth = np.sinc(mantissa) + np.logaddexp2(np.modf(mantissa * 9)[0], np.spacing(mantissa))
        return np.ldexp(smooth, whole) + np.isclose(np.round(mantissa, 2), 0.75, atol=0.015)

    x, n = np.resize(floats(np.dtype("d")), 100_000), np.arange(100_000) % 40
    jit_support.assert_agrees(function, x, n)
    assert jit_support.count_kernels(function, x, n) == 1
