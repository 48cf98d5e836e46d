"""The built wheel, in a new environment outside the checkout. `make test-wheel` runs this."""

import json
import os
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import pytest
from helpers import ROOT


def succeed(*command, cwd=None):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    succeed(sys.executable, "-m", "build", "--outdir", folder, ROOT)  # by way of the sdist
    (wheel,) = folder.glob("*.whl")
    return wheel


@pytest.fixture(scope="module")
def home(wheel, tmp_path_factory):
    """A folder with the base install in `venv`."""
    home = tmp_path_factory.mktemp("new user é")
    succeed(os.environ.get("WHEEL_PYTHON", sys.executable), "-m", "venv", home / "venv")
    succeed(home / "venv/bin/pip", "install", "--quiet", "--no-compile", wheel)
    return home


def test_the_wheel_holds_one_typed_package(wheel):
    files = {Path(info.filename): info.file_size for info in zipfile.ZipFile(wheel).infolist()}
    assert {path.parts[0] for path in files if "dist-info" not in path.parts[0]} == {"domino_env"}
    assert Path("domino_env/py.typed") in files
    assert 0 < sum(size for path, size in files.items() if "checkpoints" in path.parts) < 10**7


def test_the_base_install_plays_without_torch(home):
    command = home / "venv/bin/domino-env"
    arguments = "compare", "expert", "greedy", "--rules", "cross", "--rounds", "200", "--json"
    assert json.loads(succeed(command, *arguments, cwd=home))["pairs"][0]["points_ci"][0] > 0
    script = """
import gymnasium, importlib.util, domino_env
env = gymnasium.make("domino_env/Dominoes-v0", render_mode="rgb_array")
env.step(env.reset(seed=0)[1]["action_mask"].argmax())
print(env.render().ndim, importlib.util.find_spec("torch"), "venv" in domino_env.__file__)
"""
    assert succeed(home / "venv/bin/python", "-c", script, cwd=home).split() == [
        "3",
        "None",
        "True",
    ]
    succeed(
        command, "export", "expert", "--format", "js", "--rules", "draw", "--out", "js", cwd=home
    )
    assert (home / "js" / "bot.mjs").exists()
    succeed(command, "export", "expert", "--format", "wasm", "--out", "bot.wasm", cwd=home)


@pytest.mark.parametrize(("name", "extra"), [("train", "train"), ("serve", "serve")])
def test_a_command_names_the_extra_that_it_needs(home, name, extra):
    done = subprocess.run(
        [home / "venv/bin/domino-env", name], cwd=home, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert f".[{extra}]" in done.stderr


@pytest.mark.skipif("WHEEL_PYTHON" in os.environ, reason="the extras are borrowed from this Python")
def test_with_the_extras_it_trains_and_serves(home):
    # Borrowing this environment's libraries saves installing torch a second time.
    (site,) = home.glob("venv/lib/*/site-packages")
    (site / "extras.pth").write_text(sysconfig.get_path("purelib"))
    command = home / "venv/bin/domino-env"
    succeed(command, "train", "draw", "--with", "updates=1", "--out", "run", cwd=home)
    assert (home / "run" / "bot.safetensors").exists()
    script = """
from starlette.testclient import TestClient
from domino_env.server.app import make_app
import domino_env
assert "new user" in domino_env.__file__
app = make_app({"mine": domino_env.load_bot("run")})
with TestClient(app, base_url="http://127.0.0.1") as client:
    print(client.get("/").status_code, client.get("/api/position.schema.json").status_code)
"""
    assert succeed(home / "venv/bin/python", "-c", script, cwd=home).split() == ["200", "200"]
