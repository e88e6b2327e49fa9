"""A stand-in answers as an array does, or refuses."""

import collections.abc
import enum
import itertools
import operator
from collections.abc import Callable
from typing import Any

import estrin
import numpy as np
import pytest
from numpy import logical_or
from support import assert_agrees

ARRAYS = [np.array([3, 100, 7]).astype(code) for code in "?BlfdF"]


@pytest.mark.parametrize("name", "add sub mul truediv floordiv mod pow and or xor lshift".split())
def test_an_update_keeps_the_type_or_is_refused_as_in_numpy(name: str) -> None:
    def update(x: Any, y: Any) -> Any:
        alias = x
        return getattr(operator, f"i{name}")(x, y), alias

    others = [ARRAYS[1] % 5, ARRAYS[2] % 5, 2, 0.5]
    assert_agrees(update, *itertools.product(ARRAYS[:4], others), (np.array(2.0), 3))


def damp(v: Any) -> None:
    v *= 0.25


def through_helper(x: Any) -> Any:
    y = x + 1.0
    kept, same = y.copy(), y.astype(y.dtype, copy=False)
    damp(y)
    return y, kept, same


def parts(z: Any) -> Any:
    z = z * (1 + 2j)
    real = z.real
    real *= 2
    z.imag += 1
    z *= 2
    return z, real


def real_array_is_its_own_part(x: Any) -> Any:
    x = x * 1.0
    part, conjugate = np.real(x), x.conj()
    part += 1
    return x, conjugate


def writes_to_imag(x: Any) -> Any:
    x.imag += 1
    return x


def falls_back(x: Any) -> Any:
    try:
        return x & 1
    except TypeError:
        return x


def is_array(value: Any) -> bool:
    return type(value) is np.ndarray


@pytest.mark.parametrize(
    "function",
    [
        through_helper,
        parts,
        real_array_is_its_own_part,
        writes_to_imag,
        falls_back,
        lambda x: x + 1 if is_array(x) else x,
        lambda x: x + 1 if isinstance(x, np.ndarray) else x,
        lambda x: x + 1 if isinstance(x, collections.abc.Sized) or hasattr(x, "foo") else x,
        lambda x: x + np.isscalar(x) + 2 * np.iscomplexobj(x) + x.ndim + x.itemsize,
        lambda x: x + np.finfo(np.result_type(x, 1.0)).eps,
        lambda x: (x * 2.5).real.astype(x.dtype),
        lambda x: (
            np.equal(x, 3.5, dtype=bool),
            np.isnan(x, dtype=bool),
            np.add(x, x, dtype=complex),
        ),
        lambda x: np.multiply(x, 3, dtype=np.int16),
        lambda x: np.select([x == 100, x != 0], [x, x == 7]) + x,
        lambda x: np.select([x == 3, True], [1, np.float32(2)], default=np.nan),
        lambda x: (np.full_like(x, 2.5), np.zeros_like(x, dtype="f"), np.angle(x), np.round(x)),
        lambda x: np.logical_and.reduce((x != 0, x != 3, x != 100)),
        lambda x: (logical_or.reduce([x == 3, x == 7], axis=0), np.add.reduce((x, x, x == 3))),
        lambda x: x * enum.IntEnum("Level", {"HIGH": 3}).HIGH,
    ],
)
def test_an_answer(function: Callable[..., Any]) -> None:
    assert_agrees(function, *((it,) for it in [*ARRAYS, ARRAYS[3][:, None], np.float32(3)]))


def test_an_update_may_not_grow_an_array() -> None:
    def add(x: Any, y: Any) -> Any:
        x += y
        return x

    shapes = [((2, 3), (2, 3)), ((2, 1), (2, 3)), ((2, 3), (1, 3)), ((3,), (2, 3))]
    assert_agrees(add, *((np.ones(a), np.ones(b)) for a, b in shapes))
    assert_agrees(
        lambda x, y: np.add.reduce((x, y)), *((np.ones(a), np.ones(b)) for a, b in shapes)
    )


def test_a_kernel_never_writes_to_its_inputs() -> None:
    @estrin.vectorize
    def doubled(x: Any, pair: Any = ()) -> Any:
        for item in (x, *pair):
            item *= 2
        return x

    x, y, masked = np.ones(2), np.ones(2), np.ma.array([1.0, 1.0])
    doubled(x, (y,))
    doubled(masked)
    assert estrin.vectorize(lambda x: doubled(x) + x)(x).tolist() == [3, 3]
    assert x.tolist() == y.tolist() == masked.tolist() == [1, 1]


@pytest.mark.parametrize("caught", [TypeError, Exception, BaseException])
@pytest.mark.parametrize(
    "attempt",
    [np.sort, np.cumsum, float, bool, len, lambda x: x.shape, lambda x: x + np.ma.masked],
)
def test_a_refusal_cannot_be_swallowed(
    attempt: Callable[..., Any], caught: type[BaseException]
) -> None:
    def swallows(x: Any) -> Any:
        try:
            return attempt(x)
        except caught:
            return x

    def translates(x: Any) -> Any:
        try:
            return attempt(x)
        except caught:
            raise KeyError from None

    for function in swallows, translates:
        with pytest.raises(estrin.TraceError):
            estrin.vectorize(function)(np.ones(3))


def test_a_loop_cannot_change_an_outer_array() -> None:
    def function(x: Any) -> Any:
        return estrin.fori_loop(0, 2, lambda _, total: damp(x) or total + x, x)

    with pytest.raises(estrin.TraceError, match="carry it in the loop's state"):
        estrin.vectorize(function)(np.ones(3))
