"""The time from a function or a formula to its first result. Every turn makes the kernel anew."""

import re
import subprocess
import types
from functools import partial
from typing import Any

import estrin
import jax

from bench import programs
from bench.cases import losses
from bench.peers.accuracy import agrees, require
from bench.peers.arrays import everyday_inputs
from bench.peers.frameworks import Function, from_formula, in_jax, in_numba, jitted, willing
from bench.peers.record import Contest, Row, Rows, against_peers
from bench.peers.sections.arrays import each, same_gradient
from bench.peers.timing import Call, median_ms
from bench.programs import Program
from bench.tools import ESTRIN, scratch

ELEMENTS = 1 << 10
COMPILING = "From MLIR"


def rows() -> Rows:
    formulas: Rows = {it.name: partial(_formula, it) for it in programs.workloads() if it.formula}
    gradients = each(losses.CASES, _gradient)
    return formulas | {f"gradient of {name}": row for name, row in gradients.items()}


def _formula(workload: Program) -> Row:
    inputs = everyday_inputs(workload, ELEMENTS)
    text = f"f({', '.join(workload.arguments)}) = {workload.formula}"
    ours: dict[str, Call] = {
        "from text": lambda: estrin.vectorize(text)(*inputs),
        "": lambda: estrin.vectorize(from_formula(workload))(*inputs),
    }
    want = from_formula(workload)(*inputs)
    for call in ours.values():
        pairs = zip(call(), want) if isinstance(want, tuple) else [(call(), want)]
        require(all(agrees(*pair) for pair in pairs), "estrin")
    peers: dict[str, Call] = {
        "JAX": lambda: jitted(in_jax(from_formula(workload)), inputs)(),
        "numba": lambda: in_numba(workload)(*inputs),
    }
    times = {label: median_ms(call) for label, call in willing(peers).items()}
    row = {variant: Contest(median_ms(call), times, {}) for variant, call in ours.items()}
    row[""].extras[COMPILING] = _compile_ms(workload)
    return row


def _gradient(loss: Function, arguments: tuple[Any, ...]) -> Row:
    def ours() -> Any:
        return estrin.value_and_grad(types.FunctionType(loss.__code__, vars(losses)))(*arguments)

    def theirs() -> Any:
        return jitted(jax.value_and_grad(in_jax(loss)), arguments)()

    require(same_gradient(ours(), theirs()), "estrin")
    return against_peers({"estrin": median_ms(ours), "JAX": median_ms(theirs)})


def _compile_ms(workload: Program) -> float:
    """The last figure in the first line of `estrin bench`. The rest is not waited for."""
    command = [ESTRIN, "bench", str(scratch(".mlir", workload.text))]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        line = next(iter(process.stdout or []), "")
        process.terminate()
    if found := re.findall(r"in (\S+) ms", line):
        return float(found[-1])
    raise ValueError("estrin bench gave no compile time")
