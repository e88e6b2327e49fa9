"""The Python package beside NumPy, numexpr, numba and JAX, on the formulas in `workloads/`.

`scripts/bench-python` installs them all and runs this. Name sections to run only those.
"""

import argparse
import ctypes
import itertools
import math
import resource
import statistics
import subprocess
import sys
import tempfile
import time
import types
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


def line(x: Any, slope: Any = 2.0, offset: Any = 1.0) -> Any:
    return slope * x + offset


def decay(x: Any, height: Any = 2.0, rate: Any = 0.5, offset: Any = 1.0) -> Any:
    return height * np.exp(-rate * x) + offset


def gaussian(x: Any, height: Any = 2.0, center: Any = 0.5, width: Any = 1.0) -> Any:
    return height * np.exp(-((x - center) ** 2) / (2 * width**2))


def box_cox(x: Any, power: Any = 0.3) -> Any:
    if power == 0:
        return np.log(x)
    return (x**power - 1) / power


def model_calls() -> None:
    """Calls as SciPy's fitters make them: few elements, and new parameters each time."""
    x, count = np.linspace(0.5, 4, 8), 500

    def by_position(function: Callable[..., Any], sets: list[dict[str, Any]]) -> Callable[[], Any]:
        rows = [(x, *it.values()) for it in sets]
        return lambda: [function(*it) for it in rows]

    def by_keyword(function: Callable[..., Any], sets: list[dict[str, Any]]) -> Callable[[], Any]:
        return lambda: [function(x, **it) for it in sets]

    def by_default(function: Callable[..., Any], sets: list[dict[str, Any]]) -> Callable[[], Any]:
        return lambda: [function(x) for _ in sets]

    styles = {"`np.float64` scalars": by_position, "keywords": by_keyword, "defaults": by_default}
    random, rows = np.random.default_rng(0), {}
    models: list[Callable[..., Any]] = [line, decay, gaussian, box_cox]
    for model in models:
        kernel = estrin.vectorize(model)
        names = kernel.argument_names[1:]
        row = {}
        for style, calls in styles.items():
            best = {"estrin": math.inf, "NumPy": math.inf}
            for _ in range(20):
                sets = [dict(zip(names, it)) for it in random.uniform(0.5, 2, (count, len(names)))]
                ours, plain = calls(kernel, sets), calls(model, sets)
                times = race({"estrin": ours, "NumPy": plain}, rounds=1)
                best = {tool: min(best[tool], times[tool]) for tool in best}
            np.testing.assert_allclose(ours(), plain(), rtol=1e-12, atol=1e-12)
            row[style] = best["estrin"] / best["NumPy"]
        rows[model.__name__] = row
    table("A call on 8 elements, over the plain function's time", rows, 1)
    worst = max(max(row.values()) for row in rows.values())
    print(f"\nAt most {worst:.2f} times the plain function. The goal is 1.5.")


def threads() -> None:
    work = "sin(x) ** cos(y) + erf(x * y)"
    axis = np.linspace(0.1, 3, 2000)
    grid, crossed = np.meshgrid(axis, axis), (axis, axis[:, None])
    cases = {
        "contiguous arrays": (work, grid),
        "a broadcast": (work, crossed),
        "a sum of all elements": (f"sum({work})", grid),
        "a sum of each row": (f"sum({work}, axis=1)", grid),
        "a sum of each column": (f"sum({work}, axis=0)", grid),
        "a sum over a broadcast": (f"sum({work})", crossed),
    }

    def call(count: int, kernel: estrin.Kernel, operands: Sequence[Any]) -> None:
        estrin.set_num_threads(count)
        kernel(*operands)

    rows = {}
    for name, (formula, operands) in cases.items():
        kernel = estrin.vectorize(formula)
        times = race({str(it): partial(call, it, kernel, operands) for it in (1, 2)}, rounds=7)
        rows[name] = {"one thread, ms": times["1"] * 1e3, "two, ms": times["2"] * 1e3}
        rows[name]["speed-up"] = times["1"] / times["2"]
    table("2000 by 2000 elements", rows, 1)


def gradients() -> None:
    import jax

    from bench import losses

    jax.config.update("jax_enable_x64", True)
    estrin.set_num_threads(1)

    def with_jax(loss: Callable[..., Any]) -> Callable[..., Any]:
        # A new function, which none of JAX's caches knows.
        scope = vars(losses) | {"np": jax.numpy, "special": jax.scipy.special}
        jitted = jax.jit(jax.value_and_grad(types.FunctionType(loss.__code__, scope)))
        return lambda *arguments: jax.block_until_ready(jitted(*arguments))

    tools: dict[str, Callable[..., Any]] = {"estrin": estrin.value_and_grad, "JAX": with_jax}

    def start(tool: str, loss: Callable[..., Any], arguments: Sequence[Any]) -> float:
        return statistics.median(seconds(lambda: tools[tool](loss)(*arguments)) for _ in range(5))

    first, later = {}, {}
    for loss, arguments in losses.cases(1 << 17).items():
        given = {"estrin": arguments, "JAX": [jax.device_put(it) for it in arguments]}
        calls = {tool: partial(make(loss), *given[tool]) for tool, make in tools.items()}
        for ours, theirs in zip(calls["estrin"](), calls["JAX"]()):
            np.testing.assert_allclose(ours, theirs, rtol=1e-5, atol=1e-10)
        first[loss.__name__] = {tool: start(tool, loss, given[tool]) for tool in tools}
        later[loss.__name__] = race(calls, rounds=15, repeats=3)
    for title, rows in ("Loss to first gradient, ms", first), ("A later call, ms", later):
        table(title, rows, 1e3)
        sooner = ratios(rows, "JAX", "estrin")
        mean, least = statistics.geometric_mean(sooner), min(sooner)
        print(f"\n{mean:.1f} times sooner than JAX (geometric mean), at least {least:.1f}.")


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
SECTIONS = [memory, threads, model_calls, first_result, small_calls, large_calls, gradients]
# These need NumPy alone, and take seconds.
QUICK = [model_calls, threads]

if __name__ == "__main__":
    by_name = {section.__name__: section for section in SECTIONS}
    parser = argparse.ArgumentParser("scripts/bench-python", description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"of {', '.join(by_name)}")
    parser.add_argument(
        "--quick", action="store_true", help="only model_calls and threads, with no peer installed"
    )
    options = parser.parse_args()
    if set(options.sections) - by_name.keys():
        parser.error(f"the sections are {', '.join(by_name)}")
    if options.quick and options.sections:
        parser.error("--quick chooses the sections itself")
    for section in QUICK if options.quick else [by_name[it] for it in options.sections or by_name]:
        section()
