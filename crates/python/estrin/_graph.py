"""Expression graphs in the text form that the compiler reads: a line for each node."""

import re
import struct
from collections.abc import Iterator, Sequence
from typing import NamedTuple

# How many words of a line come before its operands. The kinds of literal have no operands.
_HEAD_WORDS = {"apply": 2, "cast": 2, "argument": 4, "bool": 2, "int": 2, "float": 2, "complex": 3}


class Node(NamedTuple):
    head: list[str]
    operands: list[int]


class Graph:
    """A node is named by its number, and uses only earlier ones."""

    def __init__(self, name: str) -> None:
        symbol = name if re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) else "f"
        self._opening = f"estrin-graph 1\nname {symbol}\n"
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
        return self._opening + "\n".join([*self._lines, " ".join(["return", *map(str, results)])])


def parse(text: str) -> Iterator[Node]:
    """The nodes, and then the line that returns the results."""
    for line in text.splitlines()[2:]:
        words = line.split(" ")
        count = _HEAD_WORDS.get(words[0], 1)
        yield Node(words[:count], [int(word) for word in words[count:]])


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
