"""Ufuncs, NumPy's other elementwise functions, and its functions that store under a mask."""

import operator
from typing import Any

import numpy as np

from . import _functions, _indexing, _operations, _ufuncs
from ._classes import NUMBERS
from ._idioms import as_dtype, implements, replays, require
from ._lazy import (
    Lazy,
    View,
    dtype_of,
    is_c_contiguous,
    settled,
    strides_of,
    view_of,
)
from ._nodes import Node, elementwise, function_op, ufunc_op
from ._operations import BOOL, WHERE, apply, assign, cast, is_array, lazy, node_of, operand
from ._run import Run


def call_ufunc(
    run: Run,
    ufunc: Any,
    /,
    *arguments: Any,
    out: Any = None,
    where: Any = True,
    dtype: Any = None,
    casting: str = "same_kind",
    subok: bool = True,
) -> Any:
    require(casting == "same_kind" or (casting == "unsafe" and dtype is None))
    if ufunc.nout > 1:
        require(len(arguments) == ufunc.nin and out is None and where is True and dtype is None)
        ops = [(_one_result_op, ufunc, it) for it in range(ufunc.nout)]
        return tuple(apply(run, op, arguments) for op in ops)
    if len(arguments) == ufunc.nin + 1 and out is None:
        arguments, out = arguments[:-1], arguments[-1]
        require(out is None or is_array(out))
    elif type(out) is tuple:
        (out,) = out
    require(len(arguments) == ufunc.nin)
    op = (ufunc_op, ufunc, None if dtype is None else as_dtype(dtype).str)
    if out is None:
        require(where is True)
        return apply(run, op, arguments)
    _operations.update(run, op, arguments, out, where)
    return out


def _one_result_op(trace: Any, operands: Any, ufunc: Any, result: int) -> Any:
    return _ufuncs.call(trace, ufunc, operands, None, result)


@implements(np.where)
def where(run: Run, condition: Any, x: Any, y: Any, /) -> Any:
    return apply(run, WHERE, (condition, x, y), gives_scalars=False)


@implements(np.select)
def select(run: Run, condlist: Any, choicelist: Any, default: Any = 0) -> Any:
    require({type(condlist), type(choicelist)} <= {list, tuple})
    require(len(condlist) == len(choicelist) > 0)
    tests = [node_of(run, it) for it in condlist]
    require(all(it.dtype == BOOL for it in tests))
    choices = [operand(run, it) for it in (*choicelist, default)]
    dtype = np.result_type(*(it.dtype if type(it) is Node else it for it in choices))
    # Some versions of NumPy refuse to cast a Python integer here.
    require(dtype.kind != "u" or int not in map(type, choices[:-1]))
    result = cast(choices.pop(), dtype)
    for test, choice in reversed(list(zip(tests, choices))):
        result = elementwise(WHERE, [test, cast(choice, dtype), result])
    return lazy(run, result)


def _clip(trace: Any, a: Any, *rest: Any) -> Any:
    *bounds, has_low = rest
    return _functions.clip(trace, a, *([] if has_low else [None]), *bounds)


@replays("clip")
def clip_method(run: Run, a: Any, min: Any = None, max: Any = None, out: Any = None) -> Any:
    require(is_array(a) and (min is not None or max is not None))
    op = (function_op, _clip, min is not None)
    things = [it for it in (a, min, max) if it is not None]
    if out is None:
        return apply(run, op, things)
    _operations.update(run, op, things, out)
    return out


@replays(np.clip)
def clip(run: Run, a: Any, a_min: Any, a_max: Any, out: Any = None) -> Any:
    return clip_method(run, a, a_min, a_max, out)


@replays(np.round, np.around, "round")
def round_(run: Run, a: Any, decimals: int = 0) -> Any:
    require(is_array(a) and dtype_of(a).kind in "fc" and type(decimals) is int)
    if decimals == 0 and dtype_of(a).kind == "f":
        return call_ufunc(run, np.rint, a)
    return _in_c_order(run, (function_op, _functions.round_, decimals), a)


@replays(np.sinc)
def sinc(run: Run, x: Any) -> Any:
    return _in_c_order(run, (function_op, _functions.sinc), x)


@implements(np.isclose)
def isclose(
    run: Run, a: Any, b: Any, rtol: Any = 1e-5, atol: Any = 1e-8, equal_nan: Any = False
) -> Any:
    require(type(equal_nan) is bool)
    return _in_c_order(run, (function_op, _functions.isclose, equal_nan), a, b, rtol, atol)


def _nan_to_num(trace: Any, x: Any, *substitutes: Any) -> Any:
    return _functions.nan_to_num(trace, x, True, *substitutes)


@implements(np.nan_to_num)
def nan_to_num(
    run: Run, x: Any, copy: Any = True, nan: Any = 0.0, posinf: Any = None, neginf: Any = None
) -> Any:
    require(copy is True and is_array(x) and dtype_of(x).kind in "fc")
    top = np.finfo(dtype_of(x)).max
    substitutes = nan, top if posinf is None else posinf, -top if neginf is None else neginf
    require(all(type(it) in NUMBERS for it in substitutes))
    return _in_c_order(run, (function_op, _nan_to_num), x, *substitutes)


def _in_c_order(run: Run, op: Any, *things: Any) -> Any:
    """A function that NumPy does in several steps. In other orders, its result's layout need not
    be a ufunc's."""
    require(all(is_c_contiguous(it) for it in things if is_array(it)))
    return apply(run, op, things)


@implements("conj", "conjugate")
def conjugate(run: Run, a: Any) -> Any:
    return call_ufunc(run, np.conjugate, a) if dtype_of(a).kind == "c" else a


def part(run: Run, a: Lazy, name: str) -> Any:
    """`a.real` or `a.imag`."""
    op = (function_op, getattr(_functions, name))
    is_complex = dtype_of(a).kind == "c"
    if name == "real" and not is_complex:
        return a
    if a._is_scalar:
        return apply(run, op, [a])
    require(is_complex and a._mask is None)
    view = View(lambda node: elementwise(op, [node]), operator.attrgetter(name), None)
    return view_of(a, view, [2 * it for it in strides_of(a)])


@implements(np.copyto)
def copyto(run: Run, dst: Any, src: Any, casting: Any = "same_kind", where: Any = True) -> None:
    require(is_array(dst))
    target, value = node_of(run, dst), operand(run, src)
    # This raises if NumPy refuses the cast. NumPy 2.0 would judge a sample with no axes by value.
    converted = np.ones((), target.dtype)
    np.copyto(converted[None], np.ones(1, value.dtype) if type(value) is Node else value, casting)
    value = value if type(value) is Node else node_of(run, converted)
    assign(run, dst, value, _operations.condition(run, where))


@implements("fill")
def fill(run: Run, a: Any, value: Any, /) -> None:
    require(type(a) is Lazy and type(value) in NUMBERS)
    assign(run, a, value)


def _mask_for(run: Run, array: Any, mask: Any) -> Node:
    require(is_array(array) and is_array(mask))
    node = cast(node_of(run, mask), BOOL)
    require(node.shape and node.shape == node_of(run, array).shape)
    return node


def _require_safe(values: Any, array: Any) -> None:
    is_safe = is_array(values) and np.can_cast(dtype_of(values), dtype_of(array))
    require(is_safe or type(values) in (bool, int, float) or type(values) is dtype_of(array).type)


@implements(np.putmask)
def putmask(run: Run, a: Any, /, mask: Any, values: Any) -> None:
    chosen, value = _mask_for(run, a, mask), operand(run, values)
    _require_safe(settled(values), a)
    require(type(value) is not Node or value.shape in ((), chosen.shape))
    assign(run, a, value, chosen)


@implements(np.place)
def place(run: Run, arr: Any, mask: Any, vals: Any) -> None:
    chosen = _mask_for(run, arr, mask)
    _require_safe(settled(vals), arr)
    _indexing.scatter(run, settled(arr), chosen, vals)


@implements(np.extract)
def extract(run: Run, condition: Any, arr: Any) -> Any:
    mask = _mask_for(run, arr, condition)
    return lazy(run, node_of(run, arr), mask=mask)
