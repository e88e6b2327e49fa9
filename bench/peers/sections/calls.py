"""What a call of a Python kernel costs on few elements, and gains from a second thread."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import estrin
import numpy as np
from scipy.special import erf

from bench.peers.accuracy import require, same
from bench.peers.record import Row, Rows, against_peers
from bench.peers.timing import race_calls, warmed_up

FEW_ELEMENTS = 8
SIDE = 1500
_CALLS = 500


def line(x: Any, slope: Any = 2.0, offset: Any = 1.0) -> Any:
    return slope * x + offset


def decay(x: Any, height: Any = 2.0, rate: Any = 0.5, offset: Any = 1.0) -> Any:
    return height * np.exp(-rate * x) + offset


def gaussian(x: Any, height: Any = 2.0, center: Any = 0.5, width: Any = 1.0) -> Any:
    return height * np.exp(-((x - center) ** 2) / (2 * width**2))


def box_cox(x: Any, power: Any = 0.3) -> Any:
    if power == 0:
        return np.log(x)
    return (x**power - 1) / power


def small() -> Rows:
    """Calls as SciPy's fitters make them: few elements, and new parameters each time."""
    return {model.__name__: partial(_small, model) for model in (line, decay, gaussian, box_cox)}


def _small(model: Any) -> Row:
    kernel, x = estrin.vectorize(model), np.linspace(0.5, 4, FEW_ELEMENTS)
    names = kernel.argument_names[1:]
    values = [tuple(it) for it in np.random.default_rng(0).uniform(0.5, 2, (_CALLS, len(names)))]
    keywords = [dict(zip(names, it)) for it in values]
    styles: dict[str, Callable[[Any], Any]] = {
        "by position": lambda function: [function(x, *it) for it in values],
        "by keyword": lambda function: [function(x, **it) for it in keywords],
        "by default": lambda function: [function(x) for _ in values],
    }
    row = {}
    for style, calls in styles.items():
        both = {"estrin": partial(calls, kernel), "NumPy": partial(calls, model)}
        require(same(warmed_up(both["estrin"]), calls(model)), "estrin")
        row[style] = against_peers(race_calls(both, 1e6 / _CALLS))[""]
    return row


def threads() -> Rows:
    axis = np.linspace(0.1, 3, SIDE)
    grid, crossed = np.meshgrid(axis, axis), (axis, axis[:, None])
    return {
        "contiguous arrays": partial(_threads, "{}", grid),
        "a broadcast": partial(_threads, "{}", crossed),
        "a sum of all elements": partial(_threads, "sum({})", grid),
        "a sum of each row": partial(_threads, "sum({}, axis=1)", grid),
        "a sum of each column": partial(_threads, "sum({}, axis=0)", grid),
        "a sum over a broadcast": partial(_threads, "sum({})", crossed),
    }


def _threads(around: str, operands: Sequence[Any]) -> Row:
    formula = around.format("sin(x) ** cos(y) + erf(x * y)")
    kernel = estrin.vectorize(formula)

    def call(count: int) -> Any:
        estrin.set_num_threads(count)
        return kernel(*operands)

    one, two = partial(call, 1), partial(call, 2)
    want = eval(formula, vars(np) | {"erf": erf}, dict(zip("xy", operands)))
    require(same([warmed_up(one), two()], [want, want]), "estrin")
    return against_peers(race_calls({"estrin": two, "One thread": one}, 1e3))
