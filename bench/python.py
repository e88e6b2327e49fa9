"""The Python package beside NumPy, numexpr, numba and JAX, on the formulas in `workloads/`.

`scripts/bench-python` installs them all and runs this. Name sections to run only those.
"""

import ctypes
import itertools
import math
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import estrin
import numpy as np

from bench import programs
from bench.peers.arrays import DTYPES, everyday_inputs
from bench.programs import Program

GELU = "0.5*x*(1+erf(x/sqrt(2)))"


def workloads() -> list[Program]:
    return [workload for workload in programs.workloads() if workload.formula]


def with_head(workload: Program) -> str:
    typed = (f"{name}: {DTYPES[kind]}" for name, kind in workload.arguments.items())
    return f"f({', '.join(typed)}) = {workload.formula}"


def as_function(workload: Program, library: Any, special: Any) -> Any:
    scope = vars(library) | {"erf": special.erf, "erfc": special.erfc}
    return eval(f"lambda {', '.join(workload.arguments)}: {workload.formula}", scope)


def makers(workload: Program) -> dict[str, Callable[[], Callable[..., Any]]]:
    """For each tool, what makes a function of the formula anew, with no cache to help it."""
    import jax
    import numba
    import numexpr
    import scipy.special

    jax.config.update("jax_enable_x64", True)
    numexpr.set_num_threads(1)

    def with_jax() -> Callable[..., Any]:
        jitted = jax.jit(as_function(workload, jax.numpy, jax.lax))
        return lambda *arrays: jax.block_until_ready(jitted(*arrays))

    def with_numexpr() -> Callable[..., Any]:
        numexpr.necompiler._numexpr_cache.c = numexpr.utils.CacheDict(256)
        return lambda *arrays: numexpr.evaluate(
            workload.formula, dict(zip(workload.arguments, arrays))
        )

    return {
        "estrin": lambda: estrin.vectorize(with_head(workload)),
        "NumPy": lambda: as_function(workload, np, scipy.special),
        "numexpr": with_numexpr,
        "numba": lambda: numba.vectorize(as_function(workload, np, math)),
        "JAX": with_jax,
    }


def able(workload: Program) -> dict[str, Callable[[], Callable[..., Any]]]:
    """The tools that can express the formula. This also takes each one's start-up cost away."""
    tools = makers(workload)
    for tool, make in list(tools.items()):
        try:
            make()(*everyday_inputs(workload, 8))
        except Exception:
            if tool == "estrin":
                raise
            del tools[tool]
    return tools


def seconds(call: Callable[[], Any], repeats: int = 1) -> float:
    start = time.perf_counter()
    for _ in itertools.repeat(None, repeats):
        call()
    return (time.perf_counter() - start) / repeats


def race(calls: Mapping[str, Callable[[], Any]], rounds: int, repeats: int = 1) -> dict[str, float]:
    """The least time of each, taking turns so that all meet the same noise."""
    times = [[seconds(call, repeats) for call in calls.values()] for _ in range(rounds)]
    return dict(zip(calls, map(min, zip(*times))))


def table(title: str, rows: dict[str, dict[str, float]], scale: float) -> None:
    fullest = max(rows.values(), key=len)
    columns = list(fullest)
    print(f"\n| {title} | {' | '.join(columns)} |\n|{' --- |' * (len(columns) + 1)}")
    for name, row in rows.items():
        cells = [f"{row[it] * scale:.3g}" if it in row else "-" for it in columns]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


def ratios(rows: dict[str, dict[str, float]], over: str, under: str) -> list[float]:
    return [row[over] / row[under] for row in rows.values() if over in row]


def first_result() -> None:
    def start(make: Callable[[], Callable[..., Any]], inputs: list[Any]) -> float:
        return statistics.median(seconds(lambda: make()(*inputs)) for _ in range(5))

    rows = {
        it.name: {tool: start(make, everyday_inputs(it, 8)) for tool, make in able(it).items()}
        for it in workloads()
    }
    table("Formula to first result, ms", rows, 1e3)
    print(f"\nMedian: {statistics.median(row['estrin'] for row in rows.values()) * 1e3:.2f} ms.")
    for peer in ("numba", "JAX"):
        sooner = ratios(rows, peer, "estrin")
        print(
            f"{statistics.median(sooner):.0f} times sooner than {peer}, at least {min(sooner):.0f}."
        )


def small_calls() -> None:
    rows = {}
    for workload in workloads():
        inputs = everyday_inputs(workload, 8)
        calls = {tool: partial(make(), *inputs) for tool, make in able(workload).items()}
        # NumPy's own machinery is slower for two results than for one.
        real, is_pair = inputs[0].real.copy(), isinstance(calls["estrin"](), tuple)
        calls["built-in"] = partial(np.modf, real) if is_pair else partial(np.add, real, real)
        rows[workload.name] = race(calls, rounds=20, repeats=200)
    table("A call on 8 elements, µs", rows, 1e6)
    slower = ratios(rows, "estrin", "built-in")
    print(f"\n{statistics.median(slower):.1f} times the built-in, at most {max(slower):.1f}.")
    print("The built-in ufunc is `np.add`, or `np.modf` beside a kernel with two results.")


def bare_map(workload: Program, arrays: Sequence[Any], folder: str) -> Callable[[], None]:
    stem = f"{folder}/{workload.name}"
    compile_command = [sys.executable, "-m", "estrin", "compile", "-e", with_head(workload)]
    subprocess.run([*compile_command, "-o", f"{stem}.o"], check=True)
    subprocess.run(["cc", "-shared", f"{stem}.o", "-o", f"{stem}.so"], check=True)
    pointers = (ctypes.c_void_p * len(arrays))(*(array.ctypes.data for array in arrays))
    return partial(ctypes.CDLL(f"{stem}.so").f_map, pointers, ctypes.c_size_t(len(arrays[0])))


def large_calls() -> None:
    rows, count = {}, 10**6
    estrin.set_num_threads(1)
    with tempfile.TemporaryDirectory() as folder:
        for workload in workloads():
            inputs, kernel = everyday_inputs(workload, count), estrin.vectorize(with_head(workload))
            out = kernel(*inputs)
            out = out if isinstance(out, tuple) else (out,)
            calls: dict[str, Callable[[], Any]] = {
                "f_map": bare_map(workload, [*inputs, *out], folder),
                "estrin, out=": partial(kernel, *inputs, out=out),
            }
            calls |= {tool: partial(make(), *inputs) for tool, make in able(workload).items()}
            rows[workload.name] = race(calls, rounds=7)
    table("10^6 elements, ns each", rows, 1e9 / count)
    print("\nJAX may use every core; the others use one.")
    for tool in ("estrin, out=", "estrin"):
        slower = ratios(rows, tool, "f_map")
        print(f"{tool}: {statistics.median(slower):.2f} times `f_map`, at most {max(slower):.2f}.")


def threads() -> None:
    kernel = estrin.vectorize("sin(x) ** cos(y) + erf(x * y)")
    line = np.linspace(0.1, 3, 2000)
    grid = np.meshgrid(line, line)

    def call(count: int, operands: Sequence[Any]) -> None:
        estrin.set_num_threads(count)
        kernel(*operands)

    print()
    for name, operands in {"contiguous": grid, "broadcast": (line, line[:, None])}.items():
        times = race({str(count): partial(call, count, operands) for count in (1, 2)}, rounds=7)
        print(f"Two threads on {name} arrays: {times['1'] / times['2']:.2f} times one.")


def peak_mebibytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def memory() -> None:
    def churn(count: int) -> float:
        for index in range(count):
            estrin.vectorize(f"x * {index}.5 + 1")(np.ones(2))
        return peak_mebibytes()

    before = churn(2_000)
    print(f"\n100,000 kernels compiled and dropped: {churn(100_000) - before:.1f} MiB more.")
    kernel, x = estrin.vectorize(GELU), np.ones(10**8, np.float32)
    kernel(x[: 10**6])
    before = peak_mebibytes()
    result = kernel(x)
    extra = peak_mebibytes() - before - result.nbytes / 2**20
    print(f"10^8 elements: {max(extra, 0):.1f} MiB beyond the input and the output.")


# Memory comes first, since it reads the process's peak.
SECTIONS = [memory, threads, first_result, small_calls, large_calls]

if __name__ == "__main__":
    by_name = {section.__name__: section for section in SECTIONS}
    if set(sys.argv[1:]) - by_name.keys():
        sys.exit(f"the sections are {', '.join(by_name)}")
    for name in sys.argv[1:] or by_name:
        by_name[name]()
