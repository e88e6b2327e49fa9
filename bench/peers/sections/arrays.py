"""Whole calls from Python, of the functions in `cases/`."""

from collections.abc import Callable
from functools import partial
from typing import Any

import estrin
import jax
import numba
import numpy as np

from bench.cases import Cases, losses
from bench.cases.reductions import CASES as REDUCTIONS
from bench.cases.shapes import CASES as SHAPES
from bench.peers.accuracy import require, same
from bench.peers.frameworks import Function, in_jax, jitted, willing
from bench.peers.record import Contest, Row, Rows, against_peers
from bench.peers.timing import Call, race_calls, warmed_up


def shapes() -> Rows:
    return each(SHAPES, partial(_decorated, ["jit", "vectorize"]))


def reductions() -> Rows:
    return each(REDUCTIONS, partial(_decorated, ["jit"]))


def gradients() -> Rows:
    return each(losses.CASES, _gradient)


def each(cases: Cases, row: Callable[[Function, tuple[Any, ...]], Row]) -> Rows:
    def measure(function: Function) -> Row:
        return row(function, cases[function](np.random.default_rng(0)))

    return {function.__name__: partial(measure, function) for function in cases}


def same_gradient(ours: Any, from_jax: Any) -> bool:
    return same([*map(np.asarray, ours)], [*map(np.asarray, from_jax)])


def _decorated(decorators: list[str], function: Function, arguments: tuple[Any, ...]) -> Row:
    plain = partial(function, *arguments)
    ours = {it: partial(getattr(estrin, it)(function), *arguments) for it in decorators}
    for decorator, call in ours.items():
        require(same(warmed_up(call), plain()), f"`{decorator}`")
    compilers: dict[str, Call] = {
        "JAX": jitted(in_jax(function), arguments),
        "numba": partial(numba.njit(function), *arguments),
    }
    peers: dict[str, Call] = {"NumPy": plain, **willing(compilers)}
    times = race_calls({**ours, **peers}, 1e6)
    return {it: Contest(times[it], {peer: times[peer] for peer in peers}) for it in ours}


def _gradient(loss: Function, arguments: tuple[Any, ...]) -> Row:
    ours = partial(estrin.value_and_grad(loss), *arguments)
    theirs = jitted(jax.value_and_grad(in_jax(loss)), arguments)
    require(same_gradient(warmed_up(ours), theirs()), "estrin")
    return against_peers(race_calls({"estrin": ours, "JAX": theirs}, 1e6))
