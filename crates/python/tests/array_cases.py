"""Random formulas of whole arrays, with their arguments and NumPy's results.

The elements are small integers, whatever their type, so most steps are exact in any order. A step
that rounds is only ever a result.
"""

import ctypes
import dataclasses
import itertools
import math
import mmap
import random
import warnings
from typing import Any

import numpy as np

LENGTHS = [0, 1, 1, 2, 2, 3, 3, 3, 4, 5, 7, 8, 16, 17, 33, 64, 100, 257, 1000, 4099, 20011]
MAX_SIZE = 100_000

# In a template, `a` and `b` are arrays, and the other fields are picked by `Fields`.
EXACT = [
    "{a} + {b}", "{a} * {b}", "{a} - 2", "abs({a})", "maximum({real}, 1)", "{real} > 1",
    "where({real} > 0, {a}, {b})", "isnan({a})", "imag({a})", "{a} == 1000", "{a} * k",
    "sum({a}{along})", "{a}.sum({axis})", "nansum({a}{along})", "sum({a} * {b}{along})",
    "sum({real}, dtype=float64{along})", "sum({real} > 0, dtype=int8{along})",
    "prod(clip({real}, 0, 1){along})", "nanprod(clip({real}, 0, 1){along})",
    "min({real}{along})", "{real}.max({axis})", "nanmin({real}{along})", "nanmax({real}{along})",
    "ptp({real}{along})", "any({a}{along})", "all({a}{along})", "count_nonzero({a}{along})",
    "argmin({real}{along_one})", "argmax({real}{along_one})", "nanargmin({real}{along_one})",
    "nanargmax({real}{along_one})", "{real} - max({real}, axis={axis}, keepdims=True)",
    "{a} * sum({a}, axis={axis}, keepdims=True)", "{a} + sum({b})",
    "sum({a}[..., None] * {a}[..., None, :]{along})",
    "{a}[{key}]", "{a}[{key}]", "{a}[{key}]", "{a}[1:] + {a}[:-1]", "{a}[..., 2:] * {a}[..., :-2]",
    "{a}.T", "{a} + {a}.T", "transpose({a}, {order})", "{a}.reshape({shape})", "ravel({a})",
    "stack(({a}, {a} * {b}, {a}), axis={axis})", "stack([{a}[..., 0], {a}[..., -1]], -1)",
    "concatenate(({a}, {b}), axis={axis})", "concatenate([{a}, {b}], axis=None)",
    "{a} @ {vector}", "{a} @ {matrix}", "dot({a}[...,], {vector})", "vdot({a}, {a})",
    "inner({a}, {vector})", "{a} * {vector}",
    "{a}[{indices}]", "{a}[..., {indices}]", "{a}[:, {indices}]", "{a}[n]", "{a}[0, {indices}]",
    "take({a}, {indices})", "take({a}, {indices}, {axis}, mode={mode})", "t[{indices}]",
    "searchsorted(t, {real})", "searchsorted(t, {real}, side='right')", "digitize({real}, t)",
    "digitize({real}, t[::-1], right=True)",
]  # fmt: skip
ROUNDED = [
    "mean({a}{along})", "nanmean({a}{along})", "var({a}{along})", "std({a}, ddof=1{along})",
    "nanvar({a}, ddof=n{along})", "nanstd({a}{along})", "mean({real}, dtype=float64{along})",
    "linalg.norm({a}{along_one})", "linalg.norm({a}, 1, {axis})", "exp({real} / 64) * mean({b})",
    "{a} - mean({a}, axis={axis}, keepdims=True)", "interp({real} / 2, t, t % 3)",
    "interp({real}, t, t * 1j + 1, left=k, right=-1)",
    "exp(sin({real})) / sum(exp(sin({real})), axis={axis}, keepdims=True)",
]  # fmt: skip


def guarded(shape: tuple[int, ...], dtype: Any, at_end: bool) -> Any:
    """An array that begins or ends at a page that cannot be touched."""
    size, page = math.prod(shape) * np.dtype(dtype).itemsize, mmap.PAGESIZE
    room = -(-size // page) * page
    memory = np.frombuffer(mmap.mmap(-1, room + 2 * page), np.uint8)
    for guard in (memory, memory[page + room :]):
        address = ctypes.c_void_p(guard.ctypes.data)
        assert ctypes.CDLL(None).mprotect(address, ctypes.c_size_t(page), 0) == 0
    return np.ndarray(shape, dtype, memory, page + (room - size if at_end else 0))


def laid_out(rng: random.Random, values: Any) -> Any:
    """A copy between guard pages, perhaps transposed, reversed and with gaps."""
    order, steps = list(range(values.ndim)), [1] * values.ndim
    if rng.random() < 0.6:
        rng.shuffle(order)
        steps = [rng.choice([1, 1, 1, -1, 2, -3]) for _ in order]
    shape = [max((values.shape[at] - 1) * abs(by) + 1, 0) for at, by in zip(order, steps)]
    whole = guarded(tuple(shape), values.dtype, rng.random() < 0.7)
    view = whole[(*(slice(None, None, it) for it in steps), ...)].transpose(np.argsort(order))
    view[...] = values
    return view


def random_shape(rng: random.Random) -> tuple[int, ...]:
    while True:
        shape = tuple(rng.choice(LENGTHS) for _ in range(rng.choice([0, 1, 1, 2, 2, 2, 3, 3, 4])))
        if math.prod(filter(None, shape)) <= MAX_SIZE // 2:
            return shape


def random_arguments(rng: random.Random) -> dict[str, Any]:
    shape, has_specials = random_shape(rng), rng.random() < 0.3
    generator = np.random.default_rng(rng.getrandbits(32))

    def array(shape: tuple[int, ...]) -> Any:
        dtype = np.dtype(rng.choice("?bBhiIlLeffffdddd" + ("" if has_specials else "FD")))
        repeats = rng.random() < 0.1
        own = tuple(min(it, 1) if repeats and rng.random() < 0.5 else it for it in shape)
        values = np.array(generator.integers(-3 * (dtype.kind != "u"), 5, own), dtype)
        if dtype.kind == "c":
            values.imag = generator.integers(-1, 2, own)
        if dtype.kind == "f" and has_specials:
            for special in (np.nan, rng.choice([np.nan, np.inf, -np.inf])):
                values[generator.random(own) < rng.choice([0.001, 0.1, 0.6])] = special
        return np.broadcast_to(laid_out(rng, values), shape)

    other = tuple(rng.choice([it, it, 1]) for it in shape[rng.choice([0, 0, 1]) :])
    knots = np.sort(generator.choice(140, rng.choice([1, 2, 3, 8, 9, 64, 100]), replace=False)) - 4
    indices = generator.integers(-2, 2, rng.choice([(), (0,), (5,), (3, 1), (2, 35), (700,)]))
    return {
        "x": array(shape),
        "y": array(other),
        "t": laid_out(rng, knots.astype(rng.choice("dfl"))),
        "i": laid_out(rng, indices.astype(rng.choice("bil"))),
        "k": rng.choice([2, -1.0, np.float32(3)]),
        "n": rng.choice([0, 1, 2]),
    }


class Fields(dict[str, str]):
    """The fields of one template. A few of them do not fit the array."""

    def __init__(self, rng: random.Random, arrays: dict[str, Any]) -> None:
        self._rng, self._names = rng, list(arrays)
        name = rng.choice([*self._names, *self._names[-2:] * 2])
        self._shape, is_complex = arrays[name].shape, arrays[name].dtype.kind == "c"
        super().__init__(a=name, real=f"real({name})" if is_complex else name)

    def __missing__(self, field: str) -> str:
        self[field] = str(getattr(self, f"_{field}_field")(self._rng, len(self._shape)))
        return self[field]

    def _b_field(self, rng: random.Random, _: int) -> str:
        return rng.choice(self._names)

    def _axis_field(self, rng: random.Random, rank: int) -> int:
        return rng.randrange(-rank, rank) if rank and rng.random() < 0.97 else rank + 1

    def _along_one_field(self, rng: random.Random, rank: int) -> str:
        axis = rng.choice([None, *[self["axis"]] * 3])
        return f", axis={axis}, keepdims={rng.random() < 0.4}"

    def _along_field(self, rng: random.Random, rank: int) -> str:
        axes = tuple(rng.sample(range(rank), rng.randint(0, rank)))
        return rng.choice(["", f", axis={axes}", self["along_one"], self["along_one"]])

    def _key_field(self, rng: random.Random, rank: int) -> str:
        items = ["0", "-1", "2", ":", ":", "1:", ":-1", "1:-1", "::2", "::-1", "-9:5:3", "4:-9:-2"]
        key = [rng.choice(items) for _ in range(rng.randint(0, rank))]
        for extra in rng.sample(["None", "...", "None"], rng.randint(not key, 2)):
            key.insert(rng.randint(0, len(key)), extra)
        return ", ".join(key)

    def _order_field(self, rng: random.Random, rank: int) -> tuple[int, ...]:
        return tuple(rng.sample(range(rank), rank))

    def _shape_field(self, rng: random.Random, _: int) -> tuple[int, ...]:
        return rng.choice([(-1, 2), (3, -1), (1, -1, 1), self._shape[::-1], (-1, *self._shape[2:])])

    def _vector_field(self, rng: random.Random, rank: int) -> str:
        if rank and 0 < self._shape[-1] < 6 and rng.random() < 0.6:
            return str([rng.randint(-2, 2) for _ in range(self._shape[-1])])
        return f"{self['a']}[{'0, ' * (rank - 1)}::-1]"

    def _matrix_field(self, rng: random.Random, rank: int) -> str:
        if rank and 0 < self._shape[-1] < 6 and rng.random() < 0.6:
            return str([[rng.randint(-2, 2) for _ in range(3)] for _ in range(self._shape[-1])])
        return f"{self['a']}[{'0, ' * (rank - 2)}:5, :].T"

    def _indices_field(self, rng: random.Random, _: int) -> str:
        return rng.choice(["i", "i", "i * 2", "[1, 0, -1]"])

    def _mode_field(self, rng: random.Random, _: int) -> str:
        return repr(rng.choice(["raise", "wrap", "clip"]))


@dataclasses.dataclass
class Case:
    formula: str
    arguments: dict[str, Any]
    results: list[Any]
    error: Exception | None = None

    def __str__(self) -> str:
        def describe(it: Any) -> str:
            return f"{it.dtype}{it.shape} by {it.strides}" if np.ndim(it) else repr(it)

        return "\n".join(
            [self.formula, *(f"{k}: {describe(v)}" for k, v in self.arguments.items())]
        )

    def assert_matches(self, results: Any) -> None:
        results = results if isinstance(results, tuple) else (results,)
        for got, expected in zip(map(np.asarray, results), self.results, strict=True):
            assert (got.dtype, got.shape) == (expected.dtype, expected.shape), str(self)
            if got.dtype.kind not in "fc":
                np.testing.assert_array_equal(got, expected, str(self))
                continue
            # NumPy adds along an outer axis one element after another, and is itself this far off.
            dtypes = [got.dtype, *(self.arguments[it].dtype for it in "xy")]
            eps = max(float(np.finfo(np.result_type(it, np.float16)).eps) for it in dtypes)
            bound = min(eps * 200, 0.02) if "round" in self.formula else 0
            np.testing.assert_allclose(got, expected, bound, bound, err_msg=str(self))


def in_numpy(text: str, values: dict[str, Any]) -> Any:
    with np.errstate(all="ignore"), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return eval(text, dict(vars(np)), values)


def _stays_exact(value: Any) -> bool:
    """Whether the products of such elements add up exactly, in any order."""
    sizes = abs(value[np.isfinite(value)].astype(complex))
    digits = {2: 11, 4: 24}.get(value.real.itemsize, 53) if value.dtype.kind in "fc" else 24
    return bool(sizes.max(initial=0) ** 2 * max(value.size, 8) < 2**digits)


def random_case(seed: int) -> Case:
    rng = random.Random(seed)
    arguments = random_arguments(rng)
    for name in "xy":
        if not _stays_exact(arguments[name]) and arguments[name].dtype == np.float16:
            arguments[name] = arguments[name].astype(np.float32)
    arrays = {name: arguments[name] for name in "yx"}
    lines, results, count = [], {}, rng.randint(1, 5)
    while len(lines) < count:
        is_rounded = rng.random() < 0.25
        fields = Fields(rng, arrays)
        template = rng.choice(ROUNDED if is_rounded else EXACT)
        text = template.format_map(fields)
        if _is_out_of_scope(template, arrays[fields["a"]], arrays[fields["b"]]):
            continue
        name = f"{'round' if is_rounded else 'v'}{len(lines)}"
        try:
            value = np.asarray(in_numpy(text, arguments | arrays))
        except (ValueError, IndexError) as error:
            if rng.random() < 0.15:
                return Case("; ".join([*lines, text]), arguments, [], error)
            continue
        except TypeError:
            continue
        if value.size <= MAX_SIZE:
            lines.append(f"{name} = {text}")
            results[name] = value
            if not is_rounded and _stays_exact(value):
                arrays[name] = value
    returned = [it for it in results if rng.random() < 0.4 or it == name]
    # A formula with no function of whole arrays would give all its results one shape.
    formula = "; ".join([*lines, "unused = x[...]", ", ".join(returned)])
    return Case(formula, arguments, [results[it] for it in returned])


def _is_out_of_scope(template: str, a: Any, b: Any) -> bool:
    """Too large, or a call on which estrin and NumPy need not agree."""
    other = (*a.shape, a.shape[-1]) if a.ndim and "None] *" in template else ()
    other = b.shape if "{b}" in template else a.shape[::-1] if "+ {a}.T" in template else other
    lengths = itertools.zip_longest(a.shape[::-1], other[::-1], fillvalue=1)
    size = math.prod(other) if "None] *" in template else math.prod(map(max, lengths))
    # Whether an index is checked though the result is empty depends on NumPy's version.
    is_unchecked = a.size == 0 and ("{indices}" in template or "[n]" in template)
    is_scalar_product = a.ndim == 0 and template.startswith(("dot", "inner"))
    return size > 10 * MAX_SIZE or is_unchecked or is_scalar_product
