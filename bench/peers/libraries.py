"""SLEEF and glibc's libmvec at this machine's widest vectors, each behind the same loop."""

import ctypes
import os
from pathlib import Path

from bench.peers.kernels import link
from bench.programs import Program
from bench.tools import ROOT, scratch

SLEEF = Path(os.environ.get("PEERS", ROOT / "target/peers")).resolve() / "sleef/lib"


def has_avx512() -> bool:
    return "avx512f" in Path("/proc/cpuinfo").read_text()


def vector_libraries(programs: list[Program]) -> dict[str, ctypes.CDLL]:
    labels = ("SLEEF u10", "SLEEF u15", "SLEEF u35", "libmvec")
    flags = ["-O2", "-march=native", f"-L{SLEEF}", f"-Wl,-rpath,{SLEEF}", "-lsleef", "-lmvec"]
    sources = {label: "\n".join(_loop(label, it) for it in programs) for label in labels}
    return {label: link(scratch(".c", source), *flags) for label, source in sources.items()}


def _loop(label: str, program: Program) -> str:
    """`NAME_map` in C, or nothing if the library lacks the function."""
    size, sleef_isa, abi_isa = (64, "avx512f", "e") if has_avx512() else (32, "avx2", "d")
    single, arity = program.results == ["f32"], len(program.arguments)
    lanes, name = size // (4 if single else 8), program.op.replace("powf", "pow")
    if label == "libmvec":
        library = "libmvec.so.1"
        symbol = f"_ZGV{abi_isa}N{lanes}{'v' * arity}_{name}{'f' * single}"
    else:
        library = f"{SLEEF}/libsleef.so"
        symbol = f"Sleef_{name}{'f' if single else 'd'}{lanes}_{label.split()[1]}{sleef_isa}"
    if not hasattr(ctypes.CDLL(library), symbol):
        return ""
    vector = f"{program.name}_vector"
    return f"""
      typedef {"float" if single else "double"} {vector} __attribute__((vector_size({size})));
      {vector} {symbol}({", ".join([vector] * arity)});
      void {program.name}_map({vector} *const *args, unsigned long n) {{
        {vector} *x = args[0], *y = args[{arity - 1}], *result = args[{arity}];
        for (unsigned long i = 0; i < n / {lanes}; i++)
          result[i] = {symbol}({", ".join(f"{it}[i]" for it in program.arguments)});
      }}"""
