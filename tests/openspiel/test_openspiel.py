"""The OpenSpiel game: its contract, its agreement with `Game`, and the algorithms on it."""

import copy
import pickle
import re
import subprocess
import sys
from collections import Counter

import numpy as np
import pyspiel
import pytest
from best_response import exact_best_response
from helpers import PRESETS, ROOT, random_play, valid_rules
from hypothesis import given
from hypothesis import strategies as st
from open_spiel.python.algorithms import exploitability, generate_playthrough, ismcts, mcts

import domino_env
from domino_env import DominoError, Game, IllegalMove, Rules, Tile, load_bot
from domino_env.openspiel import BotPolicy
from domino_env.rules.tiles import all_tiles

TINY = {"max_pip": 2, "hand_size": 2}


def load(rules="draw", **fields):
    return pyspiel.load_game("domino_env", {"rules": rules, **fields})


def random_states(game, seed):
    state, rng = game.new_initial_state(), np.random.default_rng(seed)
    while not state.is_terminal():
        yield state
        state = state.child(rng.choice(state.legal_actions()))


@pytest.mark.parametrize("preset", PRESETS)
def test_openspiels_checker_passes(preset):
    pyspiel.random_sim_test(load(preset), num_sims=2, serialize=True, verbose=False)


@given(valid_rules(targets=[0]), st.integers(0, 99))
def test_it_plays_and_pays_as_the_environment_does(rules, seed):
    *_, finished = random_play(rules, seed)
    (played,) = finished.record()["rounds"]
    env = domino_env.env(rules, "points", "raise")
    env.reset(options={"deals": [played["deal"]]})
    aside = rules.engine_from == "aside" and env.game.view(0).engine
    tiles = (tile for tile in map(Tile.parse, played["deal"]) if tile != aside)
    fields = {name: int(each) if each in (0, 1) else each for name, each in rules.to_dict().items()}
    del fields["target"]
    state, paid = load(**fields).new_initial_state(), np.zeros(rules.players)
    for move in played["moves"]:
        while state.is_chance_node():
            state.apply_action(all_tiles(rules.max_pip).index(next(tiles)))
        seat, seen = env.game.turn, env.last()[0]
        assert state.legal_actions(seat) == np.flatnonzero(seen["action_mask"]).tolist()
        assert np.array_equal(state.observation_tensor(seat), seen["observation"])
        assert state.information_state_string(seat) == env.game.information_state(seat)
        state.apply_action(action := state.string_to_action(move))
        env.step(action)
        paid += list(env.rewards.values())
    if state.is_chance_node():  # the last draw blocks the round
        state.apply_action(all_tiles(rules.max_pip).index(next(tiles)))
    assert state.is_terminal()
    assert state.returns() == pytest.approx(paid, abs=1e-3)
    assert max(map(abs, state.returns())) <= state.get_game().max_utility()


def test_every_deal_that_is_not_void_is_equally_likely():
    def deals(state, chance=1.0):
        if not state.is_chance_node():
            return [chance]
        outcomes = state.chance_outcomes()
        return [each for tile, odds in outcomes for each in deals(state.child(tile), chance * odds)]

    # Of 10 x 9 ways to deal two tiles, 6 x 5 hold no double.
    chances = deals(load("cross", max_pip=3, hand_size=1, rounding="exact").new_initial_state())
    assert chances == pytest.approx([1 / 60] * 60)


@pytest.mark.parametrize(
    "options",
    [
        {"rules": "cross", "max_pip": 3, "hand_size": 2, "rounding": "exact", "draw": "free"},
        {"rules": "mexican-train-short", "hand_size": 3},
        {"rules": "mexican-train-short", "hand_size": 3, "engine_from": "hands"},
    ],
)
def test_a_resampled_state_is_in_the_same_information_set(options):
    rng, changed = np.random.default_rng(0), Counter()
    for seed in range(12 if options["rules"] == "cross" else 1):
        for state in filter(pyspiel.State.is_player_node, random_states(load(**options), seed)):
            twin = state.resample_from_infostate(1, rng.random)
            assert twin.information_state_string(1) == state.information_state_string(1)
            changed[twin.history() != state.history()] += 1
    assert changed[True] > changed[False]


def test_resampling_is_even_when_the_seat_has_drawn_in_a_cross():
    game = load("cross", players=2, max_pip=3, hand_size=2, rounding="exact", draw="free")
    state, rng = game.new_initial_state(), np.random.default_rng(0)
    for step in ("tile 1-1", "tile 3-3", "tile 2-1", "tile 3-0", "1-1", "1-2", "draw", "tile 1-0"):
        state.apply_action(state.string_to_action(step))
    hands = [state.resample_from_infostate(0, rng.random).view(1).hand for _ in range(600)]
    # It is one of six tiles. Had 3-3 been drawn rather than dealt, 2-2 would have led.
    assert 80 < hands.count((Tile(2, 2),)) < 120


@pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, lambda it: pickle.loads(pickle.dumps(it))]
)
def test_a_copied_game_keeps_its_rules(clone, tmp_path):
    (path := tmp_path / "house.toml").write_text('preset = "block"\nhand_size = 3')
    game = load(str(path), players=3)
    path.unlink()
    twin = clone(game)
    assert (twin.rules, str(twin)) == (game.rules, str(game))
    assert list(map(str, random_states(twin, 0))) == list(map(str, random_states(game, 0)))


@pytest.mark.parametrize("preset", ["draw", "mexican-train-short"])
def test_a_playthrough_is_written_to_the_end(preset):
    text = generate_playthrough.playthrough(f"domino_env(rules={preset},hand_size=2)", None, seed=0)
    assert "InformationStateString(0)" in text
    assert "IsTerminal() = True" in text


def test_information_set_mcts_runs():
    game, rng = load(), np.random.RandomState(0)
    bot = ismcts.ISMCTSBot(game, mcts.RandomRolloutEvaluator(1, rng), 20, 20, random_state=rng)
    state = next(s for s in random_states(game, 0) if s.is_player_node() and s.legal_actions()[1:])
    assert sum(chance for _, chance in bot.get_policy(state)) == pytest.approx(1)
    assert bot.step(state) in state.legal_actions()


@pytest.mark.parametrize("preset", ["block", "draw"])
def test_the_cfr_script_nears_an_equilibrium_and_exits_cleanly(preset):
    script = [sys.executable, ROOT / "training" / "train_cfr.py"]
    out = subprocess.check_output([*script, "--rules", preset, "--iterations", "30"], text=True)
    first, *_, last = map(float, re.findall(r"NashConv ([\d.]+)", out))
    assert last < 0.01 < first


def test_a_bots_exploitability_is_that_of_our_own_best_response():
    game = load("block", **TINY)
    expected = exact_best_response(game.rules, load_bot("greedy", 0))
    assert exploitability.exploitability(game, BotPolicy(game, "greedy")) == pytest.approx(expected)


def test_a_network_plays_its_probabilities_only_with_a_temperature():
    game = load("block")
    state = next(filter(pyspiel.State.is_player_node, random_states(game, 0)))
    view, bot = state.view(0), load_bot("expert")
    cold, warm = (
        BotPolicy(game, spec).action_probabilities(state)
        for spec in ("expert", "expert:temperature=1")
    )
    assert cold[view.action(bot.choose(view))] == 1
    assert {view.move(each): odds for each, odds in warm.items()} == pytest.approx(
        bot.probabilities(view)
    )


def test_a_bot_of_unknown_chances_is_sampled_once_for_each_view():
    class Cycling:
        asked = 0

        def choose(self, view):
            self.asked += 1
            return view.legal_moves()[self.asked % 4 == 0]

    game, bot = load("block"), Cycling()
    state = next(filter(pyspiel.State.is_player_node, random_states(game, 0)))
    policy = BotPolicy(game, bot, samples=8)
    for _ in range(2):
        chances = policy.action_probabilities(state)
        assert list(chances) == state.legal_actions()
        assert (sorted(chances.values())[-2:], bot.asked) == ([0.25, 0.75], 8)


def test_a_bot_that_uses_chance_is_not_taken_for_one_that_does_not():
    game = load("block")
    policy, states = BotPolicy(game, "casual"), random_states(game, 0)
    chances = map(policy.action_probabilities, filter(pyspiel.State.is_player_node, states))
    assert any(max(each.values()) < 0.9 for each in chances)


def test_parameters_change_the_preset_and_survive_a_round_trip():
    game = load("all-fives", players=4, teams=1, fives=0, draw="none")
    expected = Rules.preset("all-fives", 4, teams=True, fives=False, draw="none", target=0)
    assert game.rules == pyspiel.load_game(str(game)).rules == expected


def test_mistakes_are_refused_and_change_nothing():
    for fields, cause in [
        ({"rules": "blok"}, "did you mean 'block'"),
        ({"teams": 1}, "need 4 players"),
        ({"teams": 2}, "teams must be"),
    ]:
        with pytest.raises(DominoError, match=cause) as refusal:
            load(**fields)
        assert cause in str(refusal.getrepr(funcargs=True))  # a half-made game cannot be printed
    with pytest.raises(DominoError, match="load_game"):
        BotPolicy(Game(), "greedy")
    states = list(random_states(load(), 0))
    for state, action in [(states[1], states[1].history()[0]), (states[14], 50)]:
        before = str(state), state.history()
        with pytest.raises(IllegalMove):
            state.apply_action(action)
        assert (str(state), state.history()) == before
    with pytest.raises(DominoError, match="still being dealt"):
        states[1].view(0)


@pytest.mark.parametrize("rules", ["draw", "all-fives", "mexican-train-short"])
def test_the_tensor_tells_apart_just_what_the_information_state_does(rules):
    game = pyspiel.load_game(
        "domino_env",
        {
            "rules": rules,
            "players": 2,
            "max_pip": 2,
            "hand_size": 2,
            "rounding": "exact",
        },
    )
    random, pairs = np.random.default_rng(0), set()
    for _ in range(150):
        state = game.new_initial_state()
        while not state.is_terminal():
            for seat in range(2):
                tensor = tuple(state.information_state_tensor(seat))
                pairs.add((state.information_state_string(seat), tensor))
            state.apply_action(random.choice(state.legal_actions()))
    strings, tensors = map(set, zip(*pairs, strict=True))
    assert len(pairs) == len(strings) == len(tensors) > 100


def test_openspiels_learners_read_the_tensor():
    from open_spiel.python import rl_environment

    env = rl_environment.Environment(pyspiel.load_game("domino_env"))
    step = env.reset()
    (size,) = env.observation_spec()["info_state"]
    assert (
        len(step.observations["info_state"][0]) == size == env.game.information_state_tensor_size()
    )
