"""A function that reads its globals and closure values once, however often it is traced.

The frozen copy is also where two calls are seen that no stand-in could answer by itself:
`type(x)`, and `ufunc.reduce((a, b))`, whose tuple NumPy would turn into an array.
"""

import builtins
import functools
import types
from collections.abc import Callable
from typing import Any

import numpy as np

from ._inspection import is_empty, names_in, top_package
from ._stand_in import Traced

# The interpreter and the standard library look for these in a dict of globals, and not by `[]`.
_MODULE_ATTRIBUTES = """__builtins__ __name__ __package__ __spec__ __loader__ __path__ __file__
    __cached__ __doc__ __annotations__ __warningregistry__""".split()


def freeze(function: Callable[..., Any]) -> Callable[..., Any]:
    if type(function) is functools.partial:
        return functools.partial(freeze(function.func), *function.args, **function.keywords)
    if type(function) is not types.FunctionType:
        return function
    return _Freezer(function.__globals__).copy(function)


def unfrozen(value: Any) -> Any:
    """What a frozen function's global or closure value stands for."""
    if value is Type:
        return type
    return value.__wrapped__ if type(value) in (_Ufunc, _Numpy) else value


class _Freezer:
    """Copies a function and the helpers that it names: those of its own module, and any others
    that call `type` or `reduce`."""

    def __init__(self, module: dict[str, Any]) -> None:
        self._module = module
        self._copies: dict[types.FunctionType, types.FunctionType] = {}
        self.values: dict[tuple[int, str], Any] = {}
        # What a function writes stays the real variable, for all that read it.
        self.written_globals: set[tuple[int, str]] = set()
        self._written_cells: set[int] = set()
        self._scopes: list[Globals] = []

    def copy(self, function: types.FunctionType) -> types.FunctionType:
        if function in self._copies:
            return self._copies[function]
        self._note_writes(function, set())
        code, sees_reduce = function.__code__, "reduce" in names_in(function)
        scope = function.__globals__
        if not names_in(function, "STORE_GLOBAL", "DELETE_GLOBAL"):
            self._scopes.append(scope := Globals(self, function, sees_reduce))
        originals = function.__closure__ or ()
        cells = [
            cell if id(cell) in self._written_cells or is_empty(cell) else types.CellType()
            for cell in originals
        ]
        copy = types.FunctionType(code, scope, None, function.__defaults__, tuple(cells))
        copy.__kwdefaults__, copy.__dict__ = function.__kwdefaults__, function.__dict__
        self._copies[function] = self._copies[copy] = copy
        for cell, original in zip(cells, originals):
            if cell is not original:
                cell.cell_contents = self.substitute(original.cell_contents, sees_reduce)
        return copy

    def _note_writes(self, function: types.FunctionType, seen: set[types.FunctionType]) -> None:
        """Of `function`, and of the functions that it closes over."""
        seen.add(function)
        for name in names_in(function, "STORE_GLOBAL", "DELETE_GLOBAL"):
            self.written_globals.add((id(function.__globals__), name))
            for scope in self._scopes:
                scope.pop(name, None)
        stored = names_in(function, "STORE_DEREF", "DELETE_DEREF")
        for name, cell in zip(function.__code__.co_freevars, function.__closure__ or ()):
            if name in stored:
                self._written_cells.add(id(cell))
            inner = None if is_empty(cell) else cell.cell_contents
            if type(inner) is types.FunctionType and inner not in seen:
                self._note_writes(inner, seen)

    def substitute(self, value: Any, sees_reduce: bool) -> Any:
        if type(value) is types.FunctionType:
            package = top_package(value.__module__)
            is_seen = package not in ("numpy", __package__) and names_in(value) & {"type", "reduce"}
            return self.copy(value) if value.__globals__ is self._module or is_seen else value
        if sees_reduce and value is np:
            return _Numpy("numpy")
        if sees_reduce and type(value) is np.ufunc:
            return _Ufunc(value)
        return Type if value is type else value


class Globals(dict[str, Any]):
    """Each of a function's globals, as it was when it was first read."""

    def __init__(self, freezer: _Freezer, function: types.FunctionType, sees_reduce: bool) -> None:
        self.live, self._freezer, self._sees_reduce = function.__globals__, freezer, sees_reduce
        super().__init__({it: self.live[it] for it in _MODULE_ATTRIBUTES if it in self.live})

    def __missing__(self, name: str) -> Any:
        read, key = self._freezer.values, (id(self.live), name)
        if key in self._freezer.written_globals:
            return self.live[name]
        if key not in read:
            read[key] = self.live[name] if name in self.live else vars(builtins)[name]
        self[name] = self._freezer.substitute(read[key], self._sees_reduce)
        return self[name]


class _TypeClass(type):
    def __call__(cls, *arguments: Any, **keywords: Any) -> Any:
        if len(arguments) == 1 and issubclass(type(arguments[0]), Traced):
            return arguments[0]._real_class()
        return type(*arguments, **keywords)

    def __instancecheck__(cls, instance: Any) -> bool:
        return isinstance(instance, type)

    def __subclasscheck__(cls, subclass: type) -> bool:
        return issubclass(subclass, type)


class Type(metaclass=_TypeClass):
    """In place of `type`."""

    def __class_getitem__(cls, item: Any) -> types.GenericAlias:
        return types.GenericAlias(type, item)


class _Ufunc:
    """In place of a ufunc."""

    def __init__(self, ufunc: np.ufunc) -> None:
        self.__wrapped__ = ufunc

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self.__wrapped__(*arguments, **keywords)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.__wrapped__, name)

    def __eq__(self, other: object) -> bool:
        return bool(self.__wrapped__ is unfrozen(other))

    def __hash__(self) -> int:
        return hash(self.__wrapped__)

    def reduce(self, items: Any, *arguments: Any, **keywords: Any) -> Any:
        if not arguments and keywords in ({}, {"axis": 0}):
            return reduce(self.__wrapped__, items)
        return self.__wrapped__.reduce(items, *arguments, **keywords)


def reduce(ufunc: np.ufunc, items: Any) -> Any:
    for item in items if type(items) in (tuple, list) else ():
        if issubclass(type(item), Traced):
            return item.__array_ufunc__(ufunc, "reduce", items)
    return ufunc.reduce(items)


class _Numpy(types.ModuleType):
    """In place of the module."""

    __wrapped__ = np

    def __getattr__(self, name: str) -> Any:
        value = getattr(np, name)
        return _Ufunc(value) if type(value) is np.ufunc else value
