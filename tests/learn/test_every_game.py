"""Training on the games that need version 2 of the observation."""

import numpy as np
import pytest
from helpers import PRESETS, V1_PRESETS, run
from sb3_contrib import MaskablePPO

from domino_env import Game, InvalidConfig, Rules, load_bot
from domino_env.arena import compare
from domino_env.features.observers import read_version
from domino_env.learn import TrainingConfig, TrainingGame, exploit, rollouts, train
from domino_env.learn.mixes import random_max_pip, random_rules
from domino_env.learn.sb3 import DominoesVecEnv, SymmetricPolicy, convert
from domino_env.rules.options import OPTIONS

SMALL = {"workers": 1, "width": 8, "layers": 1, "tables": 32, "minibatches": 2}
TINY = TrainingConfig(**SMALL, updates=1, evaluate_rounds=0)
NEW_PRESETS = [name for name in PRESETS if name not in V1_PRESETS]


def mixes(count, **options):
    random = np.random.default_rng(0)
    return [
        random_rules(random, random_max_pip(random), matches=index % 2 == 0, **options)
        for index in range(count)
    ]


def test_mixes_for_version_1_keep_to_what_it_shows():
    drawn = mixes(200)
    assert {read_version(rules) for rules in drawn} == {1}
    assert {rules.layout for rules in drawn} == {"line", "cross", "spinner"}
    assert TrainingConfig(games=["random"], observation_version=1).version_read == 1


def test_mixes_for_version_2_reach_every_option_that_it_shows():
    drawn = mixes(1500, observation_version=2)
    for name, option in OPTIONS.items():
        values = {getattr(rules, name) for rules in drawn}
        if name in ("engine_from", "last_double"):
            assert values == {option.default}
        else:
            assert len(values) > 2 if option.limits else values == set(option.meanings), name


def test_one_run_takes_every_new_game_and_random_mixes(tmp_path):
    games = [*NEW_PRESETS, "draw", TrainingGame(Rules.preset("mexican-train", 8), True), "random"]
    config = TINY.replace(games=games, opponents=["past", "heuristic"], evaluate_rounds=10)
    assert load_bot(train(config, tmp_path, progress=False)).observation_version == 2


def test_groups_of_one_set_may_keep_records_of_different_sizes(tmp_path, monkeypatch):
    crowded = Rules(players=6, hand_size=4, target=0)
    monkeypatch.setattr(rollouts, "random_rules", lambda *_, **__: crowded)
    bot = train(TINY.replace(games=["draw", "random"]), tmp_path, progress=False)
    assert load_bot(bot).network.training["updates"] == 1


def test_mixes_keep_to_what_the_opponents_can_play(tmp_path, capsys):
    old = train(TINY, tmp_path / "old", progress=False)
    flags = [f"--with={name}={value}" for name, value in SMALL.items()]
    flags += "--rules=random", "--with=updates=1", f"--with=opponents={old}"
    assert run(capsys, "train", "--out", tmp_path / "new", *flags)[0] == 0
    assert [load_bot(tmp_path / name).observation_version for name in ("old", "new")] == [1, 2]


def test_a_network_for_version_1_grows_to_start_a_new_game(tmp_path):
    old = train(TINY, tmp_path / "old", progress=False)
    still = TINY.replace(games=["mexican-train"], start_from=old, learning_rate=0, muon_rate=0)
    grown, view = load_bot(train(still, tmp_path / "new", progress=False)), Game("block", 0).view(0)
    assert grown.probabilities(view) == pytest.approx(load_bot(old).probabilities(view), 1e-4)
    with pytest.raises(InvalidConfig, match="version 1 cannot show"):
        still.replace(observation_version=1)


@pytest.mark.parametrize("matches", [False, True])
def test_where_the_lowest_score_wins_the_learner_sheds_pips(tmp_path, matches):
    rules = Rules.preset("mexican-train-short", 2, max_pip=6, hand_size=7, target=1)
    config = TINY.replace(games=[TrainingGame(rules, matches)], updates=12, tables=128)
    bots = [train(config, tmp_path, progress=False), "random"]
    (pair,) = compare(bots, rules, rounds=1000, seed=1, workers=1, progress=False).pairs
    assert pair.points_ci[0] > 1
    game = Game(rules.replace(target=50), 0)
    players = [load_bot(bot, 0) for bot in bots]
    while not game.over:
        game.play(players[game.turn].choose(game.view(game.turn)))
    assert game.scores[0] < game.scores[1]


def test_exploit_finds_a_gain_where_the_lowest_score_wins():
    rules = Rules.preset("chicken-foot", 2)
    settings = SMALL | {"updates": 10, "tables": 128}
    assert exploit("random", rules, rounds=2000, settings=settings, progress=False).gain_ci[0] > 0


@pytest.mark.parametrize(
    ("policy", "preset"), [(SymmetricPolicy, "mexican-train"), ("MlpPolicy", "block")]
)
def test_a_stable_baselines3_model_of_version_2_converts(tmp_path, policy, preset):
    env = DominoesVecEnv(4, preset, observation_version=2)
    model = MaskablePPO(policy, env, n_steps=8, batch_size=32, n_epochs=1, seed=0).learn(32)
    model.save(tmp_path / "model.zip")
    bot = load_bot(convert(tmp_path / "model.zip", tmp_path, preset))
    observations, masks = env.reset(), env.action_masks()
    actions, _ = model.predict(observations, action_masks=masks, deterministic=True)
    assert bot.observation_version == 2
    assert bot.choose_batch(observations, masks).tolist() == actions.tolist()
