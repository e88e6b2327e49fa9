"""Operands that are more than arrays: those with labels, missing values or their own arithmetic.

A kernel has NumPy's arithmetic. Where a container's own could give another answer, the plain
function runs instead.
"""

import dataclasses
import functools
import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _tree, _whole_arrays
from ._plan import Plan, ufunc_name
from ._reading import Reading
from ._ufuncs import OPERATORS

if TYPE_CHECKING:
    from ._kernel import Kernel

_ARITHMETIC = (
    *(f"__{name}__" for name in OPERATORS),
    *("__array_ufunc__", "__array_function__", "__array_wrap__"),
)


@dataclasses.dataclass(frozen=True)
class Call:
    kernel: "Kernel"
    reading: Reading

    @functools.cached_property
    def places(self) -> list[int]:
        """Of the leaves that are arrays or containers."""
        leaves = enumerate(self.reading.leaves)
        return [at for at, it in leaves if isinstance(it, np.ndarray | list) or _is_container(it)]

    @property
    def operands(self) -> list[Any]:
        return [self.reading.leaves[it] for it in self.places]

    def values(self, operands: Iterable[Any]) -> Any:
        """The call's values, with these in place of its own operands."""
        return self.reading.values_with(self.places, operands)

    def plain(self) -> Any:
        return self.kernel._plain(self.values(self.operands))

    def probe(self, samples: Iterable[Any] | None = None) -> tuple[Plan, list[Any]]:
        """The plan for plain arrays of the operands' types."""
        given = map(sample_of, self.operands) if samples is None else samples
        return self.kernel._planner.resolve(self.values(given))

    def fusable(self, samples: Iterable[Any] | None = None) -> Plan | None:
        """That plan, unless the function treats a container otherwise than an array."""
        try:
            plan, operands = self.probe(samples)
        except AttributeError:
            return None
        # An array that is no argument, such as an attribute of `self`, has no labels to align by.
        has_others = sum(np.ndim(it) > 0 for it in operands) > len(self.places)
        return None if plan.asks_class or has_others else plan

    def on(self, operands: Sequence[Any], keywords: dict[str, Any]) -> tuple[list[Any], _tree.Form]:
        """The results for other operands, and their form."""
        return _tree.flatten(self.kernel._apply(self.values(operands), keywords))


def sample_of(operand: Any) -> Any:
    """An empty array like a container's values. Several columns count as the first."""
    if isinstance(operand, np.ndarray | list):
        return np.asarray(operand)
    dtype = getattr(next(iter(getattr(operand, "data_vars", {}).values()), operand), "dtype", None)
    dtype = getattr(dtype, "numpy_dtype", dtype)
    return np.empty(
        (0,) * max(getattr(operand, "ndim", 1), 1), dtype if isinstance(dtype, np.dtype) else float
    )


def package_of(value: Any) -> str:
    """Which of the known packages a container comes from, even if it is of a user's subclass."""
    packages = {base.__module__.partition(".")[0] for base in type(value).__mro__}
    return next((it for it in ("xarray", "pandas", "polars", "dask") if it in packages), "")


def _is_container(value: Any) -> bool:
    kind = type(value)
    return kind is not np.ndarray and kind is not np.memmap and hasattr(kind, "__array_ufunc__")


def _has_own_arithmetic(value: Any) -> bool:
    kind = type(value)
    if issubclass(kind, np.ndarray):
        return any(getattr(kind, it) is not getattr(np.ndarray, it) for it in _ARITHMETIC)
    return hasattr(kind, "__add__") or hasattr(kind, "__mul__")


def are_among(values: Iterable[Any]) -> bool:
    return any(map(_is_container, values))


def apply(call: Call, keywords: dict[str, Any]) -> Any:
    # These import this module.
    from . import _dask, _pandas, _polars

    containers = [it for it in (*call.operands, *keywords.get("out", ())) if _is_container(it)]
    packages = {package_of(it) for it in containers}
    if not call.kernel._is_elementwise:
        return _apply_to_whole(call, keywords.get("out", ()))
    others = [it for it in containers if not package_of(it)]
    if keywords.keys() <= {"out"} and any(map(_has_own_arithmetic, others)):
        out = keywords.get("out", ())
        takes_out = all(isinstance(it, np.ndarray) for it in out)
        if takes_out and (result := call.plain()) is not NotImplemented:
            return _whole_arrays.store(result, out, broadcasts=True)
    if all(map(_dask.is_array, containers)):
        return _dask.apply(call, keywords)
    if packages == {"polars"}:
        return _polars.apply(call, keywords)
    if packages == {"pandas"} and not keywords:
        return _pandas.apply(call)
    if not keywords and call.fusable() is None:
        return call.plain()
    return defer(call, keywords)


def _apply_to_whole(call: Call, out: Sequence[Any]) -> Any:
    """A formula that is not elementwise, and so cannot run on a column or a chunk at a time."""
    from . import _dask, _polars

    containers = [it for it in call.operands if _is_container(it)]
    packages = {package_of(it) for it in containers}
    if out and not packages.isdisjoint({"dask", "polars"}):
        raise TypeError("`out=` does not apply to Dask or polars: use the result")
    if not containers:
        result = call.kernel._fused(call.values(call.operands), {})
    elif all(map(_dask.is_array, containers)):
        result = _dask.apply_to_whole(call)
    elif packages == {"polars"}:
        result = _polars.apply_to_whole(call)
    elif (result := call.plain()) is NotImplemented:
        raise TypeError(f"{call.kernel!r} takes only NumPy's own arrays")
    return _whole_arrays.store(result, out)


class _AsUfunc:
    """What another library's `__array_ufunc__` is handed. It calls back with plain arrays, perhaps
    of several types or in another process."""

    signature = None
    identity = None

    def __init__(self, call: Call, nout: int) -> None:
        self._kernel, self._places = call.kernel, call.places
        self._reading = Reading.of(call.values([None] * len(call.places)))
        self.nin, self.nout, self.nargs = len(call.places), nout, len(call.places) + nout
        self.__name__ = ufunc_name(call.kernel.__name__)

    def __call__(self, *operands: Any, **keywords: Any) -> Any:
        values = self._reading.values_with(self._places, operands)
        out = operands[self.nin :] or keywords.pop("out", None)
        if out is not None:
            keywords["out"] = out if isinstance(out, tuple) else (out,)
        results = _tree.flatten(self._kernel._apply(values, keywords))[0]
        return tuple(results) if len(results) > 1 else results[0]


def defer(call: Call, keywords: dict[str, Any], samples: Iterable[Any] | None = None) -> Any:
    """NumPy's protocol: each operand is asked in turn, subclasses before their bases."""
    inherited = np.ndarray.__array_ufunc__
    operands = (*call.operands, *keywords.get("out", ()))
    foreign = [
        it for it in operands if getattr(type(it), "__array_ufunc__", inherited) is not inherited
    ]
    if not foreign:
        return call.kernel._fused(call.values(call.operands), keywords)
    kinds, (plan, _) = {type(it) for it in foreign}, call.probe(samples)

    def has_subclass(value: Any) -> bool:
        return any(kind is not type(value) and issubclass(kind, type(value)) for kind in kinds)

    for value in sorted(foreign, key=has_subclass):
        if value.__array_ufunc__ is None:
            break
        if not isinstance(value, getattr(sys.modules.get("dask.array"), "Array", ())):
            ufunc = _AsUfunc(call, plan.count)
            result = value.__array_ufunc__(ufunc, "__call__", *call.operands, **keywords)
            if result is not NotImplemented:
                return _tree.rebuild(plan.outcome.form, result if plan.count > 1 else [result])
    names = ", ".join(sorted(kind.__name__ for kind in kinds))
    raise TypeError(f"{call.kernel!r} cannot be applied to {names}")
