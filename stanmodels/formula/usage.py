"""How a formula reads each column: as a number, against cut-offs, or only to match values."""

import ast
from collections.abc import Iterable, Iterator
from typing import Literal

Use = Literal["number", "cut", "match"]


def uses(trees: Iterable[ast.expr]) -> dict[str, set[Use]]:
    found: dict[str, set[Use]] = {}
    for tree in trees:
        for name, use in _walk(tree, "number"):
            found.setdefault(name, set()).add(use)
    return found


def _walk(node: ast.AST, use: Use) -> Iterator[tuple[str, Use]]:
    if isinstance(node, ast.Name):
        yield node.id, use
        return
    if isinstance(node, ast.Compare):
        matches = all(isinstance(op, ast.Eq | ast.NotEq | ast.In | ast.NotIn) for op in node.ops)
        use = "match" if matches else "cut"
    children = node.args if isinstance(node, ast.Call) else ast.iter_child_nodes(node)
    for child in children:
        yield from _walk(child, use)
