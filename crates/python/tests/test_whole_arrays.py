"""Formulas with reductions, views and tables, and the methods of kernels."""

import itertools
import pickle
from typing import Any

import dask.array as da
import estrin
import numpy as np
import pandas as pd
import polars as pl
import pytest
import xarray as xr
from array_cases import in_numpy
from support import assert_identical

INF, NAN = np.inf, np.nan


def assert_as_numpy(formula: str, **values: Any) -> None:
    assert_identical(estrin.evaluate(formula, values), in_numpy(formula, values))


def test_interp_at_knots_infinities_and_nans() -> None:
    x = np.array([-INF, -5, -1, -0.0, 0, 0.5, 1, 1.5, 2, 9, INF, NAN])
    tables = [[0], [0, 2], [-1, 0, 2], [0, 1, 1], [0, 0, 2], [-INF, 0, 1], [0, 1, INF], [-INF, INF]]
    for xp in tables:
        for fp in itertools.product([1.0, -3.0, INF, -INF, NAN], repeat=len(xp)):
            assert_as_numpy("interp(x, xp, fp)", x=x, xp=xp, fp=fp)
            assert_as_numpy("interp(x, xp, fp, -7, right=7)", x=x, xp=xp, fp=fp)


def test_a_search_orders_as_numpy_sorts() -> None:
    floats = np.array([-INF, -1, -5e-324, 0, -0.0, 5e-324, 0.1, INF, NAN, -NAN])
    signed, unsigned = np.array([-(2**63), -1, 0, 2**63 - 1]), np.uint64([0, 2**63, 2**64 - 1])
    for t in (floats, floats.astype(np.float32), signed, unsigned, floats[:0]):
        assert_as_numpy("searchsorted(t, t), searchsorted(t, t[::-1], 'right')", t=t)
        assert_as_numpy("searchsorted(t, 0.1), searchsorted(t, x)", t=t, x=floats)
    for t in ([1, 1, 1], [3, 2, 2, 0], [0, 2, 2, 3], [2], []):
        assert_as_numpy("digitize(x, t), digitize(x, t, True)", t=t, x=[-1, 0, 1, 2, 3, NAN])


def test_types_that_are_easy_to_get_wrong() -> None:
    halves, bytes_ = np.full(5000, 100, np.float16), np.full((4, 3), 200, np.uint8)
    assert_as_numpy("mean(h), sum(b), b @ [1, 2, 1], b * [1, 2, 3], b @ b.T", h=halves, b=bytes_)
    assert estrin.evaluate("sum(h, dtype=float32)", {"h": halves}) == 500_000
    # Lists of floats are weak, as single floats are.
    rgb = np.ones((2, 3), np.float32)
    assert_identical(estrin.evaluate("rgb @ [0.25, 0.5, 2]"), np.float32([2.75, 2.75]))
    # These are constants, which still have their operand's shape.
    assert_as_numpy("sum(~isnan(b)), sum(b < 300), imag(b).T, sum((b * 1j)**0)", b=bytes_, rgb=rgb)
    assert_as_numpy("sum(b) * (n * n // n), b[n % 3]", b=bytes_ * 1.0, n=2**40)


@pytest.mark.parametrize(
    ("formula", "kind", "message"),
    [
        ("sum(x, axis=2)", np.exceptions.AxisError, "axis 2"),
        ("x[3]", IndexError, "index 3"),
        ("x[[0, -3]]", IndexError, "index -3"),
        ("x + x.T", ValueError, "broadcast"),
        ("max(x[:0])", ValueError, "zero-size"),
        ("nanargmin(x * nan, axis=0)", ValueError, "All-NaN"),
        ("digitize(x, [0, 2, 1])", ValueError, "monotonically"),
        ("searchsorted(x, 1)", ValueError, "one axis"),
        ("interp(x, x[0, :0], x[0, :0])", ValueError, "sample point"),
        ("interp(x, [0, 1], [1])", ValueError, "same length"),
        ("norm(x, 2)", ValueError, "only for a vector"),
        ("huge[:, None] + huge", MemoryError, ""),
        ("f(x: uniform) = x", ValueError, "one value"),
    ],
)
def test_a_misfit_raises_numpys_kind_of_error(formula: str, kind: Any, message: str) -> None:
    values = {"x": np.ones((2, 3)), "huge": np.broadcast_to(1.0, 1 << 28)}
    with pytest.raises(kind, match=message or None):
        estrin.evaluate(formula, values)


def test_keywords_and_conversions() -> None:
    centre, x = estrin.vectorize("x - mean(x, 0)"), np.arange(6.0).reshape(3, 2)
    expected = x - x.mean(0)
    for given in (x.astype(">f8"), x.tolist()):
        assert_identical(pickle.loads(pickle.dumps(centre))(given), expected)
    narrow, in_place = np.empty((3, 2), np.float32), x.copy()
    assert centre(x, out=narrow) is narrow and centre(in_place, in_place) is in_place
    assert narrow.tolist() == in_place.tolist() == expected.tolist()
    for keyword, value in {"where": True, "dtype": float, "order": "C"}.items():
        with pytest.raises(TypeError, match=f"`{keyword}=`"):
            centre(x, **{keyword: value})
    for out, kind in [(np.empty(2), ValueError), (np.empty((3, 2), int), TypeError)]:
        pytest.raises(kind, centre, x, out=out)
    with pytest.raises(estrin.TraceError, match="not elementwise"):
        estrin.vectorize(lambda x: centre(x) + 1)(x)
    with pytest.raises(estrin.CompileError, match="`mean` is not"):
        centre.check()


def test_containers_get_numpys_answers() -> None:
    formula = "x - mean(x), std(x), x[1:]"
    masked = np.ma.array([1.0, 2, 90, 6], mask=[0, 0, 1, 0])
    for got, expected in zip(
        estrin.evaluate(formula, {"x": masked}), in_numpy(formula, {"x": masked})
    ):
        assert got.tolist() == expected.tolist()
    labelled = [
        pd.Series([1.0, NAN, 5], list("abc")),
        pd.DataFrame({"a": [1.0, 2], "b": [5, 9]}),
        xr.DataArray([[1.0, NAN], [3, 8]], dims=("row", "column")),
    ]
    for x in labelled:
        assert repr(estrin.evaluate(formula, {"x": x})) == repr(in_numpy(formula, {"x": x}))
    centred, deviation, rest = estrin.evaluate(formula, {"x": pl.Series("a", [1.0, 3])})
    assert (centred.to_list(), deviation, rest.name) == ([-1, 1], 1, "a")
    for x in (pl.Series([1.0, None]), pl.col("a")):
        with pytest.raises(TypeError, match="Series without nulls"):
            estrin.evaluate(formula, {"x": x})


def test_a_reduction_of_dask_arrays_is_lazy_and_keeps_its_stretches_fused() -> None:
    computed = []

    def note(block: Any) -> Any:
        computed.append(block.size)
        return block

    values = np.linspace(0, 3, 12, dtype=np.float32).reshape(4, 3)
    x = da.from_array(values, (2, 2)).map_blocks(note, meta=values[:0, :0])
    formula = "exp(sin(x) * 2 + 1) / sum(exp(sin(x) * 2 + 1), axis=1, keepdims=True)"
    result = estrin.evaluate(formula, {"x": x})
    assert not computed and sum(it.startswith("stretch") for it in result.dask.layers) == 2
    assert_identical(
        pickle.loads(pickle.dumps(estrin.evaluate(formula, {"x": da.array(values)}))).compute(),
        in_numpy(formula, {"x": values}),
    )
    assert_identical(result.compute(), in_numpy(formula, {"x": values}))


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_the_corners_in_which_dask_differs_from_numpy() -> None:
    values = np.array([NAN, 3, 1, 1, 0, 0, 5, 7])
    x = da.from_array(values, ((3, 0, 5),))
    for formula in [
        "nanvar(x[:4], ddof=3), var(x[1:4], ddof=4), nanstd(x, ddof=1.5)",
        "nanargmin(x), argmin(x[2:].reshape(2, 3) > 0), x[-20::-1]",
    ]:
        results = da.compute(*estrin.evaluate(formula, {"x": x}), scheduler="synchronous")
        assert_identical(results, in_numpy(formula, {"x": values}))
    assert estrin.evaluate("mean(x)", {"x": x[x > 1]}).compute() == 5
    with pytest.raises(ValueError, match="compute_chunk_sizes"):
        estrin.evaluate("x[1:]", {"x": x[x > 1]})


@pytest.mark.parametrize("source", ["a - b", lambda a, b: a - b])
def test_the_methods_of_a_ufunc(source: Any) -> None:
    kernel, x = estrin.vectorize(source), np.arange(2400).reshape(2, 3, 400) ** 2
    assert_identical(kernel.outer(x[0], [1.5, 2]), np.subtract.outer(x[0], [1.5, 2]))
    assert_identical(
        kernel.outer(da.arange(3, chunks=2), x).compute(), np.subtract.outer(range(3), x)
    )
    for given, axis in itertools.product(
        [x, x.T, x.astype(np.int8), x[..., ::-2] / 4], range(-1, 3)
    ):
        assert_identical(kernel.reduce(given, axis), np.subtract.reduce(given, axis))
        assert_identical(kernel.accumulate(given, axis), np.subtract.accumulate(given, axis))
    keywords = {"axis": 2, "dtype": float, "keepdims": True, "initial": 3, "where": x % 3 == 0}
    assert_identical(kernel.reduce(x, **keywords), np.subtract.reduce(x, **keywords))
    out = np.empty((3, 400))
    assert kernel.reduce(x, out=out) is out and out.tolist() == (x[0] - x[1]).tolist()
    pytest.raises(ValueError, kernel.reduce, [])


def test_a_fold_finds_its_type_or_says_why_not() -> None:
    assert_identical(estrin.vectorize("a / b").accumulate([8, 2, 8]), np.array([8, 4, 0.5]))
    with pytest.raises(TypeError, match="makes bool of float64"):
        estrin.vectorize("a < b").reduce([1.0, 2.0])
    for source in ("a + 1", "a + b, a - b", "a + sum(b)"):
        pytest.raises(ValueError, estrin.vectorize(source).reduce, [1.0, 2.0])
