"""estrin beside itself: with unusual inputs, and with `--reproducible`."""

import statistics
from functools import partial

import numpy as np

from bench import programs
from bench.peers.accuracy import agrees, require
from bench.peers.arrays import Array, everyday_inputs, outputs_for
from bench.peers.kernels import Kernel, compiled, race, results, timer
from bench.peers.record import Contest, Row, Rows
from bench.peers.timing import ROUNDS
from bench.programs import Program

ELEMENTS = 1 << 16


def rows() -> Rows:
    return {it.name: partial(_row, it) for it in programs.functions() + programs.workloads()}


def _row(program: Program) -> Row:
    kernel, inputs = compiled(program, "precise"), everyday_inputs(program, ELEMENTS)
    subnormal = np.finfo(inputs[0].dtype).tiny / 8
    unusual = {"NaNs": np.nan, "infinities": np.inf, "zeros": 0, "subnormals": subnormal}
    row = {
        f"with 1% {name}": Contest(_slowdown(kernel, program, inputs, value), {"usual": 1})
        for name, value in unusual.items()
    }
    kernels = {"usual": kernel, "flag": compiled(program, "precise", "--reproducible")}
    want, got = (results(it, program, inputs) for it in kernels.values())
    require(all(map(agrees, got, want)), "`--reproducible`")
    times = race(kernels, program, inputs)
    return row | {"with `--reproducible`": Contest(times.pop("flag"), times)}


def _slowdown(kernel: Kernel, program: Program, inputs: list[Array], value: float) -> float:
    """Every call meets the unusual values in new places, which no branch predictor can learn."""
    random, outputs = np.random.default_rng(0), outputs_for(program, ELEMENTS)
    seconds, first, ratios = timer(kernel, inputs + outputs), inputs[0], []
    for _ in range(ROUNDS):
        places = random.choice(ELEMENTS, ELEMENTS // 100, replace=False)
        usual, kept = seconds(1), first[places]
        first[places] = value
        ratios.append(seconds(1) / usual)
        first[places] = kept
    for got, want in zip(outputs, results(kernel, program, inputs)):
        is_same = np.array_equal(np.delete(got, places), np.delete(want, places), equal_nan=True)
        require(is_same, f"an element beside {value}")
    return statistics.median(ratios)
