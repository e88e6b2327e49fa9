"""The formulas in `workloads/`, beside any peer however inaccurate."""

import ctypes
from functools import partial

import numexpr

from bench import programs
from bench.peers import libraries
from bench.peers.accuracy import agrees, require
from bench.peers.arrays import Array, everyday_inputs
from bench.peers.frameworks import from_formula, in_jax, in_numba, jitted, willing
from bench.peers.kernels import Kernel, compiled, maps, race, results
from bench.peers.record import Contest, Row, Rows
from bench.peers.upstream import POLYNOMIALS, with_libmvec, with_svml
from bench.programs import Program

ELEMENTS = 1 << 18
TIERS = ("precise", "fast")


def rows() -> Rows:
    workloads = programs.workloads()
    built = {"MLIR+SVML": with_svml(workloads)} if libraries.svml().symbols else {}
    built["MLIR+libmvec"] = with_libmvec(workloads)
    built["MLIR+polynomials"] = with_libmvec(workloads, POLYNOMIALS)
    return {it.name: partial(_row, it, built) for it in workloads}


def _row(workload: Program, built: dict[str, ctypes.CDLL]) -> Row:
    inputs = everyday_inputs(workload, ELEMENTS)
    peers = maps(workload, built) | _frameworks(workload, inputs)
    ours = {tier: compiled(workload, tier) for tier in TIERS}
    want = results(peers["MLIR+libmvec"], workload, inputs)
    for tier, kernel in ours.items():
        require(all(map(agrees, results(kernel, workload, inputs), want)), f"`{tier}`")
    times = race(ours | peers, workload, inputs)
    return {tier: Contest(times[tier], {it: times[it] for it in peers}) for tier in TIERS}


def _frameworks(workload: Program, inputs: list[Array]) -> dict[str, Kernel]:
    """These allocate their own results."""
    if workload.formula is None:
        return {}
    plain, fused = from_formula(workload), in_numba(workload)
    named = dict(zip(workload.arguments, inputs))
    numexpr.set_num_threads(1)
    return willing(
        {
            "JAX": jitted(in_jax(plain), inputs),
            "numba": lambda *_: fused(*inputs),
            "numexpr": lambda *_: numexpr.evaluate(workload.formula, named),
            "NumPy": lambda *_: plain(*inputs),
        }
    )
