"""The single-seat environment. These tests also run on Gymnasium 1.2.2, without SB3."""

import copy
import pickle
import random
from collections import Counter

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from helpers import TABLES, valid_rules
from hypothesis import given
from hypothesis import strategies as st

import domino_env
from domino_env import DominoError, Game, IllegalMove, InvalidBot, Move, Rules, load_bot
from domino_env.networks.files import BotFile, Flat

ID = "domino_env/Dominoes-v0"


def make(**options):
    return gymnasium.make(ID, **options).unwrapped


def episode(env, seed=None, choices=0, **options):
    """Play random legal moves. Return the observations, the masks acted on, and the return."""
    rng, total, over = random.Random(choices), 0.0, False
    observation, info = env.reset(seed=seed, options=options)
    observations, masks = [observation], []
    while not over:
        masks.append(info["action_mask"])
        observation, reward, over, cut, info = env.step(rng.choice(np.flatnonzero(masks[-1])))
        assert not cut
        assert not info["illegal_move"]
        observations.append(observation)
        total += reward
    return observations, masks, total


class Spy:
    """Plays its first legal move, and notes the seats that it was given."""

    def __init__(self):
        self.seats = Counter()

    def choose(self, view):
        self.seats[view.seat] += 1
        return view.legal_moves()[0]


class Dreamer:
    """A user's bot with a generator of its own."""

    def __init__(self, seed=None):
        self.rng = random.Random(seed)

    def choose(self, view):
        return self.rng.choice(view.legal_moves())


@pytest.mark.filterwarnings("ignore:.*forfeited")
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("preset", "players"), TABLES)
def test_gymnasiums_checker_passes(preset, players):
    check_env(make(rules=preset, players=players))


@given(valid_rules(), st.integers(0, 999), st.sampled_from(["win", "points"]), st.booleans())
def test_the_return_is_that_seats_return_in_the_aec_environment(rules, seed, reward, skip_forced):
    env = make(rules=rules, reward=reward, skip_forced=skip_forced, opponents="greedy")
    observations, _, total = episode(env, seed)
    rounds, agent = env.game.record()["rounds"], f"player_{env.seat}"

    aec, expected, seen = domino_env.env(rules, reward, "raise"), 0.0, []
    aec.reset(options={"deals": [each["deal"] for each in rounds]})
    for move in (move for each in rounds for move in each["moves"]):
        view = aec.observe(agent)
        if view["action_mask"].sum() > skip_forced:
            seen.append(view["observation"])
        aec.step(aec.game.view(0).action(move))
        expected += aec.rewards[agent]
    last = aec.observe(agent)["observation"]
    assert aec.game.over
    assert total == pytest.approx(expected, abs=1e-3)
    assert np.array_equal(observations, [*(seen or [last]), last])


def test_the_learner_is_not_given_its_opponents_reward():
    env, totals = make(target=0, reward="points"), []
    for seed in range(30):
        totals.append(episode(env, seed)[2])
        scores = env.game.scores
        assert totals[-1] == scores[env.seat] - scores[1 - env.seat]
    assert min(totals) < 0 < max(totals)


def test_a_match_that_ends_before_the_learner_moves_takes_one_step():
    rules = Rules(hand_size=1, first_lead="first_seat", target=0)
    env = make(rules=rules, seat=1, illegal="raise")
    _, info = env.reset(seed=0)
    assert env.game.over
    assert np.flatnonzero(info["action_mask"]).tolist() == [Move.PASS.to_action(rules)]
    assert env.step(0)[1:4] == (-1.0, True, False)


def test_a_seed_deals_as_game_does_and_later_episodes_differ():
    env = make()
    env.reset(seed=7)
    first = env.game.record()["rounds"][0]["deal"]
    assert first == Game("draw", 7).record()["rounds"][0]["deal"]
    env.reset()
    assert env.game.record()["rounds"][0]["deal"] != first
    env.reset(options={"deals": [first]})
    assert env.game.record()["rounds"][0]["deal"] == first


@pytest.mark.parametrize("opponents", ["random", "expert:temperature=2", "test_gymnasium:Dreamer"])
def test_opponents_take_their_randomness_from_the_seed(opponents):
    env = make(opponents=opponents, seat=0, rules="cross")
    deals = [Game("cross", seed).record()["rounds"][0]["deal"] for seed in range(40)]
    records = []
    for seed in (1, 2, 1):
        episode(env, seed, deals=deals)
        records.append(env.game.record())
    assert records[0] == records[2] != records[1]


def test_observations_and_infos_are_fresh_with_fixed_numeric_keys():
    env = make()
    calls = [env.reset(seed=0)]
    for _ in range(5):
        kept = copy.deepcopy(calls)
        assert np.array_equal(calls[-1][1]["action_mask"], env.action_masks())
        observation, *_, info = env.step(env.action_masks().argmax())
        np.testing.assert_equal(calls, kept)
        calls.append((observation, info))
    for _, info in calls:
        kinds = {name: value.dtype.kind for name, value in info.items()}
        assert kinds == {
            "action_mask": "i",
            "seat": "i",
            "illegal_move": "b",
            "scores": "i",
            "round_over": "b",
        }


def test_skipping_forced_moves_leaves_only_choices():
    counts = [
        min(mask.sum() for mask in episode(make(skip_forced=skip), 3)[1]) for skip in (False, True)
    ]
    assert counts == [1, 2]


def test_the_seat_is_drawn_each_episode_unless_it_is_given():
    for seat, expected in ((None, {0, 1, 2}), (2, {2})):
        env = make(players=3, seat=seat)
        env.reset(seed=0)
        assert {env.reset()[1]["seat"] for _ in range(30)} == expected


def test_a_list_seats_bots_in_playing_order_and_a_partner_sits_opposite():
    left, across, right = spies = Spy(), Spy(), Spy()
    episode(make(rules="block-partnership", seat=1, opponents=[left, right], partner=across), 0)
    episode(make(players=4, seat=1, opponents=spies), 0)
    assert [set(spy.seats) for spy in spies] == [{2}, {3}, {0}]


def test_a_pool_is_sampled_each_episode_by_weight():
    rare, common, never = spies = Spy(), Spy(), Spy()
    env, drawn = make(target=0, opponents={rare: 1, common: 3, never: 0}), Counter()
    for number in range(200):
        episode(env, None if number else 0)
        (played,) = (spy for spy in spies if spy.seats)
        drawn[played] += 1
        played.seats.clear()
    assert 35 < drawn[rare] < 65
    assert not drawn[never]


def test_new_opponents_sit_down_at_the_next_episode():
    old, new = Spy(), Spy()
    env, over = make(opponents=old), False
    env.reset(seed=0)
    env.set_opponents(new)
    with pytest.raises(InvalidBot):
        env.set_opponents("nobody")
    while not over:
        over = env.step(env.action_masks().argmax())[2]
    assert not new.seats
    old.seats.clear()
    episode(env)
    assert new.seats
    assert not old.seats


def test_gymnasiums_set_attr_changes_the_opponents_and_refuses_the_rest():
    envs, new = gymnasium.make_vec(ID, 2, "sync", seat=1, rules="block"), Spy()
    envs.set_attr("opponents", new)
    envs.reset(seed=0)
    assert new.seats == {0: 2}
    for name in ("seat", "partner", "skip_forced", "reward"):
        with pytest.raises(AttributeError):
            envs.set_attr(name, None)


@pytest.mark.parametrize(("reward", "fine"), [("win", -1), ("points", -268)])
def test_an_illegal_action_forfeits_and_warns(reward, fine):
    env = make(reward=reward)
    _, info = env.reset(seed=0)
    with pytest.warns(UserWarning, match="forfeited"):
        _, paid, terminated, truncated, info = env.step(info["action_mask"].argmin())
    assert (paid, terminated, truncated, info["illegal_move"]) == (fine, True, False, True)
    assert info["action_mask"].sum() == 1
    with pytest.raises(DominoError, match="call reset"):
        env.step(0)


@pytest.mark.parametrize("action", [0, -1, 51, 1.0, None, "draw", np.array([3, 4])])
def test_a_refused_action_changes_nothing(action):
    env = make(illegal="raise")
    env.reset(seed=0)
    before = env.game.record()
    with pytest.raises(IllegalMove):
        env.step(action)
    assert env.game.record() == before


def test_a_copy_goes_on_with_the_same_game():
    env = make(opponents="random")
    env.reset(seed=0)
    env.reset()
    twins = env, copy.deepcopy(env), pickle.loads(pickle.dumps(env))
    first, *others = [[twin.step(twin.action_masks().argmax()) for _ in range(9)] for twin in twins]
    np.testing.assert_equal(others, [first, first])


@pytest.mark.parametrize("maker", [gymnasium.make, gymnasium.make_vec])
@pytest.mark.filterwarnings("ignore:.*render_mode")
@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"opponents": "gredy"}, "opponents: unknown bot 'gredy': did you mean 'greedy'"),
        ({"opponents": None}, "opponents: None is not a bot"),
        ({"opponents": "missing.safetensors"}, "missing.safetensors: cannot read it"),
        ({"opponents": ["greedy", "random"]}, "so 1 here, not 2. For a pool"),
        ({"opponents": {}}, "needs a bot"),
        ({"opponents": {"greedy": -1}}, "the weight of 'greedy' must be a number"),
        ({"partner": "greedy"}, "no teams"),
        ({"rules": "cross-partnership", "partner": "nobody"}, "partner: unknown bot"),
        ({"seat": 2}, "seat must be a whole number, from 0 to 1"),
        ({"seat": -1}, "seat must be"),
        ({"render_mode": "rgb"}, "render.mode"),
        ({"reward": "score"}, "unknown reward"),
        ({"illegal": "ignore"}, "value for illegal"),
        ({"skip_forced": "maybe"}, "skip_forced must be true or false"),
        ({"playrs": 3}, "did you mean 'players'"),
    ],
)
def test_mistakes_are_refused_at_construction(maker, options, cause):
    with pytest.raises(DominoError, match=cause):
        maker(ID, **options)


@pytest.mark.parametrize("maker", [gymnasium.make, gymnasium.make_vec])
def test_a_bot_file_plays_only_rules_that_it_fits(maker, tmp_path):
    shape = Flat(make().observation_space.shape[0], 51, (), (), "tanh")
    weights = {name: np.zeros(size, np.float32) for name, size in shape.shapes().items()}
    BotFile(shape, weights).write(path := tmp_path / "flat.safetensors")
    maker(ID, opponents=path).reset(seed=0)
    for bot in (path, load_bot(path), {"greedy": 1, str(path): 1}):
        with pytest.raises(InvalidBot, match="does not fit the rules"):
            maker(ID, rules="cross", opponents=bot)
