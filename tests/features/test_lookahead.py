import random

import numpy as np
import pytest

from domino_env import Game, Rules
from domino_env.export.checking import sample_views
from domino_env.features import move_facts
from domino_env.features.lookahead import DRAWN, POINTS_UNIT, SCORING_ODDS
from domino_env.networks.forward import facts_in
from domino_env.rules.tiles import all_tiles


def hints_for(view, move):
    numbers = view.rules.max_pip + 1
    row, action = np.array([[0], [view.action(move)]])
    return facts_in(1, numbers, view.observation()[None], row, action)[
        0, move_facts.MOVE_HINTS : move_facts.MOVE_POINTS
    ]


def plays(arms, tiles):
    """Each distinct play, with its points and the layout after it.

    A layout is the spinner and four lists of tiles, from the middle outwards. This counts the pips
    that show, and shares no code with the engine.
    """
    found = {}
    for arm, (end, on_double, _) in ends_of(arms).items():
        for tile in tiles:
            if end in tile:
                after = {**arms, arm: [*arms[arm], (end, sum(tile) - end)]}
                total = sum(shown for _, _, shown in ends_of(after).values())
                found[tile, end, on_double] = total * (total % 5 == 0) / POINTS_UNIT, after
    return found


def ends_of(arms):
    """For a round led with a double: each open arm's number, if it is a double, and its pips."""
    spinner, sides = arms["spinner"], [arm for arm in "EW" if not arms[arm]]
    ends = {}
    for arm in "EW" if sides else "EWNS":
        if arms[arm]:
            inner, outer = arms[arm][-1]
            ends[arm] = outer, inner == outer, outer * (1 + (inner == outer))
        else:
            ends[arm] = spinner, True, 2 * spinner * (arm in sides[:1])
    return ends


def tally(found, held):
    return held * sum((np.array([1, points > 0, points]) for points, _ in found.values()), 0)


def expected_hints(arms, kept, unseen, held):
    replies, outcomes, odds = plays(arms, unseen), [(0, 0, 0)], [1e-9]
    for points, after in replies.values():
        follows = [each for each, _ in plays(after, kept).values()]
        outcomes.append((points, max(follows, default=0), bool(follows)))
        odds.append(held * (SCORING_ODDS if points else 1) + DRAWN)
    totals = (np.zeros(3) + tally(*each) for each in ((plays(arms, kept), 1), (replies, held)))
    return np.concatenate((*totals, np.average(outcomes, 0, odds)))


def test_the_hints_agree_with_a_plain_model_of_the_layout():
    checked = 0
    for seed in range(40):
        game, rng = Game(Rules.preset("all-fives", target=0), seed), random.Random(seed)
        doubles = [move for move in game.legal_moves() if move.tile.is_double]
        if not doubles:
            continue
        move, placed = doubles[0], set()
        arms = {"spinner": move.matched, "E": [], "W": [], "N": [], "S": []}
        # Until somebody is stuck, the other hand is as likely to hold any unseen tile.
        while move.tile and not game.over:
            view = game.view(game.turn)
            unseen = set(all_tiles(6)) - {*view.hand, *placed}
            if placed:
                _, arms = plays(arms, view.hand)[move.tile, move.matched, move.on_double]
            held = view.hand_sizes[1 - view.seat] / len(unseen)
            wanted = expected_hints(arms, set(view.hand) - {move.tile}, unseen, held)
            assert hints_for(view, move) == pytest.approx(wanted, abs=1e-5)
            checked += 1
            placed.add(move.tile)
            game.play(move)
            move = rng.choice(game.legal_moves() or [move])
    assert checked > 200


def test_a_tile_that_the_next_seat_has_shown_it_lacks_can_only_be_drawn():
    found = 0
    for view in sample_views(Rules.preset("all-fives", draw="none"), 600):
        for move in view.legal_moves():
            if move.tile and view.moves and view.moves[-1].kind == "pass" and move.tile.is_double:
                hints = hints_for(view, move)
                assert hints[3] == 0
                found += hints[6] > 0
    assert found
