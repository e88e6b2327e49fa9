"""Runs both compilers' code under qemu, and counts the instructions that each function executes."""

import random
import re
import subprocess
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from bench.instructions.expansion import expand
from bench.instructions.translate import TYPES, map_in_c
from bench.programs import Program, module
from bench.tools import ESTRIN, run, scratch

ELEMENTS = 100
OPTIMIZE = "-O2 -fno-vectorize -fno-slp-vectorize -fno-unroll-loops -ffp-contract=off"


@dataclass
class Machine:
    clang: str
    qemu: str
    exit: str


MACHINES = {
    "riscv64": Machine(
        "--target=riscv64-linux-gnu -march=rv64gc", "qemu-riscv64", "li a0, 0; li a7, 93; ecall"
    ),
    "loong64": Machine(
        "--target=loongarch64-linux-gnu -mno-lsx",
        "qemu-loongarch64",
        "li.w $a0, 0; li.w $a7, 93; syscall 0",
    ),
    "mips": Machine(
        "--target=mips-linux-gnu -march=mips32r2 -mfpxx -mno-madd4",
        "qemu-mips -cpu 24Kf",
        "li $4, 0; li $2, 4001; syscall",
    ),
    "mips64": Machine(
        "--target=mips64-linux-gnuabi64 -march=mips64r2 -mno-madd4",
        "qemu-mips64 -cpu MIPS64R2-generic",
        "li $4, 0; li $2, 5058; syscall",
    ),
}


def executed(programs: list[Program], target: str) -> dict[str, Counter[str]]:
    """The mnemonics that `NAME_map` and `NAME_clang` execute, over all the elements."""
    executable, trace = _build(programs, target), scratch(".log")
    qemu = MACHINES[target].qemu.split()
    # qemu 8.1 renamed the option.
    step = "-one-insn-per-tb" if "one-insn-per-tb" in run(qemu[0], "-h") else "-singlestep"
    if subprocess.run([*qemu, step, "-d", "exec,nochain", "-D", trace, executable]).returncode:
        raise SystemExit(f"on {target}, the two compilers' results differ or a kernel crashed")
    visits = Counter(re.findall(r"\[\w+/0*(\w+)/", trace.read_text()))
    listing = run("llvm-objdump-22", "-d", "--no-show-raw-insn", executable)
    counts: dict[str, Counter[str]] = {}
    for symbol, code in re.findall(r"(?ms)^\w+ <(\w+)>:$(.*?)(?=^\w+ <\w+>:|\Z)", listing):
        counts[symbol], delayed = Counter(), 0
        for address, mnemonic in re.findall(r"(?m)^ *(\w+):\s+(\S+)", code):
            counts[symbol][mnemonic] += max(visits[address], delayed)
            # The trace may leave out a delay slot.
            delayed = visits[address] if "mips" in target and mnemonic[0] in "bj" else 0
    return counts


def _build(programs: list[Program], target: str) -> Path:
    ours, theirs, executable = scratch(".o"), scratch(".o"), scratch("")
    run(ESTRIN, "compile", "-", "--target", target, "-o", ours, stdin=module(programs))
    source = "\n".join(map_in_c(it, f"{it.name}_clang", *expand(it, target)) for it in programs)
    clang = ["clang-22", *MACHINES[target].clang.split(), "-ffreestanding", "-fno-math-errno"]
    steps = Path(__file__).with_name("steps.h")
    run(
        *clang,
        *OPTIMIZE.split(),
        "-fPIC",
        "-include",
        steps,
        "-c",
        scratch(".c", source),
        "-o",
        theirs,
    )
    driver = scratch(".c", _driver(programs, MACHINES[target]))
    static = ["-static", "-nostdlib", "-fuse-ld=lld", "-fno-pic", "-Wl,-e,start,--no-relax"]
    static += ["-mno-abicalls", "-mno-gpopt"] * ("mips" in target)
    run(*clang, *static, "-include", steps, driver, ours, theirs, "-o", executable)
    executable.chmod(0o755)
    return executable


def _driver(programs: list[Program], machine: Machine) -> str:
    return f"""
      typedef void Map(void *const *, size_t);
      void start(void) {{ {"".join(map(_comparison, programs))} __asm__("{machine.exit}"); }}"""


def _comparison(program: Program) -> str:
    """C that calls both kernels on the same inputs, and traps unless their results are equal."""
    draw, arrays, checks = random.Random(0).uniform, [], []
    for at, (kind, ends) in enumerate(zip(program.arguments.values(), program.ranges)):
        parts = "{{{}, {}}}" if "complex" in kind else "{}"
        values = (parts.format(draw(*ends), draw(*ends)) for _ in range(ELEMENTS))
        arrays.append(f"static {TYPES[kind]} in{at}[] = {{{', '.join(values)}}};")
    for at, kind in enumerate(program.results):
        arrays.append(f"static {TYPES[kind]} map{at}[{ELEMENTS}], clang{at}[{ELEMENTS}];")
        checks.append(f"if (map{at}[i] != clang{at}[i]) __builtin_trap();")
    calls = []
    for side in ("map", "clang"):
        pointers = [f"in{at}" for at in range(len(program.arguments))]
        pointers += [f"{side}{at}" for at in range(len(program.results))]
        # Position-independent MIPS code must be called through a pointer.
        calls.append(f"""{{
          extern Map {program.name}_{side};
          static void *const args[] = {{{", ".join(pointers)}}};
          Map *volatile kernel = {program.name}_{side};
          kernel(args, {ELEMENTS});
        }}""")
    loop = f"for (int i = 0; i < {ELEMENTS}; i++) {{ {' '.join(checks)} }}"
    return "\n".join(["{", *arrays, *calls, loop, "}"])
