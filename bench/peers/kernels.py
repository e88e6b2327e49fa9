"""Calls and times a kernel, which takes its inputs and then its outputs."""

import ctypes
import functools
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from bench.peers import timing
from bench.peers.arrays import Array, outputs_for
from bench.programs import Program
from bench.tools import ESTRIN, run, scratch

# A `NAME_map` from a shared library, or a Python function.
Kernel = Callable[..., Any]


def link(*inputs: str | Path) -> ctypes.CDLL:
    library = scratch(".so")
    run("clang-22", "-shared", "-fPIC", "-fuse-ld=lld", "-Wl,-z,defs", *inputs, "-o", library)
    return ctypes.CDLL(str(library))


@functools.cache
def support() -> ctypes.CDLL:
    library = link("-O2", Path(__file__).with_name("support.c"))
    library.seconds_per_call.restype = ctypes.c_double
    return library


def compiled(program: Program, tier: str, *flags: str) -> Kernel:
    """estrin's `NAME_map`, for this machine."""
    library = scratch(".so")
    run(ESTRIN, "compile", "-", "--accuracy", tier, *flags, "-o", library, stdin=program.text)
    return ctypes.CDLL(str(library))[f"{program.name}_map"]


def maps(program: Program, libraries: Mapping[str, ctypes.CDLL]) -> dict[str, Kernel]:
    """The program's kernel from each library that has one."""
    symbol = f"{program.name}_map"
    return {label: it[symbol] for label, it in libraries.items() if hasattr(it, symbol)}


def timer(kernel: Kernel, arrays: list[Array]) -> timing.Timer:
    """A native kernel is timed from C, so that Python's call is left out."""
    if not hasattr(kernel, "argtypes"):
        return timing.timer(functools.partial(kernel, *arrays))
    pointers = (ctypes.c_void_p * len(arrays))(*(array.ctypes.data for array in arrays))
    count = ctypes.c_size_t(len(arrays[0]))
    return lambda calls: support().seconds_per_call(kernel, pointers, count, ctypes.c_size_t(calls))


def results(kernel: Kernel, program: Program, inputs: list[Array]) -> list[Array]:
    outputs = outputs_for(program, len(inputs[0]))
    timer(kernel, inputs + outputs)(1)
    return outputs


def race(kernels: dict[str, Kernel], program: Program, inputs: list[Array]) -> dict[str, float]:
    """The least nanoseconds per element of each, all on the same arrays."""
    count = len(inputs[0])
    arrays = inputs + outputs_for(program, count)
    return timing.race({label: timer(it, arrays) for label, it in kernels.items()}, 1e9 / count)
