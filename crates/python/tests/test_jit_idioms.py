"""The idioms of real code stay fused under `jit`, and give what NumPy gives."""

import functools
import textwrap
from typing import Any

import estrin
import numpy as np
import pytest
import scipy.special
from jit_support import assert_agrees, assert_same, count_kernels, from_source

# The body of `f(x, y, rgb, p)`, after the most kernels that it may take.
IDIOMS = {
    "several tables with the same indices": """2
        bins = np.searchsorted([-1.0, 1.0], x)
        return p[bins] * y + (p * 2)[bins] + np.arange(5.0)[bins]""",
    "the element of an array that has one": """1
        top = np.max(x * 2, keepdims=True)
        return y - top[0], np.asarray(y.sum())[()] * 2, np.sum(rgb * 2, keepdims=True)[0, -1]""",
    "conversions": """1
        a = np.asarray(x * 2, dtype=np.float64)
        b = np.array(y, copy=True).astype(np.float32)
        return np.ascontiguousarray(np.atleast_1d(a)) + np.float64(np.asanyarray(b))""",
    "broadcasting": """1
        a, b, c = np.broadcast_arrays(x + 1, 2.0, y)
        return np.broadcast_to(a * b, (2, len(x))) + c""",
    "metadata": """1
        a = x + y
        assert isinstance(a, np.ndarray) and type(a) is np.ndarray and not np.isscalar(a)
        assert a.flags.writeable and a.flags["C_CONTIGUOUS"] and not np.may_share_memory(a, x)
        assert getattr(a, "_mask", None) is None and not hasattr(a, "units")
        return a * a.ndim, a.shape, a.size, len(a), a.dtype, np.result_type(a, 1), a.nbytes""",
    "filled in later": """1
        out = np.empty((len(x), 3))
        out[:, 0], out[:, 1] = x, y
        out[..., 2] = out[:, 0] * out[:, 1]
        edge = np.zeros_like(x)
        edge[1:-1] = x[2:] - x[:-2]
        return out, edge, np.full(x.shape, 2.0) * x""",
    "masks": """1
        out = np.zeros_like(x)
        out[x > 0] = np.log(x[x > 0]) + y[x > 0]
        out[~(x > 0)] -= 1
        return out""",
    "a mask on rows": """1
        out, is_red = rgb * 2, rgb[:, 0] > 0
        out[is_red] = out[is_red] * p
        out[is_red, 1] = x[is_red]
        return out""",
    "place": """1
        out, chosen = np.zeros(x.shape), 1 - (x > 0)
        np.place(out, chosen, np.extract(chosen, y) ** 2)
        np.place(out, y > 1, np.nan)
        np.putmask(out, 1 * (x > 1), -1)
        return out""",
    "piecewise": "3\n        return np.piecewise(x, [x < -1, x > 1], [np.sin, 7, lambda v: v * v])",
    "select": "1\n        return np.select([x < 0, y < 0], [x, 2], np.clip(y, 0, 1)).round(2)",
    "out and where": """1
        out = np.ones_like(x)
        np.divide(x, y, out=out, where=y > 0.5)
        np.multiply(out, 2, out)
        np.copyto(out, 0, where=x > 1)
        return out""",
    "a write to an argument": "1\n        x += np.exp(y) * 2",
    "a masked write to an argument": "1\n        x[y > 0] = 0",
    "errstate": """1
        with np.errstate(divide="ignore", invalid="ignore"):
            a = np.log(x)
        return a + 1""",
    "a check": """2
        if np.any(x < -100):
            raise ValueError("out of range")
        return x * y + 1""",
    "parameters": "1\n        a, b, c = p\n        return a * x**2 + b * x + c + p[0] * y",
    "containers": """1
        results = {"sum": x + y}
        results["terms"] = [x * k for k in range(3)]
        results["terms"].append(sum(it * y for it in results["terms"]))
        return results""",
    "the array API": """1
        xp = (x * 1).__array_namespace__()
        a = xp.asarray(x * 2, copy=None, device=x.device)
        a = np.array(a, copy=np._CopyMode.IF_NEEDED, dtype=None)
        return xp.where(a > 0, xp.astype(a, xp.float32), xp.zeros_like(a))""",
    "reductions": """1
        e = np.exp(rgb - rgb.max(axis=1, keepdims=True))
        return e / e.sum(axis=1, keepdims=True), (x - x.mean()) / x.std(ddof=1)""",
    "components": """1
        r, g, b = (rgb * 2).T
        return np.stack([r + g, g * b], axis=-1), (rgb + 1) @ np.eye(3)""",
    "views of a result": "1\n        a = rgb + 1\n        return a, a.T, a[1:], a.reshape(-1)",
    "Fortran's order": "1\n        return rgb.T * 2, np.zeros_like(rgb.T), (rgb.T + 1).copy()",
    "tables": "1\n        return np.interp(x * 2, [0, 1, 3], p), np.searchsorted([0, 1], y + 1)",
    "stencils that wrap around": """1
        plane = np.roll(rgb, 1, 0) + np.roll(rgb * 2, -2, axis=-1) + np.roll(rgb.T, 2, 1).T
        return np.roll(x, 1) - 2 * x + np.roll(x * y, -1), plane, np.roll(rgb.T * 2, 1, 1)""",
    "a look-up": "2\n        return rgb[:2][(x > 0) * 1, 2] + y",
    "SciPy's ufuncs": "1\n        return special.erf(x) * special.expit(y)",
    "nested functions": """1
        def scaled(a, by=2):
            return a * by + y
        return list(map(scaled, (x, x + 1))), (lambda: scaled(y))()""",
}


def arguments() -> tuple[Any, ...]:
    draw = np.random.default_rng(0)
    return *draw.normal(size=(2, 5000)), draw.normal(size=(5000, 3)), draw.normal(size=3)


@pytest.mark.parametrize("name", IDIOMS)
def test_an_idiom_stays_fused(name: str) -> None:
    most, body = IDIOMS[name].split("\n", 1)
    source = "def f(x, y, rgb, p):\n" + textwrap.indent(textwrap.dedent(body), "    ")
    function = from_source(source, special=scipy.special)
    assert_agrees(function, *arguments())
    assert 1 <= count_kernels(function, *arguments()) <= int(most)


def test_fusion_resumes_after_what_numpy_must_do() -> None:
    def f(x: Any) -> Any:
        return np.exp(np.fft.fft(x * 2 + 1).real / 1e4) - 1

    assert_agrees(f, arguments()[0])
    explanation = estrin.jit(f).explain(arguments()[0])
    assert explanation.count(": kernel ") == 2
    assert f"{__file__}:{f.__code__.co_firstlineno + 1}: NumPy: `" in explanation


class Model:
    def __init__(self, scale: float) -> None:
        self.__scale = scale

    @property
    def scale(self) -> float:
        return self.__scale

    def density(self, x: Any) -> Any:
        return np.exp(-self.__square(x)) / self.scale

    def __square(self, x: Any) -> Any:
        return (x / self.__scale) ** 2


class Shifted(Model):
    def density(self, x: Any) -> Any:
        return super().density(x - 1)

    @estrin.jit
    def twice(self, x: Any) -> Any:
        return 2 * self.density(x)


def test_methods_and_properties_are_seen_through() -> None:
    x, model = arguments()[0], Shifted(2.0)
    assert_agrees(model.density, x)
    assert count_kernels(model.density, x) == 1
    assert count_kernels(lambda x: Shifted(3.0).twice(x) + 1, x) == 1
    assert_same(model.twice(x), 2 * model.density(x))
    assert model.twice.explain(x).count(": kernel ") == 1


@pytest.mark.parametrize(
    "result",
    [
        "[x0*sin(y), x0 + 1, 3]",
        "array([[x0, x0*y], [-y, exp(x0)]])",
        "select([less(x, 0), True], [x0, (1/2)*y], default=nan)",
        "reduce(maximum, [x0, y, 0])",
        "logical_and.reduce((greater(x, 0), less(y, 1)))",
    ],
)
def test_what_lambdify_writes_is_one_kernel(result: str) -> None:
    source = f"def _lambdifygenerated(x, y):\n    x0 = x**2\n    return {result}\n"
    names = {name: it for name, it in vars(np).items() if not name.startswith("_")}
    function = from_source(source, "_lambdifygenerated", reduce=functools.reduce, **names)
    assert_agrees(function, *arguments()[:2])
    assert count_kernels(function, *arguments()[:2]) == 1


def test_a_long_loop_takes_a_few_kernels() -> None:
    def diffuse(u: Any) -> Any:
        u = u.copy()
        for _ in range(150):
            u[1:-1] += 0.1 * (u[2:] - 2 * u[1:-1] + u[:-2])
        return u

    assert_agrees(diffuse, arguments()[0])
    assert count_kernels(diffuse, arguments()[0]) <= 150


@pytest.mark.parametrize(
    "call",
    ["mean(y)", "mean(y, dtype=np.float16)", "nanmean(y)", "var(y)", "std(y)", "nanvar(y)"],
)
@pytest.mark.parametrize("dtype", [np.float16, np.uint8])
def test_a_float16_sum_overflows_where_numpys_does(call: str, dtype: type) -> None:
    function = from_source(f"def f(x):\n    y = x + 1\n    return np.{call}\n")
    assert_agrees(function, np.full(30_000, 3, dtype))
