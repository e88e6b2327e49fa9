"""Random functions with views, writes, masks, branches, exceptions and escapes, against NumPy.

Every value is a small multiple of 1/8, so no operation rounds, and the results must be identical.
`ESTRIN_JIT_SEEDS=1000:5000` tries other seeds.
"""

import os
import random
import re
import types
import warnings
from collections.abc import Callable
from typing import Any

import estrin
import numpy as np
import pytest
from jit_support import assert_same, from_source

SEEDS = range(*map(int, os.environ.get("ESTRIN_JIT_SEEDS", "0:300").split(":")))

# Each `$name` is replaced by one of its choices. `$a` is any variable, and `$b` is the same one
# throughout a statement, as is the mask `$m`.
GRAMMAR = {
    name: [it.strip() for it in choices.replace("\n", ";").split(";") if it.strip()]
    for name, choices in {
        "number": "0; 1; 2; -1; 3; 0.5; -1.5; True; 200; k; np.float32(2); np.int8(3); 1j",
        "type": "float; np.float32; int; np.int8; np.uint8; np.int32; bool; complex",
        "axis": "0; -1; 1; None; (0, -1)",
        "order": "'C'; 'F'; 'K'",
        "key": """1:; :-1; ::2; ::-1; 0; -1; 99; ...; None; :, 0; :, 1:; ..., -1; :, None; 1:3, 1:
            ..., ::-1; 1:-1; 2:5; -2:; :, :1; k;
            :0; 0, 0; 2:, 1; ..., None; :; [0, 1]; 0, ...; None, :-1; ()""",
        "x": "$a; $a; $a; $number; ($elementwise); ($view)",
        "test": """$b > 0; $b <= $x; ($b > -1) & ($a < 2); $b != 1; $b[..., 0] > 0; $b > -999
            $b > 999; $b.astype(bool); $b""",
        "operator": "+; -; *; +; -; *; /; //; %; &; |; >>",
        "elementwise": """$a $operator $x; $x $operator $a; $a + $a; $a * 2; $a - 1; -$a; abs($a)
            $a.astype(int) ** $a.astype(int); $a.astype(int) ** k
            ~$a; $a ** 2; $test; np.where($test, $x, $x); np.maximum($a, $x); np.floor($a)
            np.clip($a, -1, $x); $a.astype($type); np.sign($a); $a.round(); $a.conj()
            np.select([$test, $a > 1], [$x, $x], $number); np.add($a, $x, dtype=$type)""",
        "view": """$a[$key]; $a[$key]; $a.T; $a.reshape(-1); $a.ravel(); $a.reshape(2, -1); $a.real
            $a.imag; np.asarray($a); np.asarray($a, $type); np.ascontiguousarray($a); $a.squeeze()
            np.broadcast_to($a, $a.shape); np.broadcast_arrays($a, $x)[0]; np.moveaxis($a, 0, -1)
            np.atleast_2d($a); np.expand_dims($a, 1); $a.astype($type, copy=False); np.flip($a)
            $a.ravel($order); $a.swapaxes(0, -1); np.asarray($a, order=$order); $a""",
        "new": """$a.copy(); $a.copy($order); np.array($a); np.copy($a); np.zeros_like($a)
            np.ones($a.shape, $type); np.full_like($a, $x); np.full($a.shape, $x); $a.flatten()
            np.stack([$b, $b + 1], $axis); np.concatenate([$b, $a], $axis); np.array([$b, $a])
            np.roll($a, k, $axis); np.diff($a); np.array([$b, $b > 0], $type); $a @ $a
            np.sort($a); np.roll($a, 1)
            $a @ np.eye(3)[::-1]; np.cumsum($a, -1); np.take($a, ($a > 0) * k); np.outer(u, $a[0])
            u[$a.astype(int)]; $a[($a > 0) * 1]; $a[($a > 0) * k, -1]
            np.searchsorted([-1, 0, 2], $a); np.interp($a, [0, 2], [1, 5])""",
        "reduction": """$a.sum($axis); np.max($a, $axis); $a.min(axis=$axis, keepdims=True)
            ($test).any($axis); np.all($test, axis=$axis); $a.argmax($axis); $a.mean($axis)
            np.count_nonzero($test, $axis); np.ptp($a); $b[$m].sum(); $b[$m].max(); $b[$m].size
            np.any([$test, $b > 1], axis=0); $a.sum(dtype=$type); np.nansum($a, $axis)""",
        "masked": """$b[$m]; $b[$m] $operator $x; $b[$m] + $a[$m]; $b[$m][$b[$m] > 1]; $b[$m, 0]
            np.extract($m, $b); $b[~$m] * 2; np.where($b[$m] > 0, $a[$m], 1); $b[$m].T""",
        "value": """$elementwise; $elementwise; $elementwise; $view; $view; $new
            $reduction; $masked""",
        "write": """$a[$key] = $x; $b[$key] = $b[$key] * 2; $a $operator= $x; $a += $a
            $a[$key] -= $x; $b[$m] = $number; $b[$m] = $masked; $b[$m] += 1; $b[$m, -1] = $x
            $b[~$m] = $a[~$m] - 1; np.add($a, $x, out=$a); np.negative($a, $a); $a.fill($number)
            np.subtract($b, $x, out=$b, where=$m); np.copyto($b, $x, where=$m); np.copyto($a, $x)
            np.place($b, $m, $masked); np.place($b, $m, $x); np.putmask($b, $m, $x); $a.sort()
            np.clip($a, 0, 2, out=$a); $a.flat[0] = 3; $a.__iadd__(1); $a[...] = $reduction
            $b[1:] = $b[:-1]; $b[:-1] += $b[1:]; $b.real = 1; np.add.at($a, 0, 1)""",
        "escape": """log.append($x); box.item = $a; log.append(box.item + 1); box.item += 1
            spoil($a); spoil(box.item); spoil(x); kept.append($a); kept[-1] += 1; log.append(kept)
            log.append((lambda: $a * 2)()); log.append(call(lambda: $a + 1)); helper($a)
            log.append(($a is $a, type($a), np.shape($a), $a.flags.c_contiguous, $a.dtype))
            log.extend(it + 1 for it in ($a, $a)); log.append(sum(it * 2 for it in ($b, $b)))
            log.append(np.shares_memory($a, $a)); $a.setflags(write=False)""",
        "statement": """$new_variable = $value; $new_variable = $value; $new_variable = $value
            $new_variable = $a * 1; $a = $value; $write; $write; $write; $escape
            if np.any($test): $write; if $a.max() > 2: $escape; for _ in range(2): $write
            $new_variable, _, _ = $a.T; if np.all($test): raise KeyError($a)""",
    }.items()
}

# It has no source, so it is foreign code.
spoil = eval("lambda a: a.fill(1)")
call = eval("lambda f: (lambda result: (type(result), result))(f())")


def helper(a: Any) -> None:
    a[..., 0] = a[..., -1] + 1


def draw_arguments(seed: int, length: int) -> list[Any]:
    draw, choose = np.random.default_rng(seed), random.Random(seed).choice
    shape = choose([(3 * length,), (length, 3), (length, 3), (length // 4, 4, 3), (3, length)])

    def array(shape: tuple[int, ...]) -> Any:
        dtype = choose("ddddfflibB?D")
        values = draw.integers(-4, 5, (2, *shape)) / (2 if dtype in "dfD" else 1)
        values = (abs(values) if dtype == "B" else values).astype(dtype)
        layouts = [values[0]] * 5 + [values[0, ::-1], np.asfortranarray(values[0])]
        return choose(
            [*layouts, np.asfortranarray(values)[0], np.broadcast_to(values[0, 0], shape)]
        )

    x = array(shape)
    y = choose([array(shape), array(shape), array(shape), x, x[::-1]])
    return [x, y, array(shape[-1:]), choose([1, 2, -1])]


def outcome(function: Callable[..., Any], seed: int, length: int) -> tuple[Any, ...]:
    arguments, log, box = draw_arguments(seed, length), [], types.SimpleNamespace()
    box.item = arguments[1]
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        return function(*arguments, log, box), arguments, log, box.item


def function_of(lines: list[str], results: list[str]) -> tuple[Callable[..., Any], str]:
    body = ["kept = [y]", *lines, f"return [{', '.join(results)}]"]
    source = "def f(x, y, u, k, log, box):\n" + "".join(f"    {it}\n" for it in body)
    return from_source(source, spoil=spoil, call=call, helper=helper), source


def is_exact(thing: Any) -> bool:
    if isinstance(thing, tuple | list):
        return all(map(is_exact, thing))
    if not isinstance(thing, np.ndarray | np.generic):
        return True
    if thing.size > 50_000 or thing.dtype.kind not in "biufc" or thing.dtype == np.float16:
        return False
    eighths = np.asarray(thing, complex) * 8
    return bool((abs(eighths) <= 2048).all() and (eighths == eighths.round()).all())


def draw_statement(draw: random.Random, variables: list[str]) -> str:
    def variable() -> str:
        """The latest are the likeliest to be lazy."""
        return draw.choice(variables[-3:] if draw.random() < 0.6 else variables)

    fixed = {"b": variable(), "new_variable": f"v{len(variables)}"}

    def expand(text: str) -> str:
        return re.sub(r"\$(\w+)", lambda it: replacement(it[1]), text)

    def replacement(name: str) -> str:
        if name == "a":
            return variable()
        return fixed[name] if name in fixed else expand(draw.choice(GRAMMAR[name]))

    fixed["m"] = f"({expand('$test')})"
    return expand("$statement")


def draw_function(seed: int, length: int) -> tuple[Callable[..., Any], str]:
    """NumPy tries each statement. Some of those that raise are kept, in a `try`."""
    draw = random.Random(seed)
    lines, variables = ["p = x * 1", "q = y + 0"], ["u", "x", "y", "p", "q"]
    for _ in range(draw.randrange(4, 30)):
        line = draw_statement(draw, variables)
        new = [it for it in [f"v{len(variables)}"] if line.startswith(it)]
        try:
            trial = outcome(function_of([*lines, line], variables + new)[0], seed, length)
        except MemoryError:
            continue
        except Exception:
            if draw.random() < 0.3:
                handler = "except Exception as error: log.append(type(error))"
                lines += ["try:", f"    {line}", handler]
            continue
        with np.errstate(all="ignore"):
            if is_exact(trial):
                lines.append(line)
                variables += new
    return function_of(lines, [it for it in variables if draw.random() < 0.6])


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_function_agrees_with_numpy(seed: int) -> None:
    # With `reproducible`, arrays of any size are recorded.
    is_small = seed % 4 != 0
    length = 32 if is_small else 1024
    function, source = draw_function(seed, length)
    print(source)
    ours = estrin.jit(function, reproducible=is_small)
    assert_same(outcome(ours, seed, length), outcome(function, seed, length), is_exact=True)
