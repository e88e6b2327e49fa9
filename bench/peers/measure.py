"""Takes every measurement."""

import os
import platform
import re
import subprocess
import sys
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path

import numpy as np

from bench.peers import accuracy
from bench.peers.arrays import everyday_inputs
from bench.peers.floor import floors
from bench.peers.kernels import TIERS, Kernel, estrin_builds, maps, race, results, support
from bench.peers.libraries import SLEEF, has_avx512, vector_libraries
from bench.peers.rare import slowdowns
from bench.peers.record import Record, Row
from bench.peers.upstream import POLYNOMIALS, upstream
from bench.programs import Program
from bench.tools import ESTRIN, run, scratch

FUNCTION_ELEMENTS = 1 << 14
WORKLOAD_ELEMENTS = 1 << 18
# With 0.01 for the reference's own error.
BOUNDS = {"precise": 1.01, "fast": 3.51}


def measure(functions: list[Program], workloads: list[Program]) -> Record:
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    np.seterr(all="ignore")
    function_rows = list(_function_rows(functions)) if functions else []
    gigahertz = max(support().gigahertz() for _ in range(200))
    workload_rows = list(_workload_rows(workloads)) if workloads else []
    return Record(_machine(), _versions(), gigahertz, function_rows, workload_rows)


def _timed(program: Program, ours: dict[str, Kernel], times: dict[str, float]) -> Row:
    print(program.name, *(f"{it}: {time:.2f}" for it, time in times.items()), file=sys.stderr)
    return Row(
        program.name,
        ours={label: time for label, time in times.items() if label in ours},
        peers={label: time for label, time in times.items() if label not in ours},
        slowdowns={tier: slowdowns(ours[tier], program) for tier in TIERS},
        wrong=[],
    )


def _function_rows(programs: list[Program]) -> Iterator[Row]:
    builds, libraries = estrin_builds(programs), vector_libraries(programs)
    # MLIR has polynomials for f32 alone. It stands in for f64 rsqrt too, which no library has.
    expanded = [it for it in programs if it.results == ["f32"] or it.op == "rsqrt"]
    libraries["MLIR"] = upstream(expanded, POLYNOMIALS)
    cycles = {tier: floors(programs, tier) for tier in TIERS}
    for program in programs:
        ours = maps(program, builds)
        kernels = ours | maps(program, libraries)
        if ufunc := accuracy.ufunc(program.op):
            kernels["NumPy"] = ufunc
        inputs = everyday_inputs(program, FUNCTION_ELEMENTS)
        row = _timed(program, ours, race(kernels, program, inputs))
        row.floor_cycles = {tier: cycles[tier][program.name] for tier in TIERS}
        hard = accuracy.hard_inputs(program)
        want = accuracy.reference(program.op, hard)
        for label, kernel in kernels.items():
            row.ulps[label] = accuracy.worst_ulps(results(kernel, program, hard)[0], want)
        row.wrong = [label for label in ours if row.ulps[label] > BOUNDS[label.split()[0]]]
        yield row


def _workload_rows(programs: list[Program]) -> Iterator[Row]:
    # Only now, so that JAX sizes its thread pool to the one core that is left.
    from bench.peers.frameworks import frameworks, jax_first_call_ms

    builds = estrin_builds(programs)
    libraries = {"MLIR": upstream(programs), "MLIR poly": upstream(programs, POLYNOMIALS)}
    for program in programs:
        inputs = everyday_inputs(program, WORKLOAD_ELEMENTS)
        ours = maps(program, builds)
        kernels = ours | maps(program, libraries) | frameworks(program, inputs)
        row = _timed(program, ours, race(kernels, program, inputs))
        want = results(kernels["MLIR"], program, inputs)
        for label, kernel in ours.items():
            if not all(map(accuracy.agrees, results(kernel, program, inputs), want)):
                row.wrong.append(label)
        row.compile_ms = {tier: _compile_ms(program, tier) for tier in TIERS}
        row.jax_compile_ms = jax_first_call_ms(program) if "JAX" in kernels else None
        yield row


def _compile_ms(program: Program, tier: str) -> float:
    """From the first line of `estrin bench`. The rest is not waited for."""
    command = [ESTRIN, "bench", str(scratch(".mlir", program.text)), "--accuracy", tier]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        line = next(iter(process.stdout or []), "")
        process.terminate()
    if found := re.search(r"compiles in (\S+) ms", line):
        return float(found[1])
    raise SystemExit(f"estrin bench gave no compile time for {program.name}")


def _machine() -> str:
    cpu = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[0]
    core = re.findall(r"Host CPU: (\S+)", run("llvm-mca-22", "--version"))[0]
    return f"{cpu} ({core}) with {'AVX-512' if has_avx512() else 'AVX2'}"


def _versions() -> list[str]:
    packages = ("NumPy", "SciPy", "numexpr", "numba", "JAX")
    return [
        f"SLEEF {(SLEEF / 'libsleef.so').resolve().name.removeprefix('libsleef.so.')}",
        f"libmvec from glibc {platform.libc_ver()[1]}",
        *(f"{package} {version(package)}" for package in packages),
        f"MLIR and LLVM {run('clang-22', '-dumpversion').strip()}",
    ]
