"""Each layer imports only from those before it."""

import ast

import pytest
from helpers import ROOT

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
