"""Writes an expanded function as C, op for op. `Rare` regions become unlikely branches."""

import re
from collections.abc import Iterator

from bench.programs import Program

TYPES = {"i1": "_Bool", "i32": "uint32_t", "i64": "uint64_t", "index": "uintptr_t"}
TYPES |= {"f32": "float", "f64": "double"}
TYPES |= {"complex<f32>": "_Complex float", "complex<f64>": "_Complex double"}

# `{f}` is the suffix of a C math function, and `{type}` is the result's type.
OPS = {
    "AbsF": "__builtin_fabs{f}({0})",
    "AddF": "{0} + {1}",
    "AddI": "{0} + {1}",
    "AndI": "{0} & {1}",
    "Bitcast": "__builtin_bit_cast({type}, {0})",
    "ComplexCreate": "__builtin_complex({0}, {1})",
    "ComplexIm": "__imag__ {0}",
    "ComplexRe": "__real__ {0}",
    "CopySign": "__builtin_copysign{f}({0}, {1})",
    "DivF": "{0} / {1}",
    "ExtF": "{0}",
    "FPowI": "__builtin_powi{f}({0}, {1})",
    "Fma": "__builtin_fma{f}({0}, {1}, {2})",
    "MaximumF": "__builtin_elementwise_maximum({0}, {1})",
    "MinimumF": "__builtin_elementwise_minimum({0}, {1})",
    "MulF": "{0} * {1}",
    "MulI": "{0} * {1}",
    "NegF": "-{0}",
    "OrI": "{0} | {1}",
    "RoundEven": "round_even{f}({0})",
    "SIToFP": "SIGNED({0})",
    "Scale": "scale{f}({0}, {1})",
    "Select": "{0} ? {1} : {2}",
    "ShlI": "{0} << {1}",
    "ShrSI": "SIGNED({0}) >> {1}",
    "ShrUI": "{0} >> {1}",
    "Sqrt": "__builtin_sqrt{f}({0})",
    "SubF": "{0} - {1}",
    "SubI": "{0} - {1}",
    "TruncF": "{0}",
    "XorI": "{0} ^ {1}",
}
RELATIONS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
OPPOSITES = {"eq": "ne", "ne": "eq", "lt": "ge", "le": "gt", "gt": "le", "ge": "lt"}


def map_in_c(program: Program, symbol: str, dump: str, tables: list[list[float]]) -> str:
    head, *lines = (line.strip() for line in dump.splitlines() if not line.startswith("//"))
    body = _Body(lines, tables)
    results = body.region()
    kinds = [*program.arguments.values(), *program.results]
    arguments = _values(head)
    return "\n".join(
        [
            f"void {symbol}(void *const *args, size_t n) {{",
            *(f"{TYPES[kind]} *array{at} = args[{at}];" for at, kind in enumerate(kinds)),
            "for (size_t i = 0; i < n; i++) {",
            *(f"{TYPES[kind]} {name};" for name, kind in re.findall(r"(v\d+): ([\w<>]+)", dump)),
            *(f"{name} = array{at}[i];" for at, name in enumerate(arguments)),
            *body.statements,
            *(f"array{at}[i] = {name};" for at, name in enumerate(results, len(arguments))),
            "}}",
        ]
    )


def _values(text: str) -> list[str]:
    return re.findall(r"\bv\d+", text)


def _literal(value: float, kind: str) -> str:
    special = {"nan": '__builtin_nan("")', "inf": "__builtin_inf()", "-inf": "-__builtin_inf()"}
    return f"({TYPES[kind]}){special.get(str(value), value.hex())}"


def _comparison(op: str, predicate: str, left: str, right: str) -> str:
    relation = predicate[-2:]
    if op == "CmpI" and predicate.startswith("s"):
        left, right = f"SIGNED({left})", f"SIGNED({right})"
    if op == "CmpF" and predicate.startswith("u"):
        return f"!({_comparison(op, 'o' + OPPOSITES[relation], left, right)})"
    if predicate == "one":
        return f"__builtin_islessgreater({left}, {right})"
    return f"{left} {RELATIONS[relation]} {right}"


class _Body:
    def __init__(self, lines: list[str], tables: list[list[float]]) -> None:
        self.lines: Iterator[str] = iter(lines)
        self.tables: Iterator[list[float]] = iter(tables)
        self.statements: list[str] = []

    def region(self) -> list[str]:
        """Translates ops up to the terminator, and gives its operands."""
        while " = " in (line := next(self.lines)):
            results, operation = line.split(" = ")
            op, _, rest = operation.partition(" ")
            operands, _, parameters = rest.partition("(")
            if control := {"Rare": self.rare, "For": self.count, "While": self.loop}.get(op):
                control(_values(results), _values(operands), _values(parameters))
                self.statements.append("}")
                next(self.lines)
            else:
                name, kind = results.split(": ")
                self.statements.append(f"{name} = {self.expression(op, kind, rest)};")
        return _values(line)

    def expression(self, op: str, kind: str, rest: str) -> str:
        immediate, operands = rest[1:].partition("]")[0], _values(rest)
        if op == "Const":
            return _literal(float(immediate), kind) if kind[0] == "f" else f"{immediate}ull"
        if op in ("CmpF", "CmpI"):
            return _comparison(op, immediate, *operands)
        if op == "Lookup":
            entries = [_literal(entry, kind) for entry in next(self.tables)]
            table = f"static const {TYPES[kind]} table[] = {{{', '.join(entries)}}}"
            return f"({{ {table}; table[{operands[0]} % {len(entries)}]; }})"
        if op not in OPS:
            raise SystemExit(f"{__file__} has no C for {op}")
        return OPS[op].format(*operands, f="f" * (kind == "f32"), type=TYPES[kind])

    def assign(self, names: list[str], values: list[str]) -> None:
        """All at once, since a value may be one of the names."""
        read = (f"__auto_type next_{name} = {value};" for name, value in zip(names, values))
        self.statements += ["{", *read, *(f"{name} = next_{name};" for name in names), "}"]

    def rare(self, results: list[str], operands: list[str], _: list[str]) -> None:
        self.assign(results, operands[1:])
        self.statements.append(f"if (__builtin_expect({operands[0]}, 0)) {{")
        self.assign(results, self.region())

    def count(self, results: list[str], operands: list[str], parameters: list[str]) -> None:
        (lower, upper, step, *initial), (counter, *carried) = operands, parameters
        self.assign(results, initial)
        test = f"SIGNED({counter}) < SIGNED({upper})"
        self.statements.append(f"for ({counter} = {lower}; {test}; {counter} += {step}) {{")
        self.assign(carried, results)
        self.assign(results, self.region())

    def loop(self, results: list[str], operands: list[str], parameters: list[str]) -> None:
        self.assign(parameters, operands)
        self.statements.append("for (;;) {")
        condition, *passed = self.region()
        self.assign(results, passed)
        self.statements.append(f"if (!{condition}) break;")
        self.assign(_values(next(self.lines)), results)
        self.assign(parameters, self.region())
