"""The structure of the imports, those inside functions included."""

import re
import sys
import tomllib
from graphlib import TopologicalSorter
from importlib.metadata import packages_distributions

import grimp
import pytest
from helpers import ROOT

PACKAGES = ("transcriber", "transcriber_tasks")


@pytest.fixture(scope="module")
def imports():
    """For each of our modules, the modules that it imports."""
    graph = grimp.build_graph(*PACKAGES, include_external_packages=True, cache_dir=None)
    ours = [module for module in graph.modules if module.split(".")[0] in PACKAGES]
    return {module: graph.find_modules_directly_imported_by(module) for module in ours}


@pytest.mark.parametrize("depth", [2, None], ids=["folders", "modules"])
def test_there_is_no_import_cycle(imports, depth):
    def node(module):
        return ".".join(module.split(".")[:depth])

    sorter = TopologicalSorter()
    for module, imported in imports.items():
        sorter.add(node(module), *{node(other) for other in imported} - {node(module)})
    sorter.prepare()  # raises CycleError, which names the cycle


def test_the_library_imports_neither_doit_nor_the_tasks(imports):
    library = [module for module in imports if module.split(".")[0] == "transcriber"]
    imported = {other.split(".")[0] for module in library for other in imports[module]}
    assert "numpy" in imported
    assert not imported & {"doit", "transcriber_tasks"}


def test_every_imported_library_is_declared(imports):
    def normalize(requirement):
        return re.match(r"[\w.-]+", requirement)[0].lower().replace("_", "-")

    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    requirements = project["dependencies"] + project["optional-dependencies"]["cluster"]
    declared, providers = set(map(normalize, requirements)), packages_distributions()
    imported = {other.split(".")[0] for others in imports.values() for other in others}
    undeclared = {
        name
        for name in imported - sys.stdlib_module_names - set(PACKAGES)
        if not declared & set(map(normalize, providers.get(name, [name])))
    }
    assert not undeclared
