"""Operators and NumPy's functions on an object that wraps an array, as a quantity with a unit does.

Python and NumPy would call its special methods from compiled code, unseen. These functions follow
the same protocols, and make the calls through `prepare`.
"""

import types
from collections.abc import Sequence
from typing import Any

import numpy as np

from . import _costs, _idioms, _ufuncs
from ._classes import DISPATCHER, NUMBERS, OPTIONS
from ._native import Lazy, class_attribute, prepare, wraps_large
from ._operations import is_array
from ._run import Run

_MIRRORED = {"lt": "gt", "le": "ge", "gt": "lt", "ge": "le", "eq": "eq", "ne": "ne"}
_METHODS = (types.FunctionType, types.WrapperDescriptorType)
# The flag of a class that is not written in Python.
_IS_IMMUTABLE = 1 << 8
# A call that is not one for this module.
DECLINED = object()


def python_method(thing: Any, name: str) -> Any:
    found = class_attribute(type(thing), name)
    return found if type(found) is types.FunctionType else None


def _is_plain_object(thing: Any) -> bool:
    """Whether no compiled class but `object` gives it any behaviour."""
    return not any(it.__flags__ & _IS_IMMUTABLE for it in type(thing).__mro__[:-1])


def _wrapper_class(run: Run, operands: Sequence[Any]) -> type | None:
    """The one class among them that is not NumPy's or Python's, if it is worth looking into."""
    run.saving -= _costs.SLOW_HOOK
    others = [it for it in operands if not is_array(it) and type(it) not in NUMBERS]
    if len(set(map(type, others))) != 1 or not _is_plain_object(others[0]):
        return None
    return type(others[0]) if wraps_large(run, tuple(others)) else None


def operate(run: Run, name: str, *operands: Any, is_in_place: bool = False) -> Any:
    """Python's protocol for an operator."""
    kind = _wrapper_class(run, operands)
    if kind is None or (is_in_place and type(operands[0]) is not kind):
        return DECLINED
    if len(operands) == 1:
        method = python_method(operands[0], f"__{name}__")
        return DECLINED if method is None else prepare(method, *operands)()
    left, right = operands
    if is_array(left) or isinstance(left, np.generic):
        # NumPy's `==` and `**`, and its scalars, have rules of their own.
        is_ufunc = name in _ufuncs.OPERATORS and name not in ("eq", "ne", "pow")
        if is_ufunc and left.__class__ is np.ndarray:
            return call_ufunc(run, _ufuncs.OPERATORS[name], operands)
        return DECLINED
    attempts = [(f"__i{name}__", left, right)] if is_in_place else []
    # Python's numbers know of no other class.
    if type(left) is kind:
        attempts.append((f"__{name}__", left, right))
    if name in _MIRRORED or type(left) is not type(right):
        attempts.append((f"__{_MIRRORED.get(name, f'r{name}')}__", right, left))
    methods = [class_attribute(_class_of(this), method) for method, this, _ in attempts]
    if not all(it is None or type(it) in _METHODS for it in methods):
        return DECLINED
    for method, (_, this, other) in zip(methods, attempts):
        if method is not None and (result := prepare(method, this, other)()) is not NotImplemented:
            return result
    return _unsupported(f"i{name}" if is_in_place else name, left, right)


def _class_of(thing: Any) -> type:
    return thing.__class__ if type(thing) is Lazy else type(thing)


def _unsupported(name: str, left: Any, right: Any) -> Any:
    """What Python makes of an operator that neither operand has."""
    if name in ("eq", "ne"):
        return (left is right) == (name == "eq")
    kinds = [_class_of(it) for it in (left, right)]
    names = [f"numpy.{it.__name__}" if it.__module__ == "numpy" else it.__name__ for it in kinds]
    return _ufuncs.python_operator(name)(*(type(it, (), {})() for it in names))


def call(run: Run, function: Any, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    """NumPy's protocols, for a ufunc or one of its other functions."""
    if type(function) is DISPATCHER:
        return _call_function(run, function, arguments, keywords)
    return DECLINED if keywords else call_ufunc(run, function, arguments)


def call_ufunc(run: Run, ufunc: Any, inputs: Sequence[Any]) -> Any:
    kind = _wrapper_class(run, inputs) if len(inputs) == ufunc.nin else None
    first = next((it for it in inputs if type(it) is kind), None)
    if kind is None or (method := python_method(first, "__array_ufunc__")) is None:
        return DECLINED
    result = prepare(method, first, ufunc, "__call__", *inputs)()
    if result is NotImplemented:
        inputs = run.escape(tuple(inputs))
        raise TypeError(
            "operand type(s) all returned NotImplemented from __array_ufunc__"
            f"({ufunc!r}, '__call__', {', '.join(map(repr, inputs))}): "
            + ", ".join(repr(type(it).__name__) for it in inputs)
        )
    return result


def _call_function(
    run: Run, function: Any, arguments: tuple[Any, ...], keywords: dict[str, Any]
) -> Any:
    """NumPy does not tell which arguments may take over. Of those in our table, the first may."""
    if id(function) not in _idioms.FUNCTIONS or not arguments:
        return DECLINED
    first, others = arguments[0], (*arguments[1:], *keywords.values())
    method = python_method(first, "__array_function__")
    if method is None or _wrapper_class(run, [first]) is None:
        return DECLINED
    if not all(type(it) in (type(first), *NUMBERS, *OPTIONS) for it in others):
        return DECLINED
    try:
        function(_Probe(), *(None for _ in arguments[1:]), **dict.fromkeys(keywords))
    except TypeError:
        # The arguments do not fit, or the first is a sequence whose items may take over.
        return DECLINED
    result = prepare(method, first, function, (type(first),), arguments, keywords)()
    if result is NotImplemented:
        raise TypeError(
            f"no implementation found for '{function.__module__}.{function.__name__}' on types "
            f"that implement __array_function__: {[type(first)]}"
        )
    return result


class _Probe:
    def __array_function__(self, *arguments: Any) -> None:
        pass
