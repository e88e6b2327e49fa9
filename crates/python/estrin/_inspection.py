"""What the tracers read from functions, their bytecode and their frames."""

import dis
import sys
import types
from collections.abc import Iterator
from typing import Any


def codes(code: types.CodeType) -> Iterator[types.CodeType]:
    """`code`, and that of the functions written inside it."""
    yield code
    for inner in code.co_consts:
        if isinstance(inner, types.CodeType):
            yield from codes(inner)


def names_in(function: types.FunctionType, *opcodes: str) -> set[str]:
    """The names that these instructions have. By default, all of its globals and attributes."""
    if not opcodes:
        return {name for code in codes(function.__code__) for name in code.co_names}
    # Decoding is slow, and most functions have no such instruction. Each begins at an even byte.
    present = b"".join([code.co_code[::2] for code in codes(function.__code__)])
    if not any(dis.opmap[it] in present for it in opcodes if it in dis.opmap):
        return set()
    return {it.argval for it in instructions(function) if it.opname in opcodes}


def instructions(function: types.FunctionType) -> Iterator[dis.Instruction]:
    return (it for code in codes(function.__code__) for it in dis.get_instructions(code))


def is_empty(cell: types.CellType) -> bool:
    try:
        _ = cell.cell_contents
    except ValueError:
        return True
    return False


def top_package(module: Any) -> str:
    """Of a module's name. A function may have anything in its place."""
    return module.partition(".")[0] if type(module) is str else ""


def callers_frame() -> types.FrameType:
    """The innermost frame that is not estrin's own."""
    frame = sys._getframe()
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        frame = frame.f_back
    return frame
