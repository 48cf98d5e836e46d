"""The compiled code's disk cache, tried on a copy of the package."""

import os
import shutil
import subprocess
import sys

import pytest
from helpers import ROOT

from domino_env._compiler import cache

# `places_for` is compiled together with `rank`, which is in another file.
SCRIPT = """
from domino_env import Rules
from domino_env._engine.turns import places_for
from domino_env._engine.state import new_matches
table = new_matches(Rules(), 1)[0]["table"]
table["may_hold"][0, :7], table["lead_rank"] = 3, 500
print(places_for(table, 0, 2, 2))
"""


@pytest.fixture
def install(tmp_path):
    ignored = shutil.ignore_patterns("__pycache__", "configs", "checkpoints")
    shutil.copytree(ROOT / "domino_env", tmp_path / "site" / "domino_env", ignore=ignored)
    return tmp_path / "site"


def call(install, cache):
    """The script's answer, and whether it had to compile."""
    variables = os.environ | {"NUMBA_CACHE_DIR": str(cache), "PYTHONDONTWRITEBYTECODE": "1"}
    done = subprocess.run(
        [sys.executable, "-c", SCRIPT], cwd=install, env=variables, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return int(done.stdout), "compiling" in done.stderr


def test_the_cache_is_reused_until_a_callee_changes(install, tmp_path):
    files = set(install.rglob("*"))
    assert call(install, tmp_path / "cache") == (0, True)
    assert call(install, tmp_path / "cache") == (0, False)
    assert set(install.rglob("*")) == files  # so a read-only install works as well

    # An upgrade can change a file and keep its size and date.
    hands = install / "domino_env" / "_engine" / "hands.py"
    before = hands.stat()
    hands.write_text(
        hands.read_text().replace("DOUBLES_RANK + 1 + first", "DOUBLES_RANK * 0 + first")
    )
    os.utime(hands, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert call(install, tmp_path / "cache") == (3, True)


def test_with_nowhere_to_cache_it_still_runs(install, tmp_path):
    (tmp_path / "a file").touch()
    assert call(install, tmp_path / "a file") == (0, True)
    assert not list(install.rglob("*.nbi"))


def test_a_copy_elsewhere_shares_the_cache_and_survives_damage_to_it(install, tmp_path):
    assert call(install, tmp_path / "cache") == (0, True)
    moved = install.rename(tmp_path / "moved")
    assert call(moved, tmp_path / "cache") == (0, False)
    (code,) = (tmp_path / "cache").rglob("*.nbc")  # only what Python calls is kept
    code.write_bytes(code.read_bytes()[:100])
    assert call(moved, tmp_path / "cache") == (0, True)


@pytest.mark.parametrize(
    ("edited", "matters"),
    [("rules/table", True), ("engine/hands", True), ("engine/__init__", True), ("cli/main", False)],
)
def test_the_key_follows_imports_through_any_package(edited, matters, tmp_path, monkeypatch):
    sources = {
        "bots/search": "from domino_env.engine import (\n    LANES,\n    hands,\n)",
        "engine/__init__": "",
        "engine/hands": "import domino_env.rules.table",
        "rules/table": "",
        "cli/main": "from domino_env.bots.search import choose",
    }
    keys = set()
    for site in ("before", "after"):
        for name, text in sources.items():
            file = tmp_path / site / "domino_env" / f"{name}.py"
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text + "\n# edited" * ((site, name) == ("after", edited)))
        monkeypatch.setattr(cache, "_SITE", tmp_path / site)
        keys.add(cache._digest_with_imports(str(tmp_path / site / "domino_env/bots/search.py")))
    assert len(keys) == 1 + matters


@pytest.mark.parametrize("fact", ["llvm.get_host_cpu_name", "codegen.get_host_cpu_features"])
def test_another_processor_has_another_folder(fact, monkeypatch):
    def folder():
        monkeypatch.setattr(cache, "_target", cache._target.__wrapped__)
        found = cache._digest_with_imports.__wrapped__(cache.__file__)
        monkeypatch.undo()
        return found

    here = folder()
    monkeypatch.setattr(f"domino_env._compiler.cache.{fact}", lambda: "another")
    assert folder() != here
