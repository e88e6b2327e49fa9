"""How many textbook formulas `estrin check` mends, as mpmath judges its suggestions.

Run as `python -m bench.suggestions [WORD]...`, with mpmath and NumPy. The words choose cases.
"""

import argparse
import ast
import json
import time
from pathlib import Path
from typing import Any

import mpmath
import numpy as np
from numpy.typing import NDArray

from .tools import ESTRIN, run, scratch

BOUND = 16
POINTS = 600
_INVERSES = "sin cos tan tan2 sinh cosh tanh".split()
# mpmath has only C's names for these.
FUNCTIONS = vars(mpmath) | {f"arc{it}": getattr(mpmath, f"a{it}") for it in _INVERSES}

Floats = NDArray[np.floating[Any]]


class ExactNumbers(ast.NodeTransformer):
    """Makes each literal the float that it is in the formula, and the arithmetic on it exact."""

    def visit_Constant(self, node: ast.Constant) -> ast.AST:
        return ast.Call(ast.Name("literal", ast.Load()), [node], [])


def spread(low: float, high: float, rng: np.random.Generator) -> Floats:
    """Evenly, at every size, at everyday sizes, and at the ends."""
    signs = rng.choice([-1.0, 1.0], 64 * POINTS)
    share = rng.random(POINTS)
    kinds = [low * (1 - share) + high * share]
    for powers in (-320, 308), (-20, 20), (-2, 3):
        sized = signs * 10 ** rng.uniform(*powers, signs.size)
        kinds.append(sized[(low <= sized) & (sized <= high)][: POINTS // 2])
    values = np.resize(rng.permutation(np.concatenate(kinds)), 2 * POINTS)
    return np.append(values, np.clip([low, high, 0, 1], low, high))


def true_values(formula: str, columns: dict[str, Floats], dtype: Any) -> list[Any]:
    """None where the formula has no real value."""
    tree = ast.fix_missing_locations(ExactNumbers().visit(ast.parse(formula, mode="eval")))
    code = compile(tree, "formula", "eval")
    names = FUNCTIONS | {"literal": lambda it: mpmath.mpf(float(dtype(it)))}
    values = []
    for row in zip(*columns.values()):
        sizes = [abs(int(np.frexp(it)[1])) for it in row]
        with mpmath.workprec(1500 + 5 * max(sizes)):
            try:
                value = eval(code, names, dict(zip(columns, map(mpmath.mpf, map(float, row)))))
            except ZeroDivisionError:
                value = None
        values.append(value if isinstance(value, mpmath.mpf) else None)
    return values


def ulps(got: float, truth: Any, dtype: Any) -> float:
    limits = np.finfo(dtype)
    top = mpmath.ldexp(1, limits.maxexp)
    capped = [max(-top, min(top, it)) for it in (mpmath.mpf(got), truth)]
    binade = min(max(mpmath.frexp(abs(capped[1]) or 1e-320)[1] - 1, limits.minexp), limits.maxexp)
    error = mpmath.ldexp(abs(capped[0] - capped[1]), limits.nmant - binade)
    return np.inf if np.isnan(got) else float(error)


def with_zeros(formula: str, columns: dict[str, Floats], dtype: Any) -> dict[str, Floats]:
    """Adds the neighbours of the points at which a function of one variable is least in size."""
    ((name, x),) = columns.items()

    def sizes(points: Floats) -> list[Any]:
        return [
            np.inf if it is None else abs(it) for it in true_values(formula, {name: points}, dtype)
        ]

    grid = np.linspace(x.min() / 2, x.max() / 2, 101).astype(dtype) * 2
    at = [np.inf, *sizes(grid), np.inf]
    for index in [it for it in range(len(grid)) if at[it] > at[it + 1] < at[it + 2]][:4]:
        ends = grid[max(index - 1, 0)], grid[min(index + 1, len(grid) - 1)]
        for _ in range(26):
            points = np.linspace(*ends, 9).astype(dtype)
            least = int(np.argmin(sizes(points)))
            ends, x = (points[max(least - 1, 0)], points[min(least + 1, 8)]), np.append(x, points)
    return {name: x}


def judge(formula: str, suggestion: str, ranges: list[str], type_name: str) -> float:
    """The worst error of the suggestion, as estrin computes it."""
    dtype, rng = {"f32": np.float32, "f64": np.float64}[type_name], np.random.default_rng(0)
    columns = {}
    for name, ends in (it.split("=") for it in ranges):
        numbers = [np.pi if it == "pi" else float(it) for it in ends.split(":")]
        columns[name] = spread(numbers[0], numbers[-1], rng).astype(dtype)
    if len(columns) == 1:
        columns = with_zeros(formula, columns, dtype)
    files = {name: scratch(".npy") for name in columns}
    for name, file in files.items():
        np.save(file, columns[name])
    output = scratch(".npy")
    run(ESTRIN, "run", "-e", suggestion, *(f"{it}={files[it]}" for it in files), "-o", output)
    pairs = zip(np.load(output).tolist(), true_values(formula, columns, dtype))
    return max(ulps(got, truth, dtype) for got, truth in pairs if truth is not None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="take only the cases that have one of these")
    parser.add_argument("--cases", type=Path, default=Path(__file__).with_suffix(".txt"))
    arguments = parser.parse_args()
    lines = [it for it in arguments.cases.read_text().splitlines() if it and it[0] != "#"]
    mended: dict[str, list[bool]] = {}
    for line in lines:
        if arguments.words and not any(word in line for word in arguments.words):
            continue
        formula, ranges, type_name = f"{line} | f64".split(" | ")[:3]
        options = ["--json", "--type", type_name, *(f"--range={it}" for it in ranges.split())]
        start = time.perf_counter()
        report = json.loads(run(ESTRIN, "check", "-e", formula, *options))
        seconds, suggestion = time.perf_counter() - start, report["suggestion"]
        error = judge(formula, suggestion or formula, ranges.split(), type_name)
        claim = float((report["suggestion_measured"] or report)["worst_ulp"])
        # Either may have found the worse input.
        is_mended = suggestion is not None and max(error, claim) <= BOUND
        kind = "one variable" if " " not in ranges else "several variables"
        mended.setdefault(kind, []).append(is_mended)
        print(f"{'ok  ' if is_mended else 'MISS'} {line}", flush=True)
        print(
            f"     {error:.3g} ULP by mpmath, {claim:.3g} by check, {seconds:.1f} s: {suggestion}"
        )
    for kind, outcomes in mended.items():
        print(f"{kind}: {sum(outcomes)} of {len(outcomes)} within {BOUND} ULP")


if __name__ == "__main__":
    main()
