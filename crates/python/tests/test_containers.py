"""Subclasses of arrays, and pandas, polars, xarray and Dask."""

import math
from collections.abc import Callable
from typing import Any

import dask.array as da
import estrin
import numpy as np
import pandas as pd
import polars as pl
import polars.testing
import pytest
import xarray as xr
from dask.base import tokenize


def test_a_masked_array_masks_what_is_outside_a_domain() -> None:
    a, b = np.ma.array([6.0, 1, 8, -1], mask=[0, 0, 1, 0]), np.ma.array([3.0, 0, 2, 1])
    with np.errstate(all="ignore"):
        expected = (np.log(a / b) * 2.0**0.5).tolist()
        for kernel in map(
            estrin.vectorize, [lambda a, b: np.log(a / b) * 2.0**0.5, "log(a / b) * sqrt(2)"]
        ):
            assert kernel(a, b).tolist() == expected
            assert kernel(a, b, out=np.ma.zeros(4)).tolist() == expected
    loop = estrin.vectorize(lambda x: estrin.fori_loop(0, 2, lambda _, y: y + y, x))
    assert loop(a).tolist() == [24, 4, None, -4]
    assert estrin.evaluate("where(a > 2, a, erf(0))").tolist() == [6, 0, None, 0]


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
def test_a_matrix_multiplies_as_a_matrix() -> None:
    m = np.matrix([[1.0, 2], [3, 4]])
    for kernel in map(estrin.vectorize, [lambda m: m * m + 1, "m * m + 1"]):
        assert type(kernel(m)) is np.matrix and kernel(m).tolist() == [[8, 11], [16, 23]]


class Length(np.lib.mixins.NDArrayOperatorsMixin):
    """It knows the power of its unit, which an unknown ufunc would get wrong."""

    def __init__(self, values: Any, power: int) -> None:
        self.values, self.power = values, power

    def __array_ufunc__(self, ufunc: Any, _: str, *inputs: Any) -> Any:
        power = sum(it.power for it in inputs) if ufunc is np.multiply else self.power
        return Length(ufunc(*(it.values for it in inputs)), power)


class Tagged(np.ndarray):
    tag = 3


def test_units_and_other_subclasses() -> None:
    area = estrin.vectorize(lambda x: x * x)(Length(np.array([3.0]), 1))
    assert (area.values.tolist(), area.power) == ([9], 2)
    tagged = np.array([1.0, 2.0]).view(Tagged)
    for function in [
        lambda x: 3 * x,
        lambda x: x * x.tag,
        lambda x: 3 * x if isinstance(x, Tagged) else x,
    ]:
        result = estrin.vectorize(function)(tagged)
        assert type(result) is Tagged and result.tolist() == [3, 6]


FUNCTIONS = [
    lambda s: s * 2 + 1,
    lambda s: ~(s > 2),
    lambda s: (s > 2) | True,
    lambda s: s // (s - 1),
    lambda s: s * np.float64(0.5),
    lambda s: s + 1 if isinstance(s, np.ndarray) else s,
]


@pytest.mark.parametrize("function", [*FUNCTIONS, lambda s: s.fillna(0) + 1])
def test_pandas(function: Callable[..., Any]) -> None:
    columns = {
        "id": pd.Series([2**60 + 1, 1, 3]),
        "single": pd.Series([0.5, np.nan, 3], dtype="f"),
        "masked": pd.Series([2, None, 3], dtype="Int64"),
        "arrow": pd.Series([2, None, 3], dtype="float64[pyarrow]"),
    }
    kernel, frame = estrin.vectorize(function), pd.DataFrame(columns).set_axis(list("abc"))
    for name in columns:
        pd.testing.assert_series_equal(kernel(frame[name]), function(frame[name]), check_exact=True)
    for part in frame, frame[["id", "single"]], frame[["id", "id"]]:
        pd.testing.assert_frame_equal(kernel(part), function(part), check_exact=True)


@pytest.mark.parametrize("dtype", ["Float64", "float64[pyarrow]"])
@pytest.mark.parametrize("source", ["where(s > 1, s, 0)", lambda s: np.where(s > 1, s, 0)])
def test_what_pandas_cannot_compute_is_missing_where_an_operand_is(source: Any, dtype: str) -> None:
    result = estrin.vectorize(source)(pd.Series([1, None, 3], dtype=dtype, name="s"))
    pd.testing.assert_series_equal(result, pd.Series([0, None, 3], dtype=dtype, name="s"))


def test_two_frames_of_mixed_types() -> None:
    frame = pd.DataFrame({"id": [2**60 + 1, 5], "load": [0.5, 1.5]})
    for kernel in map(estrin.vectorize, [lambda a, b: a + b, "a + b"]):
        for other in 1, frame, frame[::-1]:
            pd.testing.assert_frame_equal(kernel(frame, other), frame + other, check_exact=True)


@pytest.mark.parametrize("function", [*FUNCTIONS, lambda s: np.sqrt(s) - s])
def test_polars(function: Callable[..., Any]) -> None:
    frame = pl.DataFrame({"real": [1.0, None, math.nan, 4.0], "whole": [1, None, 3, 4]})
    kernel = estrin.vectorize(function)
    for column in frame:
        polars.testing.assert_series_equal(kernel(column), function(column))
        lazy = frame.lazy().select(kernel(pl.col(column.name)))
        polars.testing.assert_series_equal(lazy.collect().to_series(), function(column))


def test_a_formula_on_polars_is_null_where_an_operand_is() -> None:
    frame = pl.DataFrame({"a": [1, None, 3], "b": [0.5, 2.0, None]})
    total, larger = estrin.vectorize("a + b * k, a > b")(pl.col("a"), pl.col("b"), 2)
    assert frame.select(x=total, y=larger).rows() == [(2.0, True), (None, None), (None, None)]


def test_options_pass_through_labelled_and_lazy_arrays() -> None:
    def plain(x: Any, k: Any, mode: Any = None) -> Any:
        return {"y": x * math.log(k) if mode is None else x}

    kernel, x = estrin.vectorize(plain), np.arange(6.0)
    labelled = xr.DataArray(x, coords={"t": x})
    xr.testing.assert_identical(kernel(labelled, 2)["y"], plain(labelled, 2)["y"])
    lazy = [kernel(da.from_array(x, 2), k)["y"] for k in (2, 3)]
    assert (lazy[0] - lazy[1]).compute().tolist() == (x * math.log(2) - x * math.log(3)).tolist()
    assert kernel(da.from_array(x, 2), 2, dtype="f")["y"].compute().dtype == np.float32


def test_dask_tells_kernels_apart() -> None:
    first, second = np.zeros(2000), np.zeros(2000)
    second[1000] = 8
    kernels = [estrin.vectorize(lambda x, w=w: x + w) for w in (first, second, first)]
    kernels += [estrin.vectorize(lambda x, k, c=c: x * math.log(k + c)) for c in (1, 2)]
    assert len(set(map(tokenize, kernels))) == 4
