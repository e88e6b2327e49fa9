"""A kernel beside its plain function."""

from collections.abc import Callable
from typing import Any

import estrin
import numpy as np


def assert_identical(got: Any, expected: Any) -> None:
    """In container, type and shape, and in value but for rounding."""
    if isinstance(expected, tuple | list | dict):
        assert type(got) is type(expected) and len(got) == len(expected)
        for key in expected if isinstance(expected, dict) else range(len(expected)):
            assert_identical(got[key], expected[key])
        return
    expected = np.asarray(expected)
    tolerance = 16 * np.finfo(expected.dtype).eps if expected.dtype.kind in "fc" else 0
    assert (got.dtype, got.shape) == (expected.dtype, expected.shape)
    if tolerance:
        np.testing.assert_allclose(got, expected, rtol=tolerance)
    else:
        np.testing.assert_array_equal(got, expected)


def assert_agrees(
    function: Callable[..., Any], *calls: tuple[Any, ...], kernel: Any = None
) -> None:
    """One kernel takes every call, twice: first the long way, and then the short one."""
    kernel = kernel or estrin.vectorize(function)
    for arguments in calls * 2:
        copies = [it.copy() if isinstance(it, np.ndarray) else it for it in arguments]
        try:
            with np.errstate(all="ignore"):
                expected = function(*copies)
        except Exception as error:
            np.testing.assert_raises(type(error), kernel, *arguments)
        else:
            assert_identical(kernel(*arguments), expected)


def compilations(kernel: estrin.Kernel) -> int:
    return len(kernel._planner._code)
