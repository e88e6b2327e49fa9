"""How much longer a kernel takes when a few of its inputs are unusual."""

import statistics

import numpy as np

from bench.peers.arrays import everyday_inputs, outputs_for
from bench.peers.kernels import Kernel, nanoseconds
from bench.programs import Program

COUNT = 1 << 16
ROUNDS = 15


def slowdowns(kernel: Kernel, program: Program) -> dict[str, float]:
    """Every call meets the unusual values in new places, which no branch predictor can learn."""
    random, inputs = np.random.default_rng(0), everyday_inputs(program, COUNT)
    arrays, first = inputs + outputs_for(program, COUNT), inputs[0]
    subnormal = np.finfo(first.dtype).tiny / 8
    unusual = {"NaNs": np.nan, "infinities": np.inf, "zeros": 0, "subnormals": subnormal}

    def slowdown(value: float) -> float:
        places = random.choice(COUNT, COUNT // 100, replace=False)
        usual, kept = nanoseconds(kernel, arrays), first[places]
        first[places] = value
        slowed = nanoseconds(kernel, arrays)
        first[places] = kept
        return slowed / usual

    return {
        label: statistics.median(slowdown(value) for _ in range(ROUNDS))
        for label, value in unusual.items()
    }
