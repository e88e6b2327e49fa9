"""Each elementary function alone, beside the libraries that are as accurate."""

import ctypes
from functools import partial

from bench import programs
from bench.peers import accuracy
from bench.peers.arrays import everyday_inputs
from bench.peers.kernels import compiled, maps, race, results
from bench.peers.libraries import vector_libraries
from bench.peers.record import Contest, Row, Rows
from bench.peers.upstream import POLYNOMIALS, with_libmvec
from bench.programs import Program

ELEMENTS = 1 << 14
# The most error, in ULPs, of a peer in each tier's class.
CLASSES = accuracy.BOUNDS | {"fast": 4.0}


def rows() -> Rows:
    return _rows(programs.functions(), ["precise", "fast"])


def correct() -> Rows:
    return _rows([it for it in programs.functions() if it.results == ["f32"]], ["correct"])


def _rows(functions: list[Program], tiers: list[str]) -> Rows:
    # MLIR has polynomials for f32 alone, and makes a quotient of rsqrt.
    expanded = [it for it in functions if it.results == ["f32"] or it.op == "rsqrt"]
    libraries = vector_libraries(functions) | {"MLIR": with_libmvec(expanded, POLYNOMIALS)}
    return {it.name: partial(_row, it, tiers, libraries) for it in functions}


def _row(function: Program, tiers: list[str], libraries: dict[str, ctypes.CDLL]) -> Row:
    peers = maps(function, libraries)
    if ufunc := accuracy.ufunc(function.op):
        peers["NumPy"] = ufunc
    kernels = peers | {tier: compiled(function, tier) for tier in tiers}

    hard = accuracy.hard_inputs(function)
    want = accuracy.reference(function.op, hard)
    ulps = {
        label: accuracy.worst_ulps(results(kernel, function, hard)[0], want)
        for label, kernel in kernels.items()
    }
    for tier in tiers:
        accuracy.require(ulps[tier] <= accuracy.BOUNDS[tier], f"`{tier}`")

    times, row = race(kernels, function, everyday_inputs(function, ELEMENTS)), {}
    for tier in tiers:
        # A few of SLEEF's functions hold their bound only on a documented part of the domain.
        within = [it for it in peers if ulps[it] <= CLASSES[tier] or it == "SLEEF u10"]
        rivals = within or [min(peers, key=ulps.__getitem__)]
        row[tier] = contest = Contest(times[tier], {it: times[it] for it in rivals})
        contest.extras = {"ULP": ulps[tier], "Peer's ULP": ulps[contest.rival]}
    return row
