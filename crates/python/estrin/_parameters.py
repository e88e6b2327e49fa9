"""A function's parameters, and how a call's arguments are matched with them."""

import dataclasses
import inspect
import keyword
import types
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from typing import Any

UFUNC_KEYWORDS = frozenset({"out", "where", "dtype", "casting", "order", "subok", "signature"})


@dataclasses.dataclass(frozen=True)
class Parameters:
    """A call has one *value* for each: the positional ones, the keyword-only ones, then a tuple
    for `*args` and a dict for `**kwargs`."""

    positional: tuple[str, ...]
    keyword_only: tuple[str, ...] = ()
    defaults: dict[str, Any] = dataclasses.field(default_factory=dict)
    has_rest: bool = False
    has_keywords: bool = False

    @staticmethod
    def of(function: Callable[..., Any]) -> "Parameters":
        # `inspect` is slow, and only an attribute could tell it more than the code does.
        if type(function) is types.FunctionType and not vars(function):
            return Parameters._of_code(function)
        every = inspect.signature(function).parameters.values()
        return Parameters(
            tuple(it.name for it in every if it.kind <= it.POSITIONAL_OR_KEYWORD),
            tuple(it.name for it in every if it.kind is it.KEYWORD_ONLY),
            {it.name: it.default for it in every if it.default is not it.empty},
            any(it.kind is it.VAR_POSITIONAL for it in every),
            any(it.kind is it.VAR_KEYWORD for it in every),
        )

    @staticmethod
    def _of_code(function: types.FunctionType) -> "Parameters":
        code, count = function.__code__, function.__code__.co_argcount
        positional, names = code.co_varnames[:count], code.co_varnames[count:]
        defaults = [*zip(positional[::-1], (function.__defaults__ or ())[::-1])][::-1]
        return Parameters(
            positional,
            names[: code.co_kwonlyargcount],
            dict(defaults) | (function.__kwdefaults__ or {}),
            bool(code.co_flags & inspect.CO_VARARGS),
            bool(code.co_flags & inspect.CO_VARKEYWORDS),
        )

    @property
    def names(self) -> tuple[str, ...]:
        return self.positional + self.keyword_only

    def bind(
        self, callee: object, arguments: tuple[Any, ...], keywords: dict[str, Any]
    ) -> tuple[list[Any], tuple[Any, ...]]:
        """The values, and any further positional arguments. Leaves a ufunc's own `keywords`."""
        count = len(self.positional)
        values, rest = list(arguments[:count]), arguments[count:]
        for name in self.names[len(values) :]:
            key = find_name(name, keywords)
            if key is None and name not in self.defaults:
                raise TypeError(f"{callee!r} is missing its argument `{name}`")
            values.append(self.defaults[name] if key is None else keywords.pop(key))
        others = [name for name in keywords if name not in UFUNC_KEYWORDS]
        for name in others:
            if name in self.positional or not self.has_keywords:
                fault = "two values for" if name in self.positional else "no argument"
                raise TypeError(f"{callee!r} has {fault} `{name}`")
        if self.has_rest:
            values, rest = [*values, rest], ()
        if self.has_keywords:
            values.append({name: keywords.pop(name) for name in others})
        return values, rest

    def with_defaults(self, positional: Sequence[Any]) -> list[Any]:
        """The values of a call that gives the first positional arguments alone."""
        return self.bind("the kernel", tuple(positional), {})[0]

    def call(self, function: Callable[..., Any], values: Sequence[Any]) -> Any:
        count, named = len(self.positional), len(self.names)
        rest = values[named] if self.has_rest else ()
        keywords = values[-1] if self.has_keywords else {}
        by_name = dict(zip(self.keyword_only, values[count:named]))
        return function(*values[:count], *rest, **by_name, **keywords)

    def signature(self) -> inspect.Signature:
        """For a kernel without a function. MLIR's `%0` can be given by position only."""
        kinds = inspect.Parameter
        odd = [not it.isidentifier() or keyword.iskeyword(it) for it in self.positional]

        def parameter(index: int, name: str) -> inspect.Parameter:
            kind = kinds.POSITIONAL_ONLY if any(odd[index:]) else kinds.POSITIONAL_OR_KEYWORD
            default = self.defaults.get(name, kinds.empty)
            return kinds(f"_{index}" if odd[index] else name, kind, default=default)

        return inspect.Signature(
            [parameter(*pair) for pair in enumerate(self.positional)]
            + [
                kinds(name, kinds.KEYWORD_ONLY, default=self.defaults.get(name, kinds.empty))
                for name in self.keyword_only
            ]
        )


def find_name(name: str, scope: Mapping[str, Any]) -> str | None:
    """Python stores a name in its NFKC form, but a string that is typed as a key stays as it is."""
    if name in scope:
        return name
    keys = (key for key in scope if isinstance(key, str) and not key.isascii())
    return next((key for key in keys if unicodedata.normalize("NFKC", key) == name), None)
