import itertools
import math
import random
from collections import Counter

import pytest
from helpers import random_play, valid_rules
from hypothesis import given
from hypothesis import strategies as st

from domino_env import DominoError, Game, IllegalMove, InvalidPosition, Move, PlayerView, Rules
from domino_env.bots import sample_games
from domino_env.rules.tiles import all_tiles

SMALL_GAMES = {
    "draw": {"hand_size": 3},
    "long draws": {"max_pip": 2, "hand_size": 2, "first_lead": "first_seat"},
    "free draws": {"hand_size": 3, "draw": "free"},
    "draw limit": {"hand_size": 3, "draw_limit": 1},
    "three hands": {"players": 3, "hand_size": 3, "draw": "none"},
    "four hands": {"players": 4, "hand_size": 2, "draw": "none", "first_lead": "first_seat"},
    "cross": {"hand_size": 3, "layout": "cross", "branching": "required"},
    "skipped seats": {"players": 3, "hand_size": 3, "layout": "cross", "first_lead": "first_seat"},
    "fives": {"hand_size": 3, "layout": "spinner", "fives": True},
    "misplays": {"players": 3, "hand_size": 3, "misplay": "forced_pass"},
}


def sloppy_play(rules, seed):
    """Like `random_play`, but often with a misplay where the rules put up with one."""
    game, rng = Game(rules, seed), random.Random(seed)
    while not game.over:
        yield game
        try:
            game.play(Move("play", *rng.choice(game.hands[game.turn])))
        except IllegalMove:
            game.play(rng.choice(game.legal_moves()))


def every_deal(rules, tiles, seat, ever_held, next_seat=0):
    """All deals, each hand in order, in which `seat` is dealt only tiles that it has held."""
    if next_seat == rules.players:
        yield from itertools.permutations(tiles)
        return
    pool = [tile for tile in tiles if (tile in ever_held) or next_seat != seat]
    for hand in itertools.combinations(pool, rules.hand_size):
        rest = [tile for tile in tiles if tile not in hand]
        for others in every_deal(rules, rest, seat, ever_held, next_seat + 1):
            yield hand + others


def deal_of(game):
    deal, size = game.record()["rounds"][0]["deal"], game.rules.hand_size
    dealt = game.rules.players * size
    return (*(frozenset(deal[at : at + size]) for at in range(0, dealt, size)), *deal[dealt:])


def consistent_deals(view):
    rules = view.rules
    played = [
        move.tile for move, by in zip(view.moves, view.movers, strict=True) if by == view.seat
    ]
    for deal in every_deal(rules, all_tiles(rules.max_pip), view.seat, {*view.hand, *played}):
        dealt = deal[: rules.players * rules.hand_size]
        if rules.layout == "cross" and not any(tile.is_double for tile in dealt):
            continue
        game = Game(rules, 0, [deal])
        try:
            for move in view.moves:
                game.play(move)
        except IllegalMove:
            continue
        if game.view(view.seat) == view:
            yield deal_of(game)


@pytest.mark.parametrize("name", SMALL_GAMES)
def test_samples_are_uniform_over_exactly_the_consistent_deals(name):
    rules = Rules(**{"max_pip": 3, "target": 0} | SMALL_GAMES[name])
    for seed in range(1 if rules.players == 4 else 2):
        views = [game.view(seed % rules.players) for game in sloppy_play(rules, seed)]
        view = views[len(views) * (4 - 2 * seed) // 6]
        expected = set(consistent_deals(view))
        each = 16
        counts = Counter(map(deal_of, sample_games(view, each * len(expected), seed)))
        assert set(counts) == expected
        chi_square = sum((count - each) ** 2 / each for count in counts.values())
        assert chi_square < len(expected) + 4 * math.sqrt(2 * len(expected)) + 4


@given(valid_rules(), st.integers(0, 1000))
def test_every_sample_gives_the_same_view_under_any_rules(rules, seed):
    for game in itertools.islice(sloppy_play(rules, seed), seed % 7, 120, 7):
        view = game.view(seed % rules.players)
        assert [sample.view(view.seat) for sample in sample_games(view, 2, seed)] == [view, view]


def test_samples_keep_the_scores_and_play_on_independently():
    game = next(
        game for game in random_play(Rules.preset("all-fives"), 3) if len(game.results) == 2
    )
    view = game.view(game.turn)
    first, second = sample_games(view, 2, seed=1)
    assert first.scores == game.scores != [0, 0]
    while not first.over:
        first.play(first.legal_moves()[0])
    assert max(first.scores) >= 250
    assert second.view(view.seat) == view


def test_the_seed_decides_the_samples():
    view = Game("cross", 1).view(0)
    first, again, other = ([game.hands for game in sample_games(view, 3, s)] for s in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize(
    ("rules", "hand", "lead", "moves"),
    [
        # The other seat must hold 2-0, and so could not have passed.
        ({"hand_size": 3, "draw": "none"}, ["2-1", "1-1"], "free", ["2-2", "pass"]),
        # It must hold 2-2, and so would have led.
        ({"hand_size": 3, "layout": "cross"}, ["1-0", "2-0"], "highest", ["1-1"]),
        # Every double but the leader's would have to be in a boneyard of none.
        ({"hand_size": 3}, ["1-0", "2-0", "0-0"], "highest", []),
    ],
)
def test_a_position_that_no_deal_gives_is_refused(rules, hand, lead, moves):
    position = {"rules": {"max_pip": 2} | rules, "hand": hand, "lead": lead, "moves": moves}
    with pytest.raises(InvalidPosition, match="no deal agrees"):
        PlayerView.from_dict(position | {"seat": 0, "leader": 0})


def test_a_round_that_must_be_blocked_already_is_refused():
    rules = {"max_pip": 2, "hand_size": 3, "draw": "none"}
    position = {"rules": rules, "seat": 0, "leader": 0, "lead": "free", "hand": ["1-1"]}
    view = PlayerView.from_dict(position | {"moves": ["0-0", "0-1", "1-2", "2-0"]})
    assert view.over
    with pytest.raises(InvalidPosition, match="over"):
        sample_games(view)


def test_bad_arguments_are_refused():
    *_, game = random_play(Rules(target=0), 1)
    with pytest.raises(InvalidPosition, match="over"):
        sample_games(game.view(0))
    with pytest.raises(InvalidPosition, match="PlayerView"):
        sample_games(game)
    for count in (0, 1.5, 10**9):
        with pytest.raises(DominoError, match="count"):
            sample_games(Game().view(0), count)
