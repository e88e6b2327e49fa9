"""`NAME_map` as MLIR and LLVM compile it. Math that they do not expand calls a library."""

import ctypes
import re

from bench.peers import libraries
from bench.peers.kernels import link
from bench.programs import Program, module
from bench.tools import run, scratch

POLYNOMIALS = "--test-math-polynomial-approximation"
_FLAGS = ("-O3", "-march=native", "-w")
# SVML also has such functions as `sqrt` and `copysign`, which are faster as instructions.
_LIBRARY_FUNCTION = re.compile(r"a?(sin|cos|tan)h?|atan2|(exp|log)\w*|pow|cbrt|erfc?")


def with_libmvec(programs: list[Program], *passes: str) -> ctypes.CDLL:
    ir = _llvm_ir(programs, *passes)
    return link(*_FLAGS, "-fveclib=libmvec", scratch(".ll", ir), "-lmvec", "-lm")


def with_svml(programs: list[Program]) -> ctypes.CDLL:
    """`-fveclib=SVML` knows few functions, so each call names its own vector variant."""
    svml = libraries.svml()
    declarations, scalars, used = set(), set(), set()

    def vectorizable(call: re.Match[str]) -> str:
        scalar, name, operands = call.groups()
        kind, arity = "f32" if scalar == "float" else "f64", operands.count(",") + 1
        op = name.split(".")[1] if "." in name else name.removesuffix("f" * (kind == "f32"))
        symbol = libraries.svml_symbol(op, kind, "la")
        if not _LIBRARY_FUNCTION.fullmatch(op) or symbol not in svml.symbols:
            return call[0]
        lanes, own = libraries.lanes(kind), f"scalar_{op}_{kind}"
        for it, function in (scalar, own), (f"<{lanes} x {scalar}>", symbol):
            signature = f"{it} @{function}({', '.join([it] * arity)})"
            declarations.add(f"declare {signature} nounwind willreturn memory(none)")
        head, names = ", ".join(f"{scalar} {it}" for it in "xy"[:arity]), ", ".join("xy"[:arity])
        scalars.add(f"{scalar} {own}({head}) {{ return {op}({names}); }}")
        used.add(f"ptr @{symbol}")
        variant = f"_ZGV_LLVM_N{lanes}{'v' * arity}_{own}({symbol})"
        return f'{scalar} @{own}({operands}) "vector-function-abi-variant"="{variant}"'

    ir = re.sub(r"(?<=call )(float|double) @([\w.]+)\((.*)\)", vectorizable, _llvm_ir(programs))
    kept = f"@llvm.compiler.used = appending global [{len(used)} x ptr] [{', '.join(used)}]"
    ir = "\n".join([ir, *declarations, f'{kept}, section "llvm.metadata"'])
    in_c = "\n".join(["#include <tgmath.h>", *scalars])
    return link(*_FLAGS, scratch(".ll", ir), scratch(".c", in_c), *svml.flags, "-lm")


def _llvm_ir(programs: list[Program], *passes: str) -> str:
    text = "\n".join([module(programs), *map(_map_loop, programs)])
    text = _opt(text, "--convert-complex-to-standard", *passes, "--convert-vector-to-llvm")
    # The LLVM lowering of expm1 is exp(x) - 1, so it hides under another name until libm's turn.
    text = re.sub(
        r"math\.expm1 (%[\w#]+)[^:\n]*: (f\d+)\n", r'"kept.expm1"(\1) : (\2) -> \2\n', text
    )
    text = _opt(text, "--convert-scf-to-cf", "--convert-math-to-llvm=approximate-log1p=false")
    text = text.replace('"kept.expm1"', '"math.expm1"')
    text = _opt(text, "--convert-math-to-libm", "--convert-to-llvm", "--reconcile-unrealized-casts")
    ir = run("mlir-translate-22", "--mlir-to-llvmir", stdin=text)
    return re.sub(r"(?m)^(define .*\)) \{", r"\1 alwaysinline {", ir)


def _opt(text: str, *passes: str) -> str:
    return run("mlir-opt-22", "--allow-unregistered-dialect", *passes, stdin=text)


def _map_loop(program: Program) -> str:
    arguments, results = list(program.arguments.values()), program.results
    head, body, stores = [], [], []
    for slot, kind in enumerate(arguments + results):
        part = kind.removeprefix("complex<").removesuffix(">")
        stored = kind if part == kind else f"!llvm.struct<({part}, {part})>"
        head += [
            f"%s{slot} = llvm.getelementptr %args[{slot}] : (!llvm.ptr) -> !llvm.ptr, !llvm.ptr",
            f"%p{slot} = llvm.load %s{slot} : !llvm.ptr -> !llvm.ptr",
        ]
        body.append(
            f"%q{slot} = llvm.getelementptr inbounds %p{slot}[%i]"
            f" : (!llvm.ptr, i64) -> !llvm.ptr, {stored}"
        )
        if slot < len(arguments):
            body += _load(f"%v{slot}", f"%q{slot}", kind, part, stored)
        else:
            stores += _store(f"%r#{slot - len(arguments)}", f"%q{slot}", kind, part, stored)
    values = ", ".join(f"%v{slot}" for slot in range(len(arguments)))
    signature = f"({', '.join(arguments)}) -> ({', '.join(results)})"
    call = f"%r:{len(results)} = func.call @{program.name}({values}) : {signature}"
    return "\n".join(
        [
            f"func.func @{program.name}_map(%args: !llvm.ptr, %n: i64) {{",
            "%0 = arith.constant 0 : i64",
            "%1 = arith.constant 1 : i64",
            *head,
            "scf.for %i = %0 to %n step %1 : i64 {",
            *body,
            call,
            *stores,
            "}\nreturn\n}",
        ]
    )


def _imaginary_address(address: str, stored: str) -> str:
    field = f"llvm.getelementptr inbounds {address}[0, 1]"
    return f"{address}i = {field} : (!llvm.ptr) -> !llvm.ptr, {stored}"


def _load(value: str, address: str, kind: str, part: str, stored: str) -> list[str]:
    if kind == part:
        return [f"{value} = llvm.load {address} : !llvm.ptr -> {kind}"]
    return [
        _imaginary_address(address, stored),
        f"{value}re = llvm.load {address} : !llvm.ptr -> {part}",
        f"{value}im = llvm.load {address}i : !llvm.ptr -> {part}",
        f"{value} = complex.create {value}re, {value}im : {kind}",
    ]


def _store(value: str, address: str, kind: str, part: str, stored: str) -> list[str]:
    if kind == part:
        return [f"llvm.store {value}, {address} : {kind}, !llvm.ptr"]
    return [
        _imaginary_address(address, stored),
        f"{address}re = complex.re {value} : {kind}",
        f"{address}im = complex.im {value} : {kind}",
        f"llvm.store {address}re, {address} : {part}, !llvm.ptr",
        f"llvm.store {address}im, {address}i : {part}, !llvm.ptr",
    ]
