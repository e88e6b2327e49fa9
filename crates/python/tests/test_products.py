"""NumPy's products, which `jit` and `grad` take from one table."""

import itertools

import estrin
import numpy as np
import pytest
from grad_support import assert_close, differences
from jit_support import assert_agrees, count_kernels

RANDOM = np.random.default_rng(0)
SHAPES = [(), (1,), (3,), (2, 3), (3, 2), (2, 1, 3), (2, 3, 3)]


@pytest.mark.parametrize("product", [np.dot, np.inner, np.matmul, np.vdot, np.vecdot])
def test_grad_gives_numpys_value_or_its_error(product):
    for first, second in itertools.product(SHAPES, repeat=2):
        a, b = RANDOM.normal(size=first), RANDOM.normal(size=second) + 1j

        # Its derivative in `k` is the product itself.
        def scaled(k, a, b):
            return k * product(a * (1 + 0 * k) * 1j, b)

        try:
            expected = scaled(1.0, a, b)
        except ValueError:
            with pytest.raises(ValueError):
                estrin.jacobian(scaled)(1.0, a, b)
        else:
            assert_close(estrin.jacobian(scaled)(1.0, a, b), expected, 1e-14)


@pytest.mark.parametrize(
    "subscripts", ["ij,jk", "ij,kj->ki", "ij,ij->ji", "ji,jk,kj->", "bA,Ac", "ij->j", "ji"]
)
def test_grad_through_einsum(subscripts):
    others = RANDOM.normal(size=(subscripts.count(","), 3, 3))

    def f(p):
        return np.einsum(subscripts, p * p, *others)

    p = RANDOM.normal(size=(3, 3))
    assert_close(estrin.jacobian(f)(p), differences(f, p))


def test_small_integers_among_the_factors_do_not_wrap():
    n = np.full(3, 100, np.int8)
    assert estrin.grad(lambda p: np.einsum("i,i,i", n, n, p))(np.ones(3)).tolist() == [1e4] * 3
    n, x = np.full(5000, 100, np.int8), np.ones(5000)
    assert estrin.jit(lambda n, x: np.einsum("i,i,i", n, n, x * 2))(n, x) == 1e8


FUSED = [
    lambda m, v: np.inner(v * 2, v),
    lambda m, v: np.inner(m * 2, [1, 2, 3]) + v,
    lambda m, v: np.inner(v * 2, m.T),
    lambda m, v: np.vdot(m * 1j, m + 2),
    lambda m, v: np.vecdot(m + 1j, m) + v,
    lambda m, v: np.sqrt(np.einsum("ij,ij->i", m - 1, m - 1)),
    lambda m, v: np.einsum("ij,i,i->j", m, v + 1, v.astype(np.float32)),
    lambda m, v: np.einsum("ji,ij", m * m, m.T),
]


@pytest.mark.parametrize("number", range(len(FUSED)))
def test_jit_fuses_a_sum_of_products(number):
    m, v = RANDOM.uniform(size=(5000, 3)), RANDOM.uniform(size=5000)
    assert_agrees(FUSED[number], m, v)
    assert count_kernels(FUSED[number], m, v) == 1


LEFT_TO_NUMPY = [
    lambda m: np.inner(m.T * 2, m.T),
    lambda m: np.inner(2.0, m * 2),
    lambda m: np.vdot(m, m),
    lambda m: np.vdot(m * 1j, m.T + 2),
    lambda m: np.vdot(m > 0.5, m > 0.25),
    lambda m: np.vecdot(m * 2, m, axis=0),
    lambda m: np.einsum("ij,ij->ji", m * 2, m),
    lambda m: np.einsum("ij->ji", m * 2),
    lambda m: np.einsum("ij,ij", m * 2, m, optimize=True),
    lambda m: np.einsum("...j,...j", m * 2, m),
    lambda m: np.einsum(m * 2, [0, 1], m, [0, 1]),
]


@pytest.mark.parametrize("number", range(len(LEFT_TO_NUMPY)))
def test_jit_leaves_other_products_to_numpy(number):
    assert_agrees(LEFT_TO_NUMPY[number], RANDOM.uniform(size=(5000, 3)))


@pytest.mark.parametrize("product", [np.inner, np.vdot, np.vecdot])
def test_jit_does_not_broadcast_the_axis_that_is_summed(product):
    with pytest.raises(ValueError):
        estrin.jit(lambda x: product(x * 2, x[:1]))(np.ones(5000))
