"""A function's *twin*, in which every call, operator, subscript and store goes through `_hooks`.

    y = np.exp(x[1:] * 2)   =>   y = prepare(attribute(np, "exp"), binary("mul", items(x)[1:], 2))()
    self.total += y              store(self).total += y

Each call is still made from the function's own frame, so `super()`, `stacklevel` and tracebacks
work as in the plain function.
"""

import ast
import inspect
import sys
import types
from typing import Any

from . import _syntax
from ._inspection import codes
from ._syntax import OPERATORS

# This string stands for the module of hooks in a tree.
_HOOKS = "\0estrin's hooks"
_HOOKS_MODULE = f"{__package__}._hooks"
# The variable in which a nested function keeps what `_hooks.entered` said.
_IS_FROM_HOOK = ".is_from_hook"

# These see a frame's variables, which may be lazy.
_FRAME_READERS = {"locals", "vars", "eval", "exec", "_getframe", "currentframe", "breakpoint"}
_SUSPENDS = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR


class _Refused(Exception):
    pass


def is_rewritten(code: types.CodeType) -> bool:
    return sys.modules[_HOOKS_MODULE] in code.co_consts


def rewrite(function: types.FunctionType) -> types.CodeType | str:
    """The code of its twin, or else the reason that there is none."""
    code = function.__code__
    if is_rewritten(code):
        return code
    if code.co_flags & _SUSPENDS:
        return "it is a generator or a coroutine"
    if any(not _FRAME_READERS.isdisjoint(it.co_names) for it in codes(code)):
        return "it looks at a frame's variables"
    tree = _syntax.definition(code, function.__globals__)
    if tree is None:
        return "its source cannot be found"
    try:
        tree = _Rewriter().function(tree, is_nested=False)
        return _syntax.compile_like(code, tree, {_HOOKS: sys.modules[_HOOKS_MODULE]})
    except _Refused as error:
        return str(error)
    except RecursionError:
        return "an expression is nested too deeply"


def _named_hook(name: str, like: ast.AST) -> Any:
    return ast.copy_location(ast.Attribute(ast.Constant(_HOOKS), name, ast.Load()), like)


def _hook(name: str, like: ast.AST, *arguments: Any, keywords: Any = ()) -> Any:
    """A call of a hook, at the place of `like`. An argument is a tree or a constant."""
    given: Any = [it if isinstance(it, ast.AST) else ast.Constant(it) for it in arguments]
    return ast.copy_location(ast.Call(_named_hook(name, like), given, list(keywords)), like)


def _escaped(node: Any) -> Any:
    return node if _is_literal(node) else _hook("escape", node, node)


def _shown(node: Any) -> Any:
    """For a value whose truth is about to be tested, or that is unpacked with `**`."""
    is_bool = isinstance(node, ast.Compare) and isinstance(node.ops[-1], ast.Is | ast.IsNot)
    is_bool |= isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not)
    if isinstance(node, ast.BoolOp):
        # A hook around it would have Python test an operand's truth twice.
        node.values[-1] = _shown(node.values[-1])
        return node
    return node if is_bool or _is_literal(node) else _hook("shown", node, node)


def _is_literal(node: ast.AST) -> bool:
    if isinstance(node, ast.UnaryOp):
        return _is_literal(node.operand)
    if isinstance(node, ast.BinOp):
        return _is_literal(node.left) and _is_literal(node.right)
    return isinstance(node, ast.Constant)


def _is_private(name: str) -> bool:
    return name.startswith("__") and not name.endswith("__")


class _Rewriter(ast.NodeTransformer):
    def __init__(self) -> None:
        self._is_nested = False
        # The `global` and `nonlocal` names of the function at hand.
        self._shared: set[str] = set()

    # Functions

    def function(self, tree: Any, is_nested: bool) -> Any:
        """Foreign code may call a nested function, and must then get real arrays back."""
        outer = self._is_nested, self._shared
        declarations = (it for it in ast.walk(tree) if isinstance(it, ast.Global | ast.Nonlocal))
        self._is_nested = is_nested
        self._shared = {name for it in declarations for name in it.names}
        if isinstance(tree, ast.Lambda):
            tree.body = self.visit(tree.body)
            if is_nested:
                tree.body = _hook("returned", tree.body, _hook("entered", tree.body), tree.body)
        else:
            tree.body = [self.visit(it) for it in tree.body]
            if is_nested:
                start = ast.Assign([ast.Name(_IS_FROM_HOOK, ast.Store())], _hook("entered", tree))
                has_docstring = ast.get_docstring(tree) is not None
                tree.body.insert(int(has_docstring), ast.copy_location(start, tree))
        self._is_nested, self._shared = outer
        return tree

    def visit_FunctionDef(self, node: ast.FunctionDef) -> Any:
        self._require_local(node.name)
        node.args = self.visit(node.args)
        decorators = [_hook("caller", it, self.visit(it)) for it in node.decorator_list]
        node.decorator_list = [*decorators, _named_hook("own", node)]
        return self.function(node, is_nested=True)

    def visit_Lambda(self, node: ast.Lambda) -> Any:
        node.args = self.visit(node.args)
        return _hook("own", node, self.function(node, is_nested=True))

    def visit_GeneratorExp(self, node: ast.GeneratorExp) -> Any:
        return _hook("own", node, self.generic_visit(node))

    def visit_arg(self, node: ast.arg) -> Any:
        """An annotation stays as it is."""
        return node

    def visit_Return(self, node: ast.Return) -> Any:
        self.generic_visit(node)
        if self._is_nested and node.value is not None:
            node.value = _hook("returned", node, ast.Name(_IS_FROM_HOOK, ast.Load()), node.value)
        return node

    def _refuse(self, node: ast.AST) -> Any:
        raise _Refused("it defines a class, a generator or a coroutine")

    visit_ClassDef = visit_AsyncFunctionDef = visit_Yield = visit_YieldFrom = _refuse

    # Expressions

    def visit_Call(self, node: Any) -> Any:
        self.generic_visit(node)
        prepared = _hook("prepare", node, node.func, *node.args, keywords=node.keywords)
        return ast.copy_location(ast.Call(prepared, [], []), node)

    def visit_BinOp(self, node: ast.BinOp) -> Any:
        return node if _is_literal(node) else self._binary(node, node.op, node.left, node.right)

    def _binary(self, node: ast.AST, op: ast.AST, left: ast.AST, right: ast.AST) -> Any:
        literals = _is_literal(left) + 2 * _is_literal(right)
        name = OPERATORS[type(op)]
        return _hook("binary", node, name, self.visit(left), self.visit(right), literals)

    def visit_UnaryOp(self, node: ast.UnaryOp) -> Any:
        if isinstance(node.op, ast.Not) or _is_literal(node):
            self.generic_visit(node)
            node.operand = _shown(node.operand)
            return node
        return _hook("unary", node, OPERATORS[type(node.op)], self.visit(node.operand))

    def visit_Compare(self, node: ast.Compare) -> Any:
        op, *chained = node.ops
        if not chained and type(op) in OPERATORS:
            return self._binary(node, op, node.left, node.comparators[0])
        self.generic_visit(node)
        operands = [node.left, *node.comparators]
        if chained:
            node.left, *node.comparators = map(_escaped, operands)
        elif isinstance(op, ast.In | ast.NotIn):
            test = _hook("contains", node, *operands)
            negated = ast.copy_location(ast.UnaryOp(ast.Not(), test), node)
            return test if isinstance(op, ast.In) else negated
        elif not any(map(_is_literal, operands)):
            node.left, *node.comparators = (_hook("identified", node, it) for it in operands)
        return node

    def visit_Attribute(self, node: Any) -> Any:
        base = node.value
        is_load = isinstance(node.ctx, ast.Load)
        if is_load and isinstance(base, ast.Attribute) and base.attr == "flags":
            node.value = ast.Constant(None)
            self.generic_visit(node)
            node.value = _hook("flags", base, self.visit(base.value))
        else:
            self.generic_visit(node)
        if is_load and isinstance(node, ast.Attribute) and not _is_private(node.attr):
            return _hook("attribute", node, node.value, node.attr)
        load = "attributes" if isinstance(node, ast.Attribute) else "items"
        node.value = _hook(load if is_load else "store", node, node.value)
        return node

    visit_Subscript = visit_Attribute

    def visit_Starred(self, node: ast.Starred) -> Any:
        self.generic_visit(node)
        if isinstance(node.ctx, ast.Load):
            node.value = _hook("iterate", node, node.value)
        return node

    # Where Python calls special methods

    def visit_FormattedValue(self, node: Any) -> Any:
        self.generic_visit(node)
        node.value = _escaped(node.value)
        return node

    visit_Interpolation = visit_FormattedValue

    def visit_If(self, node: Any) -> Any:
        self.generic_visit(node)
        node.test = _shown(node.test)
        return node

    visit_IfExp = visit_While = visit_If

    def visit_BoolOp(self, node: ast.BoolOp) -> Any:
        self.generic_visit(node)
        node.values[:-1] = map(_shown, node.values[:-1])
        return node

    def visit_keyword(self, node: ast.keyword) -> Any:
        self.generic_visit(node)
        node.value = _shown(node.value) if node.arg is None else node.value
        return node

    def visit_Dict(self, node: ast.Dict) -> Any:
        self.generic_visit(node)
        node.values = [it if key else _shown(it) for key, it in zip(node.keys, node.values)]
        node.keys = [it and _escaped(it) for it in node.keys]
        return node

    def visit_DictComp(self, node: ast.DictComp) -> Any:
        self.generic_visit(node)
        node.key = _escaped(node.key)
        return node

    def visit_Set(self, node: ast.Set) -> Any:
        self.generic_visit(node)
        for at, it in enumerate(node.elts):
            if isinstance(it, ast.Starred):
                it.value = _escaped(it.value)
            else:
                node.elts[at] = _escaped(it)
        return node

    def visit_SetComp(self, node: ast.SetComp) -> Any:
        self.generic_visit(node)
        node.elt = _escaped(node.elt)
        return node

    # Assignments

    def visit_Assign(self, node: ast.Assign) -> Any:
        value = self.visit(node.value)
        if isinstance(value, ast.List | ast.Dict | ast.ListComp | ast.DictComp):
            value = _hook("own", node, value)
        is_unpacked = len(node.targets) == 1 and isinstance(node.targets[0], ast.Tuple | ast.List)
        if is_unpacked and not isinstance(value, ast.Tuple):
            value = _hook("iterate", node, value)
        node.value = self._assigned(node.targets, value)
        shared, self._shared = self._shared, set()
        node.targets = [self.visit(it) for it in node.targets]
        self._shared = shared
        return node

    def visit_AnnAssign(self, node: ast.AnnAssign) -> Any:
        if node.value is None:
            return node
        return self.visit(ast.copy_location(ast.Assign([node.target], node.value), node))

    def visit_AugAssign(self, node: Any) -> Any:
        if not isinstance(node.target, ast.Name):
            return self.generic_visit(node)
        old = ast.copy_location(ast.Name(node.target.id, ast.Load()), node.target)
        name, literals = OPERATORS[type(node.op)], 2 * _is_literal(node.value)
        new = _hook("update", node, name, old, self.visit(node.value), literals)
        assignment = ast.Assign([node.target], self._assigned([node.target], new))
        return ast.copy_location(assignment, node)

    def _assigned(self, targets: list[Any], value: Any) -> Any:
        """What a global or an outer function's variable gets has escaped."""
        names = (it for target in targets for it in ast.walk(target) if isinstance(it, ast.Name))
        is_shared = any(isinstance(it.ctx, ast.Store) and it.id in self._shared for it in names)
        return _escaped(value) if is_shared else value

    def visit_Name(self, node: ast.Name) -> Any:
        if isinstance(node.ctx, ast.Store):
            self._require_local(node.id)
        return node

    def _require_local(self, name: str) -> None:
        if name in self._shared:
            raise _Refused(f"it binds the outer variable `{name}` otherwise than by `=`")

    # Other statements

    def visit_For(self, node: Any) -> Any:
        self.generic_visit(node)
        node.iter = _hook("iterate", node.iter, node.iter)
        return node

    def visit_comprehension(self, node: ast.comprehension) -> Any:
        self.visit_For(node)
        node.ifs = list(map(_shown, node.ifs))
        return node

    def visit_withitem(self, node: ast.withitem) -> Any:
        self.generic_visit(node)
        node.context_expr = _hook("context", node.context_expr, node.context_expr)
        return node

    def visit_Assert(self, node: ast.Assert) -> Any:
        self.visit_If(node)
        node.msg = node.msg and _escaped(node.msg)
        return node

    def visit_Match(self, node: ast.Match) -> Any:
        self.generic_visit(node)
        node.subject = _escaped(node.subject)
        return node

    def visit_match_case(self, node: ast.match_case) -> Any:
        """A pattern may hold no call."""
        pattern, node.pattern = node.pattern, ast.MatchAs()
        self.generic_visit(node)
        node.pattern, node.guard = pattern, node.guard and _shown(node.guard)
        return node
