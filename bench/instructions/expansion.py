"""A workload with its math expanded for a target: estrin's dump, and the tables that it omits."""

import os
import re
import struct
import subprocess

from bench.programs import Program
from bench.tools import ESTRIN


def expand(program: Program, target: str) -> tuple[str, list[list[float]]]:
    done = subprocess.run(
        [ESTRIN, "compile", "-", "--target", target, "--emit", "mlir", "-o", "-"],
        input=program.text,
        env=os.environ | {"ESTRIN_DUMP": "simplify-steps"},
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise SystemExit(f"estrin cannot expand {program.name}:\n{done.stderr}")
    lengths = [int(it) for it in re.findall(r"Lookup \[(\d+) entries\]", done.stderr)]
    return done.stderr, _tables(done.stdout, lengths)


def _tables(mlir: str, lengths: list[int]) -> list[list[float]]:
    """In MLIR a look-up is a tree of selects, each of which shifts an index bit into the sign."""
    constants: dict[str, float] = {}
    shifted_bits: dict[str, int] = {}
    tested_bits: dict[str, int] = {}
    nodes: dict[str, tuple[int, str, str]] = {}
    trees = []
    for name, op, rest, kind in re.findall(r"(%\S+) = arith\.(\w+) (.*) : (\w+)\n", mlir):
        operands = rest.split(", ")
        if op == "constant":
            constants[name] = _number(rest, kind)
        elif op == "shli" and operands[1] in constants:
            shifted_bits[name] = int(kind[1:]) - 1 - int(constants[operands[1]])
        elif op == "cmpi" and operands[0] == "slt" and operands[1] in shifted_bits:
            tested_bits[name] = shifted_bits[operands[1]]
        elif op == "select" and operands[0] in tested_bits:
            if all(it in constants or it in nodes for it in operands[1:]):
                nodes[name] = tested_bits[operands[0]], operands[1], operands[2]
                trees.append(name)

    def entry(name: str, index: int) -> float:
        while name in nodes:
            bit, if_set, if_clear = nodes[name]
            name = if_set if index >> bit & 1 else if_clear
        return constants[name]

    inner = {child for _, *children in nodes.values() for child in children}
    roots = [name for name in trees if name not in inner]
    pairs = zip(roots, lengths, strict=True) if lengths else ()
    return [[entry(root, index) for index in range(length)] for root, length in pairs]


def _number(text: str, kind: str) -> float:
    if text.startswith("0x"):
        return float(struct.unpack(">f" if kind == "f32" else ">d", bytes.fromhex(text[2:]))[0])
    return float(text)
