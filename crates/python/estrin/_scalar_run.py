"""One run of rewritten scalar code: what each of its statements, operators and calls does."""

import contextlib
import functools
import itertools
import operator
import types
from collections.abc import Callable, Hashable, Iterator
from typing import Any, NoReturn

import numpy as np

from . import _loops, _scalar_syntax, _tree
from ._errors import TraceError
from ._frozen import unfrozen
from ._native import Dispatcher
from ._scalar_flow import UNBOUND, Block, Flow
from ._scalar_table import FUNCTIONS, IN_PYTHON, PURE, READERS, Range, make_range
from ._scalar_values import is_numeric, is_stand_in, is_varying, sample
from ._stand_in import wrap
from ._trace import Trace
from ._ufuncs import lacking, python_operator

# A loop over a constant range that is no longer than this is always unrolled.
_SHORT_RANGE = 8
# `in` makes a comparison for each.
_MOST_MEMBERS = 10_000

_EFFECT = "a kernel cannot repeat a side effect for each element"


class Run(Flow):
    def __init__(self, trace: Trace, unrolls: bool, narrows: bool = False) -> None:
        """`unrolls` every loop whose length is known, so that its counter may be an index."""
        super().__init__(trace, narrows)
        self._unrolls = unrolls

    def unbound(self) -> Any:
        return UNBOUND

    def read(self, value: Any, name: str) -> Any:
        value = super().read(value, name)
        # To take from an iterator is to change it.
        return self.changeable(value) if hasattr(type(value), "__next__") else value

    def assign(self, variable: Any, value: Any) -> Any:
        """`variable` is a closure over one variable."""
        variable.__closure__[0].cell_contents = value
        return value

    def repeat(self, test: Block, is_endless: bool, body: Block, otherwise: Block) -> None:
        def passes() -> None:
            mask = self.mask
            while (condition := self.truth(test())) is not False:
                has_lost_some = is_endless and self.mask is not mask
                if not self._unrolls or is_varying(condition) or has_lost_some:
                    return self.roll(condition, test, body)
                self.unrolled_pass(body)

        self.loop(passes, otherwise)

    def iterate(
        self, items: Any, counter: Any, body: Callable[[Any], Any], otherwise: Block
    ) -> None:
        is_long = type(items) is range and items[_SHORT_RANGE:] and not self._unrolls
        is_traced = type(items) is Range and (
            not self._unrolls or any(map(is_varying, vars(items).values()))
        )
        if is_long or is_traced:
            return self._count(items, counter, body, otherwise)

        def passes() -> None:
            for item in items:
                self.unrolled_pass(functools.partial(body, item))

        self.loop(passes, otherwise)

    def _count(
        self, items: Any, counter: Any, body: Callable[[Any], Any], otherwise: Block
    ) -> None:
        start, stop, step = (self.call(int, it) for it in (items.start, items.stop, items.step))
        message = "range() arg 3 must not be zero"
        self.fail(self.negation(step), ValueError(message))
        ascends = self.truth(step > 0)

        def test() -> Any:
            return self.select(ascends, *(self.operate(it, counter(), stop) for it in ("lt", "gt")))

        def advance() -> None:
            item = counter()
            self.assign(counter, self.operate("add", item, step))
            body(item)

        def passes() -> None:
            if (condition := self.truth(test())) is not False:
                self.roll(condition, test, advance)

        self.assign(counter, start)
        self.loop(passes, otherwise)
        self.assign(counter, UNBOUND)

    def raises(self, exception: Any) -> NoReturn:
        exception = exception() if isinstance(exception, type) else exception
        if not isinstance(exception, Exception):
            self.refuse(f"scalar code cannot raise {exception!r}")
        leaves, form = _tree.flatten(exception.args)
        exception.args = _tree.rebuild(form, [repr(it) if is_stand_in(it) else it for it in leaves])
        self.throw(exception)

    def check(self, test: Any, arguments: Block) -> None:
        self.branch(test, lambda: None, lambda: self.raises(AssertionError(*arguments())))

    def logic(self, is_and: bool, first: Block, *rest: Block) -> Any:
        value = first()
        if not rest:
            return value
        sides = [lambda: self.logic(is_and, *rest), lambda: value]
        return self.branch(value, *(sides if is_and else sides[::-1]))

    def compare(self, left: Any, name: str, operand: Block, *rest: Any) -> Any:
        right = operand()
        result = self._comparison(name, left, right)
        return (
            self.logic(True, lambda: result, lambda: self.compare(right, *rest)) if rest else result
        )

    def _comparison(self, name: str, left: Any, right: Any) -> Any:
        if name in ("is_not", "not_in"):
            return self.negation(self._comparison(name.replace("not", "").strip("_"), left, right))
        if name == "is":
            if is_numeric(left) and is_numeric(right) and (is_stand_in(left) or is_stand_in(right)):
                self.refuse("`is` cannot compare a traced number: write `==`")
            return left is right
        if name != "in":
            return self.operate(name, left, right)
        if not is_varying(left):
            return left in right
        self.is_scalar = True
        items = list(itertools.islice(right, _MOST_MEMBERS + 1))
        if len(items) > _MOST_MEMBERS:
            self.refuse(f"`in` searches at most {_MOST_MEMBERS} items: compare with the bounds")
        matches = (self.truth(self.operate("eq", left, it)) for it in items)
        return functools.reduce(self.either, matches, False)

    def operator(self, name: str, *operands: Any) -> Any:
        if name == "pow" and all(type(sample(it)) in (bool, int) for it in operands):
            base, exponent = operands
            is_negative = self.truth(exponent < 0)
            if is_negative is True:
                return self.operate(name, self.operate("mul", base, 1.0), exponent)
            message = "an integer to a varying negative power is a float: write `float(base)`"
            self.fail(is_negative, TraceError(message))
        with self._masking_errors():
            return self.operate(name, *operands)

    def update(self, name: str, old: Any, operand: Any) -> Any:
        if is_stand_in(old) or not hasattr(old, f"__i{name}__"):
            return self.operator(name, old, operand)
        return python_operator(f"i{name}")(self.changeable(old), operand)

    def update_item(self, name: str, container: Any, key: Any, operand: Block) -> None:
        new = self.update(name, container[key], operand())
        self.changeable(container)[key] = new

    def own(self, container: Any) -> Any:
        self.owned[id(container)] = container, self.mask, self.trace.regions[-1]
        return container

    def changeable(self, thing: Any) -> Any:
        """A list or a dict may be changed on the very path that made it."""
        if not self._is_own(thing):
            self.refuse(
                f"{_EFFECT}: scalar code may change only a list or a dict of its own, and not "
                "under a condition that differs among elements"
            )
        return thing

    def _is_own(self, thing: Any) -> bool:
        here = thing, self.mask, self.trace.regions[-1]
        return all(map(operator.is_, here, self.owned.get(id(thing), [None])))

    def call(self, function: Any, /, *arguments: Any, **keywords: Any) -> Any:
        real = unfrozen(function)
        key = real if isinstance(real, Hashable) else None
        given = (*arguments, *keywords.values())
        if key in (_loops.while_loop, _loops.fori_loop):
            # Array code has these too, so they do not show that this is scalar code.
            was_scalar, result = self.is_scalar, self._enter(IN_PYTHON[key], arguments, keywords)
            self.is_scalar = was_scalar
            return result
        if key in IN_PYTHON:
            function = IN_PYTHON[key]
        elif key is range:
            return make_range(*arguments) if any(map(is_stand_in, given)) else range(*arguments)
        elif key in FUNCTIONS or getattr(real, "__module__", None) in ("math", "cmath"):
            return self._compute(real, arguments, keywords)
        elif self._is_pure(real, key, arguments, keywords):
            if key in (isinstance, type) and is_varying(arguments[0]) and self.has_widened:
                self.refuse("the type of a value may differ among elements, and cannot be asked")
            with self._masking_errors():
                result = function(*arguments, **keywords)
            return self.own(result) if key in (list, dict, zip, enumerate, reversed) else result
        return self._enter(function, arguments, keywords)

    def _compute(self, function: Any, arguments: Any, keywords: dict[str, Any]) -> Any:
        """A function of numbers."""
        given = (*arguments, *keywords.values())
        if not any(map(is_stand_in, given)) and not (function in FUNCTIONS and given):
            return function(*arguments, **keywords)
        if not all(is_numeric(it) or it is None for it in given):
            return function(*arguments, **keywords)
        result = NotImplemented if keywords else self.in_python(function, *arguments)
        if result is not NotImplemented:
            return result
        if function not in FUNCTIONS:
            self.refuse(lacking(f"{function.__module__}.{function.__name__}"))
        self.is_scalar |= function not in (abs, pow, divmod) and any(map(is_varying, given))
        return FUNCTIONS[function](self, *arguments, **keywords)

    def _is_pure(self, function: Any, key: Any, arguments: Any, keywords: dict[str, Any]) -> bool:
        owner = getattr(function, "__self__", None)
        if "out" in keywords:
            return False
        if isinstance(function, np.ufunc):
            return len(arguments) <= function.nin
        if isinstance(function, type) and issubclass(function, Exception):
            return True
        if type(owner) in (list, dict):
            return function.__name__ in READERS or self.changeable(owner) is owner
        is_record = isinstance(function, type) and hasattr(function, "_make")
        is_of_value = is_numeric(owner) or type(owner) in (str, tuple)
        return key in PURE or is_record or is_of_value or isinstance(function, Dispatcher)

    def _enter(self, function: Any, arguments: Any, keywords: dict[str, Any]) -> Any:
        """A call of code that is rewritten in its turn."""
        if type(function) is functools.partial:
            return self.call(
                function.func, *function.args, *arguments, **function.keywords | keywords
            )
        if type(function) is types.MethodType:
            return self.call(function.__func__, function.__self__, *arguments, **keywords)
        if type(type(function).__call__) is types.FunctionType:
            return self.call(type(function).__call__, function, *arguments, **keywords)
        name = getattr(function, "__name__", function)
        if type(function) is not types.FunctionType:
            self.refuse(f"scalar code cannot call `{name}`, since {_EFFECT}, and it may have one")
        twin = _scalar_syntax.rewritten(function)
        if twin is None:
            self.refuse(
                f"the source of `{name}` cannot be found, and scalar code is compiled from its "
                "source: define it in a file, or write `np.where` for `if` and `np.sin` for "
                "`math.sin`"
            )
        return twin(*arguments, **keywords)

    @contextlib.contextmanager
    def _masking_errors(self) -> Iterator[None]:
        """NumPy's checks of values hold only for the elements that are here."""
        trace, count = self.trace, len(self.trace.errors)
        yield
        errors, trace.errors[count:] = trace.errors[count:], []
        for error, node in errors:
            exception = ValueError(error) if isinstance(error, str) else error
            self.fail(wrap(trace, trace.result(True, node, ())), exception)
