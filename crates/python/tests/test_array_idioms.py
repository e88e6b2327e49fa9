"""`vectorize` on elementwise functions that are written with whole arrays in mind."""

import estrin
import numpy as np
import pytest

KNOTS = np.array([-1.0, 0.0, 0.5, 2.0])
LEVELS = np.array([3.0, 1.0, 4.0, 1.5])


def converts(x):
    return np.float32(np.asarray(x, dtype=float)) * np.atleast_1d(x)


def fills(x):
    y = np.empty(x.shape)
    mask = x > 0
    y[mask] = np.log(x[mask])
    y[~mask] = -x[~mask]
    return y


def places(x):
    y = np.zeros_like(x)
    np.place(y, x > 0, np.extract(x > 0, x) * 2)
    return y


def overwrites(x):
    x[x < 0] = 0
    np.sqrt(x, out=x, where=x > 0.25)
    return x


def checks(x):
    if np.any(x > 100):
        raise ValueError("too large")
    with np.errstate(divide="ignore"):
        return {"inverse": 1 / x, "both": [x + 1, x - 1]}


def broadcasts(x):
    x, y = np.broadcast_arrays(x, 2.0)
    return x * y


def pieces(x):
    return np.piecewise(x, [x < 0, x >= 0], [np.negative, lambda it: it * it])


def looks_up(x):
    return np.interp(x, KNOTS, LEVELS) + LEVELS[np.searchsorted(KNOTS, x)]


def same(x):
    return np.asarray(x)


def leaves(result):
    items = result.values() if isinstance(result, dict) else result
    return (
        [result]
        if isinstance(result, np.ndarray)
        else [it for item in items for it in leaves(item)]
    )


FUNCTIONS = [converts, fills, places, overwrites, checks, broadcasts, pieces, looks_up, same]


@pytest.mark.parametrize("shape", [(0,), (1,), (5,), (3, 1500)])
@pytest.mark.parametrize("function", FUNCTIONS)
def test_it_gives_what_the_function_gives_and_spares_the_input(function, shape):
    kernel, random = estrin.vectorize(function), np.random.default_rng(0)
    for _ in range(2):
        x = random.uniform(-1, 1, shape)
        before = x.copy()
        got, wanted = kernel(x), function(x.copy())
        assert type(got) is type(wanted)
        assert np.array_equal(x, before)
        for ours, theirs in zip(leaves(got), leaves(wanted), strict=True):
            assert type(ours) is np.ndarray
            assert ours.flags.writeable
            assert not np.shares_memory(ours, x)
            np.testing.assert_allclose(ours, theirs, rtol=1e-13, strict=True)


def test_a_check_is_made_in_every_call():
    kernel = estrin.vectorize(checks)
    kernel(np.ones(3))
    with pytest.raises(ValueError, match="too large"):
        kernel(np.array([1.0, 101.0, 1.0]))


def test_parameters_may_come_as_a_vector():
    def line(x, p):
        slope, offset = p
        return slope * np.asarray(x) + offset + p[0]

    assert estrin.vectorize(line)(np.arange(3.0), np.array([2.0, 1.0])).tolist() == [3, 5, 7]


def test_out_takes_the_result():
    x, out = np.array([-2.0, 1.0]), np.empty(2)
    assert estrin.vectorize(fills)(x, out=out) is out
    assert out.tolist() == [2, 0]


def swallows(x):
    try:
        return np.cumsum(np.asarray(x))
    except Exception:
        return x


@pytest.mark.parametrize(
    "function",
    [swallows, lambda x: np.asarray(x) - x.mean(), lambda x: np.any(x), lambda x: x[::-1] + x],
)
def test_what_is_not_elementwise_is_refused(function):
    with pytest.raises(estrin.TraceError):
        estrin.vectorize(function)(np.arange(4.0))


class Helpers:
    @staticmethod
    def scaled(x):
        return 2 * x if type(x) is np.ndarray else x


def test_a_helper_that_is_reached_by_an_attribute_sees_the_true_class():
    assert estrin.vectorize(lambda x: Helpers.scaled(x) + 1)(np.ones(2)).tolist() == [3, 3]


def test_a_comparison_of_numpys_scalars_is_one_of_its_booleans():
    def helper(k):
        return np.False_ is not (k > 0)

    def direct(x, k):
        return 2 * x if (k > 0) is np.True_ else x

    x = np.linspace(1, 2, 5)
    for function in direct, lambda x, k: 2 * x if helper(k) else x:
        kernel = estrin.vectorize(function)
        for k in np.float64(1), np.float64(-1), np.array(3.0):
            np.testing.assert_array_equal(kernel(x, k), function(x, k))
        with pytest.raises(estrin.TraceError, match=r"is np\.True_"):
            estrin.grad(lambda x, f=function: f(x, x.sum()).sum())(x)


def test_numpys_booleans_as_values_are_traced():
    def sign(x, other=None):
        return np.where(x > 0, np.True_, np.False_) * (x is not other)

    assert "cmpf" in estrin.vectorize(sign).mlir()
