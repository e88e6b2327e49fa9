"""Each special function that is a ufunc of SciPy's, beside any peer however inaccurate."""

import ctypes
from functools import partial

import jax
import numpy as np
import scipy.special

from bench import programs
from bench.peers.accuracy import require
from bench.peers.arrays import everyday_inputs
from bench.peers.frameworks import jitted
from bench.peers.kernels import compiled, maps, race, results
from bench.peers.libraries import vector_libraries
from bench.peers.record import Row, Rows, against_peers
from bench.programs import Program

ELEMENTS = 1 << 16
# SciPy's own error, in f64, is far more than estrin's bound.
TOLERANCES = {"f32": 1e-5, "f64": 1e-11}
# One call of JAX's exp1 takes minutes, and its expi is built on that.
NOT_IN_JAX = ("exp1", "expi")


def rows() -> Rows:
    ufuncs = {name for name, it in vars(scipy.special).items() if isinstance(it, np.ufunc)}
    functions = [it for it in programs.special_functions() if it.op in ufuncs]
    libraries = vector_libraries(functions)
    return {it.name: partial(_row, it, libraries) for it in functions}


def _row(function: Program, libraries: dict[str, ctypes.CDLL]) -> Row:
    inputs, ufunc = everyday_inputs(function, ELEMENTS), getattr(scipy.special, function.op)
    kernels = maps(function, libraries) | {"SciPy": ufunc, "estrin": compiled(function, "precise")}
    if function.op not in NOT_IN_JAX and hasattr(jax.scipy.special, function.op):
        kernels["JAX"] = jitted(getattr(jax.scipy.special, function.op), inputs)

    got = results(kernels["estrin"], function, inputs)[0]
    want = ufunc(*(it.astype(np.float64) for it in inputs))
    # Near a zero of the function, only the absolute error is small.
    tolerance, usual = TOLERANCES[function.results[0]], min(1.0, np.median(np.abs(want)))
    require(np.allclose(got, want, rtol=tolerance, atol=tolerance * usual), "estrin")
    return against_peers(race(kernels, function, inputs))
