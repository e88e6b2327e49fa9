"""Calls and times a kernel, which takes its inputs and then its outputs."""

import ctypes
import functools
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from bench.peers.arrays import Array, outputs_for
from bench.programs import Program, module
from bench.tools import ESTRIN, run, scratch

TIERS = ("precise", "fast")
ROUNDS = 15
SECONDS_PER_RUN = 0.001

# A `NAME_map` from a shared library, or a Python function.
Kernel = Callable[..., Any]


def link(*inputs: str | Path) -> ctypes.CDLL:
    library = scratch(".so")
    run("clang-22", "-shared", "-fPIC", "-fuse-ld=lld", "-Wl,-z,defs", *inputs, "-o", library)
    return ctypes.CDLL(str(library))


@functools.cache
def support() -> ctypes.CDLL:
    library = link("-O2", Path(__file__).with_name("support.c"))
    library.seconds_per_call.restype = library.gigahertz.restype = ctypes.c_double
    return library


def estrin_builds(programs: list[Program]) -> dict[str, ctypes.CDLL]:
    """Each tier, without and with `--reproducible`."""

    def build(*flags: str) -> ctypes.CDLL:
        built = scratch(".o")
        run(ESTRIN, "compile", "-", "--accuracy", *flags, "-o", built, stdin=module(programs))
        return link("-nostdlib", built)

    builds = {tier: build(tier) for tier in TIERS}
    return builds | {f"{tier} reproducible": build(tier, "--reproducible") for tier in TIERS}


def maps(program: Program, libraries: Mapping[str, ctypes.CDLL]) -> dict[str, Kernel]:
    """The program's kernel from each library that has one."""
    symbol = f"{program.name}_map"
    return {label: it[symbol] for label, it in libraries.items() if hasattr(it, symbol)}


def nanoseconds(kernel: Kernel, arrays: list[Array], calls: int = 1) -> float:
    """Per element. A native kernel is timed from C, so that Python's call is left out."""
    count = len(arrays[0])
    if hasattr(kernel, "argtypes"):
        pointers = (ctypes.c_void_p * len(arrays))(*(array.ctypes.data for array in arrays))
        sizes = map(ctypes.c_size_t, (count, calls))
        return 1e9 * float(support().seconds_per_call(kernel, pointers, *sizes)) / count
    start = time.perf_counter()
    for _ in range(calls):
        kernel(*arrays)
    return 1e9 * (time.perf_counter() - start) / calls / count


def results(kernel: Kernel, program: Program, inputs: list[Array]) -> list[Array]:
    outputs = outputs_for(program, len(inputs[0]))
    nanoseconds(kernel, inputs + outputs)
    return outputs


def race(kernels: dict[str, Kernel], program: Program, inputs: list[Array]) -> dict[str, float]:
    """The least time of each, taking turns on the same arrays so that all meet the same noise."""
    count = len(inputs[0])
    arrays = inputs + outputs_for(program, count)
    best = {label: nanoseconds(kernel, arrays) for label, kernel in kernels.items()}
    for _ in range(ROUNDS):
        for label, kernel in kernels.items():
            calls = max(1, int(1e9 * SECONDS_PER_RUN / count / best[label]))
            best[label] = min(best[label], nanoseconds(kernel, arrays, calls))
    return best
