"""What keeps the source readable, checked on all of it."""

import ast
import inspect
import re
from collections import defaultdict
from graphlib import TopologicalSorter
from importlib import import_module
from pathlib import Path

import grimp

SOURCE = Path(__file__).parents[1] / "src"
TREES = {
    ".".join(path.relative_to(SOURCE).with_suffix("").parts): ast.parse(path.read_text())
    for path in sorted(SOURCE.rglob("*.py"))
    if "carried" not in path.parts
}


def test_exported_functions_document_each_argument():
    packages = [name.removesuffix(".__init__") for name in TREES if name.endswith(".__init__")]
    missing = {}
    for package in map(import_module, packages):
        for name in set(getattr(package, "__all__", ())) & set(dir(package)):
            function = inspect.unwrap(getattr(package, name))
            if inspect.isfunction(function):
                told = re.findall(r"(?m)^ +\**(\w+):", inspect.getdoc(function) or "")
                if left := [p for p in inspect.signature(function).parameters if p not in told]:
                    missing[f"{function.__module__}.{name}"] = left
    assert not missing


def test_no_two_types_share_a_name():
    homes = defaultdict(list)
    for module, tree in TREES.items():
        for node in tree.body:
            match node:
                case (
                    ast.ClassDef(name)
                    | ast.Assign([ast.Name(name)])
                    | ast.AnnAssign(ast.Name(name))
                ):
                    if re.fullmatch(r"[A-Z][a-z]\w*", name):
                        homes[name].append(module)
    assert not {name: modules for name, modules in homes.items() if len(modules) > 1}


def test_no_files_import_each_other_in_a_circle():
    graph = grimp.build_graph("firsthand", cache_dir=None)
    imports = {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}
    assert len(list(TopologicalSorter(imports).static_order())) == len(imports)
