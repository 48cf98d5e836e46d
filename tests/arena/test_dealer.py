"""Users' bots on several cores, and comparisons that end early."""

import json
import os
import pickle
import signal
import subprocess
import sys

import pytest
from helpers import run

from domino_env import DominoError
from domino_env._util.processes import can_fork
from domino_env.arena import ComparisonFailed, compare
from domino_env.arena.results import Interrupted

# Its moves come from a thread, which asks another program through a pipe.
OWNER = """
import multiprocessing, os, pathlib, subprocess
from concurrent.futures import ThreadPoolExecutor
from threadpoolctl import threadpool_info

thread = ThreadPoolExecutor(1)
echo = subprocess.Popen("cat", stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)

def relay(move):
    echo.stdin.write(f"{move}\\n".encode())
    return echo.stdout.readline().decode().strip()

def choose(view):
    mark = pathlib.Path(f"{os.getpid()}.pid")
    if multiprocessing.parent_process() and not mark.exists():
        mark.write_text(str(max(pool["num_threads"] for pool in threadpool_info())))
    return thread.submit(relay, view.legal_moves()[0]).result(timeout=30)

class Owner:
    choose = staticmethod(choose)
"""
FAULTY = """
import multiprocessing, os

class Faulty:
    def __init__(self):
        if multiprocessing.parent_process() and os.environ["FAULT"] == "factory":
            raise RuntimeError("no licence")

    def choose(self, view):
        if multiprocessing.parent_process():
            os._exit(7) if os.environ["FAULT"] == "death" else 1 / 0
        return view.legal_moves()[0]
"""
SCRIPT = """
import json, os, sys, types
from domino_env.arena import ComparisonFailed, compare

def play(bot, workers=2):
    bots = {"bot": bot, "greedy": "greedy"}
    return compare(bots, "draw", rounds=40, seed=1, workers=workers).to_dict()

found = {}
for os.environ["FAULT"] in ("death", "factory", "move"):
    try:
        play("faulty:Faulty")
    except ComparisonFailed as failure:
        found[os.environ["FAULT"]] = str(failure), failure.results.pairs[0].games
    del sys.modules["faulty"]
found["factory in workers"] = play("owner:Owner")
import owner
found["imported factory"] = play("owner:Owner")
found["object"] = play(types.SimpleNamespace(choose=lambda view: owner.choose(view)))
found["alone"] = play("owner:Owner", 1)
print(json.dumps(found))
"""


@pytest.fixture(scope="module")
def script(tmp_path_factory):
    """The folder and the findings of a script with no main guard."""
    if not can_fork():
        pytest.skip("workers are forked only on Linux")
    folder = tmp_path_factory.mktemp("script")
    for name, text in {"owner": OWNER, "faulty": FAULTY, "script": SCRIPT}.items():
        (folder / f"{name}.py").write_text(text)
    environment = os.environ | {"OMP_NUM_THREADS": "2"}
    output = subprocess.check_output([sys.executable, "script.py"], cwd=folder, env=environment)
    return folder, json.loads(output)


@pytest.mark.parametrize("given_as", ["factory in workers", "imported factory", "object"])
def test_a_bot_with_a_thread_and_a_pipe_plays_as_it_does_alone(script, given_as):
    _, found = script
    assert found[given_as] == found["alone"]
    assert found["alone"]["pairs"][0]["games"] == 40


def test_a_factory_plays_in_several_processes_with_one_thread_each(script):
    folder, _ = script
    assert [path.read_text() for path in folder.glob("*.pid")] == ["1", "1"]


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("death", "worker process died: it exited with status 7"),
        ("factory", "faulty:Faulty: RuntimeError: no licence"),
        ("move", "bot raised ZeroDivisionError"),
    ],
)
def test_a_fault_in_a_worker_stops_the_run_with_its_cause(script, fault, cause):
    message, games = script[1][fault]
    assert (cause in message, games) == (True, 2), message


class First:
    asked = 0

    def choose(self, view):
        First.asked += 1
        return view.legal_moves()[0]


class Terminated:
    def choose(self, view):
        os.write(1, b"native noise\n")
        if len(view.hand) >= 15:
            signal.raise_signal(signal.SIGTERM)
        return view.legal_moves()[0]


def test_termination_keeps_the_results_and_native_output_stays_out_of_them(capfd, tmp_path):
    options = "--rounds", 10_000, "--seed", 1, "--json", "--csv", tmp_path / "pairs.csv"
    status, out, err = run(capfd, "compare", "greedy", f"{__name__}:Terminated", *options)
    assert (status, "native noise" in err) == (130, True)
    assert f",{json.loads(out)['pairs'][0]['games']}," in (tmp_path / "pairs.csv").read_text()
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--csv", "file/pairs.csv"], "cannot write"),
        (["--report", "file/page.html"], "cannot write"),
        (["--records", "file/games"], "cannot use"),
        (["--csv", "same", "--report", "./same"], "two outputs"),
        (["--csv", "same", "--records", "same"], "two outputs"),
    ],
)
def test_outputs_are_checked_before_any_game(capsys, monkeypatch, tmp_path, options, cause):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(First, "asked", 0)
    (tmp_path / "file").touch()
    status, _, err = run(capsys, "compare", f"{__name__}:First", "greedy", "--rounds", 2, *options)
    assert (status, cause in err, First.asked) == (2, True, 0), err


def test_two_comparisons_cannot_share_a_records_folder(tmp_path):
    class Intruder:
        def choose(self, view):
            with pytest.raises(DominoError, match="in use by another run"):
                compare(["greedy", "random"], rounds=2, records=tmp_path)
            return view.legal_moves()[0]

    compare([Intruder(), "greedy"], rounds=2, records=tmp_path)
    assert [path.suffix for path in tmp_path.iterdir()] == [".json"] * 2


def test_the_ways_to_end_early_pickle_with_what_they_carry():
    results = compare(["greedy", "random"], rounds=2)
    assert pickle.loads(pickle.dumps(Interrupted(results))).results == results
    failure = ComparisonFailed("why", results, "mine", {"seat": 0})
    copy = pickle.loads(pickle.dumps(failure))
    assert (str(copy), vars(copy)) == ("why", vars(failure))
