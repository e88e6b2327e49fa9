"""What is measured: each math function alone, and the formulas in `workloads/`."""

import re
from dataclasses import dataclass
from pathlib import Path

Range = tuple[float, float]

# The everyday range of each argument.
RANGES: dict[str, list[Range]] = {
    "exp": [(-20, 20)],
    "exp2": [(-20, 20)],
    "expm1": [(-5, 5)],
    "log": [(0.01, 100)],
    "log2": [(0.01, 100)],
    "log10": [(0.01, 100)],
    "log1p": [(-0.9, 10)],
    "sin": [(-10, 10)],
    "cos": [(-10, 10)],
    "tan": [(-10, 10)],
    "asin": [(-1, 1)],
    "acos": [(-1, 1)],
    "atan": [(-10, 10)],
    "atan2": [(-10, 10), (-10, 10)],
    "sinh": [(-10, 10)],
    "cosh": [(-10, 10)],
    "tanh": [(-5, 5)],
    "asinh": [(-10, 10)],
    "acosh": [(1, 20)],
    "atanh": [(-1, 1)],
    "erf": [(-4, 4)],
    "erfc": [(-3, 6)],
    "cbrt": [(-100, 100)],
    "rsqrt": [(0.01, 100)],
    "powf": [(0.01, 10), (-5, 5)],
}


@dataclass
class Program:
    """An MLIR function called `name`, with the values that its arguments take."""

    name: str
    text: str
    arguments: dict[str, str]
    results: list[str]
    ranges: list[Range]
    formula: str | None = None

    @property
    def op(self) -> str:
        """Of a math function alone, its name without the type."""
        return self.name.rpartition("_")[0]


def module(programs: list[Program]) -> str:
    return "\n".join(program.text for program in programs)


def functions() -> list[Program]:
    return [_function(op, kind) for kind in ("f32", "f64") for op in RANGES]


def _function(op: str, kind: str) -> Program:
    names = "xy"[: len(RANGES[op])]
    text = f"""func.func @{op}_{kind}({", ".join(f"%{it}: {kind}" for it in names)}) -> {kind} {{
      %r = math.{op} {", ".join(f"%{it}" for it in names)} : {kind}
      return %r : {kind}
    }}"""
    return Program(f"{op}_{kind}", text, dict.fromkeys(names, kind), [kind], RANGES[op])


def workloads() -> list[Program]:
    files = Path(__file__).with_name("workloads").glob("*.mlir")
    return [_workload(file.stem, file.read_text()) for file in sorted(files)]


def _workload(name: str, text: str) -> Program:
    arguments, results = re.findall(r"@f\((.*?)\) -> (.*?) \{", text)[0]
    ranges = re.findall(r"(?m)^// range: \w+ (\S+) (\S+)", text)
    formula = re.search(r"(?m)^// formula: (.*)", text)
    return Program(
        name,
        text.replace("@f(", f"@{name}("),
        dict(re.findall(r"%(\w+): ([\w<>]+)", arguments)),
        re.findall(r"[\w<>]+", results),
        [(float(low), float(high)) for low, high in ranges],
        formula[1] if formula else None,
    )
