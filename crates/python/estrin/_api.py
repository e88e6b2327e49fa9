"""The ways to make a kernel."""

import functools
import operator
import os
import sys
import warnings
from collections import ChainMap
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, overload

from . import _native
from ._formula import CONSTANTS, Formula
from ._function import Function
from ._grad import Derivative, derivative
from ._jit import Jit
from ._kernel import Kernel
from ._mlir import Mlir
from ._parameters import find_name
from ._plan import Settings

Accuracy = Literal["precise", "fast", "correct"]

_MAX_THREADS = 1024


@overload
def vectorize(
    function: Callable[..., Any] | str,
    /,
    *,
    accuracy: Accuracy = ...,
    fastmath: str = ...,
    reproducible: bool = ...,
) -> Kernel: ...
@overload
def vectorize(
    *, accuracy: Accuracy = ..., fastmath: str = ..., reproducible: bool = ...
) -> Callable[[Callable[..., Any]], Kernel]: ...
def vectorize(
    function: Callable[..., Any] | str | None = None,
    /,
    *,
    accuracy: Accuracy = "precise",
    fastmath: str = "",
    reproducible: bool = False,
) -> Kernel | Callable[[Callable[..., Any]], Kernel]:
    """Makes a kernel of a NumPy function or of a formula; a decorator, with or without options.

    A function is traced for each kind of argument that it is called with. It reads each global and
    closure value once, when it first needs it.

    accuracy: "precise" keeps each math function within 1 ULP, and "fast" within 3.5. "correct"
        rounds the elementary functions of float16 and float32 correctly, and refuses any other.
    fastmath: MLIR's flags, such as "contract,nnan" or "fast".
    reproducible: give the same bits on every CPU.

    >>> vectorize("mean(a, b) = (a + b) / 2")([1.0, 2.0], 4.0)
    array([2.5, 3. ])
    """
    settings = Settings(accuracy, fastmath, reproducible)

    def decorate(function: Callable[..., Any]) -> Kernel:
        return Kernel(Function(function), settings)

    if isinstance(function, str):
        return Kernel(Formula.parse(function), settings)
    return decorate if function is None else decorate(function)


@overload
def jit(
    function: Callable[..., Any],
    /,
    *,
    accuracy: Accuracy = ...,
    fastmath: str = ...,
    reproducible: bool = ...,
) -> Jit: ...
@overload
def jit(
    *, accuracy: Accuracy = ..., fastmath: str = ..., reproducible: bool = ...
) -> Callable[[Callable[..., Any]], Jit]: ...
def jit(
    function: Callable[..., Any] | None = None,
    /,
    *,
    accuracy: Accuracy = "precise",
    fastmath: str = "",
    reproducible: bool = False,
) -> Jit | Callable[[Callable[..., Any]], Jit]:
    """Makes any function faster on large NumPy arrays; a decorator, with or without options.

    It gives what the plain function gives, rounding aside. Whatever cannot be fused runs in NumPy,
    as written, and `.explain(*args)` tells which is which. The options are those of `vectorize`.

    >>> import numpy as np
    >>> jit(lambda x: np.sort(x * x - x.mean()))(np.array([2.0, -1.0, 5.0]))
    array([-1.,  2., 23.])
    """
    decorate = functools.partial(Jit, settings=Settings(accuracy, fastmath, reproducible))
    return decorate if function is None else decorate(function)


def grad(
    function: Callable[..., Any],
    argnums: int | Sequence[int] = 0,
    *,
    accuracy: Accuracy | None = None,
    fastmath: str | None = None,
    reproducible: bool | None = None,
) -> Callable[..., Any]:
    """The gradient of a NumPy function that gives one real number, as in JAX.

    Of a kernel, it is the kernel of its partial derivative at each element.

    argnums: the position of the argument with respect to which, or a tuple of them. Each may be a
        float, an array, or tuples, lists and dicts of those. Its gradient has the same form.

    The other options are those of `vectorize`. By default they are the kernel's own.

    >>> import numpy as np
    >>> grad(lambda p, x: np.sum((p[0] * x - p[1]) ** 2))(np.array([1.0, 0.0]), np.ones(3))
    array([ 6., -6.])
    """
    settings = _settings_for(function, accuracy, fastmath, reproducible)
    return derivative("grad", function, argnums, settings)


def value_and_grad(
    function: Callable[..., Any],
    argnums: int | Sequence[int] = 0,
    *,
    accuracy: Accuracy | None = None,
    fastmath: str | None = None,
    reproducible: bool | None = None,
) -> Callable[..., Any]:
    """As `grad`, but gives the function's value too, as `scipy.optimize.minimize(jac=True)` takes.

    >>> [float(it) for it in value_and_grad(lambda x: x**3)(2.0)]
    [8.0, 12.0]
    """
    settings = _settings_for(function, accuracy, fastmath, reproducible)
    return derivative("value_and_grad", function, argnums, settings)


def jacobian(
    function: Callable[..., Any],
    argnums: int | Sequence[int] = 0,
    *,
    accuracy: Accuracy | None = None,
    fastmath: str | None = None,
    reproducible: bool | None = None,
) -> Callable[..., Any]:
    """As `grad`, for any results. Each derivative has the axes of a result, then of an argument.

    >>> import numpy as np
    >>> jacobian(lambda p: p[0] * p)(np.array([2.0, 3.0])).tolist()
    [[4.0, 0.0], [3.0, 2.0]]
    """
    settings = _settings_for(function, accuracy, fastmath, reproducible)
    return derivative("jacobian", function, argnums, settings)


def _settings_for(function: Any, *given: Any) -> Settings:
    is_compiled = isinstance(function, Kernel | Jit | Derivative)
    defaults = function._settings if is_compiled else Settings()
    return Settings._make(default if it is None else it for it, default in zip(given, defaults))


def from_mlir(
    text: str,
    /,
    *,
    entry: str | None = None,
    accuracy: Accuracy = "precise",
    fastmath: str = "",
    reproducible: bool = False,
) -> Kernel:
    """Makes a kernel of the MLIR function `entry`, or of the only public one.

    The options are those of `vectorize`.
    """
    return Kernel(Mlir(text, entry), Settings(accuracy, fastmath, reproducible))


def evaluate(
    formula: str,
    local_dict: Mapping[str, Any] | None = None,
    global_dict: Mapping[str, Any] | None = None,
    out: Any = None,
    *,
    accuracy: Accuracy = "precise",
    fastmath: str = "",
    reproducible: bool = False,
) -> Any:
    """Computes a formula of the caller's variables, as `numexpr.evaluate` does.

    A name is looked up in `local_dict` and then in `global_dict`, which by default are the
    caller's own. The kernels of recent formulas are kept. The options are those of `vectorize`.

    >>> evaluate("a * x", {"a": 2.0, "x": [1.0, 2.0]})
    array([2., 4.])
    """
    caller = sys._getframe(1)
    scopes: list[Any] = [
        caller.f_locals if local_dict is None else local_dict,
        caller.f_globals if global_dict is None else global_dict,
    ]
    variables = ChainMap(*scopes)
    bound = tuple(name for name in CONSTANTS if name in formula and name in variables)
    kernel = _formula_kernel(formula, bound, Settings(accuracy, fastmath, reproducible))
    arguments = []
    for name in kernel.argument_names:
        try:
            arguments.append(variables[find_name(name, variables) or name])
        except KeyError:
            raise NameError(f"the formula uses {name!r}, which is not defined") from None
    return kernel(*arguments) if out is None else kernel(*arguments, out=out)


@functools.lru_cache(maxsize=256)
def _formula_kernel(text: str, bound: tuple[str, ...], settings: Settings) -> Kernel:
    return Kernel(Formula.parse(text, bound), settings)


def set_num_threads(count: int | None) -> int | None:
    """Limits the threads that one call may use, and returns the earlier limit.

    None means one for each core. That is the default, unless `ESTRIN_NUM_THREADS` is set.
    """
    if count is not None and not 1 <= operator.index(count) <= _MAX_THREADS:
        raise ValueError(f"the number of threads must be from 1 to {_MAX_THREADS}, not {count}")
    return _native.swap_threads(count or 0) or None


def _read_environment() -> None:
    text = os.environ.get("ESTRIN_NUM_THREADS", "").strip()
    try:
        set_num_threads(int(text) if text else None)
    except ValueError:
        message = f"ignoring ESTRIN_NUM_THREADS={text}: not a count from 1 to {_MAX_THREADS}"
        warnings.warn(message, RuntimeWarning, 2)


_read_environment()
