"""Timing, in turns, so that all the contestants of a row meet the same noise."""

import itertools
import statistics
import time
from collections.abc import Callable, Mapping
from typing import Any

ROUNDS = 15
# A row of long calls stops after so few rounds, once it has taken `SECONDS_PER_ROW`.
LEAST_ROUNDS = 5
SECONDS_PER_ROW = 0.2
SECONDS_PER_RUN = 0.001
SECONDS_OF_WARM_UP = 0.05

Call = Callable[[], Any]
# Given a number of calls to make, the seconds that each took.
Timer = Callable[[int], float]


def timer(call: Call) -> Timer:
    def seconds(calls: int) -> float:
        start = time.perf_counter()
        for _ in itertools.repeat(None, calls):
            call()
        return (time.perf_counter() - start) / calls

    return seconds


def race(timers: Mapping[str, Timer], scale: float) -> dict[str, float]:
    """The least seconds of each, times `scale`."""
    best = {label: seconds(1) for label, seconds in timers.items()}
    deadline = time.perf_counter() + SECONDS_PER_ROW
    for done in range(ROUNDS):
        if done >= LEAST_ROUNDS and time.perf_counter() > deadline:
            break
        for label, seconds in timers.items():
            best[label] = min(best[label], seconds(max(1, int(SECONDS_PER_RUN / best[label]))))
    return {label: least * scale for label, least in best.items()}


def race_calls(calls: Mapping[str, Call], scale: float) -> dict[str, float]:
    return race({label: timer(call) for label, call in calls.items()}, scale)


def warmed_up(call: Call) -> Any:
    """The result of a call in the steady state: the JIT may recompile a kernel that runs long."""
    call()
    deadline = time.perf_counter() + SECONDS_OF_WARM_UP
    while time.perf_counter() < deadline:
        call()
    return call()


def median_ms(call: Call) -> float:
    """For a call that compiles anew each time."""
    return 1e3 * statistics.median(timer(call)(1) for _ in range(5))
