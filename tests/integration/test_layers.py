"""Each package depends only on packages in lower layers."""

import ast
from importlib.util import resolve_name
from pathlib import Path

import pytest

import fuzzytext

# From the bottom up, as in docs/architecture.md. `reference` is in no layer: it is independent.
LAYERS = [
    {"_native"},
    {"_io", "_runtime"},
    {"_arrays"},
    {"_base"},
    {"features", "similarity", "metrics"},
    {"cluster"},
    {"decomposition", "selection"},
    {"classify", "art", "profiles"},
    {"matcher", "language"},
    {"text_classifier", "text_clusterer", "linkage"},
    {"evaluation"},
    {"report", "persistence", "dask", "compat"},
    {"__init__"},
    {"cli"},
    {"__main__"},
]
LAYER_INDICES = {package: index for index, layer in enumerate(LAYERS) for package in layer}
SOURCE_DIRECTORY = Path(fuzzytext.__file__).parent
# Loading looks up the class named in a model file among the root package's exports.
EXEMPT_DEPENDENCIES = {("persistence/serialization.py", "__init__")}


def iter_imported_names(tree, parent_package):
    """Yield the absolute name of every import, lazy or not, in any scope."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), parent_package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def find_root_aliases(tree):
    """Return the names that plain `import` statements bind to the root package."""
    return {
        alias.asname or "fuzzytext"
        for node in ast.walk(tree)
        if isinstance(node, ast.Import)
        for alias in node.names
        if (alias.name if alias.asname else alias.name.partition(".")[0]) == "fuzzytext"
    }


def find_dependencies(source, parent_package):
    """Return the top-level packages that `source` uses, with "__init__" for the root's exports."""
    tree = ast.parse(source)
    root_aliases = find_root_aliases(tree)
    names = list(iter_imported_names(tree, parent_package))
    names += [
        f"fuzzytext.{node.attr}"
        for node in ast.walk(tree)
        if isinstance(node, ast.Attribute) and getattr(node.value, "id", None) in root_aliases
    ]
    return {get_package(name) for name in names if name.partition(".")[0] == "fuzzytext"}


def get_package(dotted_name):
    package = dotted_name.partition(".")[2].partition(".")[0]
    is_module = any((SOURCE_DIRECTORY / name).exists() for name in (package, f"{package}.py"))
    return package if package and is_module else "__init__"


def is_allowed(package, dependency):
    if package == dependency:
        return True
    if dependency == "reference":
        return package == "__init__"
    return package != "reference" and LAYER_INDICES[dependency] < LAYER_INDICES[package]


def test_packages_depend_only_on_lower_layers():
    dependency_count, violations = 0, set()
    for path in SOURCE_DIRECTORY.rglob("*.py"):
        relative_path = path.relative_to(SOURCE_DIRECTORY)
        package = relative_path.parts[0].removesuffix(".py")
        parent_package = ".".join(["fuzzytext", *relative_path.parent.parts])
        for dependency in find_dependencies(path.read_text("utf-8"), parent_package):
            dependency_count += 1
            if not is_allowed(package, dependency):
                violations.add((relative_path.as_posix(), dependency))
    assert dependency_count > 100
    assert sorted(violations - EXEMPT_DEPENDENCIES) == []


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("import fuzzytext.cluster.kmeans", {"cluster"}),
        ("lazy import fuzzytext.cluster.kmeans as kmeans", {"cluster"}),
        ("lazy from fuzzytext._base.state import State", {"_base"}),
        ("def fit():\n    from fuzzytext.art import base", {"art"}),
        ("from ..cluster import kmeans", {"cluster"}),
        ("from fuzzytext import metrics, KMeans", {"metrics", "__init__"}),
        ("import fuzzytext as ft\nft.report", {"__init__", "report"}),
        ("import fuzzytext._io.atomic\nfuzzytext.KMeans", {"_io", "__init__"}),
        ("import numpy\nnumpy.cluster", set()),
    ],
)
def test_every_import_form_is_detected(source, expected):
    assert find_dependencies(source, "fuzzytext.features") == expected


def test_private_packages_are_ordered():
    assert is_allowed("_base", "_arrays")
    assert not is_allowed("_arrays", "_base")
    assert not is_allowed("_io", "_runtime")
