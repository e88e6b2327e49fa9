"""What a kernel is made from: a formula, an MLIR function or a Python function."""

import abc
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Protocol

import numpy as np

from ._native import Program
from ._parameters import Parameters
from ._plan import Compiled, Plan
from ._reading import Reading
from ._trace import Trace, is_number


class Compiler(Protocol):
    def compile(self, text: str, types: Sequence[str], program: Program | None = None) -> Compiled:
        """`program`, or else the graph `text`. Recent ones are kept."""

    def resolve(self, values: Sequence[Any]) -> tuple[Plan, list[Any]]:
        """The plan for a call, and its kernel's operands."""


class Source(abc.ABC):
    name: str
    parameters: Parameters

    def readings(self, values: Sequence[Any]) -> Iterable[Reading]:
        """By default there are no options, and whatever is not a number is an array."""
        return [Reading.of([it if is_number(it) else np.asanyarray(it) for it in values])]

    @abc.abstractmethod
    def plan(self, reading: Reading, compiler: Compiler) -> tuple[Plan, list[Any], bool]:
        """Also gives the kernel's operands, and whether the plan may serve later calls."""

    @abc.abstractmethod
    def inline(self, trace: Trace, values: Sequence[Any], compiler: Compiler) -> Any:
        """A call from a function that is being traced."""

    @abc.abstractmethod
    def program_for(self, dtypes: Sequence[str]) -> tuple[Program, list[str]]:
        """For arrays of these types, to look inside. Also gives the types of its arguments."""

    @abc.abstractmethod
    def result_count(self) -> int: ...

    @abc.abstractmethod
    def store(self) -> tuple[Any, ...]:
        """What a pickle holds. It begins with a key of `_kernel._KINDS`."""

    def plain(self, values: Sequence[Any], fused: Callable[..., Any]) -> Any:
        """The call without a kernel, for operands that have arithmetic of their own; or
        `NotImplemented`. `fused(name, *operands)` is one of estrin's functions as a ufunc."""
        return NotImplemented


class Text(Source):
    """A program that has been read from text."""

    def __init__(self, program: Program, stored: tuple[Any, ...]) -> None:
        self.program, self._stored, self.name = program, stored, program.name()
        self.parameters = Parameters(tuple(name for name, _ in program.arguments()))

    def program_for(self, dtypes: Sequence[str]) -> tuple[Program, list[str]]:
        return self.program, list(dtypes)

    def result_count(self) -> int:
        return self.program.result_count()

    def store(self) -> tuple[Any, ...]:
        return self._stored
