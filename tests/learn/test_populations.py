"""Opponents, partners, snapshots and teachers."""

import json
import runpy
import sys
import types

import numpy as np
import pytest
import torch
from helpers import ROOT, run

from domino_env import InvalidConfig, load_bot
from domino_env.batch.runner import CALLER
from domino_env.export.checking import sample_views
from domino_env.learn import TrainingConfig, exploit, resume, train
from domino_env.learn.models import make_model
from domino_env.learn.opponents import Pool
from domino_env.learn.plots import RunFigures
from domino_env.learn.rollouts import Collector
from domino_env.learn.runs import RunFolder

SMALL = {"workers": 1, "width": 8, "layers": 1, "tables": 32, "evaluate_rounds": 0}
TINY = TrainingConfig(**SMALL, updates=2, games=["block-partnership"])


def pool_of(config):
    return Pool(config, make_model(config, torch.device("cpu")), np.random.default_rng(0))


def test_opponents_and_partners_sit_by_their_weights_and_shares():
    bots = {"opponents": {"greedy": 3, "past": 1}, "partners": ["random", "heuristic"]}
    pool = pool_of(TINY.replace(**bots, opponent_share=0.4, partner_share=0.6))
    teams = np.arange(40_000) < 20_000
    lineups = pool.lineups(teams, np.where(teams, 2, 4), 4, np.random.default_rng(0))
    names = np.array([*(bot.name for bot in pool.bots), "the learner"])[lineups]
    seats = np.array([(names == bot).sum(1) for bot in ("greedy", "past", "random", "heuristic")])
    partnered = np.isin(names, bots["partners"])
    assert seats[:, teams].mean(1) == pytest.approx([0.6, 0.2, 0.3, 0.3], abs=0.02)
    assert seats[:, ~teams].mean(1) == pytest.approx([0.9, 0.3, 0, 0], abs=0.03)
    assert not (seats[0] * seats[1]).any()
    assert (np.roll(lineups, 2, 1)[partnered] == CALLER).all()
    assert partnered[teams].mean(0) == pytest.approx([0.15] * 4, abs=0.01)


def test_an_episode_keeps_the_snapshot_that_it_began_with():
    config = TINY.replace(opponents="past", opponent_share=1)
    model = make_model(config, torch.device("cpu"))
    pool, seated = Pool(config, model, np.random.default_rng(0)), []
    for update in range(40):
        model.module.value.bias.data.fill_(update)
        pool.refresh(update / 40)
        index = pool.lineups(np.array([True]), np.array([2]), 4, np.random.default_rng(0)).max()
        seated.append((index, pool.bots[index].network.weights["value.bias"].item()))
        assert all(pool.bots[bot].network.weights["value.bias"] == was for bot, was in seated)
    assert {0, 4, 8} <= {was for _, was in seated} <= set(range(0, 40, 4))


def test_every_decision_is_learnt_from_once_even_if_its_outcome_comes_an_update_later():
    config = TINY.replace(learn_share=1)
    player = make_model(config, torch.device("cpu")).policy()
    collector = Collector(config, pool_of(config), np.random.default_rng(0), False)
    played = [collector.play(player, 0)[0][0].columns for _ in range(6)]
    decisions = [
        table.tobytes() + hand.tobytes()
        for each in played
        for table, hand in zip(each["tables"], each["hands"], strict=True)
    ]
    made, waiting = 6 * config.tables * config.steps, 4 * config.tables
    assert made - waiting <= len(set(decisions)) <= len(decisions) <= made


def test_a_run_with_tables_of_weights_is_stored_and_resumes(tmp_path):
    config = TINY.replace(opponents={"past": 1, "greedy": 2}, partners={"past": 1, "expert": 1})
    train(config, tmp_path, progress=False)
    stored = TrainingConfig.from_file(tmp_path / "config.json")
    assert stored == config.replace(learning_rate=0.003, muon_rate=0.012)  # the rates that it used
    resume(tmp_path, updates=1, progress=False)
    with pytest.raises(InvalidConfig, match="cannot change partners"):
        resume(tmp_path, updates=1, partners=["greedy"])


def test_a_mixture_can_be_exploited():
    settings = SMALL | {"updates": 1}
    found = exploit({"greedy": 1, "random": 1}, rounds=100, settings=settings, progress=False)
    assert found.rounds == 100


def test_snapshots_sort_and_are_rated_against_an_anchor(tmp_path, capsys):
    out, picture = tmp_path / "run", tmp_path / "curve.svg"
    train(
        TINY.replace(games=["draw"], tables=128, updates=10, snapshot_every=3), out, progress=False
    )
    resume(out, updates=2, progress=False)
    files = sorted((out / "snapshots").iterdir())
    assert [load_bot(file).network.training["updates"] for file in files] == [3, 6, 9, 12]
    rows = RunFigures.of_snapshots(out, "random", 4000).rows
    assert [row["update"] for row in rows] == [3, 6, 9, 12]
    last = rows[-1]
    assert 0 < last["rating_low"] < last["rating"] < last["rating_high"]
    assert 1 / (1 + 10 ** (-last["rating"] / 400)) == pytest.approx(last["win_rate"])
    flags = "--against=greedy", "--rounds=100", "--y=rating", "--out", picture
    assert run(capsys, "plot", out, *flags)[0] == 0
    assert "Against greedy" in picture.read_text()
    for file in files:
        file.unlink()
    assert "has no snapshots" in run(capsys, "plot", out, *flags)[2]


class Lightest:
    def choose(self, view):
        return min(
            view.legal_moves(), key=lambda move: (move.tile.pips if move.tile else 0, str(move))
        )


class Doubtful(Lightest):
    def probabilities(self, view):
        moves = view.legal_moves()
        return {move: 0.5 / len(moves) + 0.5 * (move == self.choose(view)) for move in moves}


class Last:
    features = ("history:2",)

    def choose_batch(self, observations, masks):
        assert observations.shape[1] == 10
        return masks.shape[1] - 1 - masks[:, ::-1].argmax(1)


@pytest.mark.parametrize(
    ("teacher", "agreement"),
    [("expert", 0.65), ("mine:Lightest", 0.85), ("mine:Doubtful", 0.85), ("mine:Last", 0.75)],
)
def test_a_student_learns_to_play_as_its_teacher(teacher, agreement, tmp_path, capsys, monkeypatch):
    mine = types.SimpleNamespace(Lightest=Lightest, Doubtful=Doubtful, Last=Last)
    monkeypatch.setitem(sys.modules, "mine", mine)
    settings = SMALL | {"width": 16, "tables": 64, "updates": 20}
    flags = [f"--with={name}={value}" for name, value in settings.items()]
    command = "train", "--teacher", teacher, "--rules=block", "--out", tmp_path
    assert run(capsys, *command, *flags)[0] == 0
    student, bot = load_bot(tmp_path), load_bot(teacher)
    rules = RunFolder(tmp_path).read().config.fixed_rules[0]
    views = [view for view in sample_views(rules, 400) if len(view.legal_moves()) > 1]
    assert np.mean([student.choose(view) == bot.choose(view) for view in views]) > agreement
    if teacher == "mine:Doubtful":
        pairs = [view for view in views if len(view.legal_moves()) == 2]
        chances = [student.probabilities(view)[bot.choose(view)] for view in pairs]
        assert np.mean(chances) == pytest.approx(0.72, abs=0.06)


@pytest.mark.parametrize("teacher", ["heuristic", "expert", "search:rollouts=2"])
def test_a_teacher_teaches_several_games_at_once(teacher, tmp_path):
    config = TINY.replace(games=["block", "all-fives", "mexican-train"], teacher=teacher)
    train(config, tmp_path, progress=False)
    assert json.loads((tmp_path / "metrics.jsonl").read_text())["policy_loss"] > 0


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("opponents = { greedy = -1 }", "opponents: the weight of 'greedy' must be a number"),
        ("opponents = { greedy = 0 }", "a weight above 0"),
        ('partners = ["greedy"]', "partners need a game with teams"),
        ('rules = "dominican"\npartners = { "os:abort" = 1 }', "files may not run code"),
        ('evaluate_against = { "os:abort" = 1 }', "files may not run code"),
        ('teacher = "master:network=os:abort"', "files may not run code"),
        ("teacher = { greedy = 1, random = 1 }", "must be one bot"),
        ('teacher = "gredy"', "did you mean 'greedy'"),
        ('features = ["compact"]', "for a network of your own"),
        ('features = ["histroy"]', "history"),
        ('features = "compact"\nobservation_version = 2', "give one"),
    ],
)
def test_a_bad_setting_is_refused_before_anything_is_written(tmp_path, capsys, text, message):
    (tmp_path / "config.toml").write_text(f"workers = 1\n{text}")
    status, _, err = run(capsys, "train", tmp_path / "config.toml", "--out", tmp_path / "run")
    assert (status, message in err, (tmp_path / "run").exists()) == (2, True, False), err


def test_psro_lowers_the_exact_exploitability(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["", str(tmp_path), "--iterations=2", "--updates=15"])
    runpy.run_path(str(ROOT / "training" / "train_psro.py"), run_name="__main__")
    first, _, last = (float(line.split()[-1]) for line in capsys.readouterr().out.splitlines())
    assert last < first / 4
