"""A traced function gives NumPy's own types and values."""

import itertools
import math
from collections.abc import Callable
from typing import Any

import estrin
import numpy as np
import pytest
import scipy.special

DTYPES = [np.dtype(code) for code in "?bhilBHILefdFD"]
SOME_DTYPES = [np.dtype(code) for code in "?bBlLefdD"]

# NumPy's own list, but for the products of matrices and a test of dates.
UFUNCS = sorted(
    {it.__name__ for it in vars(np).values() if isinstance(it, np.ufunc) and not it.signature}
    - {"isnat"}
)
APPROXIMATE = """exp exp2 expm1 log log2 log10 log1p cbrt sin cos tan arcsin arccos arctan sinh cosh
    tanh arcsinh arccosh arctanh deg2rad rad2deg hypot arctan2 logaddexp power reciprocal
    float_power logaddexp2 degrees radians""".split()
SPECIAL = """exprel cosm1 logit log_expit xlogy xlog1py entr rel_entr erfcx log_ndtr erfinv erfcinv
    i0 i1 i0e i1e k0 k1 k0e k1e
    dawsn exp1 expi boxcox boxcox1p
    ndtri gamma gammaln""".split()


def samples(dtype: np.dtype[Any]) -> Any:
    if dtype.kind == "b":
        return np.array([False, True])
    if dtype.kind in "iu":
        limits = np.iinfo(dtype)
        small = [n for n in (-7, -2, -1, 0, 1, 2, 3, 7, 8, 64) if n >= limits.min]
        return np.array([limits.min, *small, limits.max], dtype)
    if dtype.kind == "c":
        return np.array([1, -2j, 0.5 + 0.25j, -1.5 - 3j], dtype)
    return np.array([-np.inf, -7, -2.5, -1, -0.0, 0, 0.1, 0.5, 1, 3, 3.5, np.inf, np.nan], dtype)


def assert_same(got: Any, expected: Any, ulps: int = 0) -> None:
    assert got.dtype == expected.dtype
    if expected.dtype.kind in "fc" and (ulps or expected.dtype.kind == "c"):
        info = np.finfo(expected.dtype)
        np.testing.assert_allclose(got, expected, rtol=(ulps or 8) * info.eps, atol=info.tiny)
    else:
        np.testing.assert_array_equal(got, expected)


def assert_as_numpy(function: Callable[..., Any], *arguments: Any, ulps: int = 0) -> None:
    with np.errstate(all="ignore"):
        expected = function(*arguments)
    with np.errstate(all="raise"):
        got = estrin.vectorize(function)(*arguments)
    pairs = zip(got, expected) if isinstance(expected, tuple) else [(got, expected)]
    for left, right in pairs:
        assert_same(np.asarray(left), np.asarray(right), ulps)


@pytest.mark.parametrize("name", UFUNCS)
def test_a_ufunc_on_each_type(name: str) -> None:
    ufunc = getattr(np, name)
    function = (lambda x: ufunc(x)) if ufunc.nin == 1 else (lambda x, y: ufunc(x, y))
    for dtype in SOME_DTYPES if name in APPROXIMATE else DTYPES:
        values = samples(dtype)
        if dtype.kind in "iu" and name in ("power", "reciprocal"):
            values = values[values > 0]
        second = samples(np.dtype("l")) if name == "ldexp" and dtype.kind == "f" else values
        arguments = [values, second[:, None]][: ufunc.nin]
        try:
            ufunc(*(np.empty(0, it.dtype) for it in arguments))
        except TypeError:
            with pytest.raises(estrin.CompileError, match="does not take"):
                estrin.vectorize(function)(*arguments)
        else:
            is_exact = name not in APPROXIMATE and (name, dtype.kind) != ("absolute", "c")
            assert_as_numpy(function, *arguments, ulps=0 if is_exact else 16)


def test_formulas_have_every_name_of_a_ufunc() -> None:
    for name, ufunc in vars(np).items():
        if isinstance(ufunc, np.ufunc) and ufunc.__name__ in UFUNCS:
            arguments = [np.array([1, 2, 6], np.int32), np.array([3, 1, 4], np.int32)][: ufunc.nin]
            with np.errstate(all="ignore"):
                expected = ufunc(*arguments)
            got = estrin.vectorize(f"{name}({', '.join('xy'[: ufunc.nin])})")(*arguments)
            assert_same(np.array(got), np.array(expected), ulps=16)


def test_zeros_keep_their_signs() -> None:
    def signs(x: Any, y: Any) -> Any:
        results: Any = (
            x // y,
            x % y,
            np.fmod(x, y),
            np.sign(x),
            np.heaviside(x, y),
            np.rint(x),
            x**0.5,
        )
        results += (np.nextafter(x, y), np.nextafter(np.nextafter(x, y), x))
        results += (*np.modf(x), np.frexp(x)[0], np.ldexp(x, -2000), np.round(x / 9, -1))
        return tuple(np.signbit(result) & (result == 0) for result in results)

    for dtype in map(np.dtype, "efd"):
        assert_as_numpy(signs, *np.meshgrid(samples(dtype), samples(dtype)))


@pytest.mark.parametrize("name", ["erf", "erfc", "expit", "ndtr", "exp10", "softplus"])
def test_a_scipy_function(name: str) -> None:
    for dtype in map(np.dtype, "befd"):
        values = np.array([-3, 0, 1, 2], dtype)
        assert_as_numpy(lambda x: getattr(scipy.special, name)(x), values, ulps=16)


@pytest.mark.parametrize("name", SPECIAL)
def test_a_scipy_function_at_its_special_values(name: str) -> None:
    ufunc = getattr(scipy.special, name)
    function = (lambda x: ufunc(x)) if ufunc.nin == 1 else (lambda x, y: ufunc(x, y))
    for dtype in map(np.dtype, "bfd"):
        values = samples(dtype) if dtype.kind == "f" else np.arange(-2, 4, dtype=dtype)
        assert_as_numpy(function, *[values, values[:, None]][: ufunc.nin], ulps=16)


@pytest.mark.parametrize("name", ["j0", "j1", "y0", "y1"])
def test_an_oscillating_bessel_function(name: str) -> None:
    ufunc = getattr(scipy.special, name)
    for dtype in map(np.dtype, "fd"):
        x, eps = samples(dtype), np.finfo(dtype).eps
        got = estrin.vectorize(lambda x: ufunc(x))(x)
        assert got.dtype == dtype
        # Near a zero the error is absolute, and so is SciPy's.
        np.testing.assert_allclose(got, ufunc(x), rtol=8 * eps, atol=2 * eps)
        # In a formula it has its limit at infinity, and its name is free for a variable.
        assert estrin.evaluate(f"{name}({name})", {name: np.array([np.inf], dtype)}) == 0


def test_the_real_branches_of_lambertw() -> None:
    x = np.array([-0.36, -0.1, -1e-9])
    for name, branch in ("lambertw", 0), ("lambertwm1", -1):
        got = estrin.evaluate(f"{name}(x)", {"x": x})
        assert_same(got, scipy.special.lambertw(x, branch, tol=1e-15).real, ulps=16)


def test_scipys_lambertw_stays_complex() -> None:
    def shifted(x: Any) -> Any:
        return scipy.special.lambertw(x - 1) + 1

    x = np.linspace(-2, 2, 100_001)
    assert_same(estrin.jit(shifted)(x), shifted(x))
    with pytest.raises(estrin.TraceError):
        estrin.vectorize(shifted)(x)


def test_wofz() -> None:
    for dtype in map(np.dtype, "bfdFD"):
        assert_as_numpy(lambda z: scipy.special.wofz(z), samples(dtype), ulps=64)


def test_voigt_profile_at_its_special_values() -> None:
    values = np.array([-np.inf, -0.5, -0.0, 0, 1, 4, np.inf, np.nan])
    grid = np.meshgrid(values, values, values)
    # In a tail, or with a negative width, both sides magnify the rounding of x / sigma.
    assert_as_numpy(lambda x, s, g: scipy.special.voigt_profile(x, s, g), *grid, ulps=1024)


def test_voigt_profile_is_within_its_bound() -> None:
    def assert_within_bound(x: Any, sigma: Any, gamma: Any, truth: Any) -> None:
        got = estrin.evaluate("voigt_profile(x, s, g)", {"x": x, "s": sigma, "g": gamma})
        assert got.dtype == x.dtype
        ulps = abs(got - truth) / np.spacing(truth.astype(x.dtype))
        assert (ulps <= 12 + np.where(abs(x) < 40 * sigma, 3 * (x / sigma) ** 2, 0)).all()

    # From mpmath, at 400 bits.
    known = [
        (0.3, 1.1, 0.7, 0.22768087929256617),
        (-9.0, 1.3, 1e-12, 1.2007982182812343e-11),
        (25.0, 0.9, 0.0, 1.2438960996539193e-168),
        (70.0, 0.3, 2.0, 0.0001298235701245638),
        (1.0, 1e-12, 0.5, 0.12732395447351627),
    ]
    assert_within_bound(*np.array(known).T)
    # SciPy's f64 is far finer than an f32.
    random = np.random.default_rng(0)
    exponents = random.uniform([-4, -3, -25], [8, 3, 8], (20_000, 3)).T
    arguments = np.exp2(exponents).astype(np.float32)
    truth = scipy.special.voigt_profile(*arguments.astype(np.float64))
    assert_within_bound(arguments[0], arguments[1], arguments[2], truth)


def test_small_factorials_are_exact() -> None:
    for dtype, count in (np.float32, 11), (np.float64, 18):
        got = estrin.evaluate("gamma(n + 1)", {"n": np.arange(count, dtype=dtype)})
        assert got.tolist() == [math.factorial(n) for n in range(count)]


def test_a_function_does_not_take_its_name_from_formulas() -> None:
    x = np.array([0.25, 0.5])
    for name in SPECIAL:
        assert_same(estrin.evaluate(f"2 * {name}", {name: x}), 2 * x)
        assert_same(estrin.vectorize(f"{name}(x) = 2 * x")(x), 2 * x)


@pytest.mark.parametrize("left", DTYPES, ids=str)
def test_promotion(left: np.dtype[Any]) -> None:
    for right in DTYPES:
        x, y = samples(left), samples(right)[:, None]
        assert_as_numpy(lambda x, y: (x + y, x == y), x, y)
        if left.kind != "c" and right.kind != "c":
            assert_as_numpy(lambda x, y: (x < y, np.copysign(x, y)), x, y)


def test_python_numbers_are_weak_and_numpy_scalars_are_not() -> None:
    numbers = [True, 3, 0.1, 2j, np.float64(0.1), np.int16(3), np.array(0.5, np.float32)]
    for dtype, number in itertools.product(SOME_DTYPES, numbers):
        x = samples(dtype)
        assert_as_numpy(lambda x, a: x + a, x, number)
        assert_as_numpy(lambda x, *, a=number: x + a, x)


X = np.linspace(-2, 2, 9, dtype=np.float32)


@pytest.mark.parametrize(
    "function",
    [
        lambda x, a: x * (a * a + 1),
        lambda x, a: x * np.sqrt(a),
        lambda x, a: x * np.where(x > 0, 1.0, 0.0),
        lambda x, a: np.where(x > 0, x, a),
        lambda x, a: (np.clip(x, -1, a), np.clip(x, None, 1), x.clip(min=0)),
        lambda x, a: (x * 4).astype(np.int8) // 3 + (x > 0).astype("u1"),
        lambda x, a: ((x + 1j).real, (x * 1j).imag, (x + 2j).conj(), np.real(x), np.imag(x)),
        lambda x, a: divmod(x, a) + np.divmod(a, x),
        lambda x, a: (x**2, x**0.5, x**-1, 2 ** np.rint(x), abs(-x), +x),
        lambda x, a: np.select([x < 0, x < 1], [x, 2 * x], a),
        lambda x, a: (np.zeros_like(x), np.ones_like(x, dtype=int), np.round(x), np.fix(x)),
        lambda x, a: np.polyval([2, -1, 0.5], x),
        lambda x, a: np.add(x, x, dtype=np.float64),
    ],
)
def test_an_idiom(function: Callable[..., Any]) -> None:
    assert_as_numpy(function, X, 0.3)


def test_a_python_integer_must_fit_what_it_meets() -> None:
    add, less = estrin.vectorize(lambda x, n: x + n), estrin.vectorize(lambda x, n: x < n)
    small = np.array([1], np.uint8)
    assert add(small, 254) == 255
    with pytest.raises(OverflowError, match="256 out of bounds for uint8"):
        add(small, 256)
    assert less(small, 256) and not less(small, -1) and less(small, 10**30)
    assert add(small.astype(np.uint64), 2**63) == 2**63 + 1
    assert add(np.array([1.0]), 10**50) == 1e50
