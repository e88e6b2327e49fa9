"""Errors, which decide a peer's class and whether estrin's time counts."""

import ctypes
from typing import Any

import numpy as np

from bench.peers.arrays import DTYPES, Array, aligned
from bench.peers.kernels import Kernel, support
from bench.programs import Program

SAMPLES = 1 << 16
# Each tier's bound in ULPs, with room for the reference's own error.
BOUNDS = {"correct": 0.5 + 1e-7, "precise": 1.01, "fast": 3.51}


def require(is_right: object, what: str) -> None:
    if not is_right:
        raise ValueError(f"{what} gives wrong results")


def ufunc(op: str) -> Kernel | None:
    name = "power" if op == "powf" else f"arc{op[1:]}" if op.startswith("a") else op
    return getattr(np, name, None)


def hard_inputs(program: Program) -> list[Array]:
    """Any bit pattern, the everyday range, every scale, thresholds and special values."""
    random, part = np.random.default_rng(0), SAMPLES // 5
    dtype = np.dtype(DTYPES[program.results[0]])
    info, bits = np.finfo(dtype), np.dtype(f"u{dtype.itemsize}")
    special = np.array([0, 0.5, 1, 2, 3, info.smallest_subnormal, info.tiny, info.max, np.inf])
    limits = np.array([info.maxexp, info.minexp, info.minexp - info.nmant, info.maxexp + 1])
    quadrants = np.pi / 2 * np.floor(2 ** random.uniform(0, 40, 64))
    marks = np.concatenate([[0.5, 1, 2], limits, limits * np.log(2), quadrants])
    columns = []
    for low, high in program.ranges:
        signs = random.choice([-1.0, 1.0], part)
        near = (random.choice(marks, part) * signs).astype(dtype).view(bits)
        pieces = [
            random.integers(0, 1 << info.bits, part, bits).view(dtype),
            random.uniform(low, high, part),
            random.uniform(-1.1 * info.maxexp, 1.1 * info.maxexp, part),
            signs * 2 ** random.uniform(-30, 30, part),
            (near + random.integers(-500, 500, part).astype(bits)).view(dtype),
        ]
        columns.append(np.concatenate(pieces, dtype=dtype))
    if program.op == "powf":
        # Exponents that carry the result across its whole range; whole ones for negative bases.
        base = columns[0].astype(float)
        exponent = random.uniform(-1.2, 1.05, len(base)) * info.maxexp / np.log2(np.abs(base))
        columns[1][::2] = np.where(base < 0, np.rint(exponent), exponent)[::2]
    grid = np.meshgrid(*[np.concatenate([special, -special]).astype(dtype)] * len(columns))
    # Adding 0 takes out -0 and signalling NaNs, which should put no peer out of its class.
    return [aligned(np.resize(np.append(*pair), SAMPLES) + 0) for pair in zip(grid, columns)]


def reference(op: str, inputs: list[Array]) -> Array:
    """The C library's result, with at least 11 more bits."""
    long = inputs[0].dtype == np.float64
    wide = [array.astype(np.longdouble if long else np.float64) for array in inputs]
    if op == "rsqrt":
        return np.asarray(1 / np.sqrt(wide[0]))
    if len(wide) == 2:
        return np.asarray((np.power if op == "powf" else np.arctan2)(*wide))
    apply = support().apply_long if long else support().apply_double
    function = ctypes.CDLL("libm.so.6")[op + "l" * long]
    apply(function, ctypes.c_void_p(wide[0].ctypes.data), ctypes.c_size_t(len(wide[0])))
    return wide[0]


def worst_ulps(got: Array, want: Array) -> float:
    """A wrong NaN or infinity is an infinite error."""
    info, wide = np.finfo(got.dtype), got.astype(want.dtype)
    exponent = np.clip(np.frexp(want)[1] - 1, info.minexp, info.maxexp - 1)
    exponent[want == 0] = info.minexp
    # Infinity stands one step above the largest finite value.
    top = np.ldexp(want.dtype.type(1), info.maxexp)
    distance = np.abs(np.clip(wide, -top, top) - np.clip(want, -top, top))
    error = np.ldexp(distance, info.nmant - exponent)
    error[(np.isinf(want) & (wide != want)) | (np.isnan(want) != np.isnan(wide))] = np.inf
    error[np.isnan(want) & np.isnan(wide)] = 0
    return float(error.max())


def agrees(got: Array, want: Array) -> bool:
    """Within rounding noise of the largest result. Formulas cancel, so no pointwise bound holds."""
    if got.dtype.kind == "i":
        return np.array_equal(got, want)
    most, nearly_all = np.quantile(np.abs(got - want) / np.abs(want).max(), [0.99, 0.9999])
    epsilon = np.finfo(got.dtype).eps
    return bool(most <= 64 * epsilon and nearly_all <= np.sqrt(epsilon))


def same(got: Any, want: Any) -> bool:
    """Of two calls' results: the same classes, units, types and shapes, and values within noise."""
    if type(got) is not type(want):
        return False
    if isinstance(want, dict):
        return same(list(got.items()), list(want.items()))
    if isinstance(want, tuple | list):
        return len(got) == len(want) and all(map(same, got, want))
    if hasattr(want, "units"):
        return got.units == want.units and same(got.magnitude, want.magnitude)
    got, want = np.asarray(got), np.asarray(want)
    if (got.dtype, got.shape) != (want.dtype, want.shape):
        return False
    if want.dtype.kind not in "fc":
        return np.array_equal(got, want)
    noise = 1000 * np.finfo(want.dtype).eps
    largest = np.abs(want).max(where=np.isfinite(want), initial=0)
    return np.allclose(got, want, rtol=noise, atol=noise * largest, equal_nan=True)
