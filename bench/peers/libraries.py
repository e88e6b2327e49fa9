"""The vector math libraries at this machine's widest vectors, each behind a `NAME_map`.

Intel's routines are called by the name of their instruction set, since the libraries' own
dispatch chooses slower ones on AMD's processors.
"""

import ctypes
import functools
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from bench.peers.kernels import link
from bench.programs import Program
from bench.tools import ROOT, run, scratch

PEERS = Path(os.environ.get("PEERS", ROOT / "target/peers")).resolve()
SLEEF, INTEL = PEERS / "sleef/lib", PEERS / "intel/lib"
HAS_AVX512 = "avx512f" in Path("/proc/cpuinfo").read_text()

_C_NAMES = {"powf": "pow", "gamma": "tgamma", "gammaln": "lgamma"}
_SVML_NAMES = _C_NAMES | {"rsqrt": "invsqrt", "ndtr": "cdfnorm", "ndtri": "cdfnorminv"}
_MKL_NAMES = _SVML_NAMES | {"log": "ln", "exp1": "expint1"}
_INTEL_LEVEL = "z0" if HAS_AVX512 else "l9"


@dataclass
class Library:
    """One that is not installed has no symbols."""

    symbols: set[str]
    flags: list[str]


def _library(folder: Path, *patterns: str) -> Library:
    """The first file has the routines, and needs the others."""
    files = [file for pattern in patterns for file in sorted(folder.glob(pattern))[-1:]]
    if not files:
        return Library(set(), [])
    symbols = run("llvm-nm-22", "-Dj", "--defined-only", files[0]).split()
    flags = [*map(str, files), f"-Wl,-rpath,{folder}"]
    return Library({it.partition("@")[0] for it in symbols}, flags)


@functools.cache
def svml() -> Library:
    return _library(INTEL, "libsvml.so", "libintlc.so.*")


def lanes(kind: str) -> int:
    return (512 if HAS_AVX512 else 256) // int(kind[1:])


def svml_symbol(op: str, kind: str, tier: str) -> str:
    name = f"{_SVML_NAMES.get(op, op)}{'f' * (kind == 'f32')}{lanes(kind)}"
    return f"__svml_{name}{'' if tier == 'la' else f'_{tier}'}_{_INTEL_LEVEL}"


def vector_libraries(programs: list[Program]) -> dict[str, ctypes.CDLL]:
    """For each accuracy of each library, a `NAME_map` of every function that it has."""
    parts = (f"vml_avx{'512' if HAS_AVX512 else '2'}", "intel_lp64", "sequential", "core")
    glibc = Path(run("clang-22", "-print-file-name=libmvec.so.1").strip()).parent
    libraries: dict[str, tuple[Library, Callable[[Library, Program, str], str], list[str]]] = {
        "MKL": (_library(INTEL, *(f"libmkl_{it}.so.*" for it in parts)), _mkl, ["HA", "LA"]),
        "SVML": (svml(), _svml, ["cr", "ha", "la"]),
        "SLEEF": (_library(SLEEF, "libsleef.so"), _sleef, ["u10", "u15", "u35"]),
        "libmvec": (_library(glibc, "libmvec.so.1"), _libmvec, [""]),
    }
    built = {}
    for name, (library, in_c, tiers) in libraries.items():
        for tier in tiers:
            if source := "".join(in_c(library, it, tier) for it in programs):
                flags = ["-O2", "-march=native", *library.flags]
                built[f"{name} {tier}".strip()] = link(scratch(".c", source), *flags)
    return built


def _mkl(library: Library, program: Program, tier: str) -> str:
    """MKL takes whole arrays. Some special functions have only a generic routine, `EX`."""
    name = ("s" if program.results == ["f32"] else "d") + _MKL_NAMES.get(program.op, program.op)
    # A final `I` marks a strided routine: `ExpI` is no `expi`.
    spelling = {it.lower(): it for it in library.symbols if "I_" not in it}
    slots = range(len(program.arguments) + 1)
    for level in _INTEL_LEVEL, "ex":
        if symbol := spelling.get(f"mkl_vml_kernel_{name}_{level}{tier.lower()}ynn"):
            return f"""
              void {symbol}(int{", void *" * len(slots)});
              void {program.name}_map(void *const *args, unsigned long n) {{
                {symbol}(n, {", ".join(f"args[{it}]" for it in slots)});
              }}"""
    return ""


def _svml(library: Library, program: Program, tier: str) -> str:
    return _loop(library, program, svml_symbol(program.op, program.results[0], tier))


def _sleef(library: Library, program: Program, tier: str) -> str:
    name, kind = _C_NAMES.get(program.op, program.op), program.results[0]
    vector, isa = f"{'f' if kind == 'f32' else 'd'}{lanes(kind)}", "512f" if HAS_AVX512 else "2"
    return _loop(library, program, f"Sleef_{name}{vector}_{tier}avx{isa}")


def _libmvec(library: Library, program: Program, _: str) -> str:
    name, kind = _C_NAMES.get(program.op, program.op), program.results[0]
    shape = f"{'e' if HAS_AVX512 else 'd'}N{lanes(kind)}{'v' * len(program.arguments)}"
    return _loop(library, program, f"_ZGV{shape}_{name}{'f' * (kind == 'f32')}")


def _loop(library: Library, program: Program, symbol: str) -> str:
    """A loop around a routine that takes one vector, or nothing if the library lacks it."""
    if symbol not in library.symbols:
        return ""
    kind, arity, vector = program.results[0], len(program.arguments), f"{program.name}_vector"
    scalar = "float" if kind == "f32" else "double"
    return f"""
      typedef {scalar} {vector} __attribute__((vector_size({lanes(kind)} * sizeof({scalar}))));
      {vector} {symbol}({", ".join([vector] * arity)});
      void {program.name}_map({vector} *const *args, unsigned long n) {{
        {vector} *x = args[0], *y = args[{arity - 1}], *result = args[{arity}];
        for (unsigned long i = 0; i < n / {lanes(kind)}; i++)
          result[i] = {symbol}({", ".join(f"{it}[i]" for it in program.arguments)});
      }}"""
