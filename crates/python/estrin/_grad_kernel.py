"""The kernel of another kernel's partial derivatives, and what every derivative shares."""

import dataclasses
import functools
import operator
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _stand_in, _tree
from ._errors import TraceError
from ._function import Function
from ._trace import Trace, Value, active, is_number

if TYPE_CHECKING:
    from ._kernel import Kernel


@dataclasses.dataclass(frozen=True)
class Request:
    """Which derivatives are wanted, and in what form."""

    # `grad`, `value_and_grad` or `jacobian`.
    name: str
    argnums: int | tuple[int, ...]

    def places(self, count: int) -> tuple[int, ...]:
        """Among so many positional arguments."""
        given = (self.argnums,) if isinstance(self.argnums, int) else self.argnums
        if not all(-count <= it < count for it in given):
            raise TypeError(
                f"`argnums={self.argnums}` needs more than {count} positional arguments"
            )
        places = tuple(it % count for it in given)
        if len(set(places)) < len(places):
            raise TypeError(f"`argnums={self.argnums}` names an argument twice")
        return places

    def with_variables(
        self, trace: Trace, arguments: Sequence[Any], names: Sequence[str], are_inputs: bool = False
    ) -> tuple[list[Any], list[Value], _tree.Form]:
        """Makes a variable of each number or array that is asked for. Gives the new arguments, the
        variables, and the form that their derivatives have together."""
        arguments, variables, forms = list(arguments), [], []
        for place in self.places(len(arguments)):
            leaves, form = _tree.flatten(arguments[place])
            name = f"`{names[place]}`" if place < len(names) else f"argument {place}"
            own = [trace.variable(self._inexact(trace, it, name), are_inputs) for it in leaves]
            arguments[place] = _tree.rebuild(form, [_stand_in.wrap(trace, it) for it in own])
            variables += own
            forms.append(form)
        is_one = isinstance(self.argnums, int)
        return arguments, variables, forms[0] if is_one else (tuple, (), tuple(forms))

    def _inexact(self, trace: Trace, leaf: Any, name: str) -> Value:
        is_numeric = _stand_in.is_stand_in(leaf) or is_number(leaf) or type(leaf) is np.ndarray
        value = _stand_in.values(trace, leaf)[0] if is_numeric else None
        if value is None or value.dtype.kind not in "fc":
            kind = type(leaf).__name__ if value is None else value.dtype
            trace.refuse(f"`{self.name}` needs floats or complex numbers, and {name} is {kind}")
        return value

    def results(self, trace: Trace, returned: Any) -> tuple[list[Value], _tree.Form]:
        """What the function has given. A written integer, as in `return 0`, counts as a float."""
        leaves, form = _tree.flatten(returned)
        if form is not None and self.name != "jacobian":
            trace.refuse(f"`{self.name}` takes a function with one result: use `jacobian`")
        results = _stand_in.values(trace, *(float(it) if type(it) is int else it for it in leaves))
        for it in results:
            if it.dtype.kind not in "fc":
                trace.refuse(f"a result of {it.dtype} has no derivative")
        return results, form

    def answer(self, trace: Trace, results: list[Value], form: _tree.Form, derivatives: Any) -> Any:
        """`derivatives` has an item for each result."""
        whole = _tree.rebuild(form, derivatives)
        if self.name != "value_and_grad":
            return whole
        return _stand_in.strong(_stand_in.wrap(trace, results[0])), whole


def partials(
    request: Request, function: Callable[..., Any], arguments: Sequence[Any], names: Sequence[str]
) -> Any:
    """The derivatives of an elementwise function, element by element, in the open trace."""
    trace = (active.get() or (None,))[-1]
    if not isinstance(trace, Trace):
        message = "a derivative needs the types of its arguments"
        raise trace.refuse(message) if trace else TraceError(message)
    arguments, variables, inner = request.with_variables(trace, arguments, names)
    results, form = request.results(trace, function(*arguments))

    def partial(y: Value, x: Value) -> Any:
        dtype = np.result_type(y.dtype, 1j) if x.dtype.kind == "c" else y.dtype
        sample = np.ones((0,) * max(np.ndim(y.sample), np.ndim(x.sample)), dtype)[()]
        node = trace.graph.add("diff", trace.convert(y, y.dtype), trace.node(x))
        value = trace.result(sample, node, [y, x])
        return _stand_in.wrap(trace, value)

    derivatives = [_tree.rebuild(inner, [partial(y, x) for x in variables]) for y in results]
    return request.answer(trace, results, form, derivatives)


class Partials(Function):
    """It is traced as the kernel's own function is, in the same ways."""

    def __init__(self, kernel: "Kernel", request: Request) -> None:
        self._kernel, self._request, source = kernel, request, kernel._source
        super().__init__(source.function if isinstance(source, Function) else kernel)
        self.name, self.parameters = f"{request.name}_{source.name}", source.parameters
        if not self.parameters.has_rest:
            request.places(len(self.parameters.positional))

    def apply(self, values: Sequence[Any], call: Callable[..., Any] = operator.call) -> Any:
        source, parameters = self._kernel._source, self.parameters
        count, named = len(parameters.positional), len(parameters.names)

        def function(*arguments: Any) -> Any:
            given = [*arguments[:count], *values[count:]]
            if parameters.has_rest:
                given[named] = arguments[count:]
            if isinstance(source, Function):
                return source.apply(given, call)
            return active.get()[-1].inline(source, given, self._kernel._planner)

        arguments = [*values[:count], *(values[named] if parameters.has_rest else ())]
        return partials(self._request, function, arguments, parameters.positional)

    def untraced(self, values: Sequence[Any]) -> Any:
        """For a function that needs shapes or masks, and that the kernel runs in each call."""
        try:
            return self._calls.call(tuple(values), {}, ())
        except ValueError as error:
            if "`diff` takes a single value" not in str(error):
                raise
            raise TraceError("the function is not elementwise") from error

    @functools.cached_property
    def _calls(self) -> Any:
        # That imports the class of kernels, which imports this module.
        from ._grad_calls import Calls

        def body(trace: Any, values: Sequence[Any], _: Any) -> Any:
            function = trace.see(self.function)
            return self.apply(values, lambda _, *given, **named: function(*given, **named)), None

        return Calls(self.name, body, self._kernel._settings)

    def store(self) -> tuple[Any, ...]:
        return "partials", self._kernel, self._request.name, self._request.argnums

    @staticmethod
    def load(kernel: "Kernel", name: str, argnums: int | tuple[int, ...]) -> "Partials":
        return Partials(kernel, Request(name, argnums))
