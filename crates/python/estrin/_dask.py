"""Kernels applied lazily to Dask arrays."""

import functools
import operator
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from . import _tree
from ._containers import Call, sample_of
from ._plan import Outcome


def is_array(value: Any) -> bool:
    module = sys.modules.get("dask.array")
    return module is not None and isinstance(value, module.Array)


def lazy(value: Any) -> Any:
    """As a Dask array. Dask cannot choose chunks for some empty arrays."""
    dask: Any = sys.modules["dask.array"]
    if is_array(value) or np.size(value):
        return dask.asarray(value)
    return dask.from_array(np.asarray(value), chunks=-1)


def apply(call: Call, keywords: dict[str, Any]) -> Any:
    """The function is traced here and now. Each task holds its graph, which the worker compiles
    for its own CPU."""
    dask: Any = sys.modules["dask.array"]
    for name in keywords.keys() & {"out", "where"}:
        raise TypeError(f"`{name}=` does not apply to Dask arrays: use the result, or `da.where`")
    if any(is_array(it) and type(it._meta) is not np.ndarray for it in call.operands):
        # Its blocks are masked, or otherwise have arithmetic of their own.
        if not keywords and (result := call.plain()) is not NotImplemented:
            return result
    samples = [sample_of(it) for it in call.operands]
    kernel, outcome, operands = call.kernel._specialize(call.values(samples), keywords)
    real = {id(sample): it for sample, it in zip(samples, call.operands)}
    operands = [real.get(id(it), it) for it in operands]
    # Python's numbers stay as they are, and so stay weak.
    values = [lazy(it) if isinstance(it, np.ndarray | list) else it for it in operands]
    arrays = [value for value in values if is_array(value)]
    axes = tuple(range(len(dask.core.broadcast_shapes(*(it.shape for it in arrays)))))
    function = functools.partial(_compute, kernel, outcome.errors, keywords)

    def empty(dtype: Any) -> Any:
        return np.empty((0,) * len(axes), dtype)

    results = function(*(np.empty(0, it.dtype) if is_array(it) else it for it in values))
    several = isinstance(results, tuple)
    indexed = [(it, axes[len(axes) - it.ndim :] if is_array(it) else None) for it in values]
    meta = empty(object if several else results.dtype)
    pairs = (item for pair in indexed for item in pair)
    blocks = dask.blockwise(function, axes, *pairs, meta=meta, token=kernel.__name__)
    if several:
        return _tree.rebuild(
            outcome.form,
            [
                blocks.map_blocks(operator.itemgetter(index), meta=empty(result.dtype))
                for index, result in enumerate(results)
            ],
        )
    return _tree.rebuild(outcome.form, [blocks])


def apply_to_whole(call: Call) -> Any:
    """A formula that is not elementwise."""
    # It imports this module, and Dask.
    from . import _dask_formula

    kernel = call.kernel
    plan, _ = call.probe(
        np.empty((0,) * it.ndim, it.dtype) if is_array(it) else it for it in call.operands
    )
    source: Any = kernel._source
    values, dtypes = call.values(call.operands), plan.compiled.loop.outputs
    results = _dask_formula.apply(source.graph_text, values, dtypes, kernel._of_graph)
    return _tree.rebuild(plan.outcome.form, results)


def _compute(
    kernel: Callable[..., Any], errors: tuple[Any, ...], keywords: dict[str, Any], *blocks: Any
) -> Any:
    results = Outcome(None, errors).check(_tree.flatten(kernel(*blocks, **keywords))[0])
    return tuple(results) if len(results) > 1 else results[0]
