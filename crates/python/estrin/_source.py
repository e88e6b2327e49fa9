"""What a kernel is made from, and how that is stored in a pickle."""

import inspect
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from ._native import Program
from ._trace import TraceError, trace


class Settings(NamedTuple):
    accuracy: str
    fastmath: str
    reproducible: bool


class Source:
    """A program, with the defaults of its arguments."""

    defaults: dict[str, Any] = {}  # noqa: RUF012 (never changed in place)

    def __init__(self, program: Program, stored: tuple[Any, ...]) -> None:
        self._program, self._stored = program, stored
        self.name = program.name()
        self.argument_names = tuple(name for name, _ in program.arguments())

    @property
    def program(self) -> Program:
        return self._program

    def store(self) -> tuple[Any, ...]:
        """A key of `KINDS`, and then the arguments of that class."""
        return self._stored


class Formula(Source):
    def __init__(self, text: str, bound: tuple[str, ...] = ()) -> None:
        super().__init__(Program.from_formula(text, bound), ("formula", text, bound))


class Mlir(Source):
    def __init__(self, text: str, entry: str | None) -> None:
        super().__init__(Program.from_mlir(text, entry), ("mlir", text, entry))


class Graph(Source):
    """A function that was traced in another process."""

    def __init__(self, text: str, name: str, defaults: dict[str, Any]) -> None:
        super().__init__(Program.deserialize(text), ("graph", text, name, defaults))
        self.name, self.defaults = name, defaults


class Function(Source):
    """A Python function, traced late so that it may call what is defined after it."""

    def __init__(self, function: Callable[..., Any]) -> None:
        if not callable(function):
            raise TypeError(f"vectorize takes a function or a formula, not {function!r}")
        self.function = function
        self.name = getattr(function, "__name__", "f")
        self._traced: Program | None = None
        parameters = inspect.signature(function).parameters.values()
        for it in parameters:
            if it.kind is it.VAR_POSITIONAL or (
                it.kind is it.KEYWORD_ONLY and it.default is it.empty
            ):
                raise TraceError(f"`{self.name}` must name each positional argument, unlike `{it}`")
        positional = [it for it in parameters if it.kind <= it.POSITIONAL_OR_KEYWORD]
        self.argument_names = tuple(it.name for it in positional)
        self.defaults = {it.name: it.default for it in positional if it.default is not it.empty}

    @property
    def program(self) -> Program:
        if self._traced is None:
            symbol = self.name if re.fullmatch(r"[A-Za-z_]\w*", self.name, re.ASCII) else "f"
            self._traced = trace(self.function, symbol, self.argument_names)
        return self._traced

    def store(self) -> tuple[Any, ...]:
        return ("graph", self.program.serialize(), self.name, self.defaults)


KINDS: dict[str, Callable[..., Source]] = {"formula": Formula, "mlir": Mlir, "graph": Graph}
