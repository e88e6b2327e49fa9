"""Other people's functions through `jit`, beside the same functions as they are."""

import time
from functools import partial

import estrin

from bench.cases.packages import CASES, Case
from bench.peers.accuracy import require, same
from bench.peers.record import Row, Rows, against_peers
from bench.peers.timing import race_calls, warmed_up

ELEMENTS = 200_000
FIRST_CALL = "First call"


def rows() -> Rows:
    return {name: partial(_row, case) for name, case in CASES.items()}


def _row(case: Case) -> Row:
    # Each side has its own arguments, which are compared too, since a function may write to them.
    function, given, spare = case.load(), case.draw(ELEMENTS), case.draw(ELEMENTS)
    ours = partial(estrin.jit(function), *given, **case.keywords)
    plain = partial(function, *spare, **case.keywords)
    want, start = plain(), time.perf_counter()
    first, first_ms = ours(), 1e3 * (time.perf_counter() - start)
    require(same([first, warmed_up(ours), given], [want, want, spare]), "estrin")
    return against_peers(race_calls({"estrin": ours, "NumPy": plain}, 1e3), {FIRST_CALL: first_ms})
