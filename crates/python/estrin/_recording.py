"""A function as the list of the calls that it makes on its arguments, for pickles.

Unlike a trace, a recording knows nothing of types, nor of what is an array and what a number. To
replay it is to make the same calls, so it behaves as the function did on any operands. It holds
only names and constants, which every Python reads. A function that asks a question of an argument,
such as its type, cannot be recorded.

A *block* is `(first, count, calls, result)`. Its `count` arguments are the values from number
`first` on. A call is `(number, name, arguments, keywords)`, and makes the value `number`. In
arguments and results, `slice(n)` stands for value `n`.
"""

import importlib
import itertools
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

import numpy as np

from . import _functions, _loops, _tree, _ufuncs
from ._errors import TraceError
from ._frozen import reduce
from ._stand_in import METHODS, Traced, asks_class, operator_methods, strong
from ._trace import as_operand, is_number, opened

Block = tuple[int, int, list[tuple[int, str, Any, Any]], Any]


class Recording:
    def __init__(self) -> None:
        self.refusal: Exception | None = None
        # Something was left out, such as the class of a named tuple.
        self.is_approximate = False
        self._count = 0
        self._calls: list[tuple[int, str, Any, Any]] = []

    def refuse(self, message: str) -> NoReturn:
        error = TraceError(message)
        self.refusal = self.refusal or error
        raise error

    def block(self, function: Callable[[list[Any]], Any], count: int) -> Block:
        outer, self._calls, first = self._calls, [], self._count
        try:
            result = self._encode(function([self._new() for _ in range(count)]))
            return first, count, self._calls, result
        finally:
            self._calls = outer

    def call(self, name: str, *arguments: Any, **keywords: Any) -> "Recorder":
        return self._add(name, *self._encode((arguments, keywords)))

    def loop(self, condition: Any, body: Any, state: list[Any]) -> list[Any]:
        blocks = {
            "condition": self.block(condition, len(state)),
            "body": self.block(body, len(state)),
        }
        return self._unpack(self._add("loop", self._encode(state), blocks), len(state))

    def call_kernel(self, kernel: Any, values: Sequence[Any]) -> Any:
        """A formula's kernel, which is stored with the recording."""
        result = self._add("kernel", self._encode(tuple(values)), {"kernel": kernel})
        return result if kernel.nout == 1 else tuple(self._unpack(result, kernel.nout))

    def call_function(self, function: Callable[[Any], Any], values: Sequence[Any]) -> Any:
        """A function's kernel, which works on copies and gives NumPy's types."""
        leaves, form = _tree.flatten(values)
        copies = [self.call("copy.copy", it) if type(it) is Recorder else it for it in leaves]
        leaves, form = _tree.flatten(function(_tree.rebuild(form, copies)))
        return _tree.rebuild(form, [self.call("strong", it) for it in leaves])

    def _unpack(self, results: "Recorder", count: int) -> list[Any]:
        return [self.call("operator.getitem", results, index) for index in range(count)]

    def _new(self) -> "Recorder":
        self._count += 1
        return Recorder(self, self._count - 1)

    def _add(self, name: str, arguments: Any, keywords: Any) -> "Recorder":
        self._calls.append((self._count, name, arguments, keywords))
        return self._new()

    def _encode(self, item: Any) -> Any:
        if issubclass(type(item), Recorder):
            if item._recording is not self:
                self.refuse("a traced value is used outside its function: pass it as an argument")
            return slice(item._number)
        if type(item) is dict:
            return {key: self._encode(it) for key, it in item.items()}
        if isinstance(item, tuple | list):
            self.is_approximate |= type(item) not in (tuple, list)
            return (list if type(item) is list else tuple)(map(self._encode, item))
        if isinstance(item, np.poly1d):
            return np.asarray(item)
        item = as_operand(item)
        if not is_portable(item):
            self.refuse(f"a kernel computes with numbers, not with {item!r}")
        return item


def is_portable(item: Any) -> bool:
    """Whether its pickle needs no module but NumPy."""
    if type(item) in (tuple, list):
        return all(map(is_portable, item))
    if isinstance(item, type):
        return item.__module__ in ("numpy", "builtins")
    is_array = type(item) is np.ndarray and item.dtype.kind in "biufc"
    return (
        is_array
        or is_number(item)
        or item is None
        or type(item) is str
        or isinstance(item, np.dtype)
    )


class Recorder(Traced):
    __slots__ = ("_number", "_recording")

    _number: int
    _recording: Recording

    def __init__(self, recording: Recording, number: int) -> None:
        object.__setattr__(self, "_recording", recording)
        object.__setattr__(self, "_number", number)

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **keywords: Any) -> Any:
        recording, name = self._recording, ufunc.__name__
        home = _ufuncs.module_of(ufunc) or recording.refuse(_ufuncs.lacking(name))
        if method == "reduce" and type(inputs[0]) in (tuple, list):
            return recording.call("reduce", f"{home}.{name}", inputs[0])
        if method != "__call__" or "out" in keywords:
            self._refuse()
        result = recording.call(f"{home}.{name}", *inputs, **keywords)
        return result if ufunc.nout == 1 else tuple(recording._unpack(result, ufunc.nout))

    def __array_function__(self, function: Any, _: Any, arguments: Any, keywords: Any) -> Any:
        if function not in _functions.FUNCTIONS:
            self._recording.refuse(_ufuncs.lacking(function.__name__))
        return self._recording.call(f"numpy.{function.__name__}", *arguments, **keywords)

    def __getattr__(self, name: str) -> Any:
        if name in ("real", "imag"):
            return self._recording.call("builtins.getattr", self, name)
        if name in METHODS:
            return lambda *given, **named: self._recording.call(f".{name}", self, *given, **named)
        if name.startswith("__"):
            raise AttributeError(name)
        self._refuse()

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return self._refuse() if asks_class() else Recorder

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        self._recording.refuse("what this function does depends on the kinds of its arguments")

    __setattr__ = __bool__ = __float__ = __int__ = __complex__ = __index__ = __hash__ = _refuse
    __array__ = __len__ = __iter__ = __getitem__ = __setitem__ = __format__ = _real_class = _refuse


for _name, _method in operator_methods(
    lambda name, self, *operands: self._recording.call(f"operator.__{name}__", *operands),
    lambda name, self, other: self._recording.call(f"operator.__i{name}__", self, other),
).items():
    setattr(Recorder, _name, _method)


def record(name: str, function: Callable[[list[Any]], Any], count: int) -> tuple[Block, bool]:
    """Also gives whether the recording is all that the function does."""
    recording = Recording()
    with opened(recording, name):
        return recording.block(function, count), not recording.is_approximate


def replay(block: Block, arguments: Sequence[Any], values: dict[int, Any] | None = None) -> Any:
    first, _, calls, result = block
    known = {} if values is None else values
    known.update(zip(itertools.count(first), arguments))

    def decode(item: Any) -> Any:
        leaves, form = _tree.flatten(item)
        return _tree.rebuild(form, [known[it.stop] if type(it) is slice else it for it in leaves])

    def run(inner: Block) -> Callable[[Any], Any]:
        return lambda state: replay(inner, state, known)

    for number, name, encoded, keywords in calls:
        given = decode(encoded)
        if name == "loop":
            known[number] = _loops.while_loop(
                run(keywords["condition"]), run(keywords["body"]), given
            )
        elif name == "kernel":
            known[number] = keywords["kernel"](*given)
        elif name == "strong":
            known[number] = strong(*given)
        elif name == "reduce":
            known[number] = reduce(_function(given[0]), given[1])
        elif name.startswith("."):
            known[number] = getattr(given[0], name[1:])(*given[1:], **decode(keywords))
        else:
            known[number] = _function(name)(*given, **decode(keywords))
    return decode(result)


def _function(name: str) -> Any:
    module, _, attribute = name.rpartition(".")
    return getattr(importlib.import_module(module), attribute)
