"""Formulas, MLIR, `evaluate`, and looking inside a kernel."""

import doctest
import functools
import inspect
import json
import re
import subprocess
import sys
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import estrin
import estrin.numexpr
import numpy as np
import pytest
import scipy.optimize

ROOT = Path(__file__).parents[3]

SCALE = """func.func @scale(%x: f32, %n: i32) -> f32 {
  %f = arith.sitofp %n : i32 to f32
  %y = arith.mulf %x, %f : f32
  return %y : f32
}"""

offset = 100


def test_a_formula_keeps_single_precision() -> None:
    result = estrin.vectorize("x / sqrt(a)")(x=np.float32([1, 2]), a=4)
    np.testing.assert_array_equal(result, np.float32([0.5, 1]), strict=True)


def test_options_reach_the_compiler() -> None:
    arguments = np.float32(1 + 2**-12), np.float32(-1 - 2**-11)
    assert estrin.vectorize("x * x + y", fastmath="fast", reproducible=True)(*arguments) == 0
    assert "fastmath<nnan>" in estrin.vectorize("x * y", fastmath="nnan").mlir()

    @estrin.vectorize(accuracy="fast")
    def fast(x: Any) -> Any:
        """Documented."""
        return np.log(x)

    assert (fast.__name__, fast.__doc__) == ("fast", "Documented.")
    assert len(fast.mlir()) < len(estrin.vectorize("fast(x) = log(x)").mlir())
    with pytest.raises(estrin.CompileError, match="precise, fast"):
        estrin.vectorize("x", accuracy="exact")


def test_evaluate_finds_the_callers_variables() -> None:
    a, e = np.array([1.0, 2.0]), 10
    assert estrin.evaluate("a * e + offset").tolist() == (a * e + offset).tolist()
    assert estrin.evaluate("a * e", {"a": 1}) == np.e
    assert estrin.evaluate("a + b", {"a": 1}, {"a": 5, "b": 2}) == 3
    assert estrin.evaluate("-a", out=a) is a and a.tolist() == [-1, -2]
    with pytest.raises(NameError, match="'absent'"):
        estrin.evaluate("absent + 1")


def test_a_constants_name_never_costs_an_array() -> None:
    a, e = np.array([2.0, 4.0]), np.array([0.5, 0.25])
    for formula in "a * (1 - e)", "a * pi":
        with pytest.raises(TypeError, match="for the constant"):
            estrin.vectorize(formula)(a, e)
    assert estrin.vectorize("a * (1 - e)")(a, e=e).tolist() == [1, 3]
    assert e.tolist() == [0.5, 0.25]
    assert estrin.vectorize("a * np.e")(a, e) is e


def test_names_are_normalized_as_pythons_are() -> None:
    micro, mu = "\N{MICRO SIGN}", "\N{GREEK SMALL LETTER MU}"
    for written in micro, mu:
        for given in micro, mu:
            assert estrin.evaluate(f"2 * {written}", {given: 3}) == 6
            assert estrin.vectorize(f"2 * {written}")(**{given: 3}) == 6
            assert estrin.vectorize(f"2 * {written}").check(**{given: (1, 1)}).ulps == 0


def test_a_plain_function_binds_its_arguments_as_a_wrapped_one_does() -> None:
    def plain(x: Any, /, y: Any = 2, z: Any = 3, *rest: Any, k: Any = 5, **named: Any) -> Any:
        local = x + 10 * y + 100 * z
        return local + 1000 * k + sum(rest) + sum(named.values())

    wrapped = functools.wraps(plain)(lambda *given, **named: plain(*given, **named))
    x = np.arange(3.0)
    for kernel in map(estrin.vectorize, (plain, wrapped)):
        assert kernel.argument_names == ("x", "y", "z")
        assert np.array_equal(kernel(x), plain(x))
        assert np.array_equal(kernel(x, z=7, k=x, other=0.5), plain(x, z=7, k=x, other=0.5))
        assert np.array_equal(kernel(x, 1, 1, 0.25), plain(x, 1, 1, 0.25))


def test_a_function_sees_globals_of_any_name() -> None:
    function = eval("lambda x: x * __scale__ + len(__name__)", {"__scale__": 3, "__name__": "ab"})
    assert estrin.vectorize(function)(np.ones(2)).tolist() == [5, 5]


def test_every_kernel_has_a_signature() -> None:
    line = estrin.vectorize("line(x, slope, offset) = slope * x + offset")
    x = np.arange(5.0)
    assert scipy.optimize.curve_fit(line, x, 2 * x + x % 2)[0].round(3).tolist() == [2, 0.4]
    assert str(inspect.signature(estrin.from_mlir(SCALE))) == "(x, n)"
    assert str(inspect.signature(estrin.vectorize("lambda * x"))) == "(_0, /, x)"
    assert str(inspect.signature(estrin.vectorize(lambda x, *, k=1: x))) == "(x, *, k=1)"


def test_the_number_of_threads_has_a_limit() -> None:
    for count in 0, 1025:
        with pytest.raises(ValueError, match="from 1 to 1024"):
            estrin.set_num_threads(count)


CENTRE = """
func.func @main(%x: tensor<2x3xf32>) -> (tensor<2x3xf32>, tensor<2xf32>) {
  %c = stablehlo.constant dense<0xFF800000> : tensor<f32>
  %m = stablehlo.reduce(%x init: %c) applies stablehlo.maximum across dimensions = [1]
     : (tensor<2x3xf32>, tensor<f32>) -> tensor<2xf32>
  %b = stablehlo.broadcast_in_dim %m, dims = [0] : (tensor<2xf32>) -> tensor<2x3xf32>
  %y = stablehlo.subtract %x, %b : tensor<2x3xf32>
  return %y, %m : tensor<2x3xf32>, tensor<2xf32>
}"""


def test_mlir_that_reduces_gives_each_result_its_shape() -> None:
    centre, x = estrin.from_mlir(CENTRE), np.float32([[1, 5, 2], [7, 0, 3]])
    for given in (x, x, np.asfortranarray(x)):
        centred, most = centre(given)
        np.testing.assert_array_equal(centred, x - x.max(1, keepdims=True), strict=True)
        np.testing.assert_array_equal(most, x.max(1), strict=True)
    with pytest.raises(ValueError, match=r"`x` must have the shape \(2, 3\), not \(3, 2\)"):
        centre(x.T)
    with pytest.raises(TypeError, match="not elementwise"):
        centre(x, where=True)


def test_mlir_bytecode_is_refused_with_the_tool_that_makes_text() -> None:
    bytecode: Any = b"ML\xefR\x0d"
    with pytest.raises(estrin.CompileError, match="mlir-opt"):
        estrin.from_mlir(bytecode)


def test_mlir_takes_what_fits_its_types() -> None:
    scale = estrin.from_mlir(SCALE)
    for _ in range(2):
        np.testing.assert_array_equal(scale(0.5, np.int8([2, 4])), np.float32([1, 2]), strict=True)
        assert scale(np.float32([2]), n=np.uint32([2**32 - 1])) == -2
    for arguments in [(np.ones(2), 1), (1.0, 1.5)]:
        with pytest.raises(TypeError):
            scale(*arguments)
    with pytest.raises(estrin.CompileError, match="no function `other`"):
        estrin.from_mlir(SCALE, entry="other")


def test_an_error_shows_a_caret() -> None:
    with pytest.raises(
        estrin.CompileError, match=r"1 \| 2 \* sqr\(x\)\n  \|     \^\^\^\n(?s:.*)sqrt"
    ):
        estrin.vectorize("2 * sqr(x)")
    with pytest.raises(estrin.CompileError, match=r"\^\n(?s:.*)\*\*"):
        estrin.vectorize("x ^ 2")(1.5)


def test_a_kernel_shows_its_code() -> None:
    root = estrin.vectorize(lambda x, y: np.sqrt(x + y))
    assert estrin.from_mlir(root.mlir(np.float32))(7, 9) == np.float32(4)
    assert "sqrtps" in root.assembly(np.float32, np.int8)
    assert "sqrtpd" in root.assembly()


def test_a_kernel_measures_its_error() -> None:
    assert 0.4 < estrin.vectorize(lambda x: np.exp(x)).check(np.float32, x=(-5, 5)).ulps <= 1
    cancelling = estrin.vectorize(lambda x: np.exp(x) - 1).check(np.float32, x=(1e-4, 1))
    assert cancelling.ulps > 1000 and "x = " in str(cancelling)


def test_a_report_tells_the_whole_story() -> None:
    kernel = estrin.vectorize("where(x < 1, exp(x) - a, x)")
    report = kernel.check(np.float16, x=(2**-6, 2), a=1, max_ulp=4)
    assert report.max_ulp == 4 and report.median_ulps < 4 < report.ulps
    assert 0 < report.bad_share < 1 and report.arguments["a"] == 1
    (bad,), (good,), (culprit,) = report.bad_ranges, report.good_ranges, report.culprits
    assert bad.low == 2**-6 and bad.high <= good.low < 1 and good.high == 2
    assert culprit.cause == "cancellation" and culprit.ranges == [bad]
    assert json.loads(report.to_json())["worst_ulp"] == report.ulps
    assert list(estrin.vectorize("f(y, x) = x / y").check(x=1, y=3).arguments) == ["y", "x"]

    page = ElementTree.fromstring(report._repr_html_())
    assert page[0].text == str(report) and "where(x < 1, " in "".join(page[1].itertext())


def test_a_traced_function_gets_a_suggestion() -> None:
    @estrin.vectorize
    def decay(t, k):
        return 1 - np.exp(-k * t)

    suggestion = decay.check(np.float16, t=(0.01, 1), k=0.5).suggestion
    assert suggestion and suggestion.formula.startswith("decay(t, k) = -expm1(")
    assert suggestion.ulps < 2 and suggestion.bad_share == 0 and suggestion.nanoseconds > 0
    assert estrin.vectorize(suggestion.formula)(1e-20, 0.5) == 5e-21
    assert decay.check(np.float16, t=(0.01, 1), k=0.5, no_suggestion=True).suggestion is None


def test_an_argument_hides_an_option_of_check() -> None:
    assert estrin.vectorize("2 * max_ulp").check(max_ulp=(3, 3)).arguments == {"max_ulp": 3}


def test_bad_ranges_are_refused() -> None:
    check: Any = estrin.vectorize("x").check
    for values in ["01", (1, 2, 3), None, 1j]:
        with pytest.raises(TypeError, match="the range of 'x' must be"):
            check(x=values)
    with pytest.raises(ValueError, match="not a number"):
        check(x=(0, np.nan))
    with pytest.raises(ValueError, match="not negative"):
        check(x=1, max_ulp=-1)


def test_the_command_is_in_the_package() -> None:
    command = [sys.executable, "-m", "estrin", "run", "-e", "x * x"]
    assert subprocess.run([*command, "-3"], capture_output=True, text=True).stdout == "9.0\n"
    assert subprocess.run(command, capture_output=True).returncode == 1


@pytest.mark.parametrize("module", [estrin, estrin._api, estrin._loops, estrin.numexpr])
def test_docstrings(module: Any) -> None:
    failed, attempted = doctest.testmod(module)
    assert attempted and not failed


GUIDES = ("python", "jit", "gradients", "scalar-code", "numexpr", "check")


@pytest.mark.parametrize(
    "page",
    ["README.md", *(f"docs/guide/{it}.md" for it in GUIDES)],
)
def test_examples_in_the_manual_run(page: str, tmp_path: Path) -> None:
    examples = re.findall(r"(?s)```python\n(.*?)```", (ROOT / page).read_text())
    assert examples
    script = tmp_path / "examples.py"
    script.write_text("\n".join(examples))
    subprocess.run([sys.executable, "-W", "error", script], check=True)
