"""The package's shape: its layers, its names, and what it needs installed."""

import ast
import tomllib
from collections import Counter
from graphlib import TopologicalSorter

import pytest
from helpers import ROOT
from packaging.requirements import Requirement

LAYERS = [
    {"errors"},
    {"_util", "_compiler"},
    {"rules"},
    {"_engine"},
    {"features"},
    {"game", "networks"},
    {"render", "bots"},
    {"batch"},
    {"envs", "arena", "openspiel"},
    {"export", "play"},
    {"learn", "server"},
    {"__init__"},
    {"cli"},
    {"__main__"},
]
DEPTH = {name: depth for depth, layer in enumerate(LAYERS) for name in layer}
PACKAGE = ROOT / "domino_env"
# These are imported, or import torch, only to learn or to write ONNX.
TRACERS = {("networks", "torch.py"), ("export", "modules.py"), ("export", "onnx.py")}
SOURCES = sorted(PACKAGE.rglob("*.py"))


def imports(node):
    """Every module imported under `node`."""
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        yield from (f"{node.module}.{alias.name}" for alias in node.names)
    else:
        for child in ast.iter_child_nodes(node):
            yield from imports(child)


@pytest.mark.parametrize("source", SOURCES, ids=lambda path: str(path.relative_to(PACKAGE)))
def test_a_module_keeps_to_its_layer(source):
    own = source.relative_to(PACKAGE).parts[0].removesuffix(".py")
    for module in imports(ast.parse(source.read_text())):
        top, *rest = module.split(".")
        if top in ("torch", "stable_baselines3", "sb3_contrib"):
            assert own == "learn" or source.parts[-2:] in TRACERS, module
        elif top in ("numba", "llvmlite"):
            assert own == "_compiler", module
        elif top == "domino_env" and rest[0] != own:
            assert DEPTH.get(rest[0], DEPTH["__init__"]) < DEPTH[own], module


def test_no_imports_go_round_in_a_circle():
    names = {".".join(source.relative_to(ROOT).with_suffix("").parts): source for source in SOURCES}
    graph = {
        name: {
            module if module in names else module.rpartition(".")[0]
            for module in imports(ast.parse(source.read_text()))
        }
        for name, source in names.items()
    }
    assert names.keys() <= set(TopologicalSorter(graph).static_order())


def test_no_two_classes_share_a_name():
    nodes = (node for source in SOURCES for node in ast.parse(source.read_text()).body)
    counts = Counter(node.name for node in nodes if isinstance(node, ast.ClassDef))
    assert [name for name, count in counts.items() if count > 1] == []


@pytest.mark.parametrize(
    ("machine", "name", "version", "allowed"),
    [
        (("win32", "ARM64"), "isal", "1.8", None),
        (("win32", "AMD64"), "isal", "1.8", True),
        (("darwin", "x86_64"), "numba", "0.63", False),
        (("darwin", "x86_64"), "numba", "0.62.1", True),
        (("darwin", "arm64"), "numba", "0.63", True),
    ],
)
def test_a_machine_needs_only_what_has_wheels_for_it(machine, name, version, allowed):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    facts = dict(zip(("sys_platform", "platform_machine"), machine, strict=True))
    needs = [
        need.specifier.contains(version)
        for need in map(Requirement, project["dependencies"])
        if need.name == name and (not need.marker or need.marker.evaluate(facts))
    ]
    assert (all(needs) if needs else None) == allowed
