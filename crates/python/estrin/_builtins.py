"""Python's own functions under `jit`, where they can leave their arguments lazy.

Each takes the function, the run and the arguments. It gives a prepared call, or `None` if this is
a foreign call after all.
"""

import functools
import operator
import typing
from collections.abc import Callable
from typing import Any

from . import _calls, _hooks, _ufuncs
from ._calls import Prepared
from ._classes import HOLDERS
from ._native import Lazy, finished, is_seen, prepare
from ._operations import is_array, is_large
from ._run import Run

Builtin = Callable[..., Prepared | None]

# By `id`: those that look at no array, whatever they are given.
HARMLESS = frozenset(map(id, (issubclass, callable, typing.cast, super, globals)))


def _implements(*functions: Any) -> Callable[[Builtin], Builtin]:
    def register(builtin: Builtin) -> Builtin:
        for function in functions:
            _calls.SPECIAL[id(function)] = functools.partial(builtin, function)
        return builtin

    return register


@_implements(id)
def _identity(function: Any, run: Run, /, *arguments: Any, **keywords: Any) -> Prepared | None:
    """A tuple that escaped would be another one each time."""
    return None if Lazy in map(type, arguments) else functools.partial(id, *arguments, **keywords)


@_implements(object.__new__)
def _new(function: Any, run: Run, /, *arguments: Any, **keywords: Any) -> Prepared | None:
    if keywords or len(arguments) != 1 or not isinstance(arguments[0], type):
        return None
    return finished(_calls.new_instance(run, arguments[0]))


@_implements(getattr, hasattr)
def _get_attribute(function: Any, run: Run, /, *arguments: Any, **keywords: Any) -> Prepared | None:
    if keywords or len(arguments) < 2:
        return None
    return functools.partial(function, _hooks.attributes(arguments[0]), *arguments[1:])


@_implements(setattr)
def _set_attribute(function: Any, run: Run, /, *arguments: Any, **keywords: Any) -> Prepared | None:
    if keywords or len(arguments) != 3 or type(arguments[1]) is not str:
        return None
    return functools.partial(_hooks.set_attribute, *arguments)


@_implements(tuple, list, dict, zip, enumerate, reversed, iter)
def _gather(function: Any, run: Run, /, *arguments: Any, **keywords: Any) -> Prepared | None:
    """These only hold their items, so the items may stay lazy."""
    if not all(is_seen(run, it) or type(it) is int for it in arguments):
        return None
    result = function(*arguments, **keywords)
    if function is not tuple:
        run.own(result)
    return finished(result)


@_implements(map)
def _map(function: Any, run: Run, /, *arguments: Any, **keywords: Any) -> Prepared | None:
    if keywords or len(arguments) < 2 or not is_large(run, arguments[1:]):
        return None
    applied, *iterables = arguments
    result = map(lambda *items: prepare(applied, *items)(), *map(_hooks.iterate, iterables))
    run.own(result)
    return finished(result)


@_implements(sum)
def _sum(function: Any, run: Run, /, *arguments: Any, **keywords: Any) -> Prepared | None:
    if keywords or len(arguments) not in (1, 2) or not _has_seen_items(run, arguments[0]):
        return None
    items = iter(arguments[0])
    numbers: list[Any] = []
    for item in items:
        if type(item) not in (bool, int, float):
            total = _hooks.binary("add", _sum_of_numbers(numbers, *arguments[1:]), item)
            return finished(functools.reduce(functools.partial(_hooks.binary, "add"), items, total))
        numbers.append(item)
    return finished(_sum_of_numbers(numbers, *arguments[1:]))


def _sum_of_numbers(numbers: list[Any], start: Any = 0) -> Any:
    """Python's own sum is more accurate than a loop."""
    if is_array(start):
        return functools.reduce(functools.partial(_hooks.binary, "add"), numbers, start)
    return sum(numbers, start)


@_implements(functools.reduce)
def _reduce(function: Any, run: Run, /, *arguments: Any, **keywords: Any) -> Prepared | None:
    if keywords or len(arguments) < 2 or not _has_seen_items(run, arguments[1]):
        return None
    step, *rest = arguments
    return functools.partial(function, lambda total, item: prepare(step, total, item)(), *rest)


def _has_seen_items(run: Run, iterable: Any) -> bool:
    return type(iterable) in (list, tuple) or (type(iterable) in HOLDERS and run.owns(iterable))


def _operator(name: str, run: Run, /, *operands: Any, **keywords: Any) -> Prepared | None:
    is_unary = name in _ufuncs.UNARY
    if keywords or len(operands) != (1 if is_unary else 2):
        return None
    return functools.partial(_hooks.unary if is_unary else _hooks.binary, name, *operands)


_OPERATORS: dict[Any, str] = {_ufuncs.python_operator(it): it for it in _ufuncs.OPERATORS}
for _function, _name in (_OPERATORS | {abs: "abs", pow: "pow", operator.matmul: "matmul"}).items():
    _calls.SPECIAL[id(_function)] = functools.partial(_operator, _name)


def _update(name: str, run: Run, /, *operands: Any, **keywords: Any) -> Prepared | None:
    fits = len(operands) == 2 and not keywords
    return functools.partial(_hooks.update, name, *operands) if fits else None


for _name, _function in _hooks.UPDATES.items():
    _calls.SPECIAL[id(_function)] = functools.partial(_update, _name)
