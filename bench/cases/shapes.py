"""Elementwise functions of scalars, and of broadcast, strided, small and huge arrays."""

from typing import Any

import numpy as np

from bench.cases import Cases

N = 1 << 18


def discounted(x: Any, rate: Any, years: Any, sigma: Any) -> Any:
    return x * np.exp(-rate * years) + np.sqrt(years) * np.log(sigma)


def normal_density(x: Any, mean: Any, sigma: Any) -> Any:
    return np.exp(-0.5 * ((x - mean) / sigma) ** 2) / (sigma * np.sqrt(2 * np.pi))


def square_law(x: Any, exponent: Any) -> Any:
    return x**exponent


def separable(x: Any, y: Any) -> Any:
    return np.sin(x) * np.cos(y)


def great_circle(lat1: Any, lon1: Any, lat2: Any, lon2: Any) -> Any:
    return np.arcsin(
        np.sqrt(
            np.sin((lat2 - lat1) / 2) ** 2
            + np.cos(lat1) * np.cos(lat2) * np.sin((lon2 - lon1) / 2) ** 2
        )
    )


def channel_gains(pixels: Any, gains: Any) -> Any:
    return np.tanh(pixels * gains)


def row_decay(signal: Any, rate: Any) -> Any:
    return signal * np.exp(-rate)


def length_of_columns(x: Any, y: Any, z: Any) -> Any:
    return np.sqrt(x * x + y * y + z * z)


def symmetric_part(a: Any, b: Any) -> Any:
    return 0.5 * (a + b)


def clock(seconds: Any, period: Any) -> Any:
    return seconds // period + seconds % period


def counts_to_decibels(counts: Any, gain: Any) -> Any:
    return 10 * np.log10(counts * gain + 1)


def triad(a: Any, b: Any, c: Any) -> Any:
    return a + 3.0 * b - c


def short_sigmoid(x: Any, slope: Any) -> Any:
    return 1 / (1 + np.exp(-slope * x))


CASES: Cases = {
    discounted: lambda rng: (rng.uniform(1, 2, N), 0.05, 2.0, 0.3),
    normal_density: lambda rng: (rng.normal(size=N), 0.1, 1.3),
    square_law: lambda rng: (rng.uniform(1, 2, N), 2.0),
    separable: lambda rng: (rng.uniform(0, 6, (512, 1)), rng.uniform(0, 6, 512)),
    great_circle: lambda rng: (
        *rng.uniform(-0.7, 0.7, (2, 512, 1)),
        *rng.uniform(-0.7, 0.7, (2, 512)),
    ),
    channel_gains: lambda rng: (
        rng.random((512, 256, 3), np.float32),
        np.array([0.9, 1.0, 1.2], np.float32),
    ),
    row_decay: lambda rng: (rng.random((4096, 64)), rng.random((4096, 1))),
    length_of_columns: lambda rng: tuple(rng.random((N, 3)).T),
    symmetric_part: lambda rng: (a := rng.random((1024, 1024)), a.T),
    clock: lambda rng: (rng.integers(0, 10**9, N), 3600),
    counts_to_decibels: lambda rng: (rng.integers(0, 4096, N, np.uint16), np.float32(0.25)),
    triad: lambda rng: tuple(rng.random((3, 1 << 23))),
    short_sigmoid: lambda rng: (rng.normal(size=100), 1.5),
}
