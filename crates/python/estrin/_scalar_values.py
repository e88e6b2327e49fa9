"""The values of scalar code: Python's arithmetic on them, and how two of them merge.

A *varying* value may differ from element to element. It is a stand-in for one of Python's numbers
or of NumPy's scalars. Any other stand-in is for a number that the call was given.
"""

import contextlib
import dataclasses
import enum
import operator
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from ._stand_in import is_stand_in as is_stand_in
from ._stand_in import values, wrap
from ._trace import PYTHON_NUMBERS, Trace, Value, is_number
from ._ufuncs import OPERATORS, python_operator


class Missing(enum.Enum):
    # No element will read it, so it may merge to anything.
    UNUSED = enum.auto()
    # Two paths left things that no kernel can choose between, such as two strings.
    CONFLICT = enum.auto()


@dataclasses.dataclass(eq=False)
class Carried:
    """In the template of a loop's state, a number that the loop changes."""

    sample: Any


def is_varying(thing: Any) -> bool:
    return is_stand_in(thing) and not thing._value.is_known


def is_numeric(thing: Any) -> bool:
    return is_stand_in(thing) or is_number(thing)


def sample(thing: Any) -> Any:
    if is_stand_in(thing):
        return thing._value.sample
    return thing.sample if type(thing) is Carried else thing


def kind(thing: Any) -> str:
    """NumPy's letter for the kind of a number."""
    return "i" if type(sample(thing)) is int else np.result_type(sample(thing)).kind


class Arithmetic:
    def __init__(self, trace: Trace, narrows: bool) -> None:
        self.trace = trace
        # A Python number takes the type of the NumPy scalar that it merges with.
        self._narrows = narrows
        # Numbers of two types have merged, so a value's type may not be that of each element.
        self.has_widened = False
        # The lists, dicts and iterators that may change, by `id`, with the paths that made them.
        self.owned: dict[int, tuple[Any, ...]] = {}

    def emit(self, name: str, result: Any, dtype: Any, *operands: Any) -> Any:
        """The compiler's function `name` of operands in `dtype`. `result` is a sample."""
        given = values(self.trace, *operands)
        nodes = [self.trace.convert(it, np.dtype(dtype)) for it in given]
        return self._wrap(result, self.trace.graph.add("apply", name, *nodes), given)

    def convert(self, thing: Any, result: Any) -> Any:
        """To the type of the sample `result`."""
        (value,) = values(self.trace, thing)
        return self._wrap(result, self.trace.convert(value, np.result_type(result)), [value])

    def _wrap(self, result: Any, node: int, operands: Sequence[Value] = ()) -> Any:
        return wrap(self.trace, self.trace.result(result, node, operands))

    def in_python(self, function: Callable[..., Any], *operands: Any) -> Any:
        """Python's own result. `NotImplemented` if an operand varies or Python fails."""
        if any(map(is_varying, operands)):
            return NotImplemented
        with contextlib.suppress(ArithmeticError, ValueError):
            result = function(*map(sample, operands))
            if not any(map(is_stand_in, operands)):
                return result
            if is_number(result):
                return wrap(
                    self.trace, self.trace.compute(function, *values(self.trace, *operands))
                )
        return NotImplemented

    def operate(self, name: str, *operands: Any) -> Any:
        """An operator, by the name of its special method."""
        function = python_operator(name)
        if not all(type(sample(it)) in PYTHON_NUMBERS for it in operands):
            return function(*operands)
        if (result := self.in_python(function, *operands)) is not NotImplemented:
            return result
        ones = [type(sample(it))(1) for it in operands]
        result = function(*ones)
        return self.emit(OPERATORS[name].__name__, result, np.result_type(result, *ones), *operands)

    def truth(self, thing: Any) -> Any:
        return self.convert(thing, True) if is_varying(thing) else bool(thing)

    def both(self, a: Any, b: Any) -> Any:
        if type(a) is bool or type(b) is bool:
            return (b if a else False) if type(a) is bool else (a if b else False)
        return self.emit("logical_and", True, bool, a, b)

    def either(self, a: Any, b: Any) -> Any:
        if type(a) is bool or type(b) is bool:
            return (a or b) if type(a) is bool else (b or a)
        return self.emit("logical_or", True, bool, a, b)

    def negation(self, thing: Any) -> Any:
        return self.emit("logical_not", True, bool, thing) if is_varying(thing) else not thing

    def select(self, condition: Any, a: Any, b: Any) -> Any:
        """`a if condition else b`, for numbers and for containers of them."""
        if not is_varying(condition):
            return a if condition else b
        if a is Missing.UNUSED or b is Missing.UNUSED or _is_same(a, b):
            return b if a is Missing.UNUSED else a
        if is_numeric(a) and is_numeric(b):
            met = self._meet(a, b)
            test, *choices = given = values(self.trace, condition, a, b)
            nodes = [self.trace.convert(it, np.result_type(met)) for it in choices]
            node = self.trace.graph.add("apply where", self.trace.node(test), *nodes)
            return self._wrap(met, node, given)
        if not _are_alike(a, b):
            return Missing.CONFLICT
        return self._merged(a, b, lambda x, y: self.select(condition, x, y))

    def widened(self, template: Any, new: Any) -> Any:
        """A template that can hold `new` too. It is the same object if `template` already can."""
        if new is Missing.UNUSED or _is_same(template, new):
            return template
        if template is Missing.UNUSED:
            if _are_alike(new, new):
                return self._merged(new, new, lambda _, it: self.widened(template, it))
            return Carried(self._meet(new, new)) if is_numeric(new) else new
        if is_numeric(new) and (is_numeric(template) or type(template) is Carried):
            met = self._meet(template, new)
            fits = type(template) is Carried and type(met) is type(template.sample)
            return template if fits else Carried(met)
        if not _are_alike(template, new):
            return Missing.CONFLICT
        return self._merged(template, new, self.widened)

    def _merged(self, a: Any, b: Any, merge: Callable[[Any, Any], Any]) -> Any:
        # The result may be a copy, which would not see a later change.
        self.owned.pop(id(a), None)
        self.owned.pop(id(b), None)
        return _with_items(a, list(map(merge, _items(a), _items(b))))

    def _meet(self, a: Any, b: Any) -> Any:
        """A sample of the type that holds both."""
        self.has_widened |= type(sample(a)) is not type(sample(b))
        weak, other = (a, b) if type(sample(a)) in PYTHON_NUMBERS else (b, a)
        if type(sample(weak)) not in PYTHON_NUMBERS:
            return np.result_type(sample(a), sample(b)).type(1)
        one = type(sample(weak))(1)
        if type(sample(other)) in PYTHON_NUMBERS:
            return np.result_type(one, type(sample(other))).type(1).item()
        dtype = sample(other).dtype
        adapts = dtype == np.uint64 or (self._narrows and (dtype.kind in "fc" or is_number(weak)))
        return np.result_type(one if adapts else type(one), dtype).type(1)


def carried_leaves(template: Any, state: Any) -> Iterator[tuple[Carried, Any]]:
    """Each number of `state` that the template carries."""
    if type(template) is Carried:
        yield template, False if state is Missing.UNUSED else state
    elif _are_alike(template, template):
        for at, item in enumerate(_items(template)):
            yield from carried_leaves(item, state if state is Missing.UNUSED else _items(state)[at])


def filled(template: Any, leaves: Iterator[Any]) -> Any:
    if _are_alike(template, template):
        return _with_items(template, [filled(it, leaves) for it in _items(template)])
    return next(leaves) if type(template) is Carried else template


def _is_same(a: Any, b: Any) -> bool:
    return a is b or (
        type(a) is type(b) and (is_number(a) or type(a) is str) and repr(a) == repr(b)
    )


def _are_alike(a: Any, b: Any) -> bool:
    """Whether they are containers with the same places."""
    if type(a) is not type(b):
        return False
    if type(a) is dict:
        return list(a) == list(b)
    return (type(a) in (tuple, list) or hasattr(type(a), "_make")) and len(a) == len(b)


def _items(container: Any) -> list[Any]:
    return list(container.values() if type(container) is dict else container)


def _with_items(container: Any, items: list[Any]) -> Any:
    if all(map(operator.is_, items, _items(container))):
        return container
    if type(container) is dict:
        return dict(zip(container, items))
    return getattr(container, "_make", type(container))(items)
