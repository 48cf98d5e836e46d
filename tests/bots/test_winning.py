"""No bot but `random`, `greedy` and `expert-v1` declines a play that wins the match at once."""

import functools
import itertools

import numpy as np
import pytest
from helpers import random_play

from domino_env import BatchGame, Move, PlayerView, Rules, load_bot
from domino_env._engine.winning import mask_wins
from domino_env.bots import sample_games
from domino_env.features.observers import observation_slices
from domino_env.game.view import known_in

TAKERS = ["heuristic", "beginner", "casual", "club", "search:rollouts=8", "master:rollouts=8"]
TAKERS += ["expert", "expert:temperature=50"]
DECLINED = {
    "rules": "all-fives",
    "seat": 1,
    "scores": [245, 245],
    "hand": ["6-0", "5-5", "5-4", "4-1", "4-0"],
    "leader": 0,
    "lead": "free",
    "moves": ["3-2", "3-0", "2-6", "6-5", "5-1"],
}
GAMES = {
    "scoring": Rules.preset("all-fives", target=20),
    "going out": Rules.preset("draw-free", target=3, hand_size=2),
    "locking": Rules.preset("block", max_pip=4, hand_size=5, target=2),
    "partners": Rules.preset("block-partnership", hand_size=2, target=6, draw="free"),
    "cross": Rules.preset(
        "cross-branching-required", max_pip=4, hand_size=2, target=4, draw="free"
    ),
    "exactly": Rules.preset("fives-and-threes", target=5),
    "lowest": Rules.preset("chicken-foot", 2, max_pip=3, hand_size=2, target=1, draw="free"),
}


def wins(game, move):
    side, game = game.rules.side_of(game.turn), game.copy()
    game.play(move)
    return game.winner == side


def marked(view):
    """The moves that a network is left to choose from."""
    (tables, hand), mask = known_in(view), view.action_mask()
    mask_wins(tables, hand[None], mask[None])
    return [view.move(action) for action in np.flatnonzero(mask)]


@functools.cache
def choices(name):
    """Views with a choice, each with the moves that win in the deal that was played."""
    games = itertools.chain.from_iterable(random_play(GAMES[name], seed) for seed in range(80))
    return [
        (game.view(game.turn), [move for move in game.legal_moves() if wins(game, move)])
        for game in games
        if len(game.legal_moves()) > 1
    ]


def chances_to_decline(name):
    return [view for view, won in choices(name) if won and marked(view) != view.legal_moves()]


@pytest.mark.parametrize("spec", TAKERS)
def test_the_win_that_the_first_expert_declined_is_taken(spec):
    view = PlayerView.from_dict(DECLINED)
    assert {load_bot(spec, seed).choose(view) for seed in range(5)} == {Move.parse("0-4")}
    assert str(load_bot("expert-v1").choose(view)) == "1-4"


def test_the_other_moves_have_no_probability():
    view = PlayerView.from_dict(DECLINED)
    for name in ("expert", "search", "master"):
        assert load_bot(name).probabilities(view)[Move.parse("0-4")] == 1


@pytest.mark.parametrize("name", GAMES)
def test_a_play_is_marked_only_if_it_wins_in_every_deal_and_the_observation_agrees(name):
    for view, _ in choices(name):
        shown = view.observation(2)[observation_slices(view.rules, 2)["move_wins"]]
        assert marked(view) == (list(map(view.move, shown.nonzero()[0])) or view.legal_moves())
    views = chances_to_decline(name)
    assert len(views) > 2
    for view in views[:20]:
        games = sample_games(view, 10, 1)
        assert all(wins(game, move) for game in games for move in marked(view))


@pytest.mark.parametrize("name", ["scoring", "exactly", "locking"])
def test_no_win_is_missed_that_needs_no_luck(name):
    for view, won in choices(name):
        if won and view.boneyard == 0:
            assert marked(view) == won
        elif won and view.rules.fives and len(view.hand) > 1:
            assert set(won) >= set(marked(view))


@pytest.mark.parametrize("spec", TAKERS)
def test_every_bot_takes_every_kind_of_win(spec):
    bot = load_bot(spec, 1)
    for name in GAMES:
        for view in chances_to_decline(name)[:15]:
            assert bot.choose(view) in marked(view)


def test_a_batch_may_mix_rows_with_wins_and_rows_without():
    batch, narrowed = BatchGame(GAMES["scoring"], 64, seed=0), 0
    for _ in range(6):
        actions = batch.bot_actions("expert:temperature=50")
        for row, action in enumerate(actions):
            view = batch.game(row).view(batch.turns[row])
            assert view.move(action) in marked(view)
            narrowed += len(marked(view)) < len(view.legal_moves())
        batch.step(actions)
    assert narrowed


def test_a_single_round_is_played_for_points():
    view = PlayerView.from_dict(DECLINED | {"rules": {"preset": "all-fives", "target": 0}})
    assert marked(view) == view.legal_moves()
