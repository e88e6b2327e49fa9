"""Under `jit` no lazy array leaves the code that we see, and no write to a real one is missed."""

import collections
import ctypes
import dataclasses
import functools
import operator
import textwrap
import types
from typing import Any

import estrin
import numpy as np
import pytest
from jit_support import assert_agrees, assert_same, from_source

X = np.linspace(-1, 1, 5000)

Pair = collections.namedtuple("Pair", "first second")
Record = dataclasses.make_dataclass("Record", ["item"])


def function_of(body: str, **names: Any) -> Any:
    source = "def f(x):\n" + textwrap.indent(textwrap.dedent(body), "    ")
    return from_source(source, **globals() | names)


def foreign(source: str, **names: Any) -> Any:
    """A function without source."""
    return eval(source, names)


# Each gives `see` something that was lazy.
LEAKS = {
    "an argument": "see(x * 2)",
    "a keyword": "see(item=[{'key': (x * 2,)}])",
    "a scalar": "see((x * 2).sum())",
    "a view": "see((x * 2)[1:])",
    "a selection": "see(x[x > 0])",
    "an attribute": "box.item = x * 2\nread('box.item')",
    "setattr": "setattr(box, 'item', x * 2)\nread('box.item')",
    "a global": "global item\nitem = x * 2\nitem += 1\nsee_global(globals())",
    "a global in a loop": "global item\nfor item in [x * 2]: see_global(globals())",
    "another's list": "box.items.append(x * 2)\nread('box.items')",
    "another's list, by +=": "box.items += [x * 2]\nread('box.items')",
    "a list that has escaped": "a = []\nbox.item = a\na.append(x * 2)\nread('box.item')",
    "a list's method": "a = [x * 2]\nbox.item = a.pop\nread('box.item()')",
    "a dict's values": "a = {1: x * 2}\nbox.item = a.values()\nread('list(box.item)')",
    "a key": "see({(x * 2).argmax(): 1})",
    "a slice": "box.item = slice((x * 2).argmax())\nread('box.item.stop')",
    "a named tuple": "see(Pair(x * 2, 1))",
    "a dataclass": "box.item = Record(x * 2)\nread('box.item.item')",
    "a deque": "box.item = collections.deque([x * 2])\nread('box.item[0]')",
    "a partial": "box.item = functools.partial(max, x * 2)\nread('box.item.args')",
    "a bound method": "box.item = (x * 2).sum\nread('box.item.__self__')",
    "a closure's result": "box.item = lambda: x * 2\nread('box.item()')",
    "a closure's variable": (
        "box.item = [lambda: y]\ny = x * 2\nread('box.item[0].__closure__[0].cell_contents')"
    ),
    "a default": "box.item = lambda y=x * 2: y\nread('box.item.__defaults__')",
    "a callback of compiled code": (
        "box.item = collections.defaultdict(lambda: x * 2)\noperator.getitem(box.item, 0)\n"
        "read('box.item[0]')"
    ),
    "a generator": "box.item = (x * k for k in range(2))\nread('list(box.item)')",
    "a generator with no operation": "box.item = (y for y in [x * 2])\nread('list(box.item)')",
    "an iterator": "box.item = zip([x * 2], [1])\nread('list(box.item)')",
    "an operator": "Spy() + x * 2",
    "a reflected operator": "x * 2 + Spy()",
    "a chained comparison": "Spy() < (x * 2).sum() < 1",
    "a comparison of tuples": "(Spy(),) == (x * 2,)",
    "in": "x * 2 in Spy()",
    "a subscript": "Spy()[x * 2]",
    "an exception": "try: raise KeyError(x * 2)\nexcept KeyError as e: box.item = e\n"
    "read('box.item.args')",
    "a missing key": "try: {}[(x * 2).sum()]\nexcept KeyError as e: box.item = e\n"
    "read('box.item.args')",
    "a missing attribute": "try: (x * 2).nothing\nexcept AttributeError as e: box.item = e\n"
    "read('box.item.obj, 0')",
    "an assertion": "try: assert False, x * 2\nexcept AssertionError as e: box.item = e\n"
    "read('box.item.args')",
    "locals": "y = x * 2\nsee(locals()['y'])",
}


def classes(thing: Any) -> list[type]:
    if type(thing) is dict:
        thing = list(thing.items())
    if issubclass(type(thing), tuple | list):
        return [kind for item in thing for kind in classes(item)]
    return [type(thing)]


@pytest.mark.parametrize("name", LEAKS)
def test_foreign_code_gets_real_arrays(name: str) -> None:
    seen: list[type] = []
    box = types.SimpleNamespace(items=[])
    see = foreign("lambda item: seen.extend(classes(item))", seen=seen, classes=classes)
    method = foreign("lambda self, other: see(other)", see=see)
    names = "add radd lt eq contains getitem".split()
    spy = type("Spy", (), {"__array_ufunc__": None} | {f"__{it}__": method for it in names})
    function = function_of(
        LEAKS[name],
        see=see,
        box=box,
        Spy=spy,
        read=foreign("lambda text: see(eval(text))", see=see, box=box),
        see_global=foreign("lambda names: see(names['item'])", see=see),
    )
    estrin.jit(function)(X)
    assert seen and not any(it.__module__.startswith("estrin") for it in seen)


# Each changes `x`, which `y` has read.
WRITES = [
    "x[::2] = 0",
    "x *= 3",
    "x.sort()",
    "x.flat = 1",
    "x.real = 1",
    "x.flat[7] = 9",
    "x.view(np.int64)[:] = 0",
    "x.__imul__(3)",
    "np.ndarray.fill(x, 3)",
    "operator.imul(x, 3)",
    "operator.methodcaller('fill', 3)(x)",
    "np.cumsum(x, out=x)",
    "np.cumsum(x, 0, None, x)",
    "np.median(x, None, None, True)",
    "np.add.at(x, [1], 5)",
    "np.random.default_rng(0).shuffle(x)",
    "np.random.default_rng(0).random(out=x)",
    "memoryview(x)[0] = 5.0",
    "ctypes.memset(address, 0, 80)",
    "ufunc(0)",
    "dispatcher(0)",
    "list(map(x.fill, [3]))",
    "for _ in generator: z = x + 1",
    "spoiler.attribute",
    "spoiler.described",
    "spoiler.attribute = 1",
    "spoiler + 1",
    "spoiler[0]",
    "with spoiler: pass",
    "z = consume((w + 1 for _ in [0] for w in [x * 2] for _ in range(2)), x)",
    "hasattr(spoiler, 'attribute')",
]


@pytest.mark.parametrize("write", WRITES)
def test_a_write_comes_after_what_has_read_the_array(write: str) -> None:
    def outcome(decorate: Any) -> Any:
        x = X[::-1].copy()
        spoil = foreign("lambda *_: x.__iadd__(1) is None", x=x)
        members = {f"__{it}__": spoil for it in "add getitem enter exit".split()}
        members["attribute"] = property(spoil, spoil)
        members["described"] = type("Descriptor", (), {"__get__": spoil})()
        function = function_of(
            f"y, copy, z = x * 2, x.copy(), 0\n{write}\nreturn y, copy, z",
            address=x.ctypes.data,
            ufunc=np.frompyfunc(spoil, 1, 1),
            dispatcher=functools.singledispatch(spoil),
            generator=(spoil() for _ in range(2) if not spoil()),
            spoiler=type("Spoiler", (), members)(),
            consume=foreign("lambda items, x: [(it, x.fill(1)) for it in items]"),
            ctypes=ctypes,
            operator=operator,
        )
        return decorate(function)(x), x

    assert_same(outcome(estrin.jit), outcome(lambda it: it))


# What the laziness of an array could change, were it not for a rule of its own.
TRAPS = {
    "a view of a component outlives its owner's kernel": """
        a = np.stack([x * 2, x + 1])
        row = a[0]
        a[1, 5]
        x[:] = 0
        return row + 1""",
    "a view is older than a change of shape": """
        a = x * 2
        tail = a[10:]
        a.resize((2, 2500), refcheck=False)
        return tail""",
    "two copies of one value": "a = x * 2\nb = a.copy()\na.sort()\na[0] = 5\nreturn a, b",
    "a mask changes after it has selected": "m = x > 0\na = x[m]\nm[:] = False\nreturn a",
    "equal masks that are computed differently": "a = x * 1\na[x > 0] = x[~(x <= 0)]\nreturn a",
    "an empty selection": "a = x * 1\na[x > 5] = x[x > 5] + 1\nreturn a, x[x > 5] * 2",
    "a buffer that a generator fills": """
        buffer = np.sort(x)
        return sum(np.add(x, k, out=buffer) for k in range(3))""",
    "a sum of floats": "return sum([0.1] * 10) == 1, sum([], x * 2)",
    "identity": """
        a = x * 2
        b = np.asarray(a)
        return b is a, a[:] is a, a in [b], id(a) == id(b), a[1:].base is a""",
    "the identity of a truth": """
        some, each = (x > 0).any(), (x > 0).all()
        return some is np.True_, each is not np.False_, some is (x < 0).any()""",
    "the identity of a tuple": "a = (x * 2, 1)\nreturn id(a) == id(a)",
    "a type with metadata": """
        a, b = (x.view(np.dtype(float, metadata={"k": k})) for k in range(2))
        return [dict(it.copy()[1:].dtype.metadata) for it in (a, b)]""",
    "a lone exponent that is or is not one half": """
        a = np.where(x < -0.9, -np.inf, x * 0)
        powers = [np.power(a, k / 4) for k in (1, 2, 3)] + [a ** np.array(k / 4) for k in (2, 3)]
        return powers, [np.signbit(it[-1]) for it in powers]""",
    "an exponent that stands in the source": """
        power = lambda a, p: np.where(a < -0.9, -np.inf, a).astype("f") ** p
        return [power(x, kind(p)) for p in (0.5, 2.0, 0.45) for kind in (float, np.asarray)]""",
    "a dict escapes in a loop over it": """
        a = {k: x * k for k in range(9)}
        a.pop(0)
        return [(k, len(repr(a)) > 0) for k in a]""",
    "a list that holds itself": "a = [x * 2]\na.append(a)\nreturn len(repr(a)), (lambda b: 1)(a)",
    "del": "a = [x * 2, x * 3]\nb = a[0]\ndel a[0], b\nreturn a",
    "a masked array": "return np.ma.is_masked(x * 2), np.ma.masked_less(x * 2, 0).count()",
    "floats that fit no integer": """
        a = np.where(x > 0, x * 1e300, np.where(x < -0.5, np.nan, x * 1e10))
        return [a.astype(it) for it in "ilB"], a.astype("f").astype("l")""",
    "many axes": "return (x.reshape((1,) * 40 + (-1,)) * 2).sum(0)",
    "slices of what was written in slices": """
        a = np.zeros_like(x)
        a[1000:2000], a[2000:-1000] = x[:1000], x[:2000] * 2
        a[500:2000] += 1
        return a[2000:] * 1, a[1000:-500] * 1, a[:2500] * 1""",
    "a reduction of an array that repeats": """
        a = np.broadcast_to((x * 2).reshape(50, 100), (3, 50, 100))
        return np.count_nonzero(a, -1), np.nansum(a, -1), a.sum(-1)""",
    "select with an unsigned type": """
        try: return np.select([x > 0, x < -0.5], [(x * 9 + 9).astype("B"), 3], 4)
        except TypeError: return None""",
    "long long": "a = (x * 9).astype(np.longlong)\nreturn a.sum(), (a + 1).max()",
    "an integer's reciprocal": "return np.reciprocal((x * 3).astype(int))",
    "a power of booleans": "n = 2\nreturn (x > 0) ** n, (x > 0) ** (n + 1)",
    "a scalar repeats a list": "return [1] * (x > 0.999).sum(), '%d' % (x > 0).sum()",
    "formatting": "a = (x * 2).max()\nreturn f'{a:.2f} {a!r}', round(a), divmod(a, 3)",
    "match": "match x * 2:\n  case np.ndarray(ndim=1) as a: return a",
    "overlapping elements": """
        a = np.lib.stride_tricks.as_strided(x, (2500, 2), (8, 8))
        a += a * 2
        return x""",
    "evaluate reads the frame": "y = x * 2\nreturn estrin.evaluate('y + 1')",
}


@pytest.mark.parametrize("name", TRAPS)
def test_laziness_does_not_show(name: str) -> None:
    assert_agrees(function_of(TRAPS[name]), X)


ERRORS = [
    "(x * 2)[5000]",
    "x[(x * 9000).astype(int)]",
    "k = (x * 9).astype(int); x[:10][k]; x[:9][k]",
    "k = (x * 9).astype(int); x[:10][k]; k += 1; x[:10][k]",
    "x * 2 + x[1:]",
    "(x * 9).astype(int) ** (x * 9).astype(int)",
    "(x * 9).astype(int) ** -1",
    "(x * 9).astype(np.int8) + 300",
    "(x * 9).astype(np.int8)[:] = [300]",
    "(x * 9).astype(np.int8)[:] = (x * 900).astype(int).max()",
    "a = (x * 9).astype(int); a += 0.5",
    "(x > 0) - (x > 0)",
    "(x * 2)[x > 0] = x[x > 0.5]",
    "x[x > 5].max()",
    "np.broadcast_to(x * 2, (2, 5000))[0] = 1",
    "a = x * 2; a.flags.writeable = False; a += 1",
    "(x * 2).sum(axis=1)",
    "(x * 2).reshape(3, -1)",
    "np.clip(x * 2, 0)",
    "bool(x > 0)",
    "np.asarray(x, x * 2)",
    "np.zeros((1 << 30, 1 << 25))",
    "with np.errstate(invalid='raise'): np.log(x * 2)",
]


@pytest.mark.parametrize("line", ERRORS)
def test_an_exception_comes_from_its_line_even_if_the_value_is_unused(line: str) -> None:
    function = function_of(f"x = x + 0\n{line}\nreturn x")
    with pytest.raises(Exception) as expected:
        function(X)
    with pytest.raises(expected.type) as got:
        estrin.jit(function)(X)
    assert str(got.value) == str(expected.value)
    file = function.__code__.co_filename
    assert [it.lineno + 1 for it in got.traceback if str(it.path) == file] == [3]


def test_an_operation_keeps_the_error_state_of_its_own_line() -> None:
    def f(x: Any) -> Any:
        with np.errstate(all="ignore"):
            y = np.log(x.astype(np.float16))
        with np.errstate(all="raise"):
            return np.isnan(y)

    assert_agrees(f, X)


def test_what_outlives_the_call_keeps_its_values() -> None:
    @estrin.jit
    def f(x: Any) -> Any:
        y = x * 2
        return (y + k for k in range(2)), lambda: y + 1

    x = X.copy()
    generator, closure = f(x)
    x[:] = 0
    assert_same([next(generator), closure()], [X * 2, X * 2 + 1])
    assert_same(estrin.jit(lambda: next(generator))(), X * 2 + 1)
