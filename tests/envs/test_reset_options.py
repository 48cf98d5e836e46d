"""Episodes that go on from a record or a position."""

import functools
import itertools

import gymnasium
import numpy as np
import pytest
from helpers import random_play
from test_gymnasium import ID, episode

import domino_env
from domino_env import DominoError, Game, InvalidPosition, InvalidRecord, Rules

RULES = Rules.preset("all-fives", 3, target=100)
MAKERS = {
    "aec": domino_env.env,
    "parallel": domino_env.parallel_env,
    "single": lambda **options: gymnasium.make(ID, **options).unwrapped,
}


@pytest.fixture(params=MAKERS)
def make(request):
    return functools.partial(MAKERS[request.param], rules=RULES)


@pytest.fixture
def game():
    """Four moves into the second round."""
    states = random_play(RULES, 3)
    return next(each for each in states if each.results and len(each.view(0).moves) == 4)


def test_a_record_is_played_on_from_its_last_move(make, game):
    env = make()
    for seed in (1, None):
        env.reset(seed=seed, options={"record": game.record()})
        assert env.game.record() == game.record()
    env.reset()
    assert not env.game.results


@pytest.mark.parametrize("as_given", [lambda view: view, lambda view: view.to_dict()])
def test_a_position_gets_hidden_tiles_from_the_seed(make, game, as_given):
    env, view, hands = make(), game.view(game.turn), []
    for seed in (1, None, None, 2, 1):
        env.reset(seed=seed, options={"position": as_given(view)})
        assert env.game.view(view.seat) == view
        hands.append(env.game.hands)
    assert (len(set(hands)), hands[0]) == (4, hands[-1])


@pytest.mark.parametrize("preset", ["mexican-train", "chicken-foot"])
def test_a_later_round_of_an_engine_game_is_played_on(make, preset):
    rules = Rules.preset(preset, 5, target=3)
    states = random_play(rules, 1)
    game = next(each for each in states if each.results and len(each.view(0).moves) == 30)
    env, view = make(rules=rules), game.view(game.turn)
    for options in ({"record": game.record()}, {"position": view.to_dict()}):
        env.reset(seed=1, options=options)
        assert env.game.view(view.seat) == view


def test_the_seat_to_move_is_asked_first(game):
    env, view = domino_env.env(RULES), game.view(game.turn)
    env.reset(options={"position": game.view((game.turn + 1) % 3)})
    assert env.agent_selection == f"player_{game.turn}"
    single = gymnasium.make(ID, rules=RULES)
    starts = {"record": game.record()}, {"position": view}
    for seed, options in itertools.product(range(4), starts):
        observation, info = single.reset(seed=seed, options=options)
        assert info["seat"] == game.turn
        assert np.array_equal(observation, view.observation())


def test_bots_play_up_to_a_waiting_learner_who_is_paid_only_from_the_start(game):
    seat = (game.turn + 1) % 3
    env = gymnasium.make(ID, rules=RULES, seat=seat, reward="points").unwrapped
    for options in ({"record": game.record()}, {"position": game.view(seat)}):
        *_, total = episode(env, 1, **options)
        gains = np.subtract(env.game.scores, game.scores)
        assert total == pytest.approx(gains[seat] - (gains.sum() - gains[seat]) / 2)
    with pytest.raises(InvalidPosition, match=f"fixed in seat {seat}"):
        env.reset(options={"position": game.view(game.turn)})


def test_a_start_that_cannot_be_played_names_the_cause_and_keeps_the_episode(make, game):
    env, other = make(), Game(RULES.replace(target=0, hand_size=4), 1)
    *_, finished = random_play(RULES, 3)
    env.reset(seed=1)
    before = env.game.record()
    for options, kind, cause in [
        ({"record": other.record()}, InvalidRecord, "make one with hand_size=4, target=0"),
        ({"position": other.view(0)}, InvalidPosition, "make one with hand_size=4, target=0"),
        ({"record": finished.record()}, InvalidRecord, "finished game"),
        ({"position": finished.view(0)}, InvalidPosition, "finished game"),
        ({"record": game.view(0).to_dict()}, InvalidRecord, "unknown field"),
        ({"position": game.record()}, InvalidPosition, "unknown field"),
        ({"deals": np.zeros((2, 28, 2), int)}, InvalidRecord, "deals must be a list"),
        ({"record": game.record(), "deals": []}, DominoError, "record and deals each"),
    ]:
        with pytest.raises(kind, match=cause):
            env.reset(options=options)
    assert env.game.record() == before
