"""What import-linter's contracts cannot say: these hold between single modules, across all packages."""

import ast
from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

import grimp

ROOT = Path(__file__).parents[1]
PACKAGES = ("bot", "storage")


def test_no_modules_import_each_other_even_lazily_or_for_types():
    graph = grimp.build_graph(*PACKAGES, cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    order = list(TopologicalSorter(imports).static_order())  # raises CycleError, which names the cycle
    assert order.index("storage.schema") < order.index("bot.approvals.settle")


def test_no_two_classes_have_one_name():
    trees = [ast.parse(path.read_text()) for package in PACKAGES for path in (ROOT / package).rglob("*.py")]
    names = Counter(node.name for tree in trees for node in tree.body if isinstance(node, ast.ClassDef))
    assert names["Requirement"] == 1
    assert [name for name, count in names.items() if count > 1] == []
