import numpy as np
import pytest

from domino_env import Game, Rules
from domino_env.bots._compiled.network.replies import POINTS_UNIT, REPLIES, count_replies
from domino_env.bots.symmetric import action_table
from domino_env.tiles import all_moves, all_tiles


def totals_of(tiles, ends):
    """For a line with two plain ends."""
    sums = [
        other + (tile.high + tile.low - end) * (1 + tile.is_double)
        for end, other in (ends, ends[::-1])
        for tile in tiles
        if end in tile
    ]
    scores = [each for each in sums if each and each % 5 == 0]
    return np.array([len(sums), len(scores), sum(scores) / POINTS_UNIT])


def test_the_replies_to_a_second_tile_are_those_of_the_game():
    checked = 0
    for seed in range(60):
        game = Game(Rules.preset("all-fives"), seed)
        lead = next(move for move in game.legal_moves() if not move.tile.is_double)
        game.play(lead)
        view = game.view(game.turn)
        unseen = set(all_tiles(6)) - {*view.hand, lead.tile}
        for move in view.legal_moves():
            if move.tile and not move.tile.is_double:
                ends = sum(lead.tile) - move.matched, move.left_open
                found = np.empty(REPLIES, np.float32)
                action = action_table(7)[all_moves(6).index(move)]
                count_replies(view.observation(), 7, action, found)
                assert found[:3] == pytest.approx(totals_of(set(view.hand) - {move.tile}, ends))
                share = 6 / (len(unseen) - sum(tile.is_double for tile in unseen) / 2)
                assert found[3:] == pytest.approx(totals_of(unseen, ends) * share, rel=1e-5)
                checked += 1
    assert checked > 50
