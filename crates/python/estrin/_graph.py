"""Expression graphs in the text form that the compiler reads: a line for each node."""

import ast
import math
import re
import struct
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

# The kinds of line that stand for an argument.
ARGUMENTS = ("argument", "uniform")

_DERIVATIVES = ("diff ", "array tangent ", "array gradient ")

# How many words of a line come before its operands, besides keywords. A literal has no operands.
_HEAD_WORDS = {
    **dict.fromkeys(("apply", "array", "cast", "bool", "int", "float"), 2),
    **dict.fromkeys(ARGUMENTS, 4),
    "complex": 3,
}


class Node(NamedTuple):
    head: list[str]
    operands: list[int]

    @property
    def variable(self) -> int | None:
        """If it is a derivative: the node with respect to which."""
        return self.operands[1] if f"{' '.join(self.head)} ".startswith(_DERIVATIVES) else None


class Graph:
    """A node is named by its number, and uses only earlier ones."""

    def __init__(self, name: str) -> None:
        self._name = name if re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) else "f"
        self._lines: list[str] = []
        # Of each argument: NumPy's name of its type, or `int`, `float` or `complex` if it is weak.
        self.types: list[str] = []

    def add(self, *words: object) -> int:
        self._lines.append(" ".join(map(str, words)))
        return len(self._lines) - 1

    def argument(self, type_name: str, name: str | None = None, declared: str = "any") -> int:
        position = len(self.types)
        self.types.append(type_name)
        return self.add("argument", position, declared, name or f"_{position}")

    def literal(self, number: complex) -> int:
        if isinstance(number, bool):
            return self.add("bool", str(number).lower())
        if isinstance(number, int) and abs(number) < 2**127:
            return self.add("int", number)
        if isinstance(number, complex):
            return self.add("complex", _bits(number.real), _bits(number.imag))
        return self.add("float", _bits(float(number)))

    def text(self, results: Sequence[int]) -> str:
        version = 2 if any(it.startswith("array ") for it in self._lines) else 1
        version = 3 if any(it.startswith(_DERIVATIVES) for it in self._lines) else version
        returned = " ".join(["return", *map(str, results)])
        return "\n".join([f"estrin-graph {version}", f"name {self._name}", *self._lines, returned])


def parse(text: str) -> Iterator[Node]:
    """The nodes, and then the line that returns the results."""
    for line in text.splitlines()[2:]:
        words = line.split(" ")
        count = _HEAD_WORDS.get(words[0], 1)
        count += sum("=" in word for word in words[count:])
        yield Node(words[:count], [int(word) for word in words[count:]])


def arguments(node: Node, operands: Sequence[Any]) -> tuple[list[Any], dict[str, Any]]:
    """The arrays and the keywords of an `array` line, given the values of its operands."""
    arrays, keywords = list(operands), {}
    for key, _, text in (it.partition("=") for it in reversed(node.head[2:])):
        value = arrays.pop() if text == "_" else ast.literal_eval(text)
        keywords[key] = math.inf if text == "'inf'" else value
    return arrays, keywords


def number_of(node: Node) -> complex | None:
    """The value of a literal."""
    match node.head:
        case ["bool", truth]:
            return truth == "true"
        case ["int", digits]:
            return int(digits)
        case ["float", real]:
            return _from_bits(real)
        case ["complex", real, imaginary]:
            return complex(_from_bits(real), _from_bits(imaginary))
    return None


def _bits(number: float) -> str:
    return struct.pack(">d", number).hex()


def _from_bits(digits: str) -> float:
    return float(struct.unpack(">d", bytes.fromhex(digits.zfill(16)))[0])
