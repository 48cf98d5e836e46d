import itertools
import pickle

import pytest
from helpers import random_play, valid_rules
from hypothesis import given
from hypothesis import strategies as st

from domino_env import DominoError, Game, Rules
from domino_env.bots import sample_games
from domino_env.rules.tiles import all_tiles


def experiences(game, seen=((), ())):
    """Each game that can follow, with all that each seat has been shown on the way to it."""
    shown = tuple(result.hands for result in game.results)
    seen = [(*past, (game.view(seat), shown)) for seat, past in enumerate(seen)]
    yield game, seen
    for move in game.legal_moves():
        after = game.copy()
        after.play(move)
        yield from experiences(after, seen)


@pytest.mark.parametrize("fields", [{}, {"layout": "cross", "engine": True}], ids=str)
def test_it_is_equal_just_when_the_seat_has_been_shown_the_same(fields):
    leads = {"first_lead": "first_seat", "next_lead": "rotate"}
    rules = Rules(max_pip=2, hand_size=2, target=0, **leads, **fields)
    pairs, views = set(), set()
    for deal in itertools.permutations(all_tiles(2)):
        if deal[2] < deal[3]:  # seat 0's hand comes in both orders
            for game, seen in experiences(Game(rules, 0, [deal])):
                for seat in (0, 1):
                    pairs.add((game.information_state(seat), seen[seat]))
                    views.add(game.view(seat))
    assert len(pairs) == len({key for key, _ in pairs}) == len({seen for _, seen in pairs})
    assert len(pairs) > len(views)  # so a view would not do


@given(valid_rules(), st.integers(0, 99), st.integers(0, 60))
def test_it_hides_the_other_hands_and_the_boneyard(rules, seed, moves):
    *_, game = itertools.islice(random_play(rules.replace(target=0), seed), moves + 1)
    for view in map(game.view, range(0 if game.over else rules.players)):
        draws = zip(view.movers, map(str, view.moves), strict=True)
        if (view.seat, "draw") not in draws:
            (twin,) = sample_games(view, 1, seed)
            assert twin.information_state(view.seat) == game.information_state(view.seat)


def test_it_recalls_earlier_rounds_and_only_the_seats_own_draws():
    rules = Rules(max_pip=2, hand_size=2, first_lead="first_seat", next_lead="rotate")
    game = Game(rules, 0, [["2-2", "2-1", "0-0", "1-0", "1-1", "2-0"], all_tiles(2)])
    for move in ("2-2", "draw", "draw", "2-0", "2-1"):
        game.play(move)
    assert game.information_state(1).splitlines() == [
        "seat 1; rules max_pip=2 hand_size=2 first_lead=first_seat next_lead=rotate",
        "dealt 1-0 0-0; leader 0 (due 0); moves 2-2 draw(1-1) draw(2-0) 2-0 2-1; scores 3 0; "
        "left  / 1-1 1-0 0-0",
        "dealt 2-0 1-1; leader 1 (due 1); moves; scores 3 0",
    ]
    assert "moves 2-2 draw draw 2-0 2-1;" in game.information_state(0)


def test_other_rules_and_seats_differ_and_a_copy_does_not():
    *_, game = random_play(Rules(target=30), 1)
    assert len(game.results) > 1
    twins = game.copy(), pickle.loads(pickle.dumps(game)), Game.from_record(game.record())
    assert {twin.information_state(0) for twin in twins} == {game.information_state(0)}
    starts = [Game(Rules(target=target), 1) for target in (30, 31)]
    assert len({each.information_state(seat) for each in starts for seat in (0, 1)}) == 4
    with pytest.raises(DominoError, match="seat must be"):
        game.information_state(2)
