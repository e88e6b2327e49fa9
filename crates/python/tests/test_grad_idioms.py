"""Plain NumPy losses, whose gradients are held to differences."""

import math
import random

import estrin
import numpy as np
import pytest
from grad_support import assert_close, assert_differentiates, differences
from scipy import special

RANDOM = np.random.default_rng(0)
P, T = np.array([0.7, -0.4, 1.3, 0.2]), RANDOM.uniform(-1, 2, 12)
MATRIX, GROUPS = RANDOM.normal(size=(12, 4)), RANDOM.integers(0, 4, 12)


def unpacked(p, t):
    a, b, *rest = np.asarray(p, dtype=p.dtype)
    return a * np.exp(-b * t) * np.cos(rest[0] * t + rest[-1])


def masked(p, t):
    y = np.zeros(t.shape, p.dtype)
    y[t > 0] = np.sqrt(t[t > 0]) ** p[0]
    y[t < -0.5] += p[1]
    np.place(y, t > 1.8, p[2])
    return y


def huber(p, t):
    r = p[0] * t + p[1]
    near = np.abs(r) < 0.5
    return np.sum(r[near] ** 2) + np.mean(np.abs(r[~near])) + np.var(r[near]) / len(r[near])


def filled(p, t):
    out = np.empty((2, 3), p.dtype)
    out[0] = 1
    for at in range(3):
        out[1, at] = p[at] * out[0, at - 1]
    out[:, 1:] *= p[2:]
    out[[0, 1], [2, 0]] = p[:2] ** 2
    return out


def aliased(p, t):
    y = p * p
    tail, turned = y[1:], y[None].T
    tail += p[:3]
    y *= 2
    np.multiply(y, p, out=y, where=p > 0)
    return tail * turned[:3, 0]


def pairwise(p, t):
    gaps = np.subtract.outer(p, p)
    np.fill_diagonal(gaps, 1)
    return 1 / gaps**2


IDIOMS = [
    unpacked,
    masked,
    huber,
    filled,
    aliased,
    pairwise,
    lambda p, t: np.sqrt(np.mean((p[0] * t - p[1]) ** 2)) * np.log(np.sum(np.exp(p[2] * t))),
    lambda p, t: np.log(np.sum(np.exp(-0.5 * (t[:, None] - p) ** 2), axis=1)),
    lambda p, t: np.logaddexp(0, MATRIX @ p) + t.dot(MATRIX) @ p,
    lambda p, t: (np.outer(p, p) @ MATRIX.T @ MATRIX).trace() + np.inner(p, p) + np.vdot(p, p),
    lambda p, t: np.einsum("ij,j,i->j", MATRIX, p, t) + np.einsum("i,i", p, p),
    lambda p, t: np.tensordot(MATRIX, p, 1) + np.linalg.norm(p) + np.linalg.norm(p, 1),
    lambda p, t: np.linalg.norm(MATRIX * p, axis=1),
    lambda p, t: np.linalg.norm(MATRIX * p, np.inf, 1) + np.min(MATRIX * p, 1, initial=p[0] - 1),
    lambda p, t: p[GROUPS] * t + np.take(p, GROUPS[::-1]) + p[np.digitize(t, [0, 0.5, 1])],
    lambda p, t: (MATRIX * p)[np.arange(12), GROUPS] + (MATRIX * p)[t > 0].sum() + p[[0, 0]].sum(),
    lambda p, t: np.tile(p, 10)[::17] * np.repeat(p, 2)[3:6] * np.roll(p, 1)[1:],
    lambda p, t: np.diag(p) @ np.triu(np.outer(p, p)) + np.flip(p) + np.roll(p[None], -5, 1),
    lambda p, t: np.diff(p**2, 2) + np.average(p, weights=t[:4] ** 2) + np.trapezoid(p, t[:4]),
    lambda p, t: np.polyval(p, t) + np.polyval([1, 2], p[0]),
    lambda p, t: np.hstack([p, p[0] * t, 1]) * np.append(p, np.pad(p, (4, 5))),
    lambda p, t: np.column_stack([p, np.sin(p)]).swapaxes(0, 1).reshape(-1, 2).flatten(),
    lambda p, t: np.array([[p[0], 1], [p[1] * p[2], p[3]]]) @ [p[0], 2] + np.sum([p[0], p[1]]),
    lambda p, t: np.cumsum(p * t[:4]) * np.cumprod(p) + np.sort(p) * t[:4],
    lambda p, t: np.max(p) * p.min() + np.ptp(p) + np.std(p, ddof=1) + p.prod() + p[np.argmax(p)],
    lambda p, t: np.nanmean(np.log(p[0] * t)) + np.sum(p, where=p > 0) + np.add.reduce(p * p),
    lambda p, t: np.where(t > 0, np.sqrt(p[0] * t), p[1]) + np.clip(p[2] * t, 0, 1),
    lambda p, t: np.squeeze(np.expand_dims(p, 0)) * np.atleast_2d(p) + np.full_like(p, p[0]),
    lambda p, t: sum(p**2) + max(p[0], p[1]) + np.full(3, p[2]) * np.ones_like(t[:3]),
    lambda p, t: np.abs(np.exp(1j * p[0] * t) + p[1]) ** 2 + np.angle(p[2] + 1j * t),
    lambda p, t: p[0] * np.sort(t) + np.unique(t)[0] * p[1] + np.median(t[t > 0]) * t.flat[1],
]

# These do not take long doubles.
IN_DOUBLES = [
    lambda p, t: np.interp(t, np.linspace(-2, 3, 4), p) + np.interp(p[0], np.sort(t), t),
    lambda p, t: np.bincount(GROUPS, p[0] * t) * p,
    lambda p, t: special.logsumexp(MATRIX * p, axis=1) + special.logsumexp(p),
    lambda p, t: special.logsumexp(np.outer(t, p), 1, b=p * p) + math.prod(p) + np.vecdot(p, p),
    lambda p, t: np.linspace(p[0], p[1], 4) * np.broadcast_arrays(p, t[:, None])[0],
    lambda p, t: special.voigt_profile(9 * t, p[0], p[3]) + special.gammainc(3, p[2] * t * t),
    lambda p, t: special.softmax(p) + special.log_softmax(MATRIX * p, axis=-1),
    lambda p, t: special.log_ndtr(p[0] * t) + special.xlogy(t * t, p[2]) + special.airy(t)[0],
    lambda p, t: special.gammaln(t * t + p[2]) + special.polygamma(1, 2 + p[0]) * special.i0(p[1]),
    lambda p, t: math.log(p[0], 2) * float(p[1]) + np.float64(p[2]) * p[3].item() ** 2,
    lambda p, t: np.asarray(list(p), dtype=float) * math.sqrt(t[0] ** 2),
]


@pytest.mark.parametrize("number", range(len(IDIOMS) + len(IN_DOUBLES)))
def test_an_idiom(number):
    idiom = [*IDIOMS, *IN_DOUBLES][number]
    dtype = np.float64 if idiom in IN_DOUBLES else np.longdouble
    assert_differentiates(lambda p, t: np.sum(np.sin(idiom(p, t))), P, T, dtype=dtype)
    assert_close(estrin.jacobian(idiom)(P, T), differences(idiom, P, T, dtype=dtype), 1e-7)


AT_THE_EDGES = [
    lambda p: np.ascontiguousarray(p[0]),
    lambda p: np.asfortranarray(p[0]),
    lambda p: np.squeeze(p[0], -1),
    lambda p: np.take(p[0], [0, 0], 0),
    lambda p: np.cumsum(p[0], -1) * np.cumprod(p[1], 0),
    lambda p: np.logaddexp.reduce(p[0], keepdims=True),
    lambda p: special.logsumexp(p[0], keepdims=True),
    lambda p: special.logsumexp(p[0], 0, b=p[2]),
    lambda p: np.logaddexp(p[0], special.logsumexp(p[:0])),
    lambda p: np.logaddexp(p, np.logaddexp.reduce(p[:0, None] * p)),
]


@pytest.mark.parametrize("number", range(len(AT_THE_EDGES)))
def test_scalars_and_empty_arrays_give_numpys_shapes(number):
    idiom = AT_THE_EDGES[number]
    assert_close(estrin.jacobian(idiom)(P), differences(idiom, P, dtype=np.float64), 1e-7)


def test_a_weak_weight_and_a_forbidden_cast_are_as_in_numpy():
    value, _ = estrin.value_and_grad(lambda p: special.logsumexp(p, b=2.0))(P.astype(np.float32))
    assert value.dtype == np.float32
    with pytest.raises(TypeError, match="Cannot cast"):
        estrin.grad(lambda p: np.concatenate([p, p], dtype=int).sum() * p[0])(P)


STEPS = [
    "np.sin(A) * B.mean()",
    "np.tanh(A) + A * A.max() / 4",
    "np.where(A > 0, np.log1p(A), A)",
    "np.sqrt(1 + np.sum(A * A, axis=-1, keepdims=True)) + A",
    "A[..., 1:] * A[..., :-1] if A.shape[-1] > 1 else A",
    "np.concatenate([A, np.cos(A)], axis=0)[::-2]",
    "np.stack([A, A * B.ravel()[0]], axis=-1).sum(0)",
    "A.T[..., None] * B.ravel()[:2]",
    "np.tanh(A.reshape(A.shape[0], -1) @ A.reshape(A.shape[0], -1).T)",
    "A[np.arange(5) % len(A)]",
    "A + np.sum(B[B > 0] ** 2) / 9",
    "A * 2 if B.sum() > 0 else A / (1 + A * A)",
]


@pytest.mark.parametrize("seed", range(25))
def test_a_random_program(seed):
    chooser, lines = random.Random(seed), ["def loss(v0, v1):", "v2 = v0 * v1"]
    for at in range(3, chooser.randint(5, 8)):
        step = chooser.choice(STEPS).replace("A", f"v{at - 1}")
        lines.append(f"v{at} = {step.replace('B', f'v{chooser.randrange(at)}')}")
    scope = {"np": np}
    exec("\n    ".join([*lines, f"return np.sum(np.sin(v{at}))"]), scope)
    shapes = chooser.choice([((5,), (5,)), ((3,), (11, 1)), ((2, 9), (9,)), ((1,), (3, 4))])
    x, y = (np.random.default_rng(seed).uniform(-1, 1, it) for it in shapes)
    assert_differentiates(scope["loss"], x, y)


def test_large_arrays_give_the_same_gradient_on_any_threads():
    x, groups = np.linspace(0, 1, 100_001), np.arange(100_001) % 7

    def loss(x, levels):
        return np.sqrt(np.sum((np.exp(x[2:] - x[:-2]) - levels[groups[2:]]) ** 2))

    slope, levels = estrin.grad(loss, (0, 1)), np.arange(7.0)
    rises = np.exp(x[2:] - x[:-2])
    shares = (rises - levels[groups[2:]]) / loss(x, levels)
    earlier = estrin.set_num_threads(1)
    try:
        alone = slope(x, levels)
        estrin.set_num_threads(3)
        assert all(map(np.array_equal, alone, slope(x, levels)))
    finally:
        estrin.set_num_threads(earlier)
    assert_close(alone[0], np.pad(shares * rises, (2, 0)) - np.pad(shares * rises, (0, 2)), 1e-15)
    assert_close(alone[1], -np.bincount(groups[2:], shares), 1e-12)
