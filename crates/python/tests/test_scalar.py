"""Scalar code in `vectorize`, beside `np.vectorize`."""

import cmath
import itertools
import linecache
import math
import pickle
import random
import textwrap
from collections.abc import Callable
from typing import Any

import estrin
import numpy as np
import pytest
from support import compilations

X = np.array([0.75, -2.5, 0.0, 1.0, 3.25, -0.125, 7.0, 2.5, 19.5] * 5)
N = np.array([3, -4, 0, 1, 27, 6, -1, 2, 12] * 5)

_files = itertools.count()


def define(text: str) -> Any:
    """The function `f`, with its source where a notebook keeps it. pytest would change asserts."""
    text, name = textwrap.dedent(text), f"<cell {next(_files)}>"
    linecache.cache[name] = (len(text), None, text.splitlines(keepends=True), name)
    scope = {"math": math, "cmath": cmath, "np": np, "estrin": estrin, "seen": [], "random": random}
    exec(compile(text, name, "exec"), scope)
    return scope["f"]


def of_body(body: str) -> Any:
    return define("def f(x, n):\n" + textwrap.indent(body, "    "))


def assert_as_vectorize(function: Callable[..., Any], *arguments: Any, kernel: Any = None) -> None:
    """The results stay objects, since `np.vectorize` would give all the type of the first."""
    kernel = kernel or estrin.vectorize(function)
    try:
        expected = np.array(np.vectorize(function, otypes=[object])(*arguments).tolist())
    except Exception as error:
        with pytest.raises(type(error)):
            kernel(*arguments)
        return
    got = kernel(*arguments)
    got = np.stack(got, -1) if isinstance(got, tuple) else got
    np.testing.assert_allclose(got + 0, expected + 0, rtol=1e-13)
    assert np.can_cast(expected.dtype, got.dtype)


BODIES = [
    "if x < 0: return 0\nelif x < 1: y = x\nelse: y = 1\nreturn y * 2",
    "return (x > 0 and n) or -1, not x, 0 < x <= n < 20, n in (1, 6), n not in [0]",
    "return min(x, n, 2), max([x, 1.5]), abs(n), round(x), int(x), float(n), bool(n)",
    "return *divmod(x, 2), *divmod(n, 5), pow(x, 2), math.floor(x), math.ceil(x), math.trunc(x)",
    "return round(x * 1.07, 2), round(x + 0.005, 2), round(x, 0), round(x * 1e300, 9)",
    "return (x > 0) + (n > 0), ~n, -(x > 0), ((x > 0) & (n > 0)) + True, int(x)",
    "return math.hypot(x, n, 1), math.log(abs(x) + 1, 3), math.atan2(x, n), math.erf(x)",
    "return math.gamma(abs(x) % 9 + 0.5), math.lgamma(abs(n) + 3)",
    "z = complex(x, n)\nreturn cmath.exp(z), cmath.rect(*cmath.polar(z)).real + 50, z.conjugate()",
    "return math.gcd(n, 18), math.isclose(x, 1), sum(x**k for k in range(3)), all([x, n])",
    "return n**-2 if n else 2**n",
    "return 2**n if n >= 0 else np.power(2, -n)",
    "n /= 2\nm = n\nn += 1\nreturn m if x > 0 else n",
    "c = 0\nwhile n > 1:\n n = 3 * n + 1 if n % 2 else n // 2\n c += 1\nreturn c",
    "if n > 0:\n while n != 0: n -= 1\nreturn n",
    "if n < 0: return -1\nwhile n != 0: n -= 1; x += 1\nreturn x",
    "while True:\n y = x / 2\n if y < 1: break\n x = y\nreturn y",
    "for i in range(100):\n if i * i > n: break\nreturn i",
    "for i in range(n): x += i\nreturn i",
    "for i in range(2, n):\n if n % i == 0: break\nelse: return -1\nreturn i",
    "for i in range(9, -9, n or 2):\n if i % 2: continue\n x += i\nreturn x",
    "for i in range(0, 9, n): x += i\nreturn x",
    "for i in range(n):\n for j in range(i):\n  if i * j == 12: return i, j\nreturn 0, x",
    "c = [1.0 / k for k in range(1, 20)]\nfor i in range(19): x = x / 2 + c[i]\nreturn math.sin(x)",
    "c = []\nfor i in range(12): c.append(x * i)\nc[0] += 1\nreturn max(c)",
    "if x > 0: y = 1\nif x > 1: return y\nreturn 0",
    "if x > 0: y = 1\nreturn y",
    "def g(a, k=2):\n if a > k: return a, 1\n return n, 0\nreturn g(x)[0] + g(x, k=0)[1]",
    "return y if (y := x * 2) > 1 and (y := y + n) else -y",
    "if x > 100: raise KeyError('no')\nreturn x",
    "if n > 9: raise KeyError(n)\nassert x >= 0, f'{x}'\nreturn x",
    "while n != 0:\n if n < -9: raise OverflowError\n n -= 1\nreturn x",
    "if n < 0: raise KeyError\nwhile n != 0: n -= 1\nreturn x",
    "if n < 0: return 0\nreturn np.float32(x) + np.sqrt(n)",
]


@pytest.mark.parametrize("body", BODIES)
def test_it_means_what_np_vectorize_makes_of_it(body: str) -> None:
    assert_as_vectorize(of_body(body), X, N)


def test_a_domain_error_gives_numpys_value_and_integers_wrap() -> None:
    kernel = estrin.vectorize(of_body("return math.log(x), 1 / x, 1 // n, n * 2**62, x + 1 / 0"))
    got = kernel(np.array([-1.0, 0.0]), np.array([0, 2]))
    expected = [np.nan, -np.inf], [-1, np.inf], [0, 0], [0, -(2**63)], [np.inf] * 2
    np.testing.assert_equal([it.tolist() for it in got], expected)


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "i1", "u1", "i4", "u8"])
@pytest.mark.parametrize(
    "function",
    [
        lambda x, k=2: x * k if x > 1 else x,
        lambda x, k=2: math.sqrt(x) * k,
        lambda x, k=2: (x * 100 * 100) // 100 // 100 if x else x,
        lambda x, k=2: x > k or x == 0,
    ],
)
def test_the_types_are_np_vectorizes(function: Callable[..., Any], dtype: str) -> None:
    x, kernel = np.array([3, 0, 1, 50], dtype), estrin.vectorize(function)
    for arguments in [(x,), (x, 1)] * 2:
        with np.errstate(all="ignore"):
            expected = np.vectorize(function)(*arguments)
        np.testing.assert_array_equal(kernel(*arguments), expected, strict=True)


def escape(c: Any, limit: int = 50, how: str = "count") -> Any:
    z = 0
    for count in range(limit):
        z = z * z + c
        if abs(z) > math.sqrt(limit):
            return count if how == "count" else abs(z)
    return limit


def test_options_stay_pythons_and_a_new_number_needs_no_new_kernel() -> None:
    kernel = estrin.vectorize(escape)
    for limit in 50, 7, 1000:
        assert_as_vectorize(escape, X / 9 + 0.5j, limit, kernel=kernel)
    assert compilations(kernel) == 1
    assert_as_vectorize(escape, X, 0, kernel=kernel)
    assert_as_vectorize(escape, X / 9, 20, "size", kernel=kernel)
    assert kernel.nout == 1 and "scf.while" in kernel.mlir()


def test_kernels_call_one_another() -> None:
    scalar = estrin.vectorize(lambda x: x if x > 0 else 0.0)
    formula = estrin.vectorize("2 * x")
    in_arrays = estrin.vectorize(lambda x: np.where(~(x > 2), scalar(x), 9))
    x = X.astype(np.float32)
    expected = np.where(x > 2, 9, np.maximum(x, 0))
    np.testing.assert_array_equal(in_arrays(x), expected, strict=True)
    doubled = estrin.vectorize(lambda x: scalar(x + 1) * 2)
    assert_as_vectorize(lambda x: scalar(x - 1) + formula(x) if x else doubled(x), X)


def test_estrins_loop_does_not_run_on_a_side_not_taken() -> None:
    body = "return estrin.while_loop(lambda k: k != 0, lambda k: k - 1, n) if n > 0 else n"
    np.testing.assert_array_equal(estrin.vectorize(of_body(body))(X, N), np.minimum(N, 0))


def test_a_masked_array_keeps_its_mask() -> None:
    result = estrin.vectorize(lambda x: max(x, 0))(np.ma.array([-1, 2, 3], mask=[0, 1, 0]))
    assert result.tolist() == [0, None, 3]


def test_numpys_refusal_of_array_code_stands() -> None:
    with pytest.raises(ValueError, match="negative"):
        estrin.vectorize(lambda n: n**-1)(N)
    with pytest.raises(OverflowError):
        estrin.vectorize(lambda n: estrin.fori_loop(0, n + 300, lambda i, s: s + 1, 0))(
            np.int8([1])
        )


class Step:
    height = 1.0

    @estrin.vectorize
    def at(self, x: Any) -> Any:
        return self._high() if x > 0 else 0.0

    def _high(self) -> float:
        return self.height


def test_a_method_sees_its_object_afresh() -> None:
    step = Step()
    for step.height in 1.0, 3.0:
        np.testing.assert_array_equal(step.at(X), (X > 0) * step.height)


def test_it_pickles_without_its_source() -> None:
    function = define("""
        def g(x):
            assert x < 100
            return math.exp(x) if x < 0 else x
        f = lambda x: g(x) + 1
    """)
    stored = pickle.dumps(estrin.vectorize(function))
    del linecache.cache[function.__code__.co_filename]
    kernel = pickle.loads(pickle.dumps(pickle.loads(stored)))
    assert_as_vectorize(function, X, kernel=kernel)
    assert_as_vectorize(function, X * 100, kernel=kernel)
    with pytest.raises(estrin.TraceError, match="source of `<lambda>` cannot be found"):
        estrin.vectorize(eval("lambda x: x if x > 0 else 0"))(X)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("if x > 0: seen.append(x)\nreturn x", "side effect"),
        ("c = [0]\nif x > 0: c[0] = 1\nreturn c[0]", "side effect"),
        ("c = [0]\nd = c\nif x > 0: d += [1]\nreturn len(c)", "side effect"),
        ("c = iter([1, 2])\nif x > 0: next(c)\nreturn next(c)", "side effect"),
        ("c = zip([1, 2])\nif x > 0:\n for _ in c: pass\nreturn len(list(c))", "side effect"),
        ("if x > 0: print(x)\nreturn x", "cannot call `print`"),
        ("return math.sin(x) + random.random()", "cannot call `random`"),
        ("global seen\nif x > 0: seen = 1\nreturn x", "`global`"),
        ("try: return math.log(x)\nexcept ValueError: return 0", "`try`"),
        ("s = 'a' if x > 0 else 'b'\nreturn len(s)", "differs among elements"),
        ("if x > 0: return x, x\nreturn x", "differs among elements"),
        ("if x > 0: return x", "returns nothing"),
        ("return isinstance(n if x > 0 else x, int)", "type of a value"),
        ("return int(x) is n", "`is`"),
        ("return x if n in range(10**9) else 0", "at most 10000 items"),
        ("return f(x - 1, n) if x > 0 else n", "calls itself"),
        ("return math.ulp(x)", "no `math.ulp`"),
        ("return int(x) ** n", "negative power"),
    ],
)
def test_what_cannot_be_right_is_refused(body: str, message: str) -> None:
    function = of_body(body)
    with pytest.raises(estrin.TraceError, match=message):
        estrin.vectorize(function)(X, N)
    assert function.__globals__["seen"] == []


class _Writer:
    """Random functions whose floats stay exact, so that no rounding can turn a branch."""

    def __init__(self, seed: int) -> None:
        self._random, self._loops = random.Random(seed), 0

    def _pick(self, *forms: str) -> str:
        first, *holes = self._random.choice(forms).split("$")
        fill = {"I": self._integer, "F": self._float, "T": self._test}
        return first + "".join(fill[it[0]]() + it[1:] for it in holes)

    def _integer(self) -> str:
        leaves = ["n", "m", "2", "-3", "0"] * 3
        return self._pick(
            *leaves, "($I + $I)", "($I * $I % 7)", "($I if $T else $I)", "int($F)", "($I or $I)"
        )

    def _float(self) -> str:
        leaves = ["x", "y", "0.5", "$I"] * 3
        return self._pick(
            *leaves, "($F - $F)", "max($F, $F)", "($F if $T else $F)", "math.fmod($F, 4)", "g($F)"
        )

    def _test(self) -> str:
        leaves = ["$F < $F", "$I == $I", "x > 1", "n % 2"] * 2
        return self._pick(*leaves, "($T and $T)", "($T or $T)", "(not $T)", "0 <= $I < $F")

    def block(self, depth: int, in_loop: bool = False) -> str:
        count = self._random.randint(1, 3)
        return textwrap.indent(
            "\n".join(self._statement(depth, in_loop) for _ in range(count)), " "
        )

    def _statement(self, depth: int, in_loop: bool) -> str:
        kind = self._random.choice(
            ["set", "set", "jump", *["if", "if", "for", "while"] * (depth > 0)]
        )
        if kind == "set":
            return self._pick("y = $F % 64", "m = $I % 50", "x, y = y, x", "y += 0.25", "n -= 1")
        if kind == "jump":
            jumps = ["if $T: break", "if $T: continue", "break"] * in_loop
            return self._pick(
                *jumps, "if $T: return $F, $I", "if $T: return y, m", "assert $I < 40"
            )
        if kind == "if":
            text = f"if {self._test()}:\n{self.block(depth - 1, in_loop)}"
        elif kind == "for":
            head = self._pick(
                "for m in range($I % 6):", "for m in range(2):", "for _ in range(11):"
            )
            text = f"{head}\n{self.block(depth - 1, True)}"
        else:
            self._loops += 1
            k = f"k{self._loops}"
            head = self._pick(f"while {k} < 5 and $T:", f"while {k} < n % 4:")
            text = f"{k} = 0\n{head}\n {k} += 1\n{self.block(depth - 1, True)}"
        has_else = self._random.random() < 0.4
        return f"{text}\nelse:\n{self.block(depth - 1, in_loop)}" if has_else else text


@pytest.mark.parametrize("seed", range(60))
def test_random_functions(seed: int) -> None:
    text = (
        "def g(a):\n if a > 2: return a - 2\n return -a\n"
        f"def f(x, n):\n y, m = math.fabs(x), 1\n{_Writer(seed).block(3)}\n return x + y, n + m"
    )
    print(text)
    assert_as_vectorize(define(text), X[:9, None], N[:9])
