"""A function's twin, in which every call, operator, subscript and store goes through `_hooks`.

    y = np.exp(x[1:] * 2)   =>   y = prepare(attributes(np).exp, binary("mul", items(x)[1:], 2))()
    self.total += y              store(self).total += y

Each call is still made from the function's own frame, so `super()`, `stacklevel` and tracebacks
work as before.
"""

import ast
import inspect
import sys
import types
from typing import Any

from . import _syntax

_HOOKS = "\0estrin's hooks"
_MAX_FUNCTIONS = 4096

_OPERATORS = {
    ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "truediv", ast.FloorDiv: "floordiv",
    ast.Mod: "mod", ast.Pow: "pow", ast.BitAnd: "and", ast.BitOr: "or", ast.BitXor: "xor",
    ast.LShift: "lshift", ast.RShift: "rshift", ast.MatMult: "matmul",
    ast.Lt: "lt", ast.LtE: "le", ast.Gt: "gt", ast.GtE: "ge", ast.Eq: "eq", ast.NotEq: "ne",
    ast.UAdd: "pos", ast.USub: "neg", ast.Invert: "invert",
}  # fmt: skip
# These see a frame's variables, which may be lazy.
_FRAME_READERS = {"locals", "vars", "eval", "exec", "_getframe", "currentframe", "breakpoint"}
_SUSPENDS = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR

# By the `id` of a code object: that object, and its twin or the reason that it has none.
_twins: dict[int, tuple[types.CodeType, types.CodeType | str]] = {}


class _Refused(Exception):
    pass


def twin(function: types.FunctionType) -> types.FunctionType | str:
    """Or else the reason that there is none."""
    code = function.__code__
    entry = _twins.get(id(code))
    if entry is None:
        if len(_twins) > _MAX_FUNCTIONS:
            _twins.clear()
        entry = _twins[id(code)] = code, code if is_rewritten(code) else _rewrite(function)
    new = entry[1]
    return (
        new
        if isinstance(new, str)
        else function
        if new is code
        else _syntax.with_code(function, new)
    )


def is_rewritten(code: types.CodeType) -> bool:
    hooks = sys.modules[f"{__package__}._hooks"]
    return any(it is hooks for it in code.co_consts)


def _rewrite(function: types.FunctionType) -> types.CodeType | str:
    code = function.__code__
    if code.co_flags & _SUSPENDS:
        return "it is a generator or a coroutine"
    if not _FRAME_READERS.isdisjoint(code.co_names):
        return "it looks at a frame's variables"
    tree = _syntax.definition(code, function.__globals__)
    if tree is None:
        return "its source cannot be found"
    try:
        tree = _Rewriter().function(tree, is_nested=False)
    except _Refused as error:
        return str(error)
    except RecursionError:
        return "an expression is nested too deeply"
    return _syntax.compile_like(code, tree, {_HOOKS: sys.modules[f"{__package__}._hooks"]})


def _hook(name: str, like: ast.AST, *arguments: Any, keywords: Any = ()) -> Any:
    given: Any = [it if isinstance(it, ast.AST) else ast.Constant(it) for it in arguments]
    call = ast.Call(ast.Attribute(ast.Constant(_HOOKS), name, ast.Load()), given, list(keywords))
    return ast.copy_location(call, like)


def _is_literal(node: ast.AST) -> bool:
    if isinstance(node, ast.UnaryOp):
        return _is_literal(node.operand)
    if isinstance(node, ast.BinOp):
        return _is_literal(node.left) and _is_literal(node.right)
    return isinstance(node, ast.Constant)


class _Rewriter(ast.NodeTransformer):
    def __init__(self) -> None:
        self._is_nested = False
        # The `global` and `nonlocal` names of the function at hand.
        self._shared: set[str] = set()

    def function(self, tree: Any, is_nested: bool) -> Any:
        outer = self._is_nested, self._shared
        declarations = (it for it in ast.walk(tree) if isinstance(it, ast.Global | ast.Nonlocal))
        self._is_nested, self._shared = (
            is_nested,
            {name for it in declarations for name in it.names},
        )
        if isinstance(tree, ast.Lambda):
            tree.body = self._returned(self.visit(tree.body))
        else:
            tree.body = self.generic_visit(ast.Module(tree.body, [])).body  # type: ignore[attr-defined]
            # So that its code is known for a twin even if nothing else in it needs a hook.
            tree.body.append(ast.copy_location(ast.Return(_hook("returned", tree, None)), tree))
        self._is_nested, self._shared = outer
        return tree

    def visit_FunctionDef(self, node: Any) -> Any:
        node.args = self.visit(node.args)
        node.decorator_list = [
            _hook("caller", it, self.visit(it)) for it in getattr(node, "decorator_list", ())
        ]
        return self.function(node, is_nested=True)

    visit_Lambda = visit_FunctionDef

    def visit_arg(self, node: ast.arg) -> Any:
        return node

    def _refuse(self, node: ast.AST) -> Any:
        raise _Refused("it defines a class, a generator or a coroutine")

    visit_ClassDef = visit_AsyncFunctionDef = visit_Yield = visit_YieldFrom = _refuse

    def visit_match_case(self, node: ast.match_case) -> Any:
        pattern, node.pattern = node.pattern, ast.MatchAs()
        self.generic_visit(node)
        node.pattern = pattern
        return node

    def visit_Return(self, node: ast.Return) -> Any:
        node.value = node.value and self._returned(self.visit(node.value))
        return node

    def _returned(self, value: Any) -> Any:
        """Code that we cannot see may call a nested function."""
        return _hook("returned", value, value) if self._is_nested else value

    def visit_Call(self, node: Any) -> Any:
        self.generic_visit(node)
        prepared = _hook("prepare", node, node.func, *node.args, keywords=node.keywords)
        return ast.copy_location(ast.Call(prepared, [], []), node)

    def visit_BinOp(self, node: ast.BinOp) -> Any:
        return node if _is_literal(node) else self._binary(node, node.op, node.left, node.right)

    def visit_Compare(self, node: ast.Compare) -> Any:
        (op, *chained), left, right = node.ops, node.left, node.comparators[0]
        if not chained and type(op) in _OPERATORS:
            return self._binary(node, op, left, right)
        self.generic_visit(node)
        if not chained and isinstance(op, ast.Is | ast.IsNot) and not _is_literal(right):
            node.left, node.comparators = (
                _hook("settled", node, node.left),
                [_hook("settled", node, *node.comparators)],
            )
        return node

    def _binary(self, node: ast.AST, op: ast.AST, left: ast.AST, right: ast.AST) -> Any:
        literals = _is_literal(left) + 2 * _is_literal(right)
        return _hook(
            "binary", node, _OPERATORS[type(op)], self.visit(left), self.visit(right), literals
        )

    def visit_UnaryOp(self, node: ast.UnaryOp) -> Any:
        if isinstance(node.op, ast.Not) or _is_literal(node):
            return self.generic_visit(node)
        return _hook("unary", node, _OPERATORS[type(node.op)], self.visit(node.operand))

    def visit_Attribute(self, node: Any) -> Any:
        self.generic_visit(node)
        load = "attributes" if isinstance(node, ast.Attribute) else "items"
        node.value = _hook(load if isinstance(node.ctx, ast.Load) else "store", node, node.value)
        return node

    visit_Subscript = visit_Attribute

    def visit_AugAssign(self, node: Any) -> Any:
        if not isinstance(node.target, ast.Name):
            return self.generic_visit(node)
        old = ast.copy_location(ast.Name(node.target.id, ast.Load()), node.target)
        new = _hook(
            "update",
            node,
            _OPERATORS[type(node.op)],
            old,
            self.visit(node.value),
            2 * _is_literal(node.value),
        )
        return ast.copy_location(
            ast.Assign([node.target], self._assigned([node.target], new)), node
        )

    def visit_Assign(self, node: ast.Assign) -> Any:
        value = self.visit(node.value)
        if isinstance(value, ast.List | ast.Dict | ast.ListComp | ast.DictComp):
            value = _hook("own", node, value)
        if len(node.targets) == 1 and isinstance(node.targets[0], ast.Tuple | ast.List):
            value = value if isinstance(value, ast.Tuple) else _hook("iterate", node, value)
        node.value = self._assigned(node.targets, value)
        shared, self._shared = self._shared, set()
        node.targets = [self.visit(it) for it in node.targets]
        self._shared = shared
        return node

    def visit_AnnAssign(self, node: ast.AnnAssign) -> Any:
        return (
            node
            if node.value is None
            else self.visit(ast.copy_location(ast.Assign([node.target], node.value), node))
        )

    def _assigned(self, targets: list[Any], value: Any) -> Any:
        names = {
            it.id
            for target in targets
            for it in ast.walk(target)
            if isinstance(it, ast.Name) and isinstance(it.ctx, ast.Store)
        }
        return _hook("escape", value, value) if names & self._shared else value

    def visit_Name(self, node: ast.Name) -> Any:
        if isinstance(node.ctx, ast.Store) and node.id in self._shared:
            raise _Refused(f"it sets the outer variable `{node.id}` in a `for`, a `with` or a `:=`")
        return node

    def visit_For(self, node: Any) -> Any:
        self.generic_visit(node)
        node.iter = _hook("iterate", node.iter, node.iter)
        return node

    visit_comprehension = visit_For

    def visit_Starred(self, node: ast.Starred) -> Any:
        self.generic_visit(node)
        if isinstance(node.ctx, ast.Load):
            node.value = _hook("iterate", node, node.value)
        return node

    def visit_withitem(self, node: ast.withitem) -> Any:
        self.generic_visit(node)
        node.context_expr = _hook("context", node.context_expr, node.context_expr)
        return node

    def visit_Assert(self, node: ast.Assert) -> Any:
        self.generic_visit(node)
        node.msg = node.msg and _hook("escape", node.msg, node.msg)
        return node
