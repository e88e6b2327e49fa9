"""Derivatives beside differences of the plain function."""

import estrin
import numpy as np

WIDE = np.finfo(np.longdouble).eps < 1e-18


def differences(function, x, *others, dtype=np.longdouble):
    """The Jacobian by a rule of the fourth order, with the function run in `dtype`."""
    x = np.asarray(x, dtype)
    step = dtype(2.0 ** (-14 if WIDE and dtype is np.longdouble else -10))

    def column(index):
        def at(steps):
            moved = x.copy()
            moved[index] += steps * step
            with np.errstate(all="ignore"):
                return np.asarray(function(moved[()], *(np.copy(it) for it in others)))

        return (8 * (at(1) - at(-1)) - (at(2) - at(-2))) / (12 * step)

    columns = np.stack([column(it) for it in np.ndindex(x.shape)], -1)
    return columns.reshape(columns.shape[:-1] + x.shape).astype(float)


def assert_close(got, expected, tolerance=1e-9):
    assert np.shape(got) == np.shape(expected)
    scale = np.abs(expected).max(initial=1)
    np.testing.assert_allclose(got, expected, rtol=0, atol=tolerance * scale, equal_nan=False)


def assert_differentiates(function, x, *others, dtype=np.longdouble):
    """The value and the gradient, by a trace and then by the plan that it left."""
    with np.errstate(all="ignore"):
        value = function(np.copy(x)[()], *(np.copy(it) for it in others))
    expected, both = differences(function, x, *others, dtype=dtype), estrin.value_and_grad(function)
    for _ in range(2):
        got, gradient = both(x, *others)
        assert_close(got, value, 1e-13)
        assert_close(gradient, expected)
