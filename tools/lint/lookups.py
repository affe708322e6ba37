"""Finds the misspelt keys and steps that mypy lets through: those that are asked for with `in`, `.get()` or sets."""

import sys
from collections.abc import Iterator

from mypy import build, main, nodes, types
from mypy.server.subexpr import get_subexpressions

from ..collection import PLUGINS

_SET_METHODS = ("isdisjoint", "intersection", "issubset", "issuperset")


def _choices(kind: types.Type | None, held: bool) -> set[str] | None:
    """Name the only texts that a value of this type can be, or with `held` can hold. None stands for any."""
    kind = types.get_proper_type(kind)
    if isinstance(kind, types.UnionType):
        members = [
            _choices(each, held) for each in kind.items if not isinstance(types.get_proper_type(each), types.NoneType)
        ]
        return None if None in members else {text for each in members for text in each or ()}
    if not held:
        return {kind.value} if isinstance(kind, types.LiteralType) and isinstance(kind.value, str) else None
    if isinstance(kind, types.TypedDictType):
        return set(kind.items)
    return _choices(kind.args[0], held=False) if isinstance(kind, types.Instance) and kind.args else None


def _set_operands(expression: nodes.Expression) -> Iterator[tuple[nodes.Expression, nodes.Expression]]:
    if isinstance(expression, nodes.OpExpr) and expression.op == "&":
        yield expression.left, expression.right
    elif isinstance(expression, nodes.CallExpr) and isinstance(callee := expression.callee, nodes.MemberExpr):
        yield from ((callee.expr, each) for each in expression.args if callee.name in _SET_METHODS)


def _questions(expression: nodes.Expression) -> Iterator[tuple[nodes.Expression, nodes.Expression, bool]]:
    """Yield a text that is looked for, what it is compared with, and whether that is to hold it."""
    if isinstance(expression, nodes.ComparisonExpr):
        for operator, left, right in expression.pairwise():
            if operator in ("in", "not in"):
                yield left, right, True
                if isinstance(right, nodes.TupleExpr | nodes.ListExpr | nodes.SetExpr):
                    yield from ((each, left, False) for each in right.items)
    elif (
        isinstance(expression, nodes.CallExpr)
        and isinstance(expression.callee, nodes.MemberExpr)
        and expression.callee.name == "get"
        and expression.args
    ):
        yield expression.args[0], expression.callee.expr, True
    for pair in _set_operands(expression):
        for literal, other in (pair, pair[::-1]):
            if isinstance(literal, nodes.TupleExpr | nodes.ListExpr | nodes.SetExpr):
                yield from ((each, other, True) for each in literal.items)


def problems(arguments: list[str], package: str) -> list[str]:
    """`arguments` are mypy's own."""
    sources, options = main.process_options(["--no-incremental", *arguments])
    options.export_types = options.preserve_asts = True
    result, found = build.build(sources, options), []
    for name, tree in result.files.items():
        for expression in get_subexpressions(tree) if name.startswith(package) else ():
            for text, other, held in _questions(expression):
                choices = _choices(result.types.get(other), held)
                if isinstance(text, nodes.StrExpr) and choices and text.value not in choices:
                    found.append(
                        f"{tree.path}:{text.line}: {text.value!r} is none of: {', '.join(sorted(choices))[:200]}"
                    )
    return list(dict.fromkeys(found))


if __name__ == "__main__":
    sys.exit("\n".join(problems(["-p", PLUGINS], PLUGINS)) or 0)
