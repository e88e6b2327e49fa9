"""Losses as people who fit models write them. The gradient in the first argument is wanted."""

from typing import Any

import numpy as np
from scipy import special

from bench.cases import Cases

N = 1 << 17


def damped_wave(p: Any, t: Any, y: Any) -> Any:
    height, rate, frequency, phase = p[0], p[1], p[2], p[3]
    return np.sum((height * np.exp(-rate * t) * np.cos(frequency * t + phase) - y) ** 2)


def weibull(p: Any, lifetimes: Any) -> Any:
    shape, scale = p[0], p[1]
    scaled = lifetimes / scale
    return -np.sum(np.log(shape / scale) + (shape - 1) * np.log(scaled) - scaled**shape)


def negative_binomial(p: Any, counts: Any) -> Any:
    size, chance = p[0], p[1]
    ways = special.gammaln(counts + size) - special.gammaln(size)
    return -np.sum(ways + size * np.log(chance) + counts * np.log1p(-chance))


def cross_entropy(logits: Any, labels: Any) -> Any:
    return np.mean(np.logaddexp(0, logits) - labels * logits)


def rosenbrock(x: Any) -> Any:
    earlier, later = x[:-1], x[1:]
    return np.sum(100 * (later - earlier**2) ** 2 + (1 - earlier) ** 2)


def gaussian_mixture(means: Any, x: Any) -> Any:
    densities = np.exp(-0.5 * (x[:, None] - means) ** 2)
    return -np.sum(np.log(np.sum(densities, axis=1)))


CASES: Cases = {
    damped_wave: lambda rng: (
        np.array([1, 0.3, 5, 0.1]),
        rng.uniform(0, 10, N),
        rng.normal(size=N),
    ),
    weibull: lambda rng: (np.array([1.4, 2.1]), 2 * rng.weibull(1.5, N)),
    negative_binomial: lambda rng: (np.array([3.3, 0.4]), rng.poisson(5, N).astype(float)),
    cross_entropy: lambda rng: (
        rng.standard_normal(N, np.float32),
        rng.random(N, np.float32).round(),
    ),
    rosenbrock: lambda rng: (rng.random(N),),
    gaussian_mixture: lambda rng: (np.linspace(-2, 2, 6), rng.normal(size=N // 4)),
}
