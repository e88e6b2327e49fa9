"""Losses as people who fit models write them. The gradient in the first argument is wanted."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import special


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


def cases(count: int) -> dict[Callable[..., Any], tuple[Any, ...]]:
    """Each loss with its arguments, for so many data."""
    random = np.random.default_rng(0)
    noise = random.normal(size=count)
    return {
        damped_wave: (np.array([1.0, 0.3, 5.0, 0.1]), random.uniform(0, 10, count), noise),
        weibull: (np.array([1.4, 2.1]), 2 * random.weibull(1.5, count)),
        negative_binomial: (np.array([3.3, 0.4]), random.poisson(5, count).astype(float)),
        cross_entropy: (noise.astype(np.float32), (random.random(count) < 0.5).astype(np.float32)),
        rosenbrock: (random.random(count),),
        gaussian_mixture: (np.linspace(-2, 2, 6), noise[: count // 4]),
    }
