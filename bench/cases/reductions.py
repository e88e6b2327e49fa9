"""Functions that reduce, slice or look up."""

from typing import Any

import numpy as np

from bench.cases import Cases

N = 1 << 18
KNOTS = np.sort(np.random.default_rng(0).uniform(0, 10, 64))
LEVELS = np.cos(KNOTS)


def squared_error(x: Any, y: Any) -> Any:
    return np.mean((x - y) ** 2)


def student_log_likelihood(x: Any, centre: Any, scale: Any) -> Any:
    return -np.sum(2.5 * np.log1p(((x - centre) / scale) ** 2 / 4) + np.log(scale))


def softmax_rows(x: Any) -> Any:
    e = np.exp(x - x.max(axis=1, keepdims=True))
    return e / e.sum(axis=1, keepdims=True)


def logsumexp_short_rows(x: Any) -> Any:
    top = x.max(axis=-1)
    return top + np.log(np.exp(x - top[:, None]).sum(axis=-1))


def layer_norm(x: Any, gain: Any) -> Any:
    centred = x - x.mean(axis=-1, keepdims=True)
    return gain * centred / np.sqrt((centred**2).mean(axis=-1, keepdims=True) + 1e-5)


def column_entropy(p: Any) -> Any:
    return -(p * np.log(p)).sum(axis=0)


def kernel_density(grid: Any, data: Any, width: Any) -> Any:
    return np.exp(-0.5 * ((grid[:, None] - data[None, :]) / width) ** 2).sum(axis=1)


def potential(points: Any) -> Any:
    offsets = points[:, None, :] - points[None, :, :]
    return (1 / np.sqrt((offsets**2).sum(axis=-1) + 0.01)).sum(axis=1)


def outliers(x: Any, y: Any) -> Any:
    gap = np.abs(x - y)
    return gap.max(), np.count_nonzero(gap > 0.5)


def lightness(rgb: Any) -> Any:
    linear = np.where(rgb <= 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)
    return np.cbrt(0.2126 * linear[..., 0] + 0.7152 * linear[..., 1] + 0.0722 * linear[..., 2])


def diffusion_step(u: Any) -> Any:
    return u[1:-1, 1:-1] + 0.1 * (
        u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2] - 4 * u[1:-1, 1:-1]
    )


def calibrated(x: Any) -> Any:
    return np.exp(np.interp(x, KNOTS, LEVELS))


CASES: Cases = {
    squared_error: lambda rng: tuple(rng.random((2, N))),
    student_log_likelihood: lambda rng: (rng.normal(size=N), 0.1, 1.3),
    softmax_rows: lambda rng: (rng.standard_normal((512, 1000), np.float32),),
    logsumexp_short_rows: lambda rng: (rng.normal(size=(1 << 16, 5)),),
    layer_norm: lambda rng: (
        rng.standard_normal((512, 768), np.float32),
        rng.random(768, np.float32),
    ),
    column_entropy: lambda rng: (rng.uniform(0.01, 1, (2048, 128)),),
    kernel_density: lambda rng: (np.linspace(-4, 4, 500), rng.normal(size=2000), 0.3),
    potential: lambda rng: (rng.random((600, 3)),),
    outliers: lambda rng: tuple(rng.random((2, N))),
    lightness: lambda rng: (rng.random((512, 256, 3), np.float32),),
    diffusion_step: lambda rng: (rng.random((512, 512)),),
    calibrated: lambda rng: (rng.uniform(0, 10, N),),
}
