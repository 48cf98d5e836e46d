import errno
import itertools
import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import DATA, ROOT, run
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from domino_env import DominoError, Game, InvalidConfig, Rules, __version__, load_bot
from domino_env.arena import compare
from domino_env.learn import TrainingConfig, TrainingGame, exploit, resume, rollouts, train, trainer
from domino_env.learn.experience import estimate_advantages
from domino_env.learn.mixes import random_rules
from domino_env.learn.ppo import Optimiser
from domino_env.learn.runs import RunFolder, read_lines
from domino_env.networks.files import BotFile
from domino_env.networks.router import router_of

SMALL = {"workers": 1, "width": 8, "layers": 1, "tables": 32, "minibatches": 2}
TINY = TrainingConfig(**SMALL, updates=3, evaluate_rounds=40)
WITH_SMALL = [f"--with={name}={value}" for name, value in SMALL.items()]


def weights(path):
    return flattened(router_of(load_bot(path)).general)


def flattened(network):
    return np.concatenate([each.ravel() for _, each in sorted(network.weights.items())])


def test_each_decision_earns_what_its_own_seat_is_paid():
    seats = np.array([[0], [1], [0], [1], [0]])
    values = np.array([[0.1], [0.2], [0.3], [0.4], [0.5]], np.float32)
    rewards = np.zeros((5, 1, 4))
    rewards[2, 0, :2] = 1, -1
    ends = np.arange(5)[:, None] == 2
    advantages, known = estimate_advantages(seats, values, rewards, ends, 0.5)
    assert known[:, 0].tolist() == [True, True, True, False, False]
    assert advantages[:3, 0] == pytest.approx([(0.3 - 0.1) + 0.5 * 0.7, -1 - 0.2, 1 - 0.3])


def test_self_play_learns_to_beat_greedy_and_leaves_a_full_run(tmp_path):
    config = TrainingConfig(workers=1, width=16, updates=25, tables=256, save_seconds=3600)
    bot = train(config, tmp_path, progress=False)
    (pair,) = compare([bot, "greedy"], rounds=4000, seed=1, workers=1, progress=False).pairs
    assert pair.points_ci[0] > 5

    assert TrainingConfig.from_file(tmp_path / "config.json") == config.checked()
    assert np.array_equal(weights(tmp_path / "best.safetensors"), weights(tmp_path))
    assert (tmp_path / "curve.png").read_bytes().startswith(b"\x89PNG")
    metrics = json.loads((tmp_path / "metrics.jsonl").read_text())
    (logged,) = EventAccumulator(str(tmp_path / "tensorboard")).Reload().Scalars("points")
    assert (logged.step, logged.value) == (metrics["decisions"], pytest.approx(metrics["points"]))
    file = load_bot(bot).network
    assert (file.rules, file.training["updates"]) == ((Rules(target=0),), 25)


def test_a_run_repeats_exactly_from_its_seed(tmp_path):
    runs = []
    for name, seed in enumerate((1, 1, 2)):
        torch.manual_seed(name)
        runs.append(weights(train(TINY.replace(seed=seed), tmp_path / str(name), progress=False)))
    assert np.array_equal(runs[0], runs[1])
    assert not np.array_equal(runs[0], runs[2])


def test_a_mix_of_games_against_a_pool_starts_from_a_bot(tmp_path):
    games = [
        TrainingGame(Rules.preset("all-fives", 3), matches=True),
        TrainingGame("cross-partnership"),
        TrainingGame("random"),
    ]
    pool = ["past", "heuristic", "expert", "search:rollouts=2"]
    config = TINY.replace(
        games=games, opponents=pool, start_from="expert", updates=2, muon_rate=1e-4
    )
    bot = train(config, tmp_path, progress=False)
    assert 0 < np.abs(weights(bot) - weights("expert")).max() < 0.05
    assert load_bot(bot).network.objectives == ("equity", "points")
    game = Game("all-fives", 0)
    assert -1 <= load_bot(bot).value(game.view(0)) <= 1
    resume(tmp_path, updates=1, progress=False)
    assert RunFolder(tmp_path).read().updates == 3


def test_a_run_on_one_game_starts_from_the_experts_specialist(tmp_path):
    still = {"updates": 1, "learning_rate": 0, "muon_rate": 0, "evaluate_rounds": 0}
    config = TINY.replace(games=["cross"], start_from="expert", **still)
    specialist = load_bot("expert").network.network_for([Rules.preset("cross")])
    trained = weights(train(config, tmp_path, progress=False))
    assert np.array_equal(trained, flattened(specialist))
    assert not np.array_equal(trained, weights("expert"))


def test_a_random_mix_that_offers_no_choice_is_replaced(tmp_path, monkeypatch):
    # Every tile is dealt, so 5-5 is led and scores 10.
    won_by_the_lead = Rules(
        players=3, max_pip=5, layout="spinner", fives=True, finish="at_once", target=10
    )
    with pytest.raises(InvalidConfig, match="never give a player a choice"):
        train(TINY.replace(games=[TrainingGame(won_by_the_lead, True)]), tmp_path / "fixed")

    mixes = itertools.chain([won_by_the_lead], itertools.repeat(won_by_the_lead.replace(target=50)))
    monkeypatch.setattr(rollouts, "random_rules", lambda *_, **__: next(mixes))
    train(TINY.replace(games=[TrainingGame("random", True)]), tmp_path / "mixed", progress=False)
    assert RunFolder(tmp_path / "mixed").read().updates == TINY.updates


@pytest.mark.parametrize("side", [8, 70])
def test_muon_steps_equally_far_in_every_direction_of_each_matrix(side):
    torch.manual_seed(0)
    model = torch.nn.Sequential(torch.nn.Linear(side, 3 * side), torch.nn.Linear(4 * side, side))
    optimiser = Optimiser(model)
    optimiser.weights.zero_()
    optimiser.step(torch.randn_like(optimiser.weights) * 100, adam_rate=0, muon_rate=1)
    for layer in model:
        lengths = torch.linalg.svdvals(layer.weight) / (0.2 * max(layer.weight.shape) ** 0.5)
        assert lengths.tolist() == pytest.approx([1] * side, abs=0.35)


def test_training_and_held_out_mixes_never_meet():
    random = np.random.default_rng(0)
    trained, held_out = (
        {random_rules(random, 2, matches=False, held_out=held) for _ in range(count)}
        for held, count in ((False, 600), (True, 150))
    )
    assert not trained & held_out


def test_a_run_is_never_overwritten_or_changed(tmp_path):
    train(TINY, tmp_path, progress=False)
    before = weights(tmp_path)
    with pytest.raises(DominoError, match="--resume"):
        train(TINY, tmp_path)
    with pytest.raises(InvalidConfig, match="has finished"):
        resume(tmp_path)
    with pytest.raises(InvalidConfig, match="cannot change width"):
        resume(tmp_path, minutes=1, width=9)
    assert np.array_equal(weights(tmp_path), before)

    resume(tmp_path, updates=1, learning_rate=0, muon_rate=0, progress=False)
    assert np.array_equal(weights(tmp_path), before)  # so the checkpoint was what it went on from
    assert RunFolder(tmp_path).read().tensors["steps"] == 4 * TINY.minibatches


def test_a_run_on_matches_counts_episodes_and_reports_the_share_won(tmp_path):
    short = TrainingGame(Rules(target=10), matches=True)
    train(TINY.replace(games=[short]), tmp_path, progress=False)
    resume(tmp_path, updates=1, progress=False)
    checkpoint = RunFolder(tmp_path).read()
    totals = [row["episodes"] for row in read_lines(tmp_path / "updates.jsonl")]
    assert totals == sorted(set(totals)) and totals[-1] == checkpoint.episodes
    won = checkpoint.history[-1]["win_rate"]
    assert trainer._note(checkpoint).endswith(f"{won:.0%} of matches against heuristic")


def test_on_update_gets_each_row_and_false_ends_the_run(tmp_path):
    rows = []
    answers = iter([None, 0, True, False])
    bot = train(
        TINY.replace(updates=9),
        tmp_path,
        on_update=lambda row: rows.append(row) or next(answers),
    )
    assert rows == list(map(json.loads, (tmp_path / "updates.jsonl").read_text().splitlines()))
    assert len(rows) == load_bot(bot).network.training["updates"] == 4
    with pytest.raises(ZeroDivisionError):
        resume(tmp_path, on_update=lambda row: 1 / (6 - row["update"]))
    assert RunFolder(tmp_path).read().updates == 6


def test_a_resumed_run_says_what_was_run_stage_by_stage(tmp_path):
    train(TINY, tmp_path, progress=False)
    with pytest.raises(DominoError, match="diverged"):
        resume(tmp_path, updates=50, learning_rate=1e20, muon_rate=1e20, progress=False)
    resume(tmp_path, updates=2, learning_rate=0.001, muon_rate=TINY.rates[1], tables=8)
    assert TrainingConfig.from_file(tmp_path / "config.json") == TINY.checked()
    stages = json.loads((tmp_path / "config.json").read_text())["stages"]
    same = {"version": __version__, "learners": 1}
    changes = {"updates": 5, "tables": 8, "learning_rate": 0.001}
    assert stages == [
        same | {"after_update": 0, "updates": 3, "tables": 32, "changes": {}},
        same | {"after_update": 3, "updates": 2, "tables": 8, "changes": changes},
    ]
    assert load_bot(tmp_path).network.training["config"]["stages"] == stages


def test_stored_runs_go_on_from_the_stages_that_they_had(tmp_path):
    for name, earlier in (("run-2", [(None, 2)]), ("run-3", [("0.3.0", 2), ("0.3.0", 1)])):
        out = shutil.copytree(DATA / "formats" / name, tmp_path / name)
        resume(out, updates=1, progress=False)
        stages = json.loads((out / "config.json").read_text())["stages"]
        assert [(it["version"], it["updates"]) for it in stages] == [*earlier, (__version__, 1)]


def test_a_checkpoint_runs_no_code_unless_it_is_named_again(tmp_path, monkeypatch):
    (tmp_path / "my_bots.py").write_text(
        "class First:\n    def choose(self, view): return view.legal_moves()[0]"
    )
    monkeypatch.syspath_prepend(tmp_path)
    train(TINY.replace(opponents="my_bots:First"), tmp_path / "run", progress=False)
    with pytest.raises(InvalidConfig, match="files may not run code"):
        resume(tmp_path / "run", updates=1)
    resume(tmp_path / "run", updates=1, opponents="my_bots:First", progress=False)


def test_a_diverged_run_stops_and_keeps_its_last_good_bot(tmp_path):
    good = weights(train(TINY, tmp_path, progress=False))
    with pytest.raises(DominoError, match="diverged"):
        resume(tmp_path, updates=50, learning_rate=1e20, muon_rate=1e20, progress=False)
    assert np.array_equal(weights(tmp_path), good)
    resume(tmp_path, updates=1, learning_rate=1e-3, muon_rate=1e-3, progress=False)


@pytest.mark.parametrize("room_for", range(7, 13))
def test_a_run_resumes_after_the_disk_fills(tmp_path, monkeypatch, room_for):
    room = iter(range(room_for))

    def fsync(_):
        if next(room, None) is None:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fsync)
        with pytest.raises(DominoError, match="No space left"):
            train(TINY.replace(save_seconds=0, evaluate_rounds=0), tmp_path, progress=False)
    assert not list(tmp_path.glob("*.part"))
    resume(tmp_path, progress=False)
    assert [row["decisions"] > 0 for row in RunFolder(tmp_path).read().history] == [True] * 3


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_run_on_two_workers_resumes_after_a_signal(tmp_path, capsys, stop):
    settings = SMALL | {"workers": 2, "save_seconds": 0, "evaluate_rounds": 0}
    command = ["train", "--minutes=60", "--out", tmp_path]
    command += [f"--with={name}={value}" for name, value in settings.items()]
    with subprocess.Popen(
        [sys.executable, "-m", "domino_env", *command], stderr=subprocess.PIPE
    ) as job:
        while not (tmp_path / "curve.png").exists() and job.poll() is None:
            time.sleep(0.05)
        job.send_signal(stop)
        errors = job.communicate(timeout=120)[1].decode()  # ends only when the worker has gone too
    if stop == signal.SIGINT:
        assert (job.returncode, "--resume" in errors, "Traceback" in errors) == (130, True, False)
    saved = RunFolder(tmp_path).read().updates
    more = "--with=updates=2", "--with=workers=1"
    assert run(capsys, "train", "--resume", "--out", tmp_path, *more)[0] == 0
    assert RunFolder(tmp_path).read().updates == saved + 2 > 2


TWICE = """
import runpy, sys
from domino_env.learn import TrainingConfig, train

if train(TrainingConfig.from_file("config.json"), "first").exists():
    print("the bot is there")
sys.argv = [sys.argv[1], "config.json", "ranks"]
runpy.run_path(sys.argv[0], run_name="__main__")
"""


def test_two_ranks_under_torchrun_train_as_two_workers_do(tmp_path):
    (tmp_path / "config.json").write_text(json.dumps(TINY.to_dict()))
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    torchrun += ["--master-addr=127.0.0.1", f"--master-port={port}"]
    (tmp_path / "twice.py").write_text(TWICE)
    script = ["twice.py", ROOT / "training" / "train_self_play.py"]
    loopback = os.environ | {"GLOO_SOCKET_IFNAME": socket.if_nameindex()[0][1]}
    done = subprocess.run(
        [*torchrun, *script], cwd=tmp_path, env=loopback, capture_output=True, timeout=600
    )
    assert done.stdout.count(b"the bot is there") == 2, done.stderr.decode()
    assert done.stdout.count(b"against greedy") == 1, done.stderr.decode()

    two, one = (train(TINY.replace(workers=n), tmp_path / str(n), progress=False) for n in (2, 1))
    assert np.array_equal(weights(tmp_path / "ranks"), weights(two))
    assert not np.array_equal(weights(one), weights(two))


def test_exploit_nearly_reaches_the_exact_best_response():
    rules = Rules.preset("block", max_pip=3, hand_size=3, target=0)
    exact = 64489 / 43200  # exact_best_response(rules, load_bot("random")), which takes a minute
    settings = {"workers": 1, "width": 16, "updates": 40, "tables": 256}
    found = exploit("random", rules, rounds=100_000, settings=settings, progress=False)
    assert found.gain_ci[0] < exact
    assert found.gain > 0.9 * exact > 0


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("minuts = 3", "did you mean 'minutes'"),
        ("minutes = -1", "minutes must be a number"),
        ('rules = "crss"', "did you mean 'cross'"),
        ("[[games]]\nwait = 1", "game 1: unknown field 'wait'"),
        ("rules = { target = 0 }\nmatches = true", "target above 0"),
        ('opponents = ["gredy"]', "did you mean 'greedy'"),
        ('start_from = "greedy"', "not a symmetric network"),
        ('opponents = ["os:abort"]', "files may not run code"),
        ('device = "tpu"', "cpu or cuda"),
        ("format = 2", "upgrade"),
    ],
)
def test_a_bad_config_is_refused_before_anything_is_written(tmp_path, capsys, text, message):
    (tmp_path / "config.toml").write_text(text)
    status, _, err = run(capsys, "train", tmp_path / "config.toml", "--out", tmp_path / "run")
    assert (status, message in err, (tmp_path / "run").exists()) == (2, True, False), err


def test_the_command_line_overrides_the_config(tmp_path, capsys):
    flags = "--players=4", "--set=draw_limit=2", "--matches", "--seed=5", "--with=updates=1"
    status, _, err = run(capsys, "train", "cross", "--out", tmp_path, *flags, *WITH_SMALL)
    assert status == 0 and re.search("Trained on cross.* for 4 players", err), err
    config = RunFolder(tmp_path).read().config
    expected = TrainingGame(Rules.preset("cross", 4, draw_limit=2), matches=True)
    assert (config.games, config.seed, config.minutes) == ((expected,), 5, 2)


@pytest.mark.parametrize(
    "path", sorted((ROOT / "configs" / "training").glob("*.toml")), ids=lambda p: p.stem
)
def test_shipped_configs_open_by_name(path):
    config = TrainingConfig.from_file(path.stem)
    assert TrainingConfig.from_dict(json.loads(json.dumps(config.to_dict()))) == config


def can_start(config, stages):
    start = Path(config.start_from)
    shipped = any(ROOT.glob(f"checkpoints/**/{start.stem}.safetensors"))
    return not config.start_from or shipped or start.stem in stages


def test_the_recipe_has_each_stage_after_its_start_and_ends_as_the_shipped_networks_did():
    recipe = (ROOT / "training" / "train_expert.sh").read_text()
    stages = re.findall(r'stages="(.*?)"', recipe, re.S)[0].split()
    configs = {path.stem: TrainingConfig.from_file(path) for path in ROOT.glob("training/*/*.toml")}
    assert sorted(stages) == sorted(configs)
    for at, name in enumerate(stages):
        assert can_start(configs[name], stages[:at]), name
    for path in ROOT.glob("checkpoints/**/*.safetensors"):
        file = BotFile.read(path)
        ran = TrainingConfig.from_dict(file.training["config"])
        assert (path.stem in stages) == ("win" not in file.objectives and can_start(ran, stages))
        if config := configs.get(path.stem):
            assert config.updates == file.training["updates"]
            for name in ("games", "seed", "tables", "learning_rate", "entropy", "gae_lambda"):
                assert getattr(config, name) == getattr(ran, name), (path, name)


def test_random_rules_are_stored_in_one_spelling():
    assert TrainingConfig.from_dict({"rules": " RANDOM"}).games == (TrainingGame("random"),)


def test_a_run_from_a_trained_network_learns_gently_unless_it_is_told_its_rates(tmp_path):
    config = TINY.replace(start_from="expert", updates=1, evaluate_rounds=0)
    assert config.rates == pytest.approx([rate / 4 for rate in TINY.rates])
    train(config.replace(muon_rate=0.02), tmp_path, progress=False)
    stored = json.loads((tmp_path / "config.json").read_text())
    assert (stored["learning_rate"], stored["muon_rate"]) == (0.00075, 0.02)
