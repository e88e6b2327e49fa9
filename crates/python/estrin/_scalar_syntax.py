"""Rewrites a function so that its control flow, operators and calls pass through a `Run`.

Each block becomes a function that shares the variables, and each lazy operand a lambda:

    def f(x):               def f(x):
        if x < 0:               def body():
            x = -x                  def then():
        return x                        nonlocal x
                                        x = run.operator("neg", x)
                                    run.branch(run.compare(x, "lt", lambda: 0), then, lambda: None)
                                    run.give(x)
                                return run.function(lambda: (x,), body)
"""

import ast
import contextvars
import copy
import functools
import types
from collections.abc import Iterator, Sequence
from typing import Any

from . import _syntax
from ._native import with_code

# The run that rewritten code reports to.
current: contextvars.ContextVar[Any] = contextvars.ContextVar("scalar run")

_CURRENT = "<estrin's scalar run>"
_STORED = "_estrin_definition"

_TESTS = {ast.Is: "is", ast.IsNot: "is_not", ast.In: "in", ast.NotIn: "not_in"}
_OPERATORS = _syntax.OPERATORS | _TESTS
_PLAIN_STATEMENTS = (ast.Assign, ast.Expr, ast.Pass, ast.Import, ast.ImportFrom)


def definition(function: types.FunctionType) -> _syntax.Definition | None:
    """The tree from the function's pickle, or else from its source."""
    code, tree = vars(function).get(_STORED, (None, None))
    if code is function.__code__:
        return copy.deepcopy(tree)  # type: ignore[no-any-return]
    return _syntax.definition(function.__code__, function.__globals__)


def set_definition(function: types.FunctionType, tree: _syntax.Definition) -> None:
    vars(function)[_STORED] = function.__code__, tree


def rewritten(function: types.FunctionType) -> types.FunctionType | None:
    """`None` if it has no source."""
    if any(it is current for it in function.__code__.co_consts):
        return function
    code = _rewritten_code(_Key(function))
    return code and with_code(function, code)


class _Key:
    """A function, compared by its code."""

    def __init__(self, function: types.FunctionType) -> None:
        self.function: Any = function
        self.code = function.__code__

    def __hash__(self) -> int:
        return id(self.code)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Key) and self.code is other.code


@functools.lru_cache(maxsize=256)
def _rewritten_code(key: _Key) -> types.CodeType | None:
    # The cache must not keep the function's closure alive.
    tree, key.function = definition(key.function), None
    if tree is None:
        return None
    return _syntax.compile_like(key.code, _Rewriter().visit(tree), {_CURRENT: current})


def _run(method: str, *arguments: Any) -> ast.Call:
    """A call of the current run's method. An argument that is no tree is a constant."""
    run = ast.Call(ast.Attribute(ast.Constant(_CURRENT), "get", ast.Load()), [], [])
    given = [it if isinstance(it, ast.expr) else ast.Constant(it) for it in arguments]
    return ast.Call(ast.Attribute(run, method, ast.Load()), given, [])


def _parameters(*names: str) -> ast.arguments:
    return ast.arguments([], [ast.arg(it) for it in names], None, [], [], None, [])


def _lazy(value: ast.expr) -> ast.Lambda:
    return ast.Lambda(_parameters(), value)


def _load(name: str) -> ast.Name:
    return ast.Name(name, ast.Load())


def _name(operator: ast.AST) -> str:
    return _OPERATORS[type(operator)]


def _in_scope(node: ast.AST) -> Iterator[ast.AST]:
    """The nodes under `node` that can bind or declare one of its function's variables."""
    for child in ast.iter_child_nodes(node):
        if not (isinstance(node, ast.comprehension) and child is node.target):
            yield child
            if not isinstance(child, ast.FunctionDef | ast.Lambda | ast.ClassDef):
                yield from _in_scope(child)


def _bound_name(node: ast.AST) -> str | None:
    match node:
        case ast.Name(name, ast.Store()) | ast.arg(name) | ast.FunctionDef(name):
            return name
        case ast.alias(name, alias):
            return alias or name.partition(".")[0]
    return None


class _Rewriter(ast.NodeTransformer):
    def __init__(self) -> None:
        # The variables of the function that is being rewritten. `None` within a lambda.
        self._variables: list[str] | None = None
        self._count = 0

    def visit(self, node: Any) -> Any:
        is_known = hasattr(self, f"visit_{type(node).__name__}")
        if isinstance(node, ast.stmt) and not is_known and not isinstance(node, _PLAIN_STATEMENTS):
            new: Any = ast.Expr(self._refusal(node))
        else:
            new = super().visit(node)
        for it in new if isinstance(new, list) else [new]:
            ast.copy_location(it, node)
        return new

    def _refusal(self, node: Any) -> ast.Call:
        word = ast.unparse(node).split()[0].strip("(:")
        return _run("refuse", f"scalar code cannot have `{word}`, on line {node.lineno}")

    def _fresh(self) -> str:
        """A name that no source can have."""
        self._count += 1
        return f"<block {self._count}>"

    def _block(self, body: Sequence[ast.stmt], *parameters: str) -> Any:
        """The definition of a function that runs `body`, which is yet to be rewritten."""
        statements: list[ast.stmt] = [ast.Nonlocal(self._variables)] if self._variables else []
        for new in map(self.visit, body):
            statements += new if isinstance(new, list) else [new]
        block: Any = ast.parse("def block(): pass").body[0]
        block.name, block.args = self._fresh(), _parameters(*parameters)
        block.body = statements or [ast.Pass()]
        return block

    def _with_blocks(self, method: str, arguments: list[Any], *blocks: Any) -> list[ast.stmt]:
        return [*blocks, ast.Expr(_run(method, *arguments, *(_load(it.name) for it in blocks)))]

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        nodes = list(_in_scope(node))
        for it in nodes:
            if isinstance(it, ast.Global | ast.Nonlocal | ast.Yield | ast.YieldFrom):
                node.body = [ast.Expr(self._refusal(it))]
                return node
        node.args = self.visit(node.args)
        names = {name for it in nodes if (name := _bound_name(it))}
        # Each `for` has a variable for its counter.
        names |= {self._counter(it) for it in nodes if isinstance(it, ast.For)}
        outer, self._variables = self._variables, sorted(names)
        body = self._block(node.body)
        closure = _lazy(ast.Tuple([_load(it) for it in self._variables], ast.Load()))
        parameters = {it.arg for it in nodes if isinstance(it, ast.arg)}
        unset = [ast.Name(it, ast.Store()) for it in self._variables if it not in parameters]
        self._variables = outer
        node.body = [
            *(ast.Assign([it], _run("unbound"), lineno=node.lineno) for it in unset),
            body,
            ast.Return(_run("function", closure, _load(body.name))),
        ]
        return node

    def _counter(self, loop: ast.For) -> str:
        return f"<counter {loop.lineno}:{loop.col_offset}>"

    def visit_Lambda(self, node: ast.Lambda) -> ast.AST:
        node.args = self.visit(node.args)
        outer, self._variables = self._variables, None
        node.body = _run("read", self.visit(node.body), "a function's result")
        self._variables = outer
        return node

    def visit_If(self, node: ast.If) -> list[ast.stmt]:
        sides = self._block(node.body), self._block(node.orelse)
        return self._with_blocks("branch", [self._test(node.test)], *sides)

    def visit_While(self, node: ast.While) -> list[ast.stmt]:
        given = [_lazy(self._test(node.test)), isinstance(node.test, ast.Constant)]
        return self._with_blocks("repeat", given, self._block(node.body), self._block(node.orelse))

    def visit_For(self, node: ast.For) -> list[ast.stmt]:
        item = self._fresh()
        binding = ast.copy_location(ast.Assign([node.target], _load(item), lineno=0), node.target)
        given = [self.visit(node.iter), _lazy(_load(self._counter(node)))]
        body = self._block([binding, *node.body], item)
        return self._with_blocks("iterate", given, body, self._block(node.orelse))

    def visit_Return(self, node: ast.Return) -> ast.AST:
        return ast.Expr(_run("give", node.value and self.visit(node.value)))

    def visit_Break(self, node: ast.Break) -> ast.AST:
        return ast.Expr(_run("jump", "break"))

    def visit_Continue(self, node: ast.Continue) -> ast.AST:
        return ast.Expr(_run("jump", "continue"))

    def visit_Raise(self, node: ast.Raise) -> ast.AST:
        return ast.Expr(_run("raises", self.visit(node.exc)) if node.exc else self._refusal(node))

    def visit_Assert(self, node: ast.Assert) -> ast.AST:
        message = [self.visit(node.msg)] if node.msg else []
        check = _run("check", self._test(node.test), _lazy(ast.Tuple(message, ast.Load())))
        return ast.If(_load("__debug__"), [ast.Expr(check)], [])

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        if node.value is None:
            return ast.Pass()
        return ast.Assign([self.visit(node.target)], self.visit(node.value), lineno=node.lineno)

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.AST:
        name, value = _name(node.op), self.visit(node.value)
        if isinstance(node.target, ast.Name):
            new = _run("update", name, self.visit(_load(node.target.id)), value)
            return ast.Assign([node.target], new, lineno=node.lineno)
        target = self.visit(node.target)
        key = getattr(target, "slice", None)
        return ast.Expr(_run("update_item", name, target.value, key, _lazy(value)))

    def visit_Name(self, node: ast.Name) -> ast.AST:
        return _run("read", node, f"`{node.id}`") if isinstance(node.ctx, ast.Load) else node

    def visit_NamedExpr(self, node: ast.NamedExpr) -> ast.AST:
        if self._variables is None:
            return _run("refuse", "scalar code cannot have `:=` in a lambda")
        return _run("assign", _lazy(_load(node.target.id)), self.visit(node.value))

    def _place(self, node: Any) -> Any:
        self.generic_visit(node)
        if isinstance(node.ctx, ast.Store):
            node.value = _run("changeable", node.value)
        return node

    visit_Attribute = visit_Subscript = _place

    def _display(self, node: Any) -> Any:
        self.generic_visit(node)
        return node if isinstance(getattr(node, "ctx", None), ast.Store) else _run("own", node)

    visit_List = visit_Dict = visit_ListComp = visit_DictComp = visit_GeneratorExp = _display

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        call = _run("call", node.func, *node.args)
        call.keywords = node.keywords
        return call

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        return _run("operator", _name(node.op), self.visit(node.left), self.visit(node.right))

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.AST:
        if isinstance(node.op, ast.Not):
            return _run("negation", self._test(node.operand))
        return _run("operator", _name(node.op), self.visit(node.operand))

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        links = zip(map(_name, node.ops), (_lazy(self.visit(it)) for it in node.comparators))
        return _run("compare", self.visit(node.left), *(it for link in links for it in link))

    def visit_IfExp(self, node: ast.IfExp) -> ast.AST:
        sides = (_lazy(self.visit(it)) for it in (node.body, node.orelse))
        return _run("branch", self._test(node.test), *sides)

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.AST:
        return self._logic(node, list(map(self.visit, node.values)))

    def _logic(self, node: ast.BoolOp, operands: list[Any]) -> ast.Call:
        return _run("logic", isinstance(node.op, ast.And), *map(_lazy, operands))

    def _test(self, node: ast.expr) -> Any:
        """An expression of which only the truth matters, so its operands need not be numbers."""
        if isinstance(node, ast.BoolOp):
            return self._logic(node, [_run("truth", self._test(it)) for it in node.values])
        return self.visit(node)
