"""The fewest cycles per element in which the execution ports could run a function's hot loop."""

import re

from bench.programs import Program, module
from bench.tools import ESTRIN, run


def floors(programs: list[Program], tier: str) -> dict[str, float]:
    flags = ["--accuracy", tier, "--emit", "asm", "-o", "-"]
    listing = run(ESTRIN, "compile", "-", *flags, stdin=module(programs))
    loops = [_hot_loop(listing, f"{program.name}_map") for program in programs]
    regions = "".join(f"# LLVM-MCA-BEGIN\n{loop}\n# LLVM-MCA-END\n" for loop in loops)
    report = run("llvm-mca-22", "-mcpu=native", "-iterations=1", stdin=regions)
    cycles = re.findall(r"Block RThroughput: (\S+)", report)
    return {
        program.name: float(turn) * (int(program.results[0][1:]) // 8) / _bytes_stored(loop)
        for program, loop, turn in zip(programs, loops, cycles, strict=True)
    }


def _hot_loop(listing: str, symbol: str) -> str:
    """The first loop that stores vectors. Cold code lies after the return, and so outside it."""
    body = listing.partition(f"\n{symbol}:\n")[2].partition("\tret\n")[0]
    for jump in re.finditer(r"\tj\w+ (\S+)", body):
        loop = body[: jump.end()].partition(f"{jump[1]}:\n")[2]
        if _bytes_stored(loop):
            return re.sub(r"(?m)^\S+:\n", "", loop)
    raise SystemExit(f"{symbol} has no loop that stores vectors")


def _bytes_stored(loop: str) -> int:
    stores = re.findall(r"\tvmov\w+ %([xyz])mm\d+, [-\w]*\((?!%rsp|%rbp)", loop)
    return sum(16 << "xyz".index(width) for width in stores)
