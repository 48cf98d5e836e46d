import itertools
import statistics

import pytest
from best_response import exact_best_response, first_worlds

from domino_env import Game, Rules, load_bot
from domino_env.rules.tiles import all_tiles


class FirstMove:
    def choose(self, view):
        return view.legal_moves()[0]


def clairvoyant(game, seat, replies):
    """The value of a deal to a seat that sees every tile, against a uniform choice of `replies`."""
    if game.over:
        return game.scores[seat] - game.scores[1 - seat]
    values = []
    for move in game.legal_moves()[: None if game.turn == seat else replies]:
        after = game.copy()
        after.play(move)
        values.append(clairvoyant(after, seat, replies))
    return max(values) if game.turn == seat else statistics.fmean(values)


def mean_clairvoyant(rules, replies):
    games = [world.game for world in first_worlds(rules)]
    return statistics.fmean(clairvoyant(game, seat, replies) for game in games for seat in (0, 1))


@pytest.mark.parametrize(("bot", "replies"), [(FirstMove(), 1), (load_bot("random", 1), None)])
def test_it_is_plain_expectimax_when_every_tile_is_dealt(bot, replies):
    rules = Rules(max_pip=2, hand_size=3, first_lead="first_seat", target=0)
    assert exact_best_response(rules, bot) == pytest.approx(mean_clairvoyant(rules, replies))


def test_it_cannot_see_hidden_tiles():
    rules = Rules(max_pip=2, hand_size=2, draw="none", first_lead="first_seat", target=0)
    # Copying the bot would be worth 0.
    assert 0.01 < exact_best_response(rules, FirstMove()) < mean_clairvoyant(rules, 1) - 0.01


def test_it_is_the_best_of_all_strategies_with_a_boneyard():
    rules = Rules(max_pip=2, hand_size=2, target=0)
    games = [Game(rules, 0, [deal]) for deal in itertools.permutations(all_tiles(2))]

    def best(games, seat):
        """The same sum over whole deals, with no boneyard left to order."""
        total, alike = 0, {}
        for game in games:
            if game.over:
                total += game.scores[seat] - game.scores[1 - seat]
            else:
                alike.setdefault(game.view(seat), []).append(game)
        for view, group in alike.items():
            values = []
            for move in view.legal_moves() or [None]:
                copies = [game.copy() for game in group]
                for game in copies:
                    game.play(move or game.legal_moves()[0])
                values.append(best(copies, seat))
            total += max(values)
        return total

    expected = (best(games, 0) + best(games, 1)) / (2 * len(games))
    assert exact_best_response(rules, FirstMove()) == pytest.approx(expected)
