"""A kernel is called as a ufunc is."""

import itertools
from collections.abc import Iterator
from typing import Any

import estrin
import numpy as np
import pandas as pd
import pytest
import xarray as xr


def plain(x: Any, y: Any) -> Any:
    return x * x - y


kernel = estrin.vectorize(plain)


@pytest.fixture(autouse=True)
def _three_threads() -> Iterator[None]:
    earlier = estrin.set_num_threads(3)
    yield
    estrin.set_num_threads(earlier)


def numbers(*shape: int, dtype: Any = np.float64) -> Any:
    return np.random.default_rng(1).uniform(-9, 9, shape).astype(dtype)


def assert_equal(got: Any, expected: Any) -> None:
    np.testing.assert_array_equal(got, expected, strict=True)


def layouts(side: int) -> list[Any]:
    square = numbers(side, side)
    unaligned = np.zeros(square.nbytes + 1, np.uint8)[1:].view(square.dtype).reshape(square.shape)
    unaligned[...] = square
    return [
        square,
        square.T,
        square[::-1, ::-1],
        numbers(side, 3 * side)[:, ::3],
        square[0],
        square[:, :1],
        square.astype(">f8"),
        square.astype(np.int16),
        unaligned,
        np.array(1.5),
        2.5,
    ]


@pytest.mark.parametrize("side", [5, 600])
def test_any_layout(side: int) -> None:
    for x, y in itertools.product(layouts(side), repeat=2):
        assert_equal(kernel(x, y), plain(x, y))
    column_major = numbers(side, side).T
    assert kernel(column_major, column_major[0]).flags.f_contiguous


def test_empty_and_scalar_operands() -> None:
    assert_equal(kernel(np.empty((0, 3)), np.ones(3)), np.empty((0, 3)))
    assert type(kernel(np.float32(2), 1)) is np.float32
    assert kernel(3, 1) == 8
    assert kernel([1, 2], (0.5,)).tolist() == [0.5, 3.5]
    assert estrin.vectorize("1 + 2")() == 3


@pytest.mark.parametrize("length", [30, 500_000])
def test_out_may_overlap_an_input(length: int) -> None:
    whole = slice(None)
    slices = [
        (whole, whole),
        (slice(1, None), slice(-1)),
        (slice(-1), slice(1, None)),
        (slice(None, None, -1), whole),
        (slice(0, None, 2), slice(1, None, 2)),
        (slice(0, None, 2), slice(length // 2)),
        (slice(-2, None, -1), slice(-1, 0, -1)),
        (slice(1), whole),
    ]
    for source, target in slices:
        array = numbers(length)
        expected = array.copy()
        expected[target] = plain(array[source], 1.0)
        out = array[target]
        assert kernel(array[source], 1.0, out=out) is out
        assert_equal(array, expected)


def test_out_may_be_a_broadcast_input_or_the_results_may_trade_places() -> None:
    grid = numbers(700, 700)
    expected = plain(grid, grid[0])
    assert_equal(kernel(grid, grid[0], out=grid), expected)
    x, y = numbers(2, 1000)
    expected = (x + y, x - y)
    estrin.vectorize(lambda x, y: (x + y, x - y))(x, y, out=(y, x))
    assert_equal((y, x), expected)


def test_keywords() -> None:
    x, out = numbers(4), np.zeros(4)
    assert_equal(kernel(x, 1, out=out, where=x > 0), np.where(x > 0, plain(x, 1), 0))
    assert_equal(kernel(y=1, x=x), plain(x, 1))
    assert kernel(x, 2, out) is out
    assert_equal(kernel(x, 1, dtype=np.float32), plain(x.astype(np.float32), 1))
    assert_equal(kernel(np.int8([100]), np.int8([0]), dtype=float), np.array([1e4]))
    assert_equal(kernel(x, 1, out=np.empty(4, "f")), plain(x, 1).astype("f"))
    with pytest.raises(TypeError, match="Cannot cast"):
        kernel(x, 1, out=np.empty(4, int))
    with pytest.raises(TypeError, match="Cannot cast"):
        kernel(x, 1, dtype=int)


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ((1.0,), TypeError, "missing its argument `y`"),
        ((1.0, 2.0, 3.0, 4.0), TypeError, "takes 2 arguments, not 4"),
        ((np.ones(2), np.ones(3)), ValueError, "broadcast"),
        ((np.ones(2, np.longdouble), 1), TypeError, "cannot compute with float128"),
        ((np.array([None]), 1), TypeError, "cannot compute with object"),
        ((None, 1), TypeError, "unsupported operand type"),
    ],
)
def test_a_bad_call(arguments: tuple[Any, ...], error: type[Exception], message: str) -> None:
    with pytest.raises(error, match=message):
        kernel(*arguments)


def test_only_a_ufuncs_keywords_limit_the_operands_to_64() -> None:
    def total(count: int, **keywords: Any) -> Any:
        formula = " + ".join(f"x{n}" for n in range(count))
        return estrin.vectorize(formula)(*np.ones((count, 2)), **keywords).tolist()

    assert (total(100), total(63, order="C")) == ([100, 100], [63, 63])
    with pytest.raises(estrin.CompileError, match="at most 64 operands"):
        total(64, order="C")


def test_a_discarded_lane_raises_no_warning() -> None:
    with np.errstate(all="raise"):
        safe = estrin.vectorize(lambda x: np.where(x > 0, np.log(x) / x, 0))
        assert safe(np.array([-1.0, 0, 1])).tolist() == [0, 0, 0]


def test_masks_and_labels_are_kept() -> None:
    masked = kernel(np.ma.array([1.0, 2.0], mask=[True, False]), 1)
    assert masked.tolist() == [None, 3]

    series = pd.Series([1.0, 2.0], index=["a", "b"], name="s", dtype="f")
    pd.testing.assert_series_equal(kernel(series, series[::-1]), plain(series, series[::-1]))
    frame = pd.DataFrame({"single": series, "whole": [3, 4]})
    pd.testing.assert_frame_equal(estrin.vectorize("x * 2")(frame), frame * 2)
    pd.testing.assert_series_equal(estrin.vectorize("add(a, b) = a - b")(series, 1), series - 1)

    across = xr.DataArray([1.0, 2.0], coords={"x": [10, 20]})
    down = xr.DataArray([1, 2, 3], coords={"y": list("abc")})
    xr.testing.assert_identical(kernel(across, down), plain(across, down))
