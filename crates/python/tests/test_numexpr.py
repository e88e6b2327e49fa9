"""`estrin.numexpr`: numexpr's types, keywords and exceptions."""

import threading
import weakref
from typing import Any

import estrin
import estrin.numexpr as ne
import numpy as np
import pytest

VARIABLES: dict[str, Any] = {
    "b": np.array([True, False]),
    "u": np.array([200, 3], np.uint8),
    "i": np.array([7, -2], np.int32),
    "n": np.array([7, -2], np.int64),
    "f": np.array([4, 0.25], np.float32),
    "d": np.array([4, 0.25]),
    "c": np.array([3 + 4j, 2], np.complex64),
    "s": np.array([b"spam", b"egg"]),
    "m": np.arange(6, dtype=np.int16).reshape(2, 3),
    "gaps": np.array([2, np.nan, 1]),
    "wide": np.array([1, 2], np.longdouble),
    "swapped": np.array([1, 2], ">f8"),
    "k": 3,
    "nothing": None,
}


@pytest.mark.parametrize(
    ("text", "expected", "dtype"),
    [
        ("u * 2", [400, 6], "i4"),
        ("i + 2**31", [2**31 + 7, 2**31 - 2], "i8"),
        ("i * k", [21, -6], "i8"),
        ("i / 2", [3.5, -1], "f8"),
        ("i // 0 + i % -4", [-1, -2], "i4"),
        ("n * f", [28, -0.5], "f4"),
        ("f * 2", [8, 0.5], "f4"),
        ("f * 2.0", [8, 0.5], "f8"),
        ("f ** 1.5", [8, 0.125], "f4"),
        ("i ** 2.0", [49, 4], "i4"),
        ("i ** -1.0", [1 / 7, -0.5], "f8"),
        ("b + b", [True, False], "?"),
        ("abs(i)", [7, 2], "f8"),
        ("abs(c)", [5, 2], "c16"),
        ("c.imag + f.real", [8, 0.25], "f8"),
        ("where(b, i, f)", [7, 0.25], "f4"),
        ("where(1, i, d)", [7, -2], "i4"),
        ("wide + swapped", [2, 4], "f8"),
        ("2 + 3", 5, "i4"),
        ("sqrt(4) + k", 5, "f8"),
        ("2 * arcsin(c + 1)", 2 * np.arcsin([4 + 4j, 3]), "c16"),
        ("nextafter(d, 9) > d", [True, True], "?"),
        ("contains(s, 'pa') | (s == b'egg') & (i > 0)", [True, False], "?"),
        ("s", [b"spam", b"egg"], "S4"),
        ("sum(m * m)", 55, "i4"),
        ("sum(ones_like(m), axis=0)", [2, 2, 2], "i4"),
        ("prod(m + 1, 1)", [6, 120], "i4"),
        ("max(m, axis=1)", [2, 5], "i4"),
        ("min(gaps)", 1, "f8"),
        ("sum(k)", 3, "i8"),
    ],
)
def test_values_and_types(text: str, expected: Any, dtype: str) -> None:
    for _ in range(2):
        result = ne.evaluate(text, VARIABLES)
        assert type(result) is np.ndarray and all(result is not it for it in VARIABLES.values())
        np.testing.assert_array_equal(result, np.array(expected, dtype), strict=True)


def test_estrins_own_evaluate_keeps_numpys_types() -> None:
    assert estrin.evaluate("u * 2", VARIABLES).tolist() == [144, 6]


@pytest.mark.parametrize(
    ("text", "keywords", "error"),
    [
        ("d +", {}, SyntaxError),
        ("missing", {}, KeyError),
        ("nothing", {}, ValueError),
        ("d[0]", {}, ValueError),
        ("d[0]", {"sanitize": False}, TypeError),
        ("d.shape", {}, ValueError),
        ("d.shape", {"sanitize": False}, AttributeError),
        ("b and b", {}, TypeError),
        ("0 < d < 1", {}, TypeError),
        ("erf(d)", {}, TypeError),
        ("s + i", {}, TypeError),
        ("d & d", {}, NotImplementedError),
        ("c < c", {}, NotImplementedError),
        ("where(i, d, d)", {}, NotImplementedError),
        ("i ** -1", {}, ValueError),
        ("1 / 0", {}, ZeroDivisionError),
        ("sum(d) + 1", {}, RuntimeError),
        ("sum(m, axis=-1)", {}, ValueError),
        ("u", {"casting": "no"}, TypeError),
        ("d", {"optimization": "most"}, ValueError),
        ("d", {"speed": 1}, ValueError),
    ],
)
def test_exceptions(text: str, keywords: dict[str, Any], error: type[Exception]) -> None:
    assert type(ne.validate(text, VARIABLES, **keywords)) is error
    with pytest.raises(error):
        ne.evaluate(text, VARIABLES, **keywords)


def test_keywords() -> None:
    assert ne.evaluate("f ** 2.0", VARIABLES, optimization="none").dtype == np.float64
    assert ne.evaluate("m + 1", VARIABLES, order="F").flags.f_contiguous
    out = np.zeros((2, 2), np.int32)
    with pytest.raises(TypeError):
        ne.evaluate("d * 2", VARIABLES, out=out)
    assert ne.evaluate("d * 2", VARIABLES, out=out, casting="unsafe") is out
    assert out.tolist() == [[8, 0], [8, 0]]
    assert ne.evaluate("sum(m, 1)", VARIABLES, out=out[0]).tolist() == [3, 12]
    with pytest.raises(ValueError, match="axis"):
        ne.evaluate("sum(m, 2)", VARIABLES)


OFFSET = 10


def test_re_evaluate_reads_the_callers_variables_afresh() -> None:
    x, out = np.ones(2), np.zeros(2)
    assert ne.validate("x + OFFSET", out=out) is None
    x = x + 1
    assert ne.re_evaluate() is out and out.tolist() == [12, 12]
    assert ne.evaluate("x - OFFSET", disable_cache=True).tolist() == [-8, -8]
    assert ne.re_evaluate({"x": np.zeros(2)}).tolist() == [10, 10]


def test_the_output_is_not_kept_alive() -> None:
    out = weakref.ref(ne.evaluate("d + 1", VARIABLES, out=np.zeros(2)))
    assert out() is None and ne.re_evaluate(VARIABLES).tolist() == [5, 1.25]


def test_each_thread_has_its_own_last_expression() -> None:
    ne.evaluate("1")
    thread = threading.Thread(target=ne.evaluate, args=("2",))
    thread.start()
    thread.join()
    assert ne.re_evaluate() == 1


def test_set_num_threads_gives_the_earlier_number() -> None:
    limit = estrin.set_num_threads(None)
    try:
        assert ne.set_num_threads(3) >= 1 and ne.set_num_threads(1) == 3
    finally:
        estrin.set_num_threads(limit)
