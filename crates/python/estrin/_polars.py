"""polars Series and expressions. A result is null wherever an operand is."""

import contextlib
import functools
import operator
import sys
from typing import Any

import numpy as np

from . import _tree
from ._containers import Call, package_of
from ._plan import Plan

# polars orders NaN above every number, and has a logic of its own for nulls.
_OWN = frozenset(
    """equal not_equal less less_equal greater greater_equal minimum maximum where bitwise_and
    bitwise_or floor_divide remainder""".split()
)


def apply(call: Call, keywords: dict[str, Any]) -> Any:
    polars: Any = sys.modules["polars"]
    for name in keywords.keys() & {"out", "where"}:
        raise TypeError(f"`{name}=` does not apply to polars, whose columns do not change")
    if any(isinstance(it, polars.Expr) for it in call.operands):
        return _lazily(polars, call, keywords)
    columns = [it for it in call.operands if isinstance(it, polars.Series)]
    arrays = [_values(it) if isinstance(it, polars.Series) else it for it in call.operands]
    if not keywords and not _is_numpys(call.fusable(arrays), arrays):
        with contextlib.suppress(TypeError):
            if (result := call.plain()) is not NotImplemented:
                results, form = _tree.flatten(result)
                named = functools.partial(polars.Series, columns[0].name)
                return _tree.rebuild(
                    form, [named(it) if type(it) is np.ndarray else it for it in results]
                )
    results, form = call.on(arrays, keywords)
    results = [polars.Series(columns[0].name, it) for it in results]
    if nulls := [it.is_null() for it in columns if it.null_count()]:
        is_null = functools.reduce(operator.or_, nulls)
        results = [polars.select(polars.when(~is_null).then(it)).to_series() for it in results]
    return _tree.rebuild(form, results)


def apply_to_whole(call: Call) -> Any:
    """NumPy's reductions do not take polars objects, so this is NumPy's answer for their arrays.
    A result with one axis is a Series again."""
    polars: Any = sys.modules["polars"]
    columns = [it for it in call.operands if package_of(it) == "polars"]
    if any(not isinstance(it, polars.Series) or it.null_count() for it in columns):
        raise TypeError(
            f"{call.kernel!r} is not elementwise, and of polars takes only Series without nulls"
        )
    results, form = call.on([np.asarray(it) for it in call.operands], {})
    named = functools.partial(polars.Series, columns[0].name)
    return _tree.rebuild(form, [named(it) if it.ndim == 1 else it for it in results])


def _values(column: Any) -> Any:
    return (column.fill_null(strategy="one") if column.null_count() else column).to_numpy()


def _is_numpys(plan: Plan | None, arrays: list[Any]) -> bool:
    """polars promotes by rules of its own, which agree with NumPy's within one float type."""
    if plan is None or not _OWN.isdisjoint(plan.compiled.functions):
        return False
    dtypes = {*(np.asarray(it).dtype.name for it in arrays), *plan.compiled.loop.outputs}
    return dtypes in ({"float32"}, {"float64"})


def _lazily(polars: Any, call: Call, keywords: dict[str, Any]) -> Any:
    """The columns' types are known only when the query runs."""
    operands = [it if package_of(it) == "polars" else polars.Series(it) for it in call.operands]
    expressions = [it if isinstance(it, polars.Expr) else polars.lit(it) for it in operands]
    try:
        plan, _ = call.probe([np.empty(0)] * len(operands))
    except AttributeError:
        return call.plain()
    except TypeError:
        plan, _ = call.probe([np.empty(0, np.int64)] * len(operands))

    def result(index: int) -> Any:
        return polars.map_batches(expressions, lambda columns: call.on(columns, keywords)[0][index])

    return _tree.rebuild(plan.outcome.form, map(result, range(plan.count)))
