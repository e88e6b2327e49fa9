"""What is measured: each math function alone, and the formulas in `workloads/`."""

import re
from dataclasses import dataclass
from pathlib import Path

from bench.tools import run

Range = tuple[float, float]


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
    """Each function that MLIR's math dialect has, on the everyday intervals of its `Spec`."""
    specs = re.findall(r"(?m)^math\.(\w+) (.*)", run("cargo", "xtask", "functions"))
    return [_function(op, kind, intervals) for kind in ("f32", "f64") for op, intervals in specs]


def _function(op: str, kind: str, intervals: str) -> Program:
    ranges = [(float(low), float(high)) for low, high in re.findall(r"(\S+):(\S+)", intervals)]
    names = "xy"[: len(ranges)]
    text = f"""func.func @{op}_{kind}({", ".join(f"%{it}: {kind}" for it in names)}) -> {kind} {{
      %r = math.{op} {", ".join(f"%{it}" for it in names)} : {kind}
      return %r : {kind}
    }}"""
    return Program(f"{op}_{kind}", text, dict.fromkeys(names, kind), [kind], ranges)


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
