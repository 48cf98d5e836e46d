import itertools

import numpy as np
import pytest
from helpers import DATA, random_play, valid_rules
from hypothesis import given, settings

from domino_env import DominoError, Game, InvalidBot, Rules, Tile, load_bot
from domino_env.bots import beliefs

SMALL = Rules.preset("block", 3, max_pip=3, hand_size=3, target=0)


class Lightest:
    def choose(self, view):
        return min(view.legal_moves(), key=lambda move: (move.tile and move.tile.pips, str(move)))


def planes_of(game, seat):
    rules, view = game.rules, game.view(seat)
    hands = [game.hands[(seat + step) % rules.players] for step in range(1, rules.players)]
    gone = {move.tile for move in view.moves if not move.misplay} | {view.engine}
    gone |= set(itertools.chain(*game.hands))
    tiles = itertools.combinations_with_replacement(range(rules.max_pip + 1), 2)
    rest = [tile for low, high in tiles if (tile := Tile(high, low)) not in gone]
    planes = np.zeros((rules.players, rules.max_pip + 1, rules.max_pip + 1))
    for plane, hand in zip(planes, [*hands, rest], strict=True):
        for tile in hand:
            plane[tile.high, tile.low] = plane[tile.low, tile.high] = 1
    return planes


def exact(game, chance_of):
    """What seat 0 should believe, from every way to deal the others' hands."""
    deal, moves = game.record()["rounds"][0]["deal"], game.view(0).moves
    planes, weights = [], []
    for second in itertools.combinations(deal[3:], 3):
        rest = [tile for tile in deal[3:] if tile not in second]
        for spare in rest:
            third = [tile for tile in rest if tile != spare]
            world, weight = Game(SMALL, 0, [[*deal[:3], *second, *third, spare]]), 1
            for move in moves:
                if move not in world.legal_moves():
                    break
                weight *= chance_of(world.view(world.turn), move) if world.turn else 1
                world.play(move)
            else:
                if not world.over:
                    planes.append(planes_of(world, 0))
                    weights.append(weight)
    return np.average(planes, 0, weights)


MODELS = {
    "even": (None, lambda view, move: 1),
    "random": ("random", lambda view, move: 1 / len(view.legal_moves())),
    "expert": ("expert", lambda view, move: load_bot("expert").probabilities(view)[move]),
    "your own": (Lightest(), lambda view, move: Lightest().choose(view) == move),
}


@pytest.mark.parametrize("name", MODELS)
def test_beliefs_agree_with_the_exact_chances(name):
    (model, chance_of), moved = MODELS[name], 0
    for seed in range(5):
        game, bot = Game(SMALL, seed), load_bot(model or "random", seed)
        for _ in range(3):
            game.play(bot.choose(game.view(game.turn)))
        found = beliefs(game.view(0), 8000, seed, model)
        assert found == pytest.approx(exact(game, chance_of), abs=0.04)
        moved = max(moved, abs(found - beliefs(game.view(0), 8000, seed)).max())
    assert (moved > 0.08) == (model is not None)


@settings(max_examples=15)
@given(valid_rules())
def test_each_hidden_tile_is_somewhere(rules):
    for game in itertools.islice(random_play(rules, 0), 5, 6):
        if not game.over:
            found, truth = beliefs(game.view(1), 30, 0, "heuristic"), planes_of(game, 1)
            assert found.sum(0) == pytest.approx(truth.sum(0), abs=1e-5)
            assert np.tril(found).sum((1, 2)) == pytest.approx(np.tril(truth).sum((1, 2)), abs=1e-3)


def test_a_seed_repeats_and_bad_input_is_refused():
    game = Game("chicken-foot", 0)
    assert np.array_equal(beliefs(game.view(0), 20, 1), beliefs(game.view(0), 20, 1))
    with pytest.raises(DominoError, match="PlayerView"):
        beliefs(game)
    with pytest.raises(DominoError, match="samples"):
        beliefs(game.view(0), 0)
    with pytest.raises(InvalidBot, match="does not fit the rules"):
        beliefs(game.view(0), model="expert-v1")


@pytest.mark.parametrize("network", ["expert-v1", DATA / "formats" / "bot-1.safetensors"])
def test_master_searches_with_another_network(network):
    own, usual = (load_bot("master", 1, rollouts=60, network=each) for each in (network, "expert"))
    games = itertools.islice(random_play(Rules.preset("cross", target=30), 1), 40)
    views = [game.view(game.turn) for game in games if not game.over]
    assert all(own.choose(view) in view.legal_moves() for view in views)
    assert list(map(own.probabilities, views)) != list(map(usual.probabilities, views))
    with pytest.raises(InvalidBot, match="does not fit the rules"):
        own.check_fit(Rules.preset("chicken-foot"))


def test_master_needs_a_symmetric_network():
    with pytest.raises(InvalidBot, match="heuristic has none"):
        load_bot("master:network=heuristic")
