"""What is measured: each math function alone, and the formulas in `workloads/`."""

import os
import re
from dataclasses import dataclass, replace
from pathlib import Path

from bench.tools import run

Range = tuple[float, float]


@dataclass
class Program:
    """An MLIR function or a formula called `name`, with the values that its arguments take."""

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
    """Each function that MLIR's math dialect has."""
    return [_in_mlir(it) for it in _alone("math")]


def special_functions() -> list[Program]:
    """Each function that only formulas have."""
    return _alone("estrin")


def _alone(dialect: str) -> list[Program]:
    """A formula for each of the dialect's functions, on the everyday intervals of its `Spec`."""
    xtask = [os.environ["XTASK"]] if "XTASK" in os.environ else ["cargo", "xtask"]
    specs = re.findall(rf"(?m)^{dialect}\.(\w+) (.*)", run(*xtask, "functions"))
    return [_function(op, kind, intervals) for kind in ("f32", "f64") for op, intervals in specs]


def _function(op: str, kind: str, intervals: str) -> Program:
    ranges = [(float(low), float(high)) for low, high in re.findall(r"(\S+):(\S+)", intervals)]
    names = "xyz"[: len(ranges)]
    text = f"{op}_{kind}({', '.join(f'{it}: {kind}' for it in names)}) = {op}({', '.join(names)})"
    return Program(f"{op}_{kind}", text, dict.fromkeys(names, kind), [kind], ranges)


def _in_mlir(function: Program) -> Program:
    names, kind = [f"%{it}" for it in function.arguments], function.results[0]
    head = ", ".join(f"{it}: {kind}" for it in names)
    text = f"""func.func @{function.name}({head}) -> {kind} {{
      %r = math.{function.op} {", ".join(names)} : {kind}
      return %r : {kind}
    }}"""
    return replace(function, text=text)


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
