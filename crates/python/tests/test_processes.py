"""Threads, forks, pickles and Dask."""

import gc
import importlib.util
import math
import os
import pickle
import subprocess
import sys
import threading
import weakref
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import dask.array as da
import distributed
import estrin
import numpy as np
import pytest
import xarray as xr
from support import assert_agrees


def every_node(x: Any, scale: Any = 3) -> Any:
    from scipy.special import erf

    total = estrin.fori_loop(0, 2, lambda i, total: total + x * i, 0.5)
    return np.where(True, total * scale, 0), (erf(x * 0) + 2j).imag.astype(np.int8)


def one_of_each() -> list[estrin.Kernel]:
    """`kernels_v1.pickle` has this list in format 1, and `kernels_v2.pickle` in format 2."""
    mlir = "func.func @f(%x: f32) -> f32 { %y = arith.negf %x : f32 return %y : f32 }"
    return [
        estrin.vectorize(every_node),
        estrin.vectorize("y - x * pi", accuracy="fast", fastmath="nsz"),
        estrin.from_mlir(mlir),
    ]


@pytest.mark.parametrize("stored", [None, "kernels_v1.pickle", "kernels_v2.pickle"])
def test_pickles(stored: str | None) -> None:
    data = Path(__file__).with_name(stored).read_bytes() if stored else pickle.dumps(one_of_each())
    traced, formula, mlir = pickle.loads(data)
    x = np.float32([1, 2])
    assert [it.tolist() for it in traced(x)] == [[4.5, 7.5], [2, 2]]
    assert formula(0, x).tolist() == [1, 2] and "nsz" in formula.mlir()
    assert mlir(x).tolist() == [-1, -2]


def closures() -> list[Any]:
    lock, inner = threading.Lock(), estrin.vectorize(lambda x: np.sqrt(x * 4))

    def recorded(x: Any, k: Any = 2, weight: Any = None, *, steps: Any = 2) -> Any:
        with lock:
            y = alias = x * 10**-k
            for _ in range(steps):
                y += inner(x)
            return y if weight is None else y * weight, alias

    def with_questions(x: Any, k: Any = 2, weight: Any = None) -> Any:
        y = inner(x) * math.log(k) if isinstance(x, np.ndarray) and k > 1 else x
        return y if weight is None else y * weight

    return [recorded, with_questions]


@pytest.mark.parametrize("function", closures())
def test_a_loaded_kernel_takes_any_call(function: Any) -> None:
    loaded = pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(estrin.vectorize(function)))))
    x = np.float32([1, 4])
    assert_agrees(function, (x,), (x, 3), (4.0, 1), (x.astype(int), 0.5, x), kernel=loaded)


def test_another_python_replays_the_recording_or_says_why_not(monkeypatch: Any) -> None:
    data = pickle.dumps(
        estrin.vectorize(lambda x, mode=None: x + 1 if mode is None else x * len(mode))
    )
    monkeypatch.setattr(importlib.util, "MAGIC_NUMBER", b"else")
    loaded = pickle.loads(data)
    assert loaded(1.0) == 2
    with pytest.raises(estrin.TraceError, match="version of Python"):
        loaded(1.0, "ab")


def test_a_pickle_holds_no_machine_code_and_says_its_version() -> None:
    kernel = estrin.vectorize(lambda x: np.exp(x))
    before = pickle.dumps(kernel)
    kernel(1.0)
    assert pickle.dumps(kernel) == before and len(before) < 300
    restore, (version, state) = kernel.__reduce__()
    with pytest.raises(estrin.CompileError, match="upgrade estrin"):
        restore(version + 1, state)


def test_threads_share_a_kernel() -> None:
    kernel = estrin.vectorize(lambda x, y: x * x + y)
    arrays = [np.arange(400_000).astype(code) for code in "fdilfdil"]
    with ThreadPoolExecutor(8) as pool:
        for x, result in zip(arrays, pool.map(kernel, arrays, arrays)):
            np.testing.assert_array_equal(result, x * x + x)


def python(code: str, **environment: str) -> str:
    prelude = "import estrin, numpy as np, os, threading\n"
    command = [sys.executable, "-c", prelude + code]
    options: Any = {"env": os.environ | environment, "text": True, "timeout": 120}
    return subprocess.check_output(command, **options).strip()


@pytest.mark.parametrize("operands", ["np.ones(10**6), 1", "np.ones(1000), np.ones((1000, 1))"])
def test_large_arrays_use_the_threads_allowed_even_after_a_fork(operands: str) -> None:
    code = f"""
def started():
    before = len(os.listdir("/proc/self/task"))
    assert estrin.evaluate("x + y", dict(zip("xy", ({operands})))).sum() == 2e6
    print(len(os.listdir("/proc/self/task")) - before, flush=True)
started()
if os.fork() == 0:
    started()
    os._exit(0)
os.wait()
"""
    assert python(code, ESTRIN_NUM_THREADS="3").split() == ["2", "2"]
    assert python(code, ESTRIN_NUM_THREADS="1").split() == ["0", "0"]


def test_python_runs_while_a_kernel_does() -> None:
    # The kernel never ends, so the main thread gets on only if the GIL is free.
    code = """
spin = estrin.vectorize(lambda x: estrin.while_loop(lambda y: y > 0, lambda y: y + 1, x))
x = np.zeros(10**5)
x[-1], out = 1, np.ones(10**5)
threading.Thread(target=lambda: spin(x, out=out), daemon=True).start()
while out[0]:
    pass
print("free", flush=True)
"""
    assert python(code, ESTRIN_NUM_THREADS="1") == "free"


@pytest.mark.parametrize(
    "call", ["kernel(x, 1.5)", "kernel(x, 1.5, dtype='f')", "kernel(x, next(counter))"]
)
def test_python_exits_while_daemon_threads_are_in_kernels(call: str) -> None:
    code = f"""
import itertools, math, time
kernel, x = estrin.vectorize(lambda x, k: np.sin(x) * math.log(k)), np.ones(5000)
counter = itertools.count(1)
def work():
    while True:
        {call}
for _ in range(3):
    threading.Thread(target=work, daemon=True).start()
time.sleep(0.1)
"""
    for _ in range(3):
        assert python(code) == ""


@pytest.mark.parametrize("keywords", ["", "casting='unsafe'"])
def test_ctrl_c_stops_a_long_call(keywords: str) -> None:
    # It would take many minutes.
    code = f"""
slow = estrin.vectorize(lambda x: estrin.fori_loop(0, 20_000, lambda i, y: np.sin(y) + 1, x))
x = np.ones(3 * 10**7)
slow(x[:1])
threading.Timer(0.1, os.kill, (os.getpid(), 2)).start()
try:
    slow(x, {keywords})
except KeyboardInterrupt:
    print("stopped", slow(x[:1]).size)
"""
    assert python(code) == "stopped 1"


@pytest.mark.parametrize("call", ["(x[:1])", "(x)", "(x, casting='unsafe')"])
def test_ctrl_c_stops_a_loop_that_never_ends(call: str) -> None:
    code = f"""
endless = estrin.vectorize(lambda x: estrin.while_loop(lambda y: y > 0, lambda y: y + 1, x))
x = np.ones(10**6)
endless(-x)
threading.Timer(0.1, os.kill, (os.getpid(), 2)).start()
try:
    endless{call}
except KeyboardInterrupt:
    print("stopped", endless(-x).sum())
"""
    assert python(code) == "stopped -1000000.0"


def test_errstate_reaches_the_casts_of_a_large_call() -> None:
    kernel, x, out = estrin.vectorize("x * 2"), np.ones(2_000_000), np.empty(2_000_000, "f")
    for place in 0, -1:
        x[place] = 1e300
        with np.errstate(over="raise"), pytest.raises(FloatingPointError):
            kernel(x, out=out)
        with np.errstate(over="ignore"):
            assert kernel(x, out=out)[place] == np.inf
        x[place] = 1


def test_a_dropped_kernel_frees_its_code() -> None:
    def executable_bytes() -> int:
        maps = Path("/proc/self/maps").read_text().splitlines()
        spans = [it.split()[0].split("-") for it in maps if " r-xp 00000000 00:00 0 " in it]
        return sum(int(end, 16) - int(start, 16) for start, end in spans)

    gc.collect()
    before = executable_bytes()
    kernel = estrin.vectorize(lambda x: x + 1)
    kernel(np.ones(2))
    assert executable_bytes() > before
    reference = weakref.ref(kernel)
    del kernel
    assert reference() is None and executable_bytes() == before


@pytest.fixture(scope="module")
def client() -> Iterator[distributed.Client]:
    options: Any = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with distributed.LocalCluster(n_workers=2, processes=True, **options) as cluster:
        with distributed.Client(cluster) as client:
            yield client


def test_dask_arrays_are_computed_lazily_by_workers(client: distributed.Client) -> None:
    assert len(set(client.run(os.getpid).values()) - {os.getpid()}) == 2

    def plain(x: Any, y: Any, a: Any) -> Any:
        return a * x + y, x > y

    kernel = estrin.vectorize(plain)
    x, y = np.arange(60, dtype="f").reshape(6, 10), np.arange(6, dtype="f")[:, None]
    for lazy, expected in zip(kernel(da.from_array(x, (2, 5)), y, 0.5), plain(x, y, 0.5)):
        assert isinstance(lazy, da.Array) and lazy.dtype == expected.dtype
        np.testing.assert_array_equal(lazy.compute(), expected, strict=True)

    labelled = xr.DataArray(da.from_array(x, 3), dims=("row", "column"))
    doubled = estrin.vectorize("2 * x")(labelled)
    assert isinstance(doubled.data, da.Array)
    xr.testing.assert_identical(doubled.compute(), (2 * labelled).compute())
