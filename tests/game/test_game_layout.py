"""What `Game.layout` says about each end, and a player's choice between ends that are alike."""

import itertools
import random

import pytest
from helpers import random_play, valid_rules
from hypothesis import given, settings
from hypothesis import strategies as st

from domino_env import DominoError, Game, Rules


def fitting(layout, hand):
    """Each play of a tile of `hand` on an open end, with that end."""
    for end, tile in itertools.product(layout["ends"], hand):
        if end["open"] and end["number"] in tile:
            yield f"{end['number']}-{tile.pips - end['number']}{end['suffix']}", end


@settings(max_examples=40)
@given(valid_rules(targets=(0,)), st.integers(0, 999))
def test_the_legal_plays_are_those_on_open_ends(rules, seed):
    for game in itertools.islice(random_play(rules, seed), 0, 120, 2):
        layout = game.layout()
        if game.over:
            assert not any(end["open"] or end["due"] for end in layout["ends"])
        elif layout["tiles"]:
            plays = {play for play, _ in fitting(layout, game.hands[game.turn])}
            assert plays == {str(move) for move in game.legal_moves() if move.tile}


@pytest.mark.parametrize("preset", ["all-fives", "five-up", "muggins", "fives-and-threes"])
def test_what_the_ends_count_adds_up_to_the_total_that_scores(preset):
    totals = []
    for seed in range(5):
        for game in random_play(Rules.preset(preset, target=0), seed):
            if (last := game.events(0)[-1]).get("reason") == "ends":
                totals.append((last["total"], sum(end["counts"] for end in game.layout()["ends"])))
    assert len(totals) > 10
    assert all(told == added for told, added in totals)


@pytest.mark.parametrize("preset", ["draw", "five-up", "cross-branching-required", "chicken-foot"])
def test_a_tile_goes_on_the_end_that_was_aimed_at_and_no_other_moves(preset):
    changed, rng = 0, random.Random(0)
    for seed in range(8):
        game, aims = Game(Rules.preset(preset, target=0), seed), {}
        while not game.over:
            before, hand = game.layout(aims=aims), game.hands[game.turn]
            move = game.play(rng.choice(game.legal_moves()))
            if ends := [end["id"] for play, end in fitting(before, hand) if play == str(move)]:
                aims[str(move.tile)] = rng.choice(ends)
                *earlier, last = game.layout(aims=aims)["tiles"]
                assert (earlier, last["covers"]) == (before["tiles"], aims[last["tile"]])
        changed += game.layout(aims=aims) != game.layout()
    assert changed


@pytest.mark.parametrize("aims", [[1], {"6-4": -1}, {"six": 1}])
def test_aims_that_cannot_be_read_are_refused(aims):
    with pytest.raises(DominoError, match=r"^aims: "):
        Game("draw").layout(aims=aims)
