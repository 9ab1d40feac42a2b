"""The rules of docs/architecture.md that no linter knows."""

import ast
from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

import grimp

import stanmodels

FILES = sorted(Path(stanmodels.__file__).parent.rglob("*.py"))
SOURCES = [path for path in FILES if "_shipped" not in path.parts]


def test_no_two_files_share_a_name():
    names = Counter(path.name for path in SOURCES if path.name != "__init__.py")
    assert [name for name, count in names.items() if count > 1] == []


def test_no_modules_import_each_other():
    graph = grimp.build_graph("stanmodels", exclude_type_checking_imports=True, cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert len(list(TopologicalSorter(imports).static_order())) == len(imports)


def test_no_text_is_multiplied_by_a_condition():
    def is_text(node):
        return isinstance(node, ast.JoinedStr) or isinstance(getattr(node, "value", None), str)

    def is_condition(node):
        called = getattr(getattr(node, "func", None), "id", "")
        return isinstance(node, ast.Compare | ast.BoolOp | ast.UnaryOp) or called == "bool"

    found = [
        f"{path.name}:{node.lineno}"
        for path in SOURCES
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(getattr(node, "op", None), ast.Mult) and isinstance(node, ast.BinOp)
        if is_text(node.left) and is_condition(node.right)
    ]
    assert found == []
