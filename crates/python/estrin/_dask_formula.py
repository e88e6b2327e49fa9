"""A formula with reductions, views or tables, applied lazily to Dask arrays.

Such a formula cannot run chunk by chunk. So its graph is cut at each function of whole arrays.
That function becomes Dask's, and each elementwise stretch between two cuts is one fused kernel.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

import dask.array
import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from . import _graph
from ._array_ops import outline, reduced_axes, reduced_shape
from ._dask import is_array, lazy
from ._whole_arrays import in_numpy, subscripts

# Few of its functions have types.
da: Any = dask.array

# Makes the kernel of a graph.
MakeKernel = Callable[[str], Any]


def apply(
    text: str, values: Sequence[Any], dtypes: Sequence[str], make_kernel: MakeKernel
) -> list[Any]:
    """The results of the graph `text`, which have the types `dtypes`."""
    *nodes, returned = _graph.parse(text)
    if any(it.head == ["loop"] for it in nodes):
        raise TypeError("a function with both a loop and a reduction does not take Dask arrays")
    if any(it.variable is not None for it in nodes):
        raise TypeError("a formula with both `diff` and a reduction does not take Dask arrays")
    cuts = _Cuts(nodes, make_kernel)
    for number, node in enumerate(nodes):
        if node.head[0] in _graph.ARGUMENTS:
            cuts.known[number] = values[int(node.head[1])]
        elif node.head[0] == "array":
            operands = [cuts.value(it) for it in node.operands]
            cuts.known[number] = _call(node, operands, make_kernel)
    return [lazy(cuts.value(it)).astype(to) for it, to in zip(returned.operands, dtypes)]


class _Cuts:
    def __init__(self, nodes: list[_graph.Node], make_kernel: MakeKernel) -> None:
        self._nodes, self._make_kernel = nodes, make_kernel
        # By node: the arguments as they were given, and the results of functions of whole arrays.
        self.known: dict[int, Any] = {}

    def value(self, number: int) -> Any:
        """Computed from the known values by one kernel."""
        if number in self.known and self._declared(number) == "any":
            return self.known[number]
        needed = {number}
        for at in range(number, -1, -1):
            if at in needed and at not in self.known:
                needed.update(self._nodes[at].operands)
        graph, new, arguments = _graph.Graph("stretch"), {}, []
        for at in sorted(needed):
            node = self._nodes[at]
            if at in self.known:
                new[at] = graph.argument("", declared=self._declared(at))
                arguments.append(self.known[at])
            else:
                new[at] = graph.add(*node.head, *(new[it] for it in node.operands))
        # A weak result takes the precision of the arguments, and must lose none on its way.
        graph.argument("")
        return self._make_kernel(graph.text([new[number]]))(*arguments, np.float64(0))

    def _declared(self, number: int) -> str:
        head = self._nodes[number].head
        return head[2] if head[0] in _graph.ARGUMENTS else "any"


def _call(node: _graph.Node, operands: list[Any], make_kernel: MakeKernel) -> Any:
    graph = _graph.Graph(node.head[1])
    result = graph.add(*node.head, *[graph.argument("") for _ in operands])
    kernel = make_kernel(graph.text([result]))
    if not any(map(is_array, operands)):
        return kernel(*operands)
    samples = [np.empty(0, it.dtype) if is_array(it) else it for it in operands]
    dtype = np.dtype(kernel._planner.resolve(samples)[0].compiled.loop.outputs[0])
    name = node.head[1]
    if name == "gather" and isinstance(operands[1], int | np.integer):
        # It needs only the chunks that hold this index.
        return in_numpy(name, *_graph.arguments(node, operands))
    if name in ("take", "gather", "searchsorted", "digitize", "interp"):
        return _look_up(node, [lazy(it) for it in operands], kernel, dtype)
    arrays, keywords = _graph.arguments(node, operands)
    arrays = [lazy(it) for it in arrays]
    if name in ("dot", "matmul", "inner", "vdot"):
        return _product(name, *(_widened(it.astype(dtype)) for it in arrays)).astype(dtype)
    if name in _VIEWS:
        return _VIEWS[name](*arrays, **keywords).astype(dtype)
    return _reduce(name, arrays[0], **keywords).astype(dtype)


def _widened(x: Any) -> Any:
    """As in a kernel, halves are added up in single precision."""
    return x.astype(np.float32) if x.dtype == np.float16 else x


def _without_empty_chunks(x: Any) -> Any:
    """Several of Dask's functions fail on them."""
    if all(0 not in it or it == (0,) for it in x.chunks):
        return x
    return x.rechunk([tuple(filter(None, it)) or (0,) for it in x.chunks])


def _outline(x: Any) -> Any:
    """On which NumPy checks a view of `x`."""
    if math.isnan(x.size):
        raise ValueError("a Dask array's chunk sizes are unknown: call its `compute_chunk_sizes()`")
    return outline(x.shape)


def _reshape(x: Any, shape: Any = -1) -> Any:
    shape = _outline(x).reshape(shape).shape
    if x.size == 0:
        return lazy(np.zeros(shape, x.dtype))
    # Dask merges axes and splits them, but does not do both at once.
    return _without_empty_chunks(x).ravel().reshape(shape)


def _concatenate(*parts: Any, axis: int | None = 0) -> Any:
    if axis is None:
        return da.concatenate([_reshape(it) for it in parts])
    return da.concatenate(parts, normalize_axis_index(axis, parts[0].ndim))


def _transpose(x: Any, axes: Any = None) -> Any:
    if axes is not None and np.size(axes) != x.ndim:
        raise ValueError("the axes to transpose do not match the array")
    return da.transpose(x, None if axes is None else normalize_axis_tuple(axes, x.ndim))


def _index(x: Any, key: Any) -> Any:
    """Dask misreads some slices that begin before the array, so an empty one becomes `0:0`."""
    items = [subscripts([it]) for it in key]
    _outline(x)[tuple(items)]
    axis = 0
    for at, item in enumerate(items):
        if item is ...:
            axis += x.ndim - sum(it is not None and it is not ... for it in items)
        elif item is not None:
            if type(item) is slice and not range(x.shape[axis])[item]:
                items[at] = slice(0, 0)
            axis += 1
    return x[tuple(items)]


_VIEWS: dict[str, Callable[..., Any]] = {
    "index": _index,
    "transpose": _transpose,
    "reshape": _reshape,
    "ravel": _reshape,
    "broadcast": lambda *arrays: da.broadcast_arrays(*arrays)[0],
    "stack": lambda *parts, axis=0: da.stack(parts, normalize_axis_index(axis, parts[0].ndim + 1)),
    "concatenate": _concatenate,
}


def _product(name: str, a: Any, b: Any) -> Any:
    if name == "vdot":
        a, b = _reshape(a.conj() if a.dtype.kind == "c" else a), _reshape(b)
    b = b.T if name == "inner" else b
    if a.ndim == 0 or b.ndim not in (1, 2) or _outline(a).shape[-1] != len(_outline(b)):
        raise ValueError(f"the shapes {a.shape} and {b.shape} have no matrix product")
    return da.tensordot(a, b, axes=((a.ndim - 1,), (0,)))


def _reduce(name: str, x: Any, axis: Any = None, keepdims: bool = False, **keywords: Any) -> Any:
    axes = reduced_axes(x.ndim, axis)
    shape = reduced_shape(x.shape, axes, keepdims)
    if dtype := keywords.pop("dtype", None):
        x = x.astype(np.promote_types(x.dtype, dtype) if name.endswith(("var", "std")) else dtype)
    x = _without_empty_chunks(_widened(x))
    if name.endswith(("min", "max", "ptp")) and any(x.shape[it] == 0 for it in axes):
        raise ValueError(f"a zero-size array has no {name}")
    if name == "norm" and keywords.get("ord") is not None and len(axes) != 1:
        raise ValueError("`norm` takes `ord` only for a vector, or along one axis")
    if 0 in shape:
        return lazy(np.zeros(shape))
    if not axes:
        # Each element is reduced alone.
        x, axes, keepdims = x[None], (0,), False
    if "arg" in name:
        # Dask breaks a tie by the order of its chunks, which in several axes is not NumPy's.
        if len(axes) > 1:
            return getattr(da, name)(_reshape(x), 0).reshape(shape)
        return getattr(da, name)(x, axes[0], keepdims=keepdims)
    along = {"axis": axes, "keepdims": keepdims}
    if (ddof := keywords.get("ddof")) is not None:
        return _spread(name, x, ddof, along)
    match name, keywords.get("ord"):
        case "ptp", _:
            return x.max(**along) - x.min(**along)
        case "count_nonzero", _:
            return x.astype(bool).sum(**along)
        case "norm", order:
            size = abs(x if x.dtype.kind in "fc" else x.astype(float))
            if order == math.inf:
                return size.max(**along)
            return size.sum(**along) if order == 1 else da.sqrt((size * size).sum(**along))
    return getattr(da, name)(x, **along)


def _spread(name: str, x: Any, ddof: Any, along: dict[str, Any]) -> Any:
    """`var`, `std` or a `nan` form. With no degree of freedom, Dask's own answer is not NumPy's."""
    if np.ndim(ddof):
        raise ValueError("`ddof` must be one number")
    skips_nan = name.startswith("nan")
    count = (~da.isnan(x) | (not skips_nan)).sum(**along)
    freedom = da.where(count > ddof, count - ddof, np.nan if skips_nan else 0.0)
    variance = (da.nanvar if skips_nan else da.var)(x, **along) * count / freedom
    return da.sqrt(variance) if name.endswith("std") else variance


def _look_up(node: _graph.Node, operands: list[Any], kernel: Any, dtype: Any) -> Any:
    """Each task has one chunk of what is sought, and all the entries that it may need."""
    name, keywords = node.head[1], _graph.arguments(node, operands)[1]
    sought = 0 if name in ("digitize", "interp") else 1
    if name == "take" and keywords.get("axis") is None:
        operands[0] = _reshape(operands[0])
    labels = [[(at, axis) for axis in range(it.ndim)] for at, it in enumerate(operands)]
    result = labels[sought]
    if name in ("take", "gather"):
        axis = normalize_axis_index(keywords.get("axis") or 0, operands[0].ndim)
        result = [*labels[0][:axis], *result, *labels[0][axis + 1 :]]
    pairs = [item for pair in zip(operands, map(tuple, labels)) for item in pair]
    meta = np.empty((0,) * len(result), dtype)
    return da.blockwise(kernel, tuple(result), *pairs, concatenate=True, meta=meta, token=name)
