"""The cost model by which `jit` tells whether it gains anything. All figures are nanoseconds.

A clock would choose differently from one run to the next, and a kernel rounds otherwise than NumPy.
So the figures are fixed. They are rough, and are those of arrays that fit the last level of cache.
"""

from typing import NamedTuple


class Cost(NamedTuple):
    """Of an operation on one element. NumPy's includes its pass over memory."""

    numpy: float
    kernel: float


FREE = Cost(0, 0)
SIMPLE = Cost(0.25, 0.03)
DIVISION = Cost(0.5, 0.2)
# NumPy branches on each element. It takes three times as long if the processor cannot guess how.
SELECTION = Cost(1.0, 0.03)
# NumPy has SIMD code of its own for the commonest elementary functions.
COMMON_FUNCTION = Cost(1.1, 0.5)
POWER = Cost(1.6, 1.0)
ELEMENTARY_FUNCTION = Cost(3.0, 0.8)
FUNCTION = Cost(9.0, 1.2)
REDUCTION = Cost(0.25, 0.08)
# NumPy pays for each short row.
ROW_REDUCTION = Cost(2.0, 0.3)
# A kernel stores a concatenation, even where NumPy would write to a slice in place.
JOIN = Cost(0.2, 0.7)
# Both copy the array.
ROLL = Cost(0.25, 0.25)
# A kernel stores a computed value that it then reads at several offsets.
SHIFT = Cost(0, 0.2)
SEARCH = Cost(10.0, 3.0)

# For a kernel to read or write an element, and for a copy to do both.
ACCESS = 0.1
COPY = 0.25
# What it adds to an operation of NumPy's that an operand repeats in short rows, which it buffers.
BROADCASTING = 0.2
# For a copy before a foreign call, and the fusion that may be lost by it.
PROTECTION = 0.5
# For NumPy to gather or scatter by a mask, for each of the mask's elements.
MASKING = 1.0
# A value whose elements each took longer than this is stored, if it may be needed again.
WORTH_STORING = 0.5

# Python runs between kernels, which have emptied its caches. What a hook then adds to an
# operator, an attribute or a subscript, and to a call.
HOOK = 300
CALL = 1200
# What the call of a twin adds to that.
TWIN = 2000
# What one adds that is written in Python.
SLOW_HOOK = 4000
# To start a run, and to hand back its result.
START = 3000
# A smaller share of NumPy's time is within the error of this model, and may well be a loss.
LEAST_GAIN = 1 / 8
# To record a node, to find and start a kernel, and to compile one.
NODE = 600
LAUNCH = 8000
COMPILATION = 1_000_000
# A call that has lost this much looks into no more functions than it must.
PATIENCE = 10_000_000

_SIMPLE = """add subtract multiply negative positive absolute fabs square minimum maximum fmin
    fmax floor ceil trunc rint conjugate copysign signbit invert left_shift right_shift real imag
    isnan isinf isfinite equal not_equal less less_equal greater greater_equal logical_and
    logical_or logical_xor logical_not bitwise_and bitwise_or bitwise_xor bitwise_count""".split()
_ELEMENTARY = """expm1 log1p cbrt tan arcsin arccos arctan arctan2 sinh cosh tanh arcsinh arccosh
    arctanh xlogy xlog1py""".split()
_BY_FUNCTION = {
    **dict.fromkeys(_SIMPLE, SIMPLE),
    **dict.fromkeys(("divide", "sqrt", "reciprocal", "around"), DIVISION),
    **dict.fromkeys("where sign heaviside deg2rad rad2deg radians degrees".split(), SELECTION),
    **dict.fromkeys("isclose nan_to_num finfo.max finfo.min spacing ldexp".split(), SELECTION),
    **dict.fromkeys("frexp[0] frexp[1] modf[0] modf[1]".split(), SELECTION),
    **dict.fromkeys("exp exp2 log log2 log10".split(), COMMON_FUNCTION),
    **dict.fromkeys(_ELEMENTARY, ELEMENTARY_FUNCTION),
    "power": POWER,
}


def of_functions(names: set[str]) -> Cost:
    """Of one of NumPy's operations, which a kernel does with these functions."""
    costs = [_BY_FUNCTION.get(it, FUNCTION) for it in names]
    return max(costs, key=lambda it: (it.kernel, it.numpy), default=SIMPLE)
