"""NumPy code as people write it, with the arguments to time it on."""

from collections.abc import Callable
from typing import Any

from numpy.random import Generator

# For each function, what draws its arguments.
Cases = dict[Callable[..., Any], Callable[[Generator], tuple[Any, ...]]]
