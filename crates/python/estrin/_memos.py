"""The caches of `jit`, which the native half fills. One that is full forgets everything."""

from collections.abc import Hashable

from ._native import Memo

# The twin of a function's code, or the reason that it has none.
TWINS = Memo(4096)
# A real array that stands for a lazy one of its type and its number of axes.
SAMPLES = Memo(256)
# The package of a function.
PACKAGES = Memo(4096)
# The `__dict__` of a class and of each of its bases.
NAMESPACES = Memo(1024)
# Whether an error state of NumPy's lets a kernel do the work.
ERROR_STATES = Memo(16)
# The type and the cost of an op on operands of some kinds.
TYPED_OPS = Memo(8192)
# What a `Replayed` handler records for a kind of call.
TEMPLATES = Memo(4096)
# The plans of a structure.
PLANS = Memo(512)
# What stands for an op, for settings and for an unusual literal in the keys of the others.
SERIAL_NUMBERS: dict[Hashable, int] = {}
