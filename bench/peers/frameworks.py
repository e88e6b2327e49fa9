"""NumPy, numexpr, numba and JAX on a workload's formula."""

import math
import statistics
import sys
import time
from typing import Any

import jax
import numba
import numexpr
import numpy as np
import scipy.special

from bench.peers.arrays import Array, everyday_inputs
from bench.peers.kernels import Kernel
from bench.programs import Program

jax.config.update("jax_enable_x64", True)
numexpr.set_num_threads(1)


def _function(program: Program, library: Any, special: Any) -> Any:
    scope = vars(library) | {"erf": special.erf, "erfc": special.erfc}
    return eval(f"lambda {', '.join(program.arguments)}: {program.formula}", scope)


def frameworks(program: Program, inputs: list[Array]) -> dict[str, Kernel]:
    """Those that can express the formula, each bound to `inputs`."""
    if program.formula is None:
        return {}
    plain = _function(program, np, scipy.special)
    jitted = jax.jit(_function(program, jax.numpy, jax.lax))
    resident = [jax.device_put(array) for array in inputs]
    fused = numba.vectorize(_function(program, np, math))
    named = dict(zip(program.arguments, inputs))
    kernels: dict[str, Kernel] = {
        "JAX": lambda *_: jax.block_until_ready(jitted(*resident)),
        "numba": lambda *_: fused(*inputs),
        "numexpr": lambda *_: numexpr.evaluate(program.formula, named),
        "NumPy": lambda *_: plain(*inputs),
    }
    for label, kernel in list(kernels.items()):
        try:
            kernel()
        except Exception as error:
            print(f"{label} refuses {program.name}: {type(error).__name__}", file=sys.stderr)
            del kernels[label]
    return kernels


def jax_first_call_ms(program: Program) -> float:
    """Each turn compiles a new function, so that no cache helps."""
    inputs = [jax.device_put(array) for array in everyday_inputs(program, 1024)]

    def first_call() -> float:
        function, start = _function(program, jax.numpy, jax.lax), time.perf_counter()
        jax.block_until_ready(jax.jit(function)(*inputs))
        return 1e3 * (time.perf_counter() - start)

    return statistics.median(first_call() for _ in range(5))
