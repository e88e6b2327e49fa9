"""Random functions beside themselves undecorated. `ESTRIN_SEED` and `ESTRIN_PROGRAMS` choose which.

They use only ops that are exact, so the kernel must give NumPy's very bits, or its exception.
"""

import math
import os
import pickle
import random
from collections.abc import Callable
from typing import Any

import estrin
import numpy as np
import pytest

FIRST = int(os.environ.get("ESTRIN_SEED", 0))
SEEDS = range(FIRST, FIRST + int(os.environ.get("ESTRIN_PROGRAMS", 150)))

LITERALS = ["2", "3", "-1", "0.5", "2.5", "True", "np.float32(1.5)", "np.int16(3)"]
NUMBERS = [
    "{n} + {n}",
    "{n} * {n}",
    "{n} // {n}",
    "{n} / {n}",
    "-{n}",
    "max({n}, {n})",
    "{n} > {n}",
    "2 ** -round({n} + 0)",
    "math.sqrt(abs({n}))",
    "float({n})",
]
VALUES = [
    *(f"{{a}} {op} {{v}}" for op in ("+", "-", "*", "/", "//", "%", "<", "==", "&")),
    "{v} - {a}", "{a}", "{a}.copy()", "{a}.real", "+{a}", "abs({a})", "{a} ** 2",
    "np.where({a} > {v}, {a}, {v})", "np.maximum({a}, {v})", "np.clip({a}, 1, {n})",
    "np.select([{a} > 2], [{a}], {v})", "{a}.astype(np.float32, copy=False)",
    "np.add({a}, {v}, dtype=np.float64)", "np.logical_or.reduce(({a} > 1, {a} < 0))",
]  # fmt: skip
TESTS = [
    "flag",
    "mode == 'a'",
    "weight is None",
    "{n} > 1",
    "np.isscalar({v})",
    "isinstance({v}, float)",
    "isinstance({v}, np.ndarray)",
    "{a}.dtype.kind == 'f'",
    "len(pair) > 1",
]


def generate(rng: random.Random) -> str:
    arrays, numbers = ["x", "y"], ["j", "k", "flag", "pair[0]"]

    class Pick(dict[str, str]):
        def __missing__(self, kind: str) -> str:
            return rng.choice({"a": arrays, "n": numbers, "v": arrays + numbers + LITERALS}[kind])

    def fill(templates: list[str]) -> str:
        return rng.choice(templates).format_map(Pick())

    def update() -> str:
        op = rng.choice("++**-/")
        return fill([f"{{a}} {op}= {{v}}", "scale({a}, {v})", f"{rng.choice('jk')} {op}= {{n}}"])

    lines = []
    for index in range(rng.randint(2, 7)):
        match rng.choice(["value", "value", "number", "update", "branch"]):
            case "value":
                lines.append(f"a{index} = {fill(VALUES)}")
                arrays.append(f"a{index}")
            case "number":
                lines.append(f"n{index} = {fill(NUMBERS)}")
                numbers.append(f"n{index}")
            case "update":
                lines.append(update())
            case "branch":
                lines += [f"if {fill(TESTS)}:", f"    {update()}"]
    lines.append(f"return {', '.join(arrays[-3:])}, x * {numbers[-1]}")
    head = "def f(x, y, j, k=2.5, pair=(2,), *, flag=False, mode='a', weight=None):"
    return "\n    ".join(["def scale(v, by):\n    v *= by\n" + head, *lines])


def random_call(rng: random.Random) -> tuple[list[Any], dict[str, Any]]:
    def array() -> Any:
        return np.array([rng.randint(0, 9) for _ in range(4)]).astype(rng.choice("?Bilfddd"))

    def number() -> Any:
        return rng.choice([0, 1, 3, -2, 0.25, -1.5, 7.0, True, np.float64(0.75), np.float32(3)])

    options = {"k": number(), "pair": (number(), 1), "flag": True, "mode": "b", "weight": 1}
    return [array(), array(), number()], {k: v for k, v in options.items() if rng.random() < 0.4}


def outcome(function: Callable[..., Any], arguments: list[Any], keywords: dict[str, Any]) -> Any:
    copies = [it.copy() if isinstance(it, np.ndarray) else it for it in arguments]
    try:
        with np.errstate(all="ignore"):
            return function(*copies, **keywords)
    except Exception as error:
        return error


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_function(seed: int) -> None:
    rng = random.Random(seed)
    text, scope = generate(rng), {"np": np, "math": math}
    exec(text, scope)
    kernel = estrin.vectorize(scope["f"])
    kernels = [kernel, kernel, pickle.loads(pickle.dumps(kernel))]
    for arguments, keywords in (random_call(rng) for _ in range(4)):
        expected, context = (
            outcome(scope["f"], arguments, keywords),
            f"{text}\n{arguments} {keywords}",
        )
        for got in (outcome(it, arguments, keywords) for it in kernels):
            if isinstance(expected, Exception):
                is_type = isinstance(expected, TypeError) and isinstance(got, estrin.TraceError)
                assert is_type or type(got) is type(expected), f"{context}\n{got!r} {expected!r}"
            elif isinstance(got, estrin.TraceError):
                # NumPy wraps such an integer in `where` and `select`, and in nothing else.
                assert "does not fit" in str(got), f"{context}\n{got!r}"
            else:
                assert not isinstance(got, Exception), f"{context}\n{got!r}"
                for left, right in zip(got, expected, strict=True):
                    np.testing.assert_array_equal(left, right, context, strict=True)
