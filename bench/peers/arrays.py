"""Arrays for a program's arguments and results."""

from typing import Any

import numpy as np

from bench.programs import Program

Array = np.ndarray[Any, Any]
DTYPES = {
    "i32": "int32",
    "f32": "float32",
    "f64": "float64",
    "complex<f32>": "complex64",
    "complex<f64>": "complex128",
}


def aligned(values: Array) -> Array:
    """A copy on a cache line, so that no timing depends on the allocator's luck."""
    raw = np.empty(values.nbytes + 64, np.uint8)
    start = -raw.ctypes.data % 64
    copy: Array = raw[start : start + values.nbytes].view(values.dtype)
    copy[:] = values
    return copy


def everyday_inputs(program: Program, count: int) -> list[Array]:
    random, inputs = np.random.default_rng(0), []
    for kind, (low, high) in zip(program.arguments.values(), program.ranges):
        real, imaginary = random.uniform(low, high, (2, count))
        values = real + 1j * imaginary if "complex" in kind else real
        inputs.append(aligned(values.astype(DTYPES[kind])))
    return inputs


def outputs_for(program: Program, count: int) -> list[Array]:
    return [aligned(np.zeros(count, DTYPES[kind])) for kind in program.results]
