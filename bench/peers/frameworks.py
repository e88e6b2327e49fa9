"""What the sections share in calling JAX, numba and numexpr."""

import math
import sys
import types
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import jax
import numba
import numpy as np
import scipy.special

from bench.peers.timing import Call
from bench.programs import Program

jax.config.update("jax_enable_x64", True)

Function = Callable[..., Any]


def from_formula(program: Program, special: Any = scipy.special) -> Any:
    """A workload's formula as a NumPy function."""
    scope = {"erf": special.erf, "erfc": special.erfc}
    return eval(f"lambda {', '.join(program.arguments)}: {program.formula}", vars(np) | scope)


def in_numba(program: Program) -> Any:
    """A new ufunc of a workload's formula."""
    return numba.vectorize(from_formula(program, math))


def in_jax(function: Function) -> Function:
    """A copy with JAX's functions in place of NumPy's and SciPy's. No cache knows it."""
    others = {
        "np": jax.numpy,
        "special": jax.scipy.special,
        "erf": jax.lax.erf,
        "erfc": jax.lax.erfc,
    }
    by_name = {
        name: getattr(jax.numpy, name)
        for name in function.__code__.co_names
        if name in function.__globals__ and name in vars(np) and hasattr(jax.numpy, name)
    }
    return types.FunctionType(function.__code__, function.__globals__ | by_name | others)


def jitted(function: Function, arguments: Sequence[Any]) -> Call:
    """JAX's call, on arrays that it already holds. It has no strides, so it copies a view."""
    compiled = jax.jit(function)
    held = [
        jax.device_put(it) if isinstance(it, np.ndarray) and it.flags.c_contiguous else it
        for it in arguments
    ]
    return lambda *_: jax.block_until_ready(compiled(*held))


def willing(calls: Mapping[str, Call]) -> dict[str, Call]:
    """The peers that can run the code as it stands. Each has then compiled it."""
    able = {}
    for label, call in calls.items():
        try:
            call()
            able[label] = call
        except Exception as error:
            print(f"  {label} sits out the next row: {type(error).__name__}", file=sys.stderr)
    return able
