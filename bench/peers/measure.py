"""Measures a section in a process of its own, so that a row that fails or crashes loses no other.

Nothing here imports NumPy or JAX: they must size their thread pools after the process is pinned.
"""

import ctypes
import functools
import multiprocessing
import os
import pkgutil
import signal
import sys
import time
import traceback
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import Any

from bench.peers.record import Record, Row, Rows
from bench.peers.sections import SECTIONS

# A row that takes longer is ended, and has failed.
PATIENCE_IN_SECONDS = 120
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def measure(section: str, words: list[str]) -> Record:
    """Of the rows whose names have one of the words, or of all."""
    record, worker = Record(), _Worker(section)

    def attempt(name: str, task: Callable[..., Any], *arguments: str) -> Any:
        try:
            return worker.run(task, *arguments)
        # SystemExit is how `tools.run` reports a command that failed.
        except (Exception, SystemExit) as error:
            record.failures[name] = " ".join(f"{type(error).__name__}: {error}".split())[:200]
            traceback.print_exception(error)
            return None

    for name in attempt("the whole section", _names, section) or []:
        if not words or any(word in name for word in words):
            start = time.perf_counter()
            if row := attempt(name, _row, section, name):
                record.rows[name] = row
                speeds = (
                    f"{label} {it.speed:.2f}× {it.rival}".strip() for label, it in row.items()
                )
                took = time.perf_counter() - start
                print(f"{section} {name}: {', '.join(speeds)} ({took:.1f} s)", file=sys.stderr)
    worker.pool.shutdown()
    return record


class _Worker:
    """A process that is replaced if it dies."""

    def __init__(self, section: str) -> None:
        context, cores = multiprocessing.get_context("spawn"), SECTIONS[section].cores
        self.start = functools.partial(ProcessPoolExecutor, 1, context, _prepare, (cores,))
        self.pool = self.start()

    def run(self, task: Callable[..., Any], *arguments: str) -> Any:
        try:
            return self.pool.submit(task, *arguments).result()
        except BrokenProcessPool:
            self.pool = self.start()
            raise


def _prepare(cores: int) -> None:
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-cores:])
    os.environ["ESTRIN_NUM_THREADS"] = "1"
    warnings.simplefilter("ignore")
    # Left to itself, malloc sets these from the sizes that it has seen, so whether a row paid for
    # page faults would depend on the rows before it.
    ctypes.CDLL(None).mallopt(_M_MMAP_THRESHOLD, 32 << 20)
    ctypes.CDLL(None).mallopt(_M_TRIM_THRESHOLD, 1 << 30)


@functools.cache
def _rows(section: str) -> Rows:
    rows: Rows = pkgutil.resolve_name(f"bench.peers.sections.{SECTIONS[section].rows}")()
    return rows


def _names(section: str) -> list[str]:
    return list(_rows(section))


def _row(section: str, name: str) -> Row:
    signal.alarm(PATIENCE_IN_SECONDS)
    return _rows(section)[name]()
