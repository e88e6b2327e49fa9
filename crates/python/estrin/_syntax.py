"""A function's syntax tree from its source, and a changed tree compiled to stand in its place."""

import __future__

import ast
import bisect
import copy
import dis
import functools
import inspect
import linecache
import tokenize
import types
import warnings
from collections.abc import Iterator, Mapping
from typing import Any

Definition = ast.FunctionDef | ast.Lambda

# The name of each operator's special method.
OPERATORS: dict[type[ast.AST], str] = {
    ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "truediv", ast.FloorDiv: "floordiv",
    ast.Mod: "mod", ast.Pow: "pow", ast.BitAnd: "and", ast.BitOr: "or", ast.BitXor: "xor",
    ast.LShift: "lshift", ast.RShift: "rshift", ast.MatMult: "matmul",
    ast.Lt: "lt", ast.LtE: "le", ast.Gt: "gt", ast.GtE: "ge", ast.Eq: "eq", ast.NotEq: "ne",
    ast.UAdd: "pos", ast.USub: "neg", ast.Invert: "invert",
}  # fmt: skip

_FUTURE_FLAGS = __future__.annotations.compiler_flag


def definition(code: types.CodeType, module: dict[str, Any]) -> Definition | None:
    """The tree of the function whose globals are `module`, which the caller may change.

    Gives `None` unless it compiles to this very `code`: the file may have been edited since.
    """
    lines = linecache.getlines(code.co_filename, module)
    try:
        found = list(_lambdas(code, lines) if code.co_name == "<lambda>" else _def(code, lines))
        return next(
            (it for it in found if _outline(compile_like(code, it)) == _outline(code)), None
        )
    except (SyntaxError, ValueError, IndexError, RecursionError, tokenize.TokenError):
        return None


def compile_like(
    code: types.CodeType, tree: Definition, constants: Mapping[str, Any] | None = None
) -> types.CodeType:
    """`tree`, with the file, the lines and the free variables of `code`.

    A string in the tree that is a key of `constants` stands for its value. That lets the new code
    reach a helper with no name added to anyone's globals.
    """
    free = [it for it in code.co_freevars if it != "__class__"]
    scaffold = f"def outer({', '.join(free)}):\n"
    # Within a class, private names are mangled and `super()` works.
    owner = next(
        (it for it in reversed(_classes(code))), "_" if "__class__" in code.co_freevars else None
    )
    scaffold += f" class {owner}:\n  pass" if owner else " pass"
    module: Any = ast.parse(scaffold)
    outer = module.body[0]
    inner = outer.body[0] if owner else outer
    inner.body = [ast.Expr(tree) if isinstance(tree, ast.Lambda) else tree]
    # The function's own name, and its class's, are globals unless it closes over them.
    names = {owner or getattr(tree, "name", "")} - {"", *free}
    outer.body[:0] = [ast.Global(sorted(names))] if names else []
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        compiled = compile(
            ast.fix_missing_locations(module),
            code.co_filename,
            "exec",
            code.co_flags & _FUTURE_FLAGS,
            True,
        )
    for _ in range(3 if owner else 2):
        compiled = [it for it in compiled.co_consts if isinstance(it, types.CodeType)][-1]
    return _finished(compiled, compiled.co_qualname, code.co_qualname, constants or {})


def _classes(code: types.CodeType) -> list[str]:
    parts = code.co_qualname.split(".")
    return [it for it, after in zip(parts, parts[1:]) if it.isidentifier() and after != "<locals>"]


def _finished(
    code: types.CodeType, old: str, new: str, constants: Mapping[str, Any]
) -> types.CodeType:
    def replaced(item: Any) -> Any:
        if isinstance(item, types.CodeType):
            return _finished(item, old, new, constants)
        return constants.get(item, item) if type(item) is str else item

    name = new + code.co_qualname.removeprefix(old)
    return code.replace(co_consts=tuple(map(replaced, code.co_consts)), co_qualname=name)


def _def(code: types.CodeType, lines: list[str]) -> Iterator[Definition]:
    block = "".join(inspect.getblock(lines[code.co_firstlineno - 1 :]))
    is_indented = block[:1].isspace()
    module: Any = _parse(f"if 1:\n{block}" if is_indented else block)
    tree = module.body[0].body[0] if is_indented else module.body[0]
    if isinstance(tree, ast.FunctionDef):
        yield _bare(ast.increment_lineno(tree, code.co_firstlineno - 1 - is_indented))


def _lambdas(code: types.CodeType, lines: list[str]) -> Iterator[Definition]:
    return (
        _bare(copy.deepcopy(it))
        for it in _all_lambdas("".join(lines))
        if it.lineno == code.co_firstlineno
    )


@functools.lru_cache(maxsize=16)
def _all_lambdas(text: str) -> list[ast.Lambda]:
    return [it for it in ast.walk(_parse(text)) if isinstance(it, ast.Lambda)]


def _parse(text: str) -> ast.Module:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return ast.parse(text)


def _bare(tree: Definition) -> Definition:
    """Without what was evaluated when the function was defined."""
    arguments = tree.args
    arguments.defaults, arguments.kw_defaults = [], [None] * len(arguments.kwonlyargs)
    for argument in ast.walk(arguments):
        if isinstance(argument, ast.arg):
            argument.annotation = None
    if isinstance(tree, ast.FunctionDef):
        tree.decorator_list, tree.returns = [], None
    return tree


def _outline(code: types.CodeType) -> list[Any]:
    """What the code does. How a method is called depends on the imports of the whole module."""
    outline: list[Any] = [code.co_name, code.co_varnames, code.co_argcount, code.co_kwonlyargcount]
    instructions = [
        it
        for it in dis.get_instructions(code)
        if it.opname not in ("PUSH_NULL", "EXTENDED_ARG", "NOP")
    ]
    offsets = [it.offset for it in instructions]
    for it in instructions:
        value = it.argval
        if isinstance(value, types.CodeType):
            value = _outline(value)
        elif it.opcode in dis.hasjrel:
            value = bisect.bisect_left(offsets, value)
        outline.append(
            (
                it.opname.replace("LOAD_METHOD", "LOAD_ATTR"),
                value if isinstance(value, list | frozenset) else repr(value),
            )
        )
    return outline
