"""A run loses nothing and never hangs, whatever happens around it."""

import json
import multiprocessing
import os
import signal
import sys
import tempfile
import time
from pathlib import Path

import pytest
from helpers import run

from domino_env import DominoError, InvalidBot, Rules, load_bot
from domino_env.learn import TrainingConfig, exploit, process_group, resume, train
from domino_env.learn.runs import RunFolder, numbered_folder
from domino_env.learn.sb3 import self_play as sb3_training
from domino_env.learn.trainer import Trainer

SMALL = {"workers": 1, "width": 8, "layers": 1, "tables": 32, "minibatches": 2}
TINY = TrainingConfig(**SMALL, updates=3, evaluate_rounds=0)
WITH_SMALL = [f"--with={name}={value}" for name, value in SMALL.items()]


def after_the_first_update(monkeypatch, act):
    updates = Trainer.run

    def disturbed(self, stop):
        each = updates(self, stop)
        yield next(each)
        act()
        yield from each

    monkeypatch.setattr(Trainer, "run", disturbed)


def test_a_folder_takes_one_run_at_a_time(tmp_path, monkeypatch, capsys):
    refusals = []
    commands = ["train"], ["train", "--resume"], ["train", "--algo=maskable-ppo"]

    def intrude():
        for command in (*commands, ["exploit", "greedy"]):
            status, _, err = run(capsys, *command, "--out", tmp_path)
            refusals.append((status, "in use by another run" in err))

    after_the_first_update(monkeypatch, intrude)
    train(TINY, tmp_path, progress=False)
    assert refusals == [(2, True)] * 4
    assert not list(tmp_path.glob(".*"))


def test_runs_that_start_together_get_their_own_numbers(tmp_path):
    with numbered_folder(tmp_path) as first, numbered_folder(tmp_path) as second:
        (second / "kept").touch()
    assert (first.name, list(tmp_path.iterdir())) == ("run-1", [tmp_path / "run-2"])


@pytest.mark.parametrize(
    ("signals", "message", "updates"),
    [
        ([signal.SIGTERM], "Stopped and saved", 1),
        ([signal.SIGINT, signal.SIGINT], "Stopped without saving", 0),
    ],
)
def test_a_stopped_run_says_whether_it_was_saved(
    tmp_path, monkeypatch, capsys, signals, message, updates
):
    after_the_first_update(monkeypatch, lambda: list(map(signal.raise_signal, signals)))
    status, _, err = run(capsys, "train", "--out", tmp_path, *WITH_SMALL)
    assert (status, message in err, RunFolder(tmp_path).read().updates) == (130, True, updates)


class Noisy:
    broken = False

    def choose(self, view):
        os.write(1, b"native noise\n")
        return sys.exit() if self.broken else view.legal_moves()[0]


@pytest.mark.parametrize("role", ["opponents", "evaluate_against"])
def test_a_failing_opponent_is_named_and_the_work_is_kept(tmp_path, monkeypatch, role):
    after_the_first_update(monkeypatch, lambda: monkeypatch.setattr(Noisy, "broken", True))
    config = TINY.replace(**{role: f"{__name__}:Noisy"}, opponent_share=1, evaluate_rounds=8)
    with pytest.raises(DominoError, match="Noisy raised SystemExit"):
        train(config, tmp_path, progress=False)
    assert RunFolder(tmp_path).read().updates == (1 if role == "opponents" else 3)


def test_a_terminated_exploit_prints_json_alone(monkeypatch, capfd):
    after_the_first_update(monkeypatch, lambda: signal.raise_signal(signal.SIGTERM))
    options = "--rounds", 4, "--json", *WITH_SMALL
    status, out, _ = run(capfd, "exploit", f"{__name__}:Noisy", *options)
    assert (status, json.loads(out)["interrupted"]) == (0, True)


def test_exploit_says_why_it_takes_no_object():
    with pytest.raises(InvalidBot, match=r"each learner process.* module:factory"):
        exploit(load_bot("greedy"))


class Doomed:
    """Work that cannot reach a new process: the second dies of it, and the first hangs."""

    sent = 0

    def __call__(self):
        """It never gets this far."""

    def __reduce__(self):
        self.sent += 1
        return (time.sleep, (600,)) if self.sent == 1 else (os._exit, (3,))


def test_a_worker_that_dies_as_it_starts_ends_the_run(tmp_path, monkeypatch):
    monkeypatch.setattr(process_group, "_follow", Doomed())
    with pytest.raises(DominoError, match=r"learner process 2 stopped.* exited with status 3"):
        train(TINY.replace(workers=3), tmp_path / "run", progress=False)
    assert not multiprocessing.active_children()
    assert not list(tmp_path.iterdir())


def test_workers_start_in_awkward_places_and_a_later_death_keeps_the_work(tmp_path, monkeypatch):
    for name in ("random.py", "signal.py"):
        (tmp_path / name).write_text("raise RuntimeError('not the standard library')")
    (tmp_path / "a space").mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "a space"))
    with monkeypatch.context() as patch:
        after_the_first_update(patch, lambda: multiprocessing.active_children()[0].kill())
        with pytest.raises(DominoError, match=r"learner process 1 stopped.* ended by signal 9"):
            train(TINY.replace(workers=2), "run", progress=False)
    assert RunFolder("run").read().updates == 1
    assert not list(Path("a space").glob("tmp*"))
    assert resume("run", workers=1, progress=False).exists()


def test_maskable_ppo_keeps_seeds_and_resumed_runs_off_each_others_games(tmp_path, monkeypatch):
    firsts, model = [], sb3_training.MaskablePPO

    def noting_the_seed(*arguments, seed, **options):
        firsts.append(seed)
        return model(*arguments, seed=seed, **options)

    monkeypatch.setattr(sb3_training, "MaskablePPO", noting_the_seed)
    for seed in (1, 2, 1 + 2**22):
        sb3_training.train_maskable_ppo(Rules(), tmp_path / str(seed), minutes=0, seed=seed)
    sb3_training.train_maskable_ppo(Rules(), tmp_path / "1", minutes=0, seed=1, resume=True)
    games = [first + game for first in firsts for game in range(1024)]
    assert len(set(games)) == 4 * 1024
