"""What a function that is being differentiated finds outside itself.

The tracer runs a copy of the function, whose globals, closure values and defaults pass through
`Scope.see`. That serves two ends.

- No gradient is stale. Each name that is read gets a guard, and an array that is found under one is
  an operand of the kernel, as an argument is. Anything that no guard can cover, such as an object,
  a list, `print` or a random number, makes the trace hold for this one call.
- `np.asarray`, `np.array`, `math.exp` and `float` would ask a stand-in for its real value. The copy
  has its own, which keep it traced. Nothing in NumPy is patched.
"""

import builtins
import dis
import enum
import functools
import itertools
import operator
import sys
import types
from collections.abc import Callable
from typing import Any

import numpy as np

from . import _frozen, _identity_tests, _tree
from . import _grad_indexing as indexing
from ._function import Function, is_same
from ._grad_functions import CREATING, HANDLERS, created
from ._grad_stand_in import apply, as_python, pure_name
from ._grad_trace import ArrayTrace, is_plain_array
from ._inspection import codes, instructions, is_empty, names_in, top_package
from ._jit import Jit
from ._kernel import Kernel
from ._stand_in import is_stand_in, wrap
from ._trace import is_number

_IMMUTABLE = (type(None), type(...), str, bytes, range, frozenset, enum.Enum, np.dtype)
_EFFECTS = {dis.opmap[it] for it in ("IMPORT_NAME", "STORE_ATTR", "DELETE_ATTR")}
_GLOBAL_WRITES = {dis.opmap[it] for it in ("STORE_GLOBAL", "DELETE_GLOBAL")}
_CELL_WRITES = ("STORE_DEREF", "DELETE_DEREF")
_LIBRARIES = frozenset({"numpy", "scipy", __package__, *sys.stdlib_module_names})

_MISSING = object()


class Pure:
    """The base of our own callables, which take what they wrap through `Scope.see` when called."""


class Scope:
    def __init__(self, trace: ArrayTrace) -> None:
        self._trace = trace
        # By `id`, with the function itself to keep that from being reused.
        self._copies: dict[int, tuple[Any, Any]] = {}
        # By `id`: the first slot that holds the array, and its stand-in.
        self._arrays: dict[int, tuple[int, Any]] = {}
        self._watched: dict[tuple[int, str], tuple[Any, Any]] = {}

    def read(self, names: dict[str, Any], name: str, is_library: bool, has_casts: bool) -> Any:
        """A global, or an attribute of a module. It is `_MISSING` if there is none."""
        found, key = names.get(name, _MISSING), (id(names), name)
        if not self._trace.regions:
            return found
        if is_library:
            seen = self.see(found, is_library=True) if found is not _MISSING else found
        elif key in self._watched and self._watched[key][0] is found:
            seen = self._watched[key][1]
        else:
            seen = self._watch(functools.partial(names.get, name, _MISSING))
            self._watched[key] = found, seen
        return _with_casts(seen) if has_casts else seen

    def _watch(self, read: Callable[[], Any]) -> Any:
        """What `read` gives, which each later call reads again."""
        steps, found = self._trace.steps, read()
        if self._is_operand(found):
            return self._array(steps.compute(read, (), found))
        steps.guard(lambda: is_same(read(), found))
        return found if found is _MISSING else self.see(found)

    def _is_operand(self, thing: Any) -> bool:
        """A function that must run in each call anyway gets real arrays, but for those it has."""
        is_wanted = self._trace.is_repeatable or id(thing) in self._arrays
        return is_wanted and is_plain_array(thing) and thing.ndim > 0

    def _array(self, slot: int) -> Any:
        trace = self._trace
        key = id(trace.steps.slots[slot])
        if key in self._arrays:
            trace.steps.guard(operator.is_, slot, self._arrays[key][0])
        else:
            value = trace.varying_input(slot)
            self._arrays[key] = (
                slot,
                indexing.with_part(trace, wrap(trace, value), indexing.outside, value),
            )
        return self._arrays[key][1]

    def _keep(self, thing: Any, seen: Any) -> Any:
        self._copies[id(thing)] = thing, seen
        return seen

    def see(self, thing: Any, is_library: bool = False) -> Any:
        """What the function is given for `thing`. A library's own values are taken on trust."""
        if is_stand_in(thing) or is_number(thing) or isinstance(thing, (*_IMMUTABLE, Pure)):
            return thing
        kind, name = type(thing), pure_name(thing)
        if kind is types.FunctionType and is_library and _package(thing) in ("numpy", "scipy"):
            return self._copy(thing, is_library=True)
        if name is not None:
            return self._pure(thing, name)
        if kind is types.ModuleType:
            return _Module(self, thing, has_casts=False)
        if is_library or kind in (_Module, _Function, _Cast) or thing is _frozen.Type:
            return thing
        if kind is types.FunctionType and _package(thing) not in _LIBRARIES:
            return self._copy(thing, is_library=False)
        if issubclass(kind, tuple) and (kind is tuple or hasattr(kind, "_make")):
            return getattr(kind, "_make", kind)(map(self.see, thing))
        if self._is_operand(thing):
            return self._array(self._trace.steps.constant(thing))
        return self._see_callable(thing)

    def _see_callable(self, thing: Any) -> Any:
        kind = type(thing)
        if kind is Jit:
            return self.see(thing.__wrapped__)
        if kind is functools.partial:
            self._trace.steps.guard(
                functools.partial(_has_keys, thing.keywords, set(thing.keywords))
            )
            keywords = {it: self.read(thing.keywords, it, False, False) for it in thing.keywords}
            return functools.partial(self.see(thing.func), *self.see(thing.args), **keywords)
        # A kernel reads its own globals once, by its contract.
        if kind is Kernel and not (isinstance(thing._source, Function) and thing._source.is_method):
            return thing
        if kind is types.FunctionType and _package(thing) == __package__:
            return thing
        self._trace.is_repeatable = False
        if kind is types.MethodType:
            return types.MethodType(self.see(thing.__func__), thing.__self__)
        return thing

    def see_function(self, function: Any, is_library: bool = False) -> Any:
        """As `see`, for what is only to be called. An object's `__call__` is then copied too."""
        call = type(function).__call__
        if type(call) is types.FunctionType and not isinstance(function, Pure):
            function = types.MethodType(call, function)
        return self.see(function, is_library)

    def _pure(self, thing: Any, name: str) -> Any:
        if thing is type:
            return _frozen.Type
        is_numeric = name.partition(".")[0] in ("numpy", "scipy", "math") or name in HANDLERS
        if is_numeric and not isinstance(thing, type | np.ufunc):
            return _Function(self._trace, thing, name)
        return thing

    def _copy(self, function: Any, is_library: bool) -> Any:
        if type(names := function.__globals__) is not dict:
            # It was defined within a copy. Unless that is of this trace, no guard covers its reads.
            self._trace.is_repeatable &= type(names) is not _Globals or names.scope is self
            return function
        if id(function) in self._copies:
            return self._copies[id(function)][1]
        trace, code = self._trace, function.__code__
        opcodes = {it for inner in codes(code) for it in inner.co_code[::2]}
        written = set(code.co_freevars) if dis.opmap["STORE_DEREF"] in opcodes else set()
        written = written and written & names_in(function, *_CELL_WRITES)
        has_casts = not is_library and not _tests_identity(function, opcodes)
        if opcodes.isdisjoint(_GLOBAL_WRITES):
            names = _Globals(self, names, is_library, has_casts)
        if not is_library:
            for message in filter(None, map(_identity_tests.truth_test, codes(code))):
                trace.refuse(message)
            has_effects = written or names is function.__globals__ or opcodes & _EFFECTS
            trace.is_repeatable &= not has_effects and vars(function).keys() <= {"__wrapped__"}
            trace.steps.guard(lambda: function.__code__ is code)
        originals = dict(zip(code.co_freevars, function.__closure__ or ()))
        own = [it for it, cell in originals.items() if it not in written and not is_empty(cell)]
        trace.is_repeatable &= is_library or len(own) == len(originals)
        cells = originals | {it: types.CellType() for it in own}
        copy = self._keep(
            function, types.FunctionType(code, names, None, None, tuple(cells.values()))
        )
        copy.__dict__ = function.__dict__
        if is_library:
            copy.__defaults__, copy.__kwdefaults__ = function.__defaults__, function.__kwdefaults__
        else:
            self._copy_defaults(function, copy)
        # Functions come first, since one of them may turn out to write the other cells.
        for name in sorted(own, key=lambda it: not callable(originals[it].cell_contents)):
            read = functools.partial(getattr, originals[name], "cell_contents")
            seen = self.see(read(), is_library=True) if is_library else self._watch(read)
            cells[name].cell_contents = _with_casts(seen) if has_casts else seen
        shared = {
            it: originals[it]
            for it in own
            if cells[it].cell_contents is originals[it].cell_contents
        }
        if trace.is_repeatable or not shared:
            return copy
        # Such a cell must stay the function's own, to show what is written to it during the call.
        final = types.FunctionType(
            code, names, None, copy.__defaults__, tuple((cells | shared).values())
        )
        final.__kwdefaults__, final.__dict__ = copy.__kwdefaults__, function.__dict__
        return self._keep(function, final)

    def _copy_defaults(self, function: Any, copy: Any) -> None:
        if function.__defaults__:
            copy.__defaults__ = self._watch(functools.partial(getattr, function, "__defaults__"))
        if defaults := function.__kwdefaults__:
            self._trace.steps.guard(lambda: function.__kwdefaults__ is defaults)
            copy.__kwdefaults__ = {it: self.read(defaults, it, False, False) for it in defaults}


def _package(function: Any) -> str:
    """By its globals, since `functools.wraps` changes `__module__`."""
    return top_package(function.__globals__.get("__name__"))


def _has_keys(mapping: dict[str, Any], keys: set[str]) -> bool:
    return mapping.keys() == keys


def _tests_identity(function: Any, opcodes: set[int]) -> bool:
    """Whether an `is` could tell a `_Cast` from its class, as `type(x) is float` would."""
    if dis.opmap["IS_OP"] not in opcodes:
        return False
    pairs = itertools.pairwise(instructions(function))
    return any(test.opname == "IS_OP" and load.opname != "LOAD_CONST" for load, test in pairs)


class _Globals(dict[str, Any]):
    def __init__(
        self, scope: Scope, live: dict[str, Any], is_library: bool, has_casts: bool
    ) -> None:
        self._read = functools.partial(scope.read, is_library=is_library, has_casts=has_casts)
        self._live, self.scope = live, scope
        # The interpreter looks for these in the dict itself.
        own = ("__name__", "__package__", "__builtins__", "__spec__", "__loader__")
        super().__init__({it: live[it] for it in own if it in live})

    def __missing__(self, name: str) -> Any:
        found = self._read(self._live, name)
        if found is _MISSING and name in vars(builtins):
            found = self._read(vars(builtins), name)
        if found is _MISSING:
            raise KeyError(name)
        return found


class _Module(types.ModuleType):
    def __init__(self, scope: Scope, module: types.ModuleType, has_casts: bool) -> None:
        self.__dict__["__wrapped__"] = scope, module, has_casts

    def __getattribute__(self, name: str) -> Any:
        if name in ("__class__", "__dict__"):
            return object.__getattribute__(self, name)
        scope, module, has_casts = self.__dict__["__wrapped__"]
        # This loads what the module loads lazily, and raises its own error.
        found, trace = getattr(module, name), scope._trace
        if name not in vars(module):
            trace.is_repeatable = False
            return found
        is_trusted = module.__name__.partition(".")[0] in ("numpy", "scipy", "math")
        if not is_trusted or not trace.regions:
            return scope.read(vars(module), name, False, has_casts)
        is_private = "._" in module.__name__
        seen = scope.see(found, is_library=is_private and pure_name(found) is None)
        return _with_casts(seen) if has_casts else seen

    def __setattr__(self, name: str, new: Any) -> None:
        setattr(self.__dict__["__wrapped__"][1], name, new)


class _Function:
    """In place of a function of NumPy's, of SciPy's or of `math`."""

    def __init__(self, trace: ArrayTrace, function: Callable[..., Any], name: str) -> None:
        self._trace, self.__wrapped__, self._name = trace, function, name

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        trace, function = self._trace, self.__wrapped__
        arguments = tuple(map(_unwrapped, arguments))
        keywords = {key: _unwrapped(it) for key, it in keywords.items()}
        if not trace.regions:
            return function(*arguments, **keywords)
        if self._name in CREATING and not self._name.endswith("_like"):
            arguments = (*(_with_real_integers(it) for it in arguments[:1]), *arguments[1:])
        if any(map(is_stand_in, _tree.flatten((arguments, keywords))[0])):
            return apply(trace, function, arguments, keywords)
        result = function(*arguments, **keywords)
        return created(trace, result) if self._name in CREATING else result

    def __getattr__(self, name: str) -> Any:
        return getattr(self.__wrapped__, name)

    def __eq__(self, other: object) -> bool:
        return self.__wrapped__ is _unwrapped(other)

    def __hash__(self) -> int:
        return hash(self.__wrapped__)


def _with_real_integers(shape: Any) -> Any:
    if type(shape) in (tuple, list):
        return tuple(map(_with_real_integers, shape))
    return shape.__index__() if is_stand_in(shape) and not np.ndim(shape) else shape


class _Cast(type):
    """A class in place of `float` or `np.float64`, which is that as a dtype and in a test."""

    real: Any

    def __call__(cls, *arguments: Any) -> Any:
        if len(arguments) != 1 or not is_stand_in(given := arguments[0]):
            return cls.real(*arguments)
        if cls.real is not float:
            return apply(given._trace, np.asarray, (given, cls.real), {})[()]
        # This raises what `float` would.
        float(
            np.ones(np.shape(given), given._value.dtype) if np.ndim(given) else given._value.sample
        )
        return as_python(apply(given._trace, np.asarray, (given, float), {}))

    def __instancecheck__(cls, instance: Any) -> bool:
        return isinstance(instance, cls.real)

    def __subclasscheck__(cls, subclass: type) -> bool:
        return issubclass(_unwrapped(subclass), cls.real)

    def __eq__(cls, other: object) -> bool:
        return bool(cls.real == _unwrapped(other))

    def __hash__(cls) -> int:
        return hash(cls.real)

    def __getattr__(cls, name: str) -> Any:
        return getattr(cls.real, name)


_CASTS = {
    id(it): _Cast(it.__name__, (), {"real": it, "dtype": np.dtype(it)})
    for it in (float, np.float32, np.float64)
}


def _with_casts(seen: Any) -> Any:
    if type(seen) is _Module:
        scope, module, _ = seen.__dict__["__wrapped__"]
        return _Module(scope, module, has_casts=True)
    return _CASTS.get(id(seen), seen)


def _unwrapped(thing: Any) -> Any:
    kind = type(thing)
    return thing.real if kind is _Cast else thing.__wrapped__ if kind is _Function else thing
