"""Decorating with `jit` is always safe."""

import asyncio
import concurrent.futures
import functools
import inspect
import multiprocessing
import pickle
import tracemalloc
import warnings
import weakref
from pathlib import Path
from typing import Any

import estrin
import numpy as np
import pytest
from estrin import _memos, _run
from jit_support import assert_agrees, assert_same, count_kernels, from_source

X = np.linspace(0.5, 2, 100_000)
SCALE = 2.0


def wave(x: Any, phase: float = 0.0) -> Any:
    """A docstring."""
    return SCALE * np.sin(x + phase) * np.cos(x)


@estrin.jit
def decorated(x: Any) -> Any:
    return wave(x)


@pytest.fixture
def kernels(monkeypatch: pytest.MonkeyPatch) -> list[int]:
    """How many kernels each call has run, of the calls that were not left to the plain function."""
    counts: list[int] = []
    monkeypatch.setattr(_run.Run, "__del__", lambda run: counts.append(run.kernels), raising=False)
    return counts


def test_it_looks_like_its_function() -> None:
    ours = estrin.jit(wave)
    assert (ours.__name__, ours.__doc__) == ("wave", "A docstring.")
    assert inspect.signature(ours) == inspect.signature(wave)
    with pytest.raises(TypeError, match="wave.. got an unexpected keyword"):
        ours(X, nothing=1)
    with pytest.raises(TypeError, match="jit takes a function"):
        estrin.jit("x + 1")


def test_globals_and_random_draws_are_seen_afresh(monkeypatch: pytest.MonkeyPatch) -> None:
    ours = estrin.jit(wave)
    for scale in (1.0, 3, np.float32(5)):
        monkeypatch.setitem(globals(), "SCALE", scale)
        assert_same(ours(X), wave(X))
    noisy = estrin.jit(lambda x, draw: wave(x + draw.random(len(x))))
    draw, same = np.random.default_rng(1), np.random.default_rng(1)
    for _ in range(2):
        assert_same(noisy(X, draw), wave(X + same.random(len(X))))


def test_a_new_number_or_length_needs_no_new_kernel() -> None:
    ours = estrin.jit(wave)
    ours(X, 0.25)
    before = len(_memos.PLANS)
    assert_same(ours(X[9:], 0.75), wave(X[9:], 0.75))
    assert len(_memos.PLANS) == before


@pytest.mark.parametrize(
    "call",
    [
        "a.sum(0), a.sum(1), a.sum(axis=0, keepdims=True), np.std(a, ddof=1), np.std(a, ddof=0)",
        "a[1:], a[:-1], a[::2], a[:, 1], a[..., None], a.T, a.T[3], a.reshape(-1), a.ravel()",
        "a.clip(0, 1), a.clip(0.0, 1.5), a.clip(None, 1), np.round(a, 1), np.round(a, 2)",
        "np.asarray(a), np.array(a), a.astype('f'), a.copy(), np.ones_like(a), np.zeros_like(a)",
    ],
)
def test_a_replayed_call_takes_its_own_array(call: str) -> None:
    function = from_source(
        f"def f(x, is_lazy):\n    a = x * 2 if is_lazy else x\n    b = {call}\n    return a, b"
    )
    draw = np.random.default_rng(0)
    for _ in range(2):
        x = draw.integers(-99, 99, (60, 80)) / 16
        for array in (x, x.T, np.asfortranarray(x), x[1:], x.astype("f"), x.astype("i")):
            assert_agrees(function, array, False)
            assert_agrees(function, array, True)


def test_a_long_chain_of_views_or_of_choices() -> None:
    def f(x: Any) -> Any:
        y = x * 2
        for _ in range(1001):
            y = y[::-1]
        return y + 1, np.select([y > 3] * 1000, [y] * 1000)

    assert_agrees(f, X[:3000])


def test_what_gains_nothing_is_left_to_the_plain_function(kernels: list[int]) -> None:
    ours = estrin.jit(wave)
    for x in (X[:10], X[:10], X, X[:10], X):
        ours(x)
    assert kernels == [0, 1, 1]
    kernels.clear()
    single = estrin.jit(lambda x: x + 1)
    for _ in range(600):
        single(X[:5000])
    assert kernels == [1]


def test_a_broadcast_in_short_rows_is_worth_fusing(kernels: list[int]) -> None:
    for shape, recorded in ((4096, 64), [1, 1]), ((32, 8192), [1]):
        decay, signal = estrin.jit(lambda signal, rate: signal * np.exp(-rate)), np.ones(shape)
        kernels.clear()
        for _ in range(2):
            decay(signal, signal[:, :1])
        assert kernels == recorded


def test_the_arrays_of_an_object_tell_its_calls_apart(kernels: list[int]) -> None:
    class Holder:
        x = X

        @estrin.jit
        def method(self) -> Any:
            return wave(self.x)

    holder = Holder()
    for holder.x in (X[:10], X[:10], X):
        holder.method()
    assert kernels == [0, 1]


def test_reproducible_results_do_not_depend_on_the_length() -> None:
    ours = estrin.jit(wave, reproducible=True)
    for _ in range(2):
        assert_same(ours(X[:50]), ours(X)[:50], is_exact=True)


def test_threads_have_their_own_runs() -> None:
    ours = estrin.jit(wave)
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        for phase, result in enumerate(pool.map(functools.partial(ours, X), range(24))):
            assert_same(result, wave(X, phase))

        def f(x: Any) -> Any:
            y = x * 2
            return list(pool.map(lambda k: y + k, range(3)))

        assert_agrees(f, X)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.filterwarnings("ignore:.*fork:RuntimeWarning")
def test_it_works_in_a_forked_process() -> None:
    expected = decorated(X)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_same(pool.apply_async(decorated, (X,)).get(60), expected, is_exact=True)


def test_it_pickles() -> None:
    assert pickle.loads(pickle.dumps(decorated)) is decorated
    ours = estrin.jit(wave, accuracy="fast")
    assert_same(pickle.loads(pickle.dumps(ours))(X), ours(X), is_exact=True)


def test_recursion() -> None:
    @estrin.jit
    def power(x: Any, n: int) -> Any:
        return x if n == 0 else 0.5 * power(x, n - 1) + x

    def count(n: int) -> int:
        return n and 1 + count(n - 1)

    assert count_kernels(power, X, 10) == 1
    assert_same(power(X, 300), 2 * X)
    assert estrin.jit(count)(800) == 800


def test_generators_and_coroutines() -> None:
    def waves(x: Any) -> Any:
        for phase in range(2):
            yield wave(x, phase)

    async def later(x: Any) -> Any:
        return wave(x)

    assert_same(list(estrin.jit(waves)(X)), list(waves(X)))
    assert_agrees(lambda x: [it * 2 for it in waves(x + 1)], X)
    assert_same(asyncio.run(estrin.jit(later)(X)), wave(X))


@pytest.mark.parametrize(
    "function",
    [np.sin, np.sinc, np.sort, len, functools.partial(wave, phase=1), eval("lambda x: x")],
)
def test_any_callable(function: Any) -> None:
    assert_agrees(function, X)


def test_a_function_whose_file_has_changed_runs_as_it_was(tmp_path: Path) -> None:
    file, names = tmp_path / "edited.py", {}
    exec(compile("def f(x):\n    return x * 2\n", str(file), "exec"), names)
    file.write_text("def f(x):\n    return x * 3\n")
    assert_agrees(names["f"], X)
    assert "its source cannot be found" in estrin.jit(names["f"]).explain(X)


def test_a_warning_names_the_callers_line() -> None:
    def deprecated(x: Any) -> Any:
        warnings.warn("old", stacklevel=2)
        return x + 1

    with pytest.warns(UserWarning) as caught:
        estrin.jit(from_source("def f(x):\n\n    return g(x * 2)\n", g=deprecated))(X)
    assert (caught[0].filename[:10], caught[0].lineno) == ("<generated", 3)


def test_explain_leaves_the_arguments_alone() -> None:
    def f(x: Any) -> None:
        x += np.sin(X)

    x = X.copy()
    assert "kernel 1: 2 operations (add, sin) -> float64[100000]" in estrin.jit(f).explain(x)
    assert_same(x, X, is_exact=True)


def test_the_caches_are_bounded(monkeypatch: pytest.MonkeyPatch) -> None:
    memos = _memos.TWINS, _memos.TYPED_OPS, _memos.TEMPLATES, _memos.PLANS
    for memo in memos:
        monkeypatch.setattr(memo, "limit", 4)
    for k in range(10):
        assert_agrees(from_source(f"def f(x):\n    return x.clip({k}) * {k}.125"), X)
    assert all(0 < len(it) <= 4 for it in memos)
    ours = estrin.jit(lambda name: name)
    for k in range(1000):
        ours(str(k))
    assert 0 < ours._kinds <= 256


def test_a_loop_of_ever_new_kernels_goes_on_in_numpy(kernels: list[int]) -> None:
    def f(x: Any) -> Any:
        return [float((x * 2)[k:].max()) for k in range(500)]

    assert_agrees(f, X[:5000])
    assert kernels[0] < 100


def test_a_loop_does_not_keep_every_array_alive(monkeypatch: pytest.MonkeyPatch) -> None:
    def f(x: Any) -> Any:
        total = x * 0
        for _ in range(80):
            total = total + np.linspace(0, 1, len(x))
        return total

    monkeypatch.setattr(_run.Run, "most_bytes_held", X.nbytes)
    tracemalloc.start()
    try:
        estrin.jit(f)(X)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 30 * X.nbytes


def test_a_list_that_is_dropped_frees_its_items() -> None:
    def f() -> list[bool]:
        watched = []
        for _ in range(10):
            items = [np.arange(9)]
            watched.append(weakref.ref(items[0]))
        return [it() is None for it in watched]

    assert all(estrin.jit(f)()[:8])


class Tagged(np.ndarray):
    pass


def mixed(x: Any, plain: Any) -> Any:
    return np.exp(x * 2) + plain * 3


def test_a_subclass_keeps_its_class() -> None:
    assert_agrees(mixed, X.view(Tagged), X)
    masked = estrin.jit(mixed)(np.ma.masked_less(X, 1), X)
    np.testing.assert_array_equal(masked.mask, X < 1)


def test_labels_are_kept() -> None:
    import pandas as pd
    import polars as pl
    import xarray as xr

    series = pd.Series(X, index=np.arange(len(X))[::-1], name="x")
    pd.testing.assert_series_equal(estrin.jit(mixed)(series, X), mixed(series, X))
    labelled = xr.DataArray(X, coords={"t": X}, name="x")
    xr.testing.assert_allclose(estrin.jit(mixed)(labelled, X), mixed(labelled, X))
    column = estrin.jit(mixed)(pl.Series("x", X), X)
    assert type(column) is pl.Series and column.name == "x"
    assert_same(column.to_numpy().copy(), mixed(X, X))


def test_a_dask_array_stays_lazy() -> None:
    import dask
    import dask.array as da

    with dask.config.set(scheduler=lambda *_, **__: pytest.fail("it was computed")):
        result = estrin.jit(mixed)(da.from_array(X, chunks=50_000), X)
    assert type(result) is da.Array
    assert_same(result.compute(), mixed(X, X))
