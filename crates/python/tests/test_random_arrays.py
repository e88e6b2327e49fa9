"""Random formulas of whole arrays against NumPy, with guard pages around every array."""

import os
import random
from collections.abc import Iterator
from typing import Any

import dask.array as da
import estrin
import numpy as np
import pytest
from array_cases import Case, laid_out, random_case, random_shape

# For a longer search, set this to the number of cases.
COUNT = int(os.environ.get("ESTRIN_ARRAY_CASES", 400))


@pytest.fixture(autouse=True)
def restore_threads() -> Iterator[None]:
    limit = estrin.set_num_threads(None)
    yield
    estrin.set_num_threads(limit)


def assert_raises_as_numpy(case: Case, call: Any) -> None:
    """`AxisError` is both of the others."""
    kind = next(
        it for it in (np.exceptions.AxisError, IndexError, ValueError) if isinstance(case.error, it)
    )
    try:
        call()
    except Exception as error:
        is_right = isinstance(error, kind) and not isinstance(error, estrin.CompileError)
        assert is_right, f"{case}\n{error!r} for {case.error!r}"
    else:
        pytest.fail(f"{case}\nno error for {case.error!r}")


@pytest.mark.parametrize("seed", range(COUNT))
def test_a_formula_agrees_with_numpy(seed: int) -> None:
    case, rng = random_case(seed), random.Random(seed)
    estrin.set_num_threads(rng.choice([1, 2, 5]))
    if case.error:
        assert_raises_as_numpy(case, lambda: estrin.evaluate(case.formula, case.arguments))
        return
    case.assert_matches(estrin.evaluate(case.formula, case.arguments))
    out = tuple(laid_out(rng, np.full_like(it, 7)) for it in case.results)
    estrin.evaluate(case.formula, case.arguments, out=out)
    case.assert_matches(out)


def chunked(rng: random.Random, array: Any) -> Any:
    def cut(length: int) -> tuple[int, ...]:
        ends = sorted({0, length, *(rng.randint(0, length) for _ in range(rng.randint(0, 2)))})
        return tuple(map(int, np.diff(ends))) or (0,)

    return da.from_array(np.array(array), [cut(it) for it in array.shape])


@pytest.mark.filterwarnings("ignore::RuntimeWarning", "ignore::dask.array.PerformanceWarning")
@pytest.mark.parametrize("seed", range(COUNT // 3))
def test_a_formula_agrees_across_chunks(seed: int) -> None:
    case, rng = random_case(seed), random.Random(seed)
    lazy = {
        it: chunked(rng, case.arguments[it]) for it in "xyti" if it == "x" or rng.random() < 0.5
    }

    def compute() -> Any:
        results = estrin.evaluate(case.formula, case.arguments | lazy)
        results = results if isinstance(results, tuple) else (results,)
        for got, expected in zip(results, case.results):
            assert (type(got), got.dtype, got.shape) == (da.Array, expected.dtype, expected.shape)
        return da.compute(*results, scheduler="synchronous")

    if case.error:
        assert_raises_as_numpy(case, compute)
    else:
        case.assert_matches(compute())


ROUNDING = [
    "sum(x * y, axis={axis})",
    "var(x, axis={axis}), mean(y)",
    "e = exp(x - max(x, axis={axis}, keepdims=True)); e / sum(e, axis={axis}, keepdims=True)",
    "prod(1 + x / 1000, axis={axis}), norm(x + y)",
    "sum(x - mean(y, axis={axis}, keepdims=True))",
]


@pytest.mark.parametrize("seed", range(COUNT // 10))
def test_bits_depend_on_no_thread_count_and_if_reproducible_on_no_layout(seed: int) -> None:
    rng = random.Random(seed)
    shape = [it or 1 for it in random_shape(rng)] or [1]
    shape[rng.randrange(len(shape))] *= -(-150_000 // int(np.prod(shape)))
    axes = tuple(rng.sample(range(len(shape)), rng.randint(1, len(shape))))
    formula = rng.choice(ROUNDING).format(axis=axes)
    values = np.random.default_rng(seed).normal(size=(2, *shape)).astype(rng.choice("fd"))
    first, second = (dict(zip("xy", (laid_out(rng, it) for it in values))) for _ in range(2))

    def bits(arguments: dict[str, Any], threads: int, reproducible: bool) -> list[bytes]:
        estrin.set_num_threads(threads)
        results = estrin.evaluate(formula, arguments, reproducible=reproducible)
        return [it.tobytes() for it in (results if isinstance(results, tuple) else [results])]

    context = str(Case(formula, first, []))
    is_same = bits(first, 1, False) == bits(first, rng.choice([2, 3, 7]), False)
    assert is_same, context
    is_same = bits(first, 1, True) == bits(second, 3, True)
    assert is_same, f"{context}\n{Case('', second, [])}"


@pytest.mark.parametrize(
    "shape", [(1 << 20,), (200_000, 3), (3, 200_000), (40_000, 20), (900, 700)]
)
@pytest.mark.parametrize("order", "CF")
def test_a_sum_is_as_accurate_as_a_pairwise_one_along_every_axis(shape: Any, order: Any) -> None:
    noise = np.random.default_rng(0).random(shape, np.float32)
    for x in (np.array(it, order=order) for it in (noise, np.full(shape, 0.1, np.float32))):
        for axis in (None, *range(x.ndim)):
            rows = np.ascontiguousarray(x.ravel() if axis is None else np.moveaxis(x, axis, -1))
            exact = rows.sum(-1, np.float64)
            ours, pairwise = (
                np.mean(abs(it / exact - 1))
                for it in (estrin.evaluate(f"sum(x, {axis})", {"x": x}), rows.sum(-1))
            )
            # Either may be lucky, by up to a rounding.
            assert ours <= max(pairwise * 1.1, 2.0**-23), axis
