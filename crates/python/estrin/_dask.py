"""Kernels applied lazily to Dask arrays."""

import functools
import operator
import sys
from collections.abc import Callable
from typing import Any

import numpy as np


def is_array(value: Any) -> bool:
    module = sys.modules.get("dask.array")
    return module is not None and isinstance(value, module.Array)


def apply(kernel: Callable[..., Any], inputs: list[Any], keywords: dict[str, Any]) -> Any:
    """Each task holds the kernel, which its worker compiles for its own CPU."""
    dask: Any = sys.modules["dask.array"]
    for name in keywords.keys() & {"out", "where"}:
        raise TypeError(f"`{name}=` does not apply to Dask arrays: use the result, or `da.where`")
    # Python's numbers stay as they are, and so stay weak.
    values = [it if is_array(it) or np.isscalar(it) else dask.asarray(it) for it in inputs]
    arrays = [value for value in values if is_array(value)]
    axes = tuple(range(len(dask.core.broadcast_shapes(*(it.shape for it in arrays)))))
    function = functools.partial(kernel, **keywords) if keywords else kernel

    def empty(dtype: Any) -> Any:
        return np.empty((0,) * len(axes), dtype)

    samples = function(*(np.empty(0, it.dtype) if is_array(it) else it for it in values))
    several = isinstance(samples, tuple)
    indexed = [(it, axes[len(axes) - it.ndim :] if is_array(it) else None) for it in values]
    meta = empty(object if several else samples.dtype)
    blocks = dask.blockwise(function, axes, *(item for pair in indexed for item in pair), meta=meta)
    if not several:
        return blocks
    return tuple(
        blocks.map_blocks(operator.itemgetter(index), meta=empty(sample.dtype))
        for index, sample in enumerate(samples)
    )
