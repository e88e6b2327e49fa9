"""A kernel from an MLIR function, whose argument types are fixed."""

from collections.abc import Sequence
from typing import Any, NoReturn, cast

import numpy as np

from ._native import CompileError, Program
from ._plan import Outcome, Plan, Settings, Steps
from ._reading import Reading
from ._source import Compiler, Text
from ._trace import PYTHON_NUMBERS, Trace


class Mlir(Text):
    def __init__(self, text: str, entry: str | None) -> None:
        if isinstance(given := cast(object, text), bytes) and given.startswith(b"ML\xefR"):
            raise CompileError(
                "this is MLIR bytecode: turn it into text with `mlir-opt`, or, if it is StableHLO, "
                "with `stablehlo-translate --deserialize`"
            )
        super().__init__(Program.from_mlir(text, entry), ("mlir", text, entry))
        self._text, self.is_elementwise = text, _is_elementwise(self.program)

    def plan(self, reading: Reading, compiler: Compiler) -> tuple[Plan, list[Any], bool]:
        steps, types = Steps(reading.leaves), []
        for slot, (given, (_, name)) in enumerate(zip(reading.leaves, self.program.arguments())):
            dtype = np.dtype(name)
            if type(given) in PYTHON_NUMBERS and np.result_type(given, dtype) == dtype:
                slot = steps.compute(dtype.type, [slot], dtype.type(given))
            elif type(given) not in PYTHON_NUMBERS and _are_twins(given.dtype, dtype):
                dtype = given.dtype
            steps.operands.append(slot)
            types.append(dtype.name)
        compiled = compiler.compile(self._text, types, self.program)
        return Plan(steps, compiled, Outcome.of(self.result_count())), steps.operand_values(), True

    def inline(self, trace: Trace, values: Sequence[Any], compiler: Compiler) -> NoReturn:
        trace.refuse(
            f"the MLIR kernel `{self.name}` cannot be called while tracing: "
            "call it on arrays, and pass its result as an argument"
        )


def _is_elementwise(program: Program) -> bool:
    """A function that cannot be compiled is refused when it is called."""
    types = [str(name) for _, name in program.arguments()]
    try:
        return program.compile(types, Settings("precise", "", False), False).is_elementwise
    except CompileError:
        return True


def _are_twins(given: np.dtype[Any], declared: np.dtype[Any]) -> bool:
    """MLIR's integers have no sign, so an unsigned array of the same width is taken as it is."""
    return given.kind + declared.kind == "ui" and given.itemsize == declared.itemsize
