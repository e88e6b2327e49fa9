"""pandas objects: fused where their arithmetic is NumPy's, and a column at a time if it differs."""

import contextlib
import functools
import operator
import sys
from typing import Any

import numpy as np

from . import _tree
from ._containers import Call, defer, package_of, sample_of
from ._plan import Plan


def apply(call: Call) -> Any:
    pandas: Any = sys.modules["pandas"]
    operands = call.operands
    if any(isinstance(it, pandas.DataFrame) for it in operands):
        return (
            _by_columns(pandas, call)
            if _are_like_frames(pandas, operands)
            else _plain_or(call, defer)
        )
    if any(not isinstance(getattr(it, "dtype", np.dtype(float)), np.dtype) for it in operands):
        # Missing values have a logic of their own: `NA | True` is true.
        return _plain_or(call, _with_missing)
    plan = call.fusable()
    if plan is None:
        return call.plain()
    return defer(call, {}) if _is_numpys(plan, operands) else _plain_or(call, defer)


def _is_numpys(plan: Plan, operands: list[Any]) -> bool:
    """pandas divides an integer by zero to infinity, and lets no NumPy scalar widen a column."""
    dtypes = [sample_of(it).dtype for it in operands]
    divides = not plan.compiled.functions.isdisjoint({"floor_divide", "remainder"})
    widest = np.result_type(*dtypes)
    results = [np.dtype(it) for it in plan.compiled.loop.outputs]
    widens = any(it.kind == widest.kind and it.itemsize > widest.itemsize for it in results)
    return not widens and not (divides and any(it.kind in "biu" for it in dtypes))


def _plain_or(call: Call, fused: Any) -> Any:
    """A function that leaves pandas, as `np.where` does, is fused so that it keeps the labels."""
    with contextlib.suppress(TypeError):
        result = call.plain()
        if all(package_of(it) == "pandas" for it in _tree.flatten(result)[0]):
            return result
    return fused(call, {})


def _are_like_frames(pandas: Any, operands: list[Any]) -> bool:
    first = operands[0]
    return (
        all(
            isinstance(it, pandas.DataFrame) and it.columns.equals(first.columns) for it in operands
        )
        and not first.columns.empty
    )


def _by_columns(pandas: Any, call: Call) -> Any:
    frames = call.operands
    dtypes = [set(it.dtypes) for it in frames]
    if call.fusable([sample_of(it.iloc[:, 0]) for it in frames]) is None:
        return call.plain()
    if all(len(it) == 1 and isinstance(next(iter(it)), np.dtype) for it in dtypes):
        samples = [sample_of(it.iloc[:, 0]) for it in frames]
        if _is_numpys(call.probe(samples)[0], samples):
            return defer(call, {}, samples)
    columns = [call.on([it.iloc[:, at] for it in frames], {}) for at in range(frames[0].shape[1])]
    results = [
        pandas.concat(it, axis=1).set_axis(frames[0].columns, axis=1)
        for it in zip(*(it for it, _ in columns))
    ]
    return _tree.rebuild(columns[0][1], results)


def _with_missing(call: Call, keywords: dict[str, Any]) -> Any:
    """A result is missing wherever an operand is."""
    pandas: Any = sys.modules["pandas"]
    labelled = [it for it in call.operands if isinstance(it, pandas.Series)]
    nullable = [it for it in call.operands if hasattr(getattr(it, "dtype", None), "numpy_dtype")]
    if not labelled or not nullable:
        return defer(call, keywords)
    index = functools.reduce(
        lambda a, b: a if a.equals(b) else a.union(b), [it.index for it in labelled]
    )
    arrays, masks = [], []
    for operand in call.operands:
        if isinstance(operand, pandas.Series) and not operand.index.equals(index):
            operand = operand.reindex(index)
        if hasattr(getattr(operand, "dtype", None), "numpy_dtype"):
            masks.append(np.asarray(operand.isna()))
            one = operand.dtype.numpy_dtype.type(1).item()
            operand = operand.to_numpy(operand.dtype.numpy_dtype, na_value=one)
        arrays.append(np.asarray(operand))
    missing = functools.reduce(operator.or_, masks)
    results, form = call.on(arrays, keywords)
    names = {it.name for it in labelled}
    is_arrow = any(isinstance(it.dtype, pandas.ArrowDtype) for it in nullable)

    def column(values: Any) -> Any:
        if is_arrow:
            array = pandas.arrays.ArrowExtensionArray(
                sys.modules["pyarrow"].array(values, mask=missing)
            )
        else:
            array = pandas.array(values)
            array[missing] = pandas.NA
        return pandas.Series(array, index, name=next(iter(names)) if len(names) == 1 else None)

    return _tree.rebuild(form, map(column, results))
