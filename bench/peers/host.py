"""The machine and the peers' versions, in words."""

import platform
import re
from importlib.metadata import distributions, version
from pathlib import Path

from bench.peers.libraries import HAS_AVX512, INTEL, SLEEF
from bench.tools import run


def machine() -> str:
    cpu = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[0]
    core = re.findall(r"Host CPU: (\S+)", run("llvm-mca-22", "--version"))[0]
    return f"{cpu} ({core}) with {'AVX-512' if HAS_AVX512 else 'AVX2'}"


def versions() -> list[str]:
    folders = [str(it) for it in INTEL.glob("python*/site-packages")]
    intel = {it.name.replace("_", "-"): it.version for it in distributions(path=folders)}
    return [
        f"MKL {intel.get('mkl', '(not installed)')}",
        f"SVML {intel.get('intel-cmplr-lib-rt', '(not installed)')}",
        f"SLEEF {(SLEEF / 'libsleef.so').resolve().name.removeprefix('libsleef.so.')}",
        f"libmvec from glibc {platform.libc_ver()[1]}",
        *(f"{it} {version(it)}" for it in ("NumPy", "SciPy", "numexpr", "numba", "JAX")),
        f"MLIR and LLVM {run('clang-22', '-dumpversion').strip()}",
    ]
