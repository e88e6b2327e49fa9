"""The attributes and special methods of a lazy array.

The special methods serve what no hook sees, such as `if`, unpacking and formatting.
"""

import functools
import math
import operator
import types
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from . import (  # noqa: F401 (all of the table of methods must be filled)
    _hooks,
    _idioms,
    _idioms_creation,
    _idioms_elementwise,
    _idioms_reductions,
    _idioms_tables,
    _idioms_views,
    _ufuncs,
)
from ._lazy import Lazy, dtype_of, ndim_of, shape_of
from ._native import prepare, real, sample, this_thread
from ._shaping import SHORT_AXIS

_METADATA: dict[str, Callable[[Lazy], Any]] = {
    "__class__": lambda it: it.__class__,
    "dtype": dtype_of,
    "itemsize": lambda it: dtype_of(it).itemsize,
    "nbytes": lambda it: dtype_of(it).itemsize * math.prod(shape_of(it)),
    "ndim": ndim_of,
    "shape": shape_of,
    "size": lambda it: math.prod(shape_of(it)),
}
_OF_ANY_ARRAY = ("device", "__array_namespace__", "__array_priority__")
_VIEWS: dict[str, Callable[..., Any]] = {
    "T": _idioms_views.transpose,
    "real": functools.partial(_idioms_elementwise.part, name="real"),
    "imag": functools.partial(_idioms_elementwise.part, name="imag"),
}


def _bindable(name: str) -> Callable[..., Any]:
    """What a lazy array binds in place of the real method. `prepare` goes by its name."""

    def method(array: Lazy, /, *arguments: Any, **keywords: Any) -> Any:
        return prepare(types.MethodType(method, array), *arguments, **keywords)()

    method.__name__ = name
    return method


METHODS = {name: _bindable(name) for name in _idioms.METHODS}


def other_attribute(array: Lazy, name: str) -> Any:
    if array._real is not None:
        return getattr(array._real, name)
    if name in _METADATA:
        return _METADATA[name](array)
    kind = array.__class__
    if not hasattr(kind, name):
        # Given a `name`, Python does not put the lazy array in the exception.
        raise AttributeError(f"'numpy.{kind.__name__}' object has no attribute '{name}'", name=name)
    if name in _OF_ANY_ARRAY:
        return getattr(sample(array), name)
    if name in METHODS:
        return types.MethodType(METHODS[name], array)
    if name in _VIEWS and array._run is this_thread.run:
        try:
            return _VIEWS[name](array._run, array)
        except _idioms.FAILURES:
            pass
    array._run.note(f"NumPy: `.{name}`, since it needs the real array")
    return getattr(real(array), name)


def _iter(array: Lazy) -> Iterator[Any]:
    if array._real is None and ndim_of(array) > 1 and _len(array) <= SHORT_AXIS:
        return (_hooks.getitem(array, it) for it in range(_len(array)))
    elements: Iterator[Any] = iter(real(array))
    return elements


def _len(array: Lazy) -> int:
    return shape_of(array)[0] if array._real is None and ndim_of(array) else len(real(array))


def _array(array: Lazy, dtype: Any = None, copy: bool | None = None) -> Any:
    return np.array(real(array), dtype, copy=copy)


def _array_ufunc(array: Lazy, ufunc: Any, method: str, /, *arguments: Any, **keywords: Any) -> Any:
    function = ufunc if method == "__call__" else getattr(ufunc, method)
    return prepare(function, *arguments, **keywords)()


def _operator(hook: Callable[..., Any], name: str) -> Callable[..., Any]:
    return lambda *operands: hook(name, *operands)


def _reflected(name: str) -> Callable[..., Any]:
    return lambda array, other: _hooks.binary(name, other, array)


def _reader(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda array, *rest: function(real(array), *rest)


_READERS: list[Any] = [bool, int, float, complex, repr, str, format, hash]
_READERS += [operator.index, operator.contains]
_SPECIAL_METHODS = {
    **{it: _operator(_hooks.binary, it) for it in _hooks.FUNCTIONS},
    **{it: _operator(_hooks.unary, it) for it in _ufuncs.UNARY},
    **{f"i{it}": _operator(_hooks.update, it) for it in _hooks.UPDATES},
    **{f"r{it}": _reflected(it) for it in _hooks.UPDATES},
    **{it.__name__: _reader(it) for it in _READERS},
    "array": _array,
    "array_ufunc": _array_ufunc,
    "getattr": other_attribute,
    "getitem": _hooks.getitem,
    "setitem": _hooks.setitem,
    "iter": _iter,
    "len": _len,
}
for _name, _method in _SPECIAL_METHODS.items():
    setattr(Lazy, f"__{_name}__", _method)
