"""Times `--math-approximate` beside upstream's polynomials, both compiled by MLIR and LLVM."""

import argparse
import ctypes
import os
import re

import numpy as np

from bench import programs
from bench.peers import accuracy
from bench.peers.arrays import everyday_inputs
from bench.peers.kernels import Kernel, link, maps, race, results
from bench.peers.upstream import POLYNOMIALS
from bench.programs import Program
from bench.tools import ESTRIN, run, scratch, table

FUNCTIONS = ("sin", "cos", "exp", "log", "tanh", "erf")
LANES = 8
ELEMENTS = 1 << 12
# The most that `branch` may take, over upstream's time.
GOAL = 1.15


def main() -> None:
    parser = argparse.ArgumentParser("scripts/bench-approximations", description=__doc__)
    parser.add_argument("--cpu", default="native", help="clang's -march, such as x86-64-v3")
    cpu = parser.parse_args().cpu
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    np.seterr(all="ignore")

    by_name = {program.name: program for program in programs.functions()}
    chosen = [by_name[f"{op}_f32"] for op in FUNCTIONS]
    text = "\n".join(map(_on_vectors, chosen))
    modules = {"upstream": run("mlir-opt-22", POLYNOMIALS, stdin=text)}
    for form in ("branch", "select"):
        flag = f"--math-approximate=accuracy=fast rare-cases={form}"
        modules[form] = run(ESTRIN, "opt", flag, stdin=text)
    libraries = {label: _compile(module, chosen, cpu) for label, module in modules.items()}

    rows, slow = [], []
    for program in chosen:
        kernels = maps(program, libraries)
        ulps = _errors(program, kernels)
        times = race(kernels, program, everyday_inputs(program, ELEMENTS))
        ratio = times["branch"] / times["upstream"]
        slow += [program.op] * (ratio > GOAL)
        figures = [times["upstream"], times["branch"], ratio, times["select"], ulps["branch"]]
        rows.append([program.op, *(f"{it:.2f}" for it in figures), f"{ulps['upstream']:.3g}"])
    header = ["upstream", "`branch`", "Ratio", "`select`", "ULP, estrin", "ULP, upstream"]
    print(table(["Function", *header], rows))
    if slow:
        raise SystemExit(f"over {GOAL} times upstream's time: {', '.join(slow)}")


def _errors(program: Program, kernels: dict[str, Kernel]) -> dict[str, float]:
    """The worst error of each kernel. A wrong result of estrin's ends the benchmark."""
    # Shuffled, most vectors have both rare lanes and usual ones.
    hard = accuracy.hard_inputs(program)
    np.random.default_rng(0).shuffle(hard[0])
    want = accuracy.reference(program.op, hard)
    got = {label: results(kernel, program, hard)[0] for label, kernel in kernels.items()}
    ulps = {label: accuracy.worst_ulps(values, want) for label, values in got.items()}
    is_same = np.array_equal(got["branch"], got["select"], equal_nan=True)
    if ulps["branch"] > accuracy.BOUNDS["fast"] or not is_same:
        raise SystemExit(f"estrin's results for {program.op} are wrong")
    return ulps


def _on_vectors(program: Program) -> str:
    return re.sub(r"\bf32\b", f"vector<{LANES}xf32>", program.text)


def _compile(module: str, chosen: list[Program], cpu: str) -> ctypes.CDLL:
    """The module's functions, each inlined in a `NAME_map` that takes a whole number of vectors."""
    loops = "\n".join(_map_loop(program.name) for program in chosen)
    text = module.rstrip().removesuffix("}") + loops + "\n}"
    passes = ["--convert-vector-to-llvm", "--convert-scf-to-cf", "--convert-to-llvm"]
    text = run("mlir-opt-22", *passes, "--reconcile-unrealized-casts", stdin=text)
    ir = run("mlir-translate-22", "--mlir-to-llvmir", stdin=text)
    ir = re.sub(r"(?m)^(define .*\)) \{", r"\1 alwaysinline {", ir)
    return link("-O3", f"-march={cpu}", "-w", scratch(".ll", ir), "-lm")


def _map_loop(name: str) -> str:
    vector, pointer = f"vector<{LANES}xf32>", "!llvm.ptr"
    return f"""func.func @{name}_map(%args: {pointer}, %n: i64) {{
      %zero = arith.constant 0 : i64
      %step = arith.constant {LANES} : i64
      %second = llvm.getelementptr %args[1] : ({pointer}) -> {pointer}, {pointer}
      %xs = llvm.load %args : {pointer} -> {pointer}
      %ys = llvm.load %second : {pointer} -> {pointer}
      scf.for %i = %zero to %n step %step : i64 {{
        %from = llvm.getelementptr inbounds %xs[%i] : ({pointer}, i64) -> {pointer}, f32
        %to = llvm.getelementptr inbounds %ys[%i] : ({pointer}, i64) -> {pointer}, f32
        %x = llvm.load %from : {pointer} -> {vector}
        %y = func.call @{name}(%x) : ({vector}) -> {vector}
        llvm.store %y, %to : {vector}, {pointer}
      }}
      return
    }}"""


main()
