"""Prints the instructions per element of each workload, by estrin and by clang."""

import argparse
import re
from collections import Counter
from statistics import geometric_mean

from bench.instructions.execute import ELEMENTS, MACHINES, executed
from bench.programs import workloads
from bench.tools import table

# The first pattern that matches a mnemonic gives its kind.
KINDS = {
    "nops": r"nop",
    "branches": r"b(?!str)\w*|j\w*|ret",
    "loads": r"f?l[bhwd]u?|l[wdu]x?c1|f?ld(x|ptr)?\.\w+",
    "stores": r"f?s[bhwd]|s[wdu]x?c1|f?st(x|ptr)?\.\w+",
    "copies": r"mv|move|f?mov\.[sd]|fmv\.[sd]",
    "moves between register files": r"d?m[ft]h?c1|fmv\..*|mov\w+2\w+.*",
    "selects": r"mov[ftnz].*|fsel|mask\w+",
    "float arithmetic and comparisons": r"f.*|(add|sub|mul|div|abs|neg|sqrt)\.[sd]@mips|c\..*",
    "integer": r".*",
}


def kind(mnemonic: str, target: str) -> str:
    # `add.d` is a float instruction on MIPS and an integer one on LoongArch.
    spellings = (mnemonic, f"{mnemonic}@{target[:4]}")
    matches = (name for name, it in KINDS.items() if any(re.fullmatch(it, s) for s in spellings))
    return next(matches)


def main() -> None:
    parser = argparse.ArgumentParser("scripts/bench-instructions", description=__doc__)
    parser.add_argument("--target", action="append", choices=MACHINES, help="by default, all")
    parser.add_argument("--mnemonics", action="store_true", help="show where each row differs")
    options = parser.parse_args()
    targets, programs = options.target or list(MACHINES), workloads()
    rows, means = [[program.name] for program in programs], ["Geometric mean"]
    excesses = []
    for target in targets:
        counts, ratios = executed(programs, target), []
        excess: Counter[str] = Counter()
        for row, program in zip(rows, programs):
            ours, theirs = counts[f"{program.name}_map"], counts[f"{program.name}_clang"]
            ratios.append(ours.total() / theirs.total())
            row.append(f"{ours.total() / ELEMENTS:.0f} ({ratios[-1]:.2f})")
            ours.subtract(theirs)
            for mnemonic, count in ours.items():
                excess[kind(mnemonic, target)] += count
            if options.mnemonics:
                large = (it for it in ours.most_common() if abs(it[1]) >= ELEMENTS)
                print(target, program.name, *(f"{it} {n / ELEMENTS:+.0f}" for it, n in large))
        means.append(f"{geometric_mean(ratios):.2f}")
        excesses.append(excess)
    print(table(["Instructions per element (over clang's)", *targets], [*rows, means]), end="\n\n")
    kinds = [[name, *(f"{round(it[name] / ELEMENTS):+}" for it in excesses)] for name in KINDS]
    print(table(["More than clang, in all workloads", *targets], kinds))


main()
