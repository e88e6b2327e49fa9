"""Options stay Python's values, and work on Python's numbers has Python's meaning."""

import collections
import dataclasses
import enum
import inspect
import math
import numbers
from collections.abc import Callable
from typing import Any

import estrin
import numpy as np
import pytest
import scipy.special
from support import assert_agrees, assert_identical, compilations

X = np.array([-1500.0, 0.0, 20.5], np.float32)
Level = enum.IntEnum("Level", {"LOW": 1, "HIGH": 3})
Pair = collections.namedtuple("Pair", "low high")


def guarded(x: Any, k: Any) -> Any:
    try:
        return x * (1 / k)
    except ZeroDivisionError:
        return -x


def checked(x: Any, k: Any) -> Any:
    if k < 0:
        raise ValueError(f"{k} is negative")
    return x * k


ON_NUMBERS = [
    lambda x, k: x * 10**-k,
    lambda x, k: x * (k**40 % 7) if isinstance(k, int) else x,
    lambda x, k: x + k**30 / 3**30,
    lambda x, k: x * ((k > 1) + (k > 2)),
    lambda x, k: x / max(1e-3, k),
    lambda x, k: x * math.log(k),
    lambda x, k: x * (1 / k),
    lambda x, k: x * k**0.5,
    lambda x, k: x * round(k) + math.floor(k) + abs(k) + k.real,
    lambda x, k: x * float(k) + int(k),
    lambda x, k: x if type(k) is float else -x,
    lambda x, k: x if isinstance(k, numbers.Integral) or hasattr(k, "shape") else -x,
    lambda x, k: x if np.iterable(k) or np.ndim(k) else -x,
    lambda x, k: x * len(f"{k}"),
    lambda x, k: x * {0: 5, 3: 7}.get(k, 1),
    lambda x, k: x * np.asarray(k),
    lambda x, k: x * scipy.special.zetac(k),
    lambda x, k: x if np.exp(k) > 2 else -x,
    lambda x, k: np.polyval([k, 2, 1], x),
    lambda x, k: x**k,
    lambda x, k: x * (k * Level.HIGH) + (Level.LOW - k),
    lambda x, k: x * (k * type("Derived", (np.float64,), {})(2)),
    lambda x, k: np.select([x > 0], [x], Level.HIGH) * k,
    guarded,
    checked,
]


@pytest.mark.parametrize("function", ON_NUMBERS)
def test_work_on_a_number(function: Callable[..., Any]) -> None:
    values = [
        3,
        0,
        -2,
        2.5,
        -0.0,
        0.5,
        True,
        np.float64(1.5),
        np.int8(2),
        np.array(3.0),
        Level.HIGH,
    ]
    with np.errstate(all="ignore"):
        assert_agrees(function, *((X, k) for k in values))


@pytest.mark.parametrize("function", ON_NUMBERS)
@pytest.mark.parametrize("kind", [int, float, np.float64])
def test_a_new_value_compiles_nothing(function: Callable[..., Any], kind: type) -> None:
    kernel = estrin.vectorize(function)
    for k in range(6, 12):
        assert_agrees(function, (X, kind(k)), kernel=kernel)
    assert compilations(kernel) == 1


def test_a_function_runs_once_for_each_path_through_its_branches() -> None:
    runs = []
    kernel = estrin.vectorize(lambda x, k: runs.append(1) or (x * k if k < 0 else x + 2**k))
    for k in (1.0, -1.0, 2.0, -2.0):
        kernel(X, k)
    assert len(runs) == 2


def test_a_comparison_of_numbers_is_the_real_true_or_false() -> None:
    def flipped(x: Any, flip: Any) -> Any:
        return -x if flip is True else x

    def matched(x: Any, k: Any) -> Any:
        match k > 0:
            case False:
                return x * 2
        return x

    for function in (lambda x, k: flipped(x, k > 0), matched):
        assert_agrees(function, (X, 1.0), (X, -1.0), (X, 2), (X, np.float64(1)))


@pytest.mark.parametrize("dtype", ["uint8", "int64", "uint64", "float32", "bool"])
def test_integers_of_any_size(dtype: str) -> None:
    calls = [(np.array([0, 1, 200]).astype(dtype), n) for n in (5, -1, 256, 2**63, -(2**70), 2**70)]
    for function in (
        np.add,
        np.less,
        np.logical_and,
        lambda x, n: np.clip(x, -n, n),
        lambda x, n: x**n,
    ):
        assert_agrees(lambda x, n, f=function: f(x, n), *calls)


def test_an_integer_array_refuses_a_negative_exponent() -> None:
    base = np.array([2, 3])
    assert_agrees(
        lambda x, n: x**n, (base, np.array([1, 2])), (base, np.array([1, -2])), (2, -base)
    )
    out, power = np.zeros(2, int), estrin.vectorize(lambda x, n: x**n)
    assert power(base, np.array([3, -2]), out=out, where=[True, False]).tolist() == [8, 0]


def test_a_scalar_exponent_of_one_half_is_a_root() -> None:
    x = np.array([-np.inf, -1, -0.0, 4])
    got = estrin.vectorize(lambda x, p: x**p)(x, 0.5)
    assert str(got.tolist()) == "[nan, nan, -0.0, 2.0]"


def test_options() -> None:
    def scaled(x: Any, mode: Any = "up", weight: Any = None, *, twice: Any = False) -> Any:
        y = x * 3 if mode == "up" else x / 3
        return (y if weight is None else y * weight) * (1 + twice)

    assert_agrees(scaled, (X,), (X, "down"), (X, "up", 2), (X, "up", X), (X, b"up", None))
    kernel = estrin.vectorize(scaled)
    for _ in range(2):
        assert_identical(kernel(twice=True, x=X, weight=0.5), scaled(X, weight=0.5, twice=True))
    for arguments, keywords in [((X,), {"x": X}), ((X,), {"other": 1}), ((), {})]:
        with pytest.raises(TypeError, match="`x`|`other`"):
            kernel(*arguments, **keywords)


def test_any_number_of_arguments() -> None:
    assert_agrees(lambda *terms: sum(terms), (X,), (X, X, 2), (1, 2.5))
    kernel = estrin.vectorize(lambda x, **named: x * named.get("by", 2))
    assert_identical((kernel(X), kernel(X, by=X), kernel(X, by=3)), (X * 2, X * X, X * 3))


def test_tuples_lists_and_dicts() -> None:
    def horner(x: Any, coefficients: Any) -> Any:
        total = 0 * x
        for coefficient in coefficients:
            total = total * x + coefficient
        return total

    assert_agrees(
        horner, (X, (1, 2.5)), (X, (3, 4.5)), (X, [1, 2, 3]), (X, (X, 1)), (2.0, (1, 2)), (X, ())
    )
    assert_agrees(lambda x, t: x * len(2 * t), (X, (1, 2)))
    assert_agrees(lambda x, p: np.clip(x, p.low, p.high), (X, Pair(0, 5)))
    assert_agrees(lambda x, p: x * p["gain"], (X, {"gain": 2}), (X, {"gain": X}))
    assert_agrees(lambda x, t: x + t, (X, (1, 2, 3)), (X, [1, 2, 3]), (X, range(3)))
    assert_agrees(lambda x: {"a": [x, -x], "b": Pair(x + 1, (x * 2,))}, (X,))


def test_a_method_sees_its_present_attributes() -> None:
    @dataclasses.dataclass
    class Sensor:
        gain: Any

        @estrin.vectorize
        def volts(self, counts: Any, offset: Any = 0.5) -> Any:
            return counts * self.gain + offset

        @estrin.vectorize
        def amperes(this, counts: Any) -> Any:
            return this.volts(counts) / 4

        def plain(self, counts: Any) -> Any:
            return counts * self.gain + 0.5

        @estrin.vectorize
        def static(counts: Any) -> Any:
            return -counts

        held = estrin.vectorize("2 * x")

    sensor = Sensor(None)
    bound = estrin.vectorize(sensor.plain)
    for sensor.gain in (2.0, 3.0, 4.5, X):
        assert_identical((sensor.volts(X), bound(X)), (sensor.plain(X),) * 2)
        assert_identical(sensor.amperes(X), sensor.plain(X) / 4)
    assert compilations(Sensor.volts) == 2
    assert_identical((sensor.static(X), sensor.held(X)), (-X, 2 * X))
    assert list(inspect.signature(sensor.volts).parameters) == ["counts", "offset"]


gain, count = 2.0, 0


def test_globals_and_closure_values_are_read_once_and_written_through() -> None:
    global gain
    offset, runs = 1.0, 0

    def helper(x: Any) -> Any:
        global count
        nonlocal runs
        count, runs = count + 1, runs + 1
        return x

    kernel = estrin.vectorize(lambda x, k: helper(x) * gain + offset + math.log(k) + 0 * runs)
    assert kernel(X, 1.0)[1] == 1
    gain, offset, before = 3.0, 5.0, (count, runs)
    assert kernel(np.array([1, 2]), 1).tolist() == [3, 5]
    assert count > before[0] > 0 and runs > before[1] > 0


@pytest.mark.parametrize(
    "formula",
    [
        "x * 10**-n",
        "x * (n**40 % 7)",
        "x * n**30 / 3**30",
        "x * (a + a - (n > 2))",
        "x * 2**-max(n, 1)",
        "x * ((n > 2) * 2.5)",
    ],
)
def test_a_formula_agrees(formula: str) -> None:
    kernel = estrin.vectorize(f"f(x, n, a) = {formula}")
    for n in (5, 7, 11):
        names = {"x": X, "n": n, "a": True}
        expected = eval(formula, {}, names)
        assert_identical((estrin.evaluate(formula, names), kernel(**names)), (expected,) * 2)
    assert compilations(kernel) == 1


def test_a_formula_has_a_value_where_python_has_none() -> None:
    assert estrin.evaluate("x if n == 0 else x * (1 // n)", {"x": 2.0, "n": 0}) == 2
    assert estrin.evaluate("x * (1 / n)", {"x": 2.0, "n": 0}) == np.inf
    assert estrin.evaluate("x < n", {"x": np.array([2**63 - 1]), "n": 2**63}).all()
