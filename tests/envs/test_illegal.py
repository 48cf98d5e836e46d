"""Actions off the mask: steady forfeits raise by default, and `replace` plays on."""

from collections import Counter

import gymnasium
import numpy as np
import pytest
from pettingzoo.test import state_test
from test_every_env import MAKERS
from test_gymnasium import ID

import domino_env
from domino_env import IllegalMove

pytestmark = pytest.mark.filterwarnings("ignore:.*forfeited")
PASS = 50  # which cannot open a round


def open_with_a_pass(kind, env, seed):
    """Start an episode of `block` with an illegal action. Return `info["illegal_move"]`."""
    env.reset(seed=seed)
    if kind == "aec":
        env.step(PASS)
        return env.infos["player_0"]["illegal_move"]
    if kind == "parallel":
        return env.step({"player_0": PASS})[-1]["player_0"]["illegal_move"]
    return env.step(PASS if kind == "single" else [PASS] * 3)[-1]["illegal_move"].all()


def block(kind, **options):
    seat = {"seat": 0} if kind in ("single", "vector") else {}
    return MAKERS[kind](rules="block", target=0, **seat, **options)


@pytest.mark.parametrize("kind", MAKERS)
def test_steady_forfeiting_raises_and_names_the_ways_out(kind):
    env = block(kind)
    for seed in range(33 if kind == "vector" else 99):
        assert open_with_a_pass(kind, env, seed)
    with pytest.raises(IllegalMove, match=r'mask.*illegal="replace".*illegal="forfeit"'):
        open_with_a_pass(kind, env, 0)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", MAKERS)
@pytest.mark.parametrize("illegal", ["forfeit", "replace"])
def test_a_chosen_way_neither_raises_nor_warns(kind, illegal):
    env = block(kind, illegal=illegal)
    assert all(open_with_a_pass(kind, env, seed) for seed in range(110))


@pytest.mark.parametrize("kind", ["aec", "single", "vector"])
def test_forfeits_among_episodes_that_are_played_out_do_not_raise(kind):
    env = block(kind, hand_size=1)
    for seed in range(110):
        assert open_with_a_pass(kind, env, seed)
        env.reset()
        masks = env.last()[0]["action_mask"] if kind == "aec" else env.unwrapped.action_masks()
        env.step(masks.argmax(-1))  # which goes out


def test_a_large_vector_survives_a_few_unmasked_steps():
    env = gymnasium.make_vec(ID, 512)
    env.reset(seed=0)
    env.action_space.seed(0)
    assert (
        sum(env.step(env.action_space.sample())[-1]["illegal_move"].sum() for _ in range(10)) > 999
    )


def test_pettingzoos_state_test_ignores_masks_and_passes():
    state_test(domino_env.env(), domino_env.parallel_env())


@pytest.mark.parametrize("kind", ["aec", "parallel", "single"])
def test_the_replacement_is_any_legal_action_by_the_seed(kind):
    env, deals = (
        block(kind, illegal="replace").unwrapped,
        {"deals": [domino_env.Game("block", 0).record()["rounds"][0]["deal"]]},
    )

    def replacement(seed):
        env.reset(seed=seed, options=deals)
        env.step({"player_0": PASS} if kind == "parallel" else PASS)
        assert not env.game.over
        return env.game.view(0).moves[0]

    moves = list(map(replacement, range(280)))
    assert moves[:20] == list(map(replacement, range(20)))
    assert set(moves) == set(domino_env.Game("block", 0).legal_moves())
    assert min(Counter(moves).values()) > 20


def test_a_legal_action_is_not_replaced():
    envs = [gymnasium.make_vec(ID, 4, illegal=illegal) for illegal in ("replace", "raise")]
    for env in envs:
        env.reset(seed=0)
    for _ in range(20):
        np.testing.assert_equal(*(env.step(env.action_masks().argmax(1)) for env in envs))
