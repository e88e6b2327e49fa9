"""Objects that hold lazy arrays or take over NumPy's operations, and helpers that prove idle."""

import functools
import operator
import sys
import textwrap
from typing import Any

import estrin
import numpy as np
import pytest
from estrin import _rewriting
from jit_support import assert_same, count_kernels, from_source

X = np.linspace(-1, 1, 100_000)


def function_of(body: str, **names: Any) -> Any:
    source = "def f(x):\n" + textwrap.indent(textwrap.dedent(body), "    ")
    return from_source(source, **globals() | names)


def magnitude(thing: Any) -> Any:
    return thing.value if isinstance(thing, Quantity) else thing


class Quantity:
    """An array with a unit, which products multiply and other operations keep."""

    def __new__(cls, value: Any, unit: int = 1) -> Any:
        self = object.__new__(cls)
        self.value, self.unit = value, unit
        return self

    @property
    def shape(self) -> Any:
        return self.value.shape

    def __getattr__(self, name: str) -> Any:
        return getattr(self.value, name)

    def __add__(self, other: Any) -> Any:
        if not isinstance(other, Quantity):
            return NotImplemented
        return Quantity(self.value + other.value, self.unit)

    def __mul__(self, other: Any) -> Any:
        return Quantity(self.value * magnitude(other), self.unit * getattr(other, "unit", 1))

    __rmul__ = __mul__

    def __imul__(self, other: Any) -> Any:
        self.value = operator.imul(self.value, other)
        return self

    def __neg__(self) -> Any:
        return Quantity(-self.value, self.unit)

    def __lt__(self, other: Any) -> Any:
        return self.value < magnitude(other)

    def __getitem__(self, key: Any) -> Any:
        return Quantity(self.value[key], self.unit)

    def __setitem__(self, key: Any, new: Any) -> None:
        self.value[key] = magnitude(new)

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **keywords: Any) -> Any:
        if method != "__call__" or ufunc is np.subtract:
            return NotImplemented
        return Quantity(ufunc(*[magnitude(it) for it in inputs], **keywords), self.unit)

    def __array_function__(self, function: Any, types: Any, arguments: Any, keywords: Any) -> Any:
        if function is np.max:
            return NotImplemented
        assert set(types) <= {Quantity, np.ndarray}
        return Quantity(function(*[magnitude(it) for it in arguments], **keywords), len(types))

    def __repr__(self) -> str:
        return f"Quantity({self.value!r})"


def unwrapped(thing: Any) -> Any:
    if type(thing) is tuple:
        return tuple(map(unwrapped, thing))
    return (vars(thing)["value"], thing.unit) if type(thing) is Quantity else thing


FUSED = [
    "np.exp(-x * x + 2 * x) * 3",
    "np.hypot(x, x * 2), X * x, X / x",
    "0.5 > x * 2, x * 2 < x",
    "np.sum(np.clip(x * 2, 0, 1), axis=0)",
    "(x * 2).shape, (x * 2).dtype, (x * 3).mean()",
    "y = x * 2\ny *= 3\ny += x\ny[y < 0] = (-y)[y < 0]\ny",
]
NOT_FUSED = [
    "np.where(X > 0, x * 2, X), np.clip(X, x * 2, 1)",
    "np.float64(2) * (x * 2), X ** (x * 0)",
    "np.sort(x * -2), np.exp(x * 2, dtype='f')",
    "x * 2 == x, x * 2 != x, x == x",
    "y = x\ny *= 3\ny",
]


def returning_last_line(body: str) -> Any:
    *lines, last = body.split("\n")
    return function_of("\n".join([*lines, f"return {last}"]))


@pytest.mark.parametrize("body", FUSED + NOT_FUSED)
def test_a_wrapper_gives_what_it_would(body: str) -> None:
    function = returning_last_line(body)
    ours = estrin.jit(function)
    for _ in range(2):
        first, second = Quantity(X.copy(), 2), Quantity(X.copy(), 2)
        with np.errstate(all="ignore"):
            assert_same(unwrapped((ours(first), first)), unwrapped((function(second), second)))
    if body in FUSED:
        assert count_kernels(function, Quantity(X, 2)) == 1


@pytest.mark.parametrize(
    "line",
    [
        "x + 1",
        "1 + x",
        "x += 1",
        "x - x",
        "x <= x",
        "~x",
        "X - x",
        "np.subtract(x, 1)",
        "np.max(x)",
        "np.sum(x, nothing=1)",
        "x.nothing",
    ],
)
def test_a_wrapper_raises_what_it_would(line: str) -> None:
    function = function_of(f"x = x * 2\n{line}")
    with pytest.raises((TypeError, AttributeError)) as expected:
        function(Quantity(X))
    with pytest.raises(expected.type) as got:
        estrin.jit(function)(Quantity(X))
    assert str(got.value) == str(expected.value)


seen: list[type] = []
# It has no source.
see = eval("lambda box, *_: seen.append(type(box.item)) or True", {"seen": seen})


class Box:
    def __init__(self, item: Any) -> None:
        self.item = item

    def method(self) -> None:
        pass

    def through_super(self) -> Any:
        return super()

    cached = functools.cached_property(see)
    __bool__ = __hash__ = __eq__ = __add__ = see

    def __format__(self, spec: str) -> str:
        return str(see(self))

    def __iter__(self) -> Any:
        return iter([see(self)])

    def keys(self) -> Any:
        return [str(see(self))]

    def __getitem__(self, key: str) -> None:
        pass


class Slotted:
    __slots__ = ("item", "unset")

    def __init__(self, item: Any) -> None:
        self.item = item


class Finalized(Slotted):
    __del__ = see


SHOWINGS = [
    "see(box)",
    "see(Slotted(x * 2))",
    "Finalized(x * 2)",
    "run(lambda it: see(it[0]['a'].item), [{'a': Slotted(box)}])",
    "run(eval_('lambda it: see(it.__self__)'), box.method)",
    "run(eval_('lambda it: see(it.__self__)'), box.__repr__)",
    "run(eval_('lambda it: see(it.__self__)'), box.through_super())",
    "shared.append(box.__dict__)\nbox.item = x * 3\n"
    "run(eval_('lambda _: seen.append(type(shared[-1][\"item\"]))'), 0)",
    "box.cached",
    "box + 1",
    "if box: pass",
    "while not box: pass",
    "assert box",
    "box and 1",
    "1 if 0 or box else 2",
    "[1 for _ in 'a' if box]",
    "f'{box}'",
    "{box}",
    "{(box, 1): 1}",
    "{box: 1 for _ in 'a'}",
    "{}.get(box)",
    "1 in [box]",
    "for _ in box: pass",
    "dict(**box)",
    "{**box}",
]


@pytest.mark.parametrize("line", SHOWINGS)
def test_unseen_code_finds_real_attributes(line: str) -> None:
    names = {"see": see, "seen": seen, "shared": []}
    run, eval_ = eval("lambda f, it: f(it), lambda text: eval(text, names)", {"names": names})
    ours = estrin.jit(function_of(f"box = Box(x * 2)\n{line}", run=run, eval_=eval_, **names))
    seen.clear()
    ours(X)
    assert set(seen) == {np.ndarray}


def test_an_instance_that_outlives_the_call_is_real() -> None:
    def f(x: Any, fails: bool) -> Any:
        box = Slotted(np.sin(x))
        box.item = box.item * 2
        return 1 / 0 if fails else box

    assert count_kernels(f, X, False) == 1
    assert_same(estrin.jit(f)(X, False).item, np.sin(X) * 2)
    with pytest.raises(ZeroDivisionError) as caught:
        estrin.jit(f)(X, True)
    assert_same(caught.traceback[-1].locals["box"].item, np.sin(X) * 2)


def test_an_idle_helper_runs_plainly_and_may_then_do_anything() -> None:
    state: dict[str, Any] = {"writes": False, "twins": []}
    is_twin = eval(
        "lambda: state['twins'].append(test(frame(1).f_code))",
        {"state": state, "test": _rewriting.is_rewritten, "frame": sys._getframe},
    )

    def check(x: Any) -> Any:
        is_twin()
        if state["writes"]:
            x += np.cos(x)
        return x

    def f(x: Any) -> Any:
        return np.sin(x) + np.sin(check(x))

    ours = estrin.jit(f)
    for state["writes"] in (False, False, True):
        first, second = X.copy(), X.copy()
        assert_same((ours(first), first), (f(second), second))
    assert state["twins"][::2] == [True, False, False]


def test_a_helper_that_makes_a_holder_is_not_idle(monkeypatch: pytest.MonkeyPatch) -> None:
    def make() -> Any:
        return Slotted(None)

    def f(x: Any) -> Any:
        box = make()
        box.item = np.sin(x)
        return box.item * 2

    counts: list[int] = []
    monkeypatch.setattr(
        estrin._run.Run, "__del__", lambda run: counts.append(run.kernels), raising=False
    )
    ours = estrin.jit(f)
    for _ in range(3):
        assert_same(ours(X), f(X))
    assert counts == [1, 1, 1]
