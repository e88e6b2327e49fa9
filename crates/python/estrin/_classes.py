"""The sets of classes by which `jit` tells its operands apart. The native half reads them once."""

import functools
import types

import numpy as np

from ._native import Lazy

_NAMES = "b1 i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8 c8 c16".split()
DTYPES = frozenset(map(np.dtype, _NAMES))
_DTYPE_CLASSES = frozenset(map(type, DTYPES))
# `np.longlong` is missing where it equals `np.int64`: a kernel's result would lose that class.
SCALAR_TYPES = frozenset(np.dtype(it).type for it in _NAMES)
SIGNED = frozenset(it for it in SCALAR_TYPES if issubclass(it, np.signedinteger))
NUMBERS = SCALAR_TYPES | {bool, int, float, complex}
SCALARS = NUMBERS | {str, bytes, type(None), type(...), range}

_DICT_VIEWS: tuple[type, ...] = (type({0: 0}.keys()), type({0: 0}.values()), type({0: 0}.items()))
CONTAINERS = frozenset({tuple, list, dict, set, frozenset, *_DICT_VIEWS})
PLAIN = SCALARS | CONTAINERS

_ITERABLES: list[tuple[()] | list[int] | dict[int, int]] = [(), [], {}]
ITERATORS = frozenset(
    {types.GeneratorType, zip, enumerate, map, type(iter({0}))}
    | {type(iter(it)) for it in (*_ITERABLES, {0: 0}.values(), {0: 0}.items())}
    | {type(reversed(it)) for it in (*_ITERABLES, {0: 0}.values(), {0: 0}.items())}
)
METHODS = frozenset({types.MethodType, types.BuiltinMethodType, types.MethodWrapperType})
# A lazy array may be found in one of these, in a subclass of `tuple`, or in an owned instance.
HOLDERS = CONTAINERS | ITERATORS | METHODS
HOLDERS |= {Lazy, slice, super, functools.partial, types.FunctionType}

# An operator on these is NumPy's or Python's own.
OPERANDS = NUMBERS | {np.ndarray, Lazy, list, tuple}
# `[1, 2] * n` repeats a list, and a Python complex number takes an `np.float64` itself.
ACT_ON_SCALARS = frozenset({list, tuple, complex})
# Their attributes are had without any code of the user's.
TRANSPARENT = PLAIN | _DTYPE_CLASSES | {np.ndarray, np.ufunc}
TRANSPARENT |= {types.ModuleType, type, types.FunctionType}
# As an attribute of a class, one of these gives a method.
BIND_PLAINLY = frozenset(
    {types.FunctionType, types.MethodDescriptorType, types.WrapperDescriptorType, staticmethod}
    | {classmethod, types.ClassMethodDescriptorType}
)
# Of a key that makes a view. NumPy asks for the `__index__` of a lazy bound of a slice.
BASIC_ENTRIES = frozenset({int, slice, type(None), type(...)})

NO_VALUE = vars(np)["_NoValue"]
# One of these means the same in every call of NumPy's that it is given to.
OPTIONS = _DTYPE_CLASSES | {bool, str, type, type(None), type(...), type(NO_VALUE)}

# Of NumPy's functions that let their arguments take over.
DISPATCHER = type(np.sum)
MEMOIZED = type(functools.cache(len))

# These run no code of a class, or of its metaclass.
get_plainly, set_plainly = object.__getattribute__, object.__setattr__
CLASS_ATTRIBUTE = vars(object)["__class__"]
namespace_of = vars(type)["__dict__"].__get__
