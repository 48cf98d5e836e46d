"""The exact best response to a bot, on a set small enough to try every deal."""

import functools
import itertools
from collections import defaultdict
from typing import NamedTuple

from domino_env import Game, Move, Tile
from domino_env.bots import NetworkBot
from domino_env.bots.search.master import EPSILON, network_skill
from domino_env.rules.tiles import all_tiles


class World(NamedTuple):
    """One way that things may stand. The boneyard is put in order only as it is drawn."""

    game: Game
    deal: list
    chance: float


def exact_best_response(rules, bot) -> float:
    """The most net points that anyone can expect from a round against `bot`, over both seats.

    The bot may be a network, deterministic, or uniformly random among the moves that it makes.
    The responder knows how the bot plays, but sees only its own view.
    """
    assert rules.players == 2
    worlds = first_worlds(rules.replace(target=0))
    policy = functools.cache(functools.partial(policy_of, bot))
    return sum(_value(worlds, seat, policy) for seat in (0, 1)) / 2


def exact_values(game, bot):
    """The net points to come after each move of the seat on turn, if it plays on at its best.

    Each deal counts by how well `bot` would have liked the other seat's moves, as `master` has it
    late in a round. That seat plays on as `bot` does, and perfectly once the boneyard is empty.
    """
    view, seat, size = game.view(game.turn), game.turn, game.rules.hand_size
    dealt = list(map(Tile.parse, game.record()["rounds"][0]["deal"]))
    own = dealt[seat * size : (seat + 1) * size]
    rest, worlds = [tile for tile in dealt if tile not in own], []
    for other in itertools.combinations(rest, size):
        hands = [*other, *own] if seat else [*own, *other]
        deal = [*hands, *(tile for tile in rest if tile not in other)]
        worlds.append(World(Game(view.rules, 0, [deal]), deal, 1))
    real = Game(view.rules, 0, [dealt])
    for move in (*view.moves, None):
        worlds = [world for world in worlds if world.game.view(seat) == real.view(seat)]
        if move:
            real.play(move)
            able = (world for world in worlds if move in world.game.legal_moves())
            able = (_liked(world, move, bot, view) for world in able)
            worlds = [then for world in able for then in _after(world, move)]
    policy = functools.cache(functools.partial(policy_of, bot))
    total, so_far = sum(world.chance for world in worlds), view.scores[seat] - view.scores[1 - seat]

    def value(move):
        following = [then for world in worlds for then in _after(world, move)]
        return _value(following, seat, policy, perfect_when_open=True) / total - so_far

    return {move: value(move) for move in view.legal_moves()}


def _liked(world, move, bot, view):
    if world.game.turn == view.seat:
        return world
    chances = bot.probabilities(world.game.view(world.game.turn))
    liking = (chances[move] / max(chances.values())) ** network_skill(len(view.moves))
    return world._replace(chance=world.chance * (EPSILON + (1 - EPSILON) * liking))


def first_worlds(rules):
    """Every pair of hands that is not void."""
    tiles, deals = all_tiles(rules.max_pip), []
    for first in itertools.combinations(tiles, rules.hand_size):
        rest = [tile for tile in tiles if tile not in first]
        for second in itertools.combinations(rest, rules.hand_size):
            if rules.layout != "cross" or any(tile.is_double for tile in first + second):
                deals.append([*first, *second, *(tile for tile in rest if tile not in second)])
    return [World(Game(rules, 0, [deal]), deal, 1 / len(deals)) for deal in deals]


def policy_of(bot, view):
    """The chance of each move that the bot makes."""
    legal = view.legal_moves()
    if len(legal) == 1:
        return {legal[0]: 1.0}
    if isinstance(bot, NetworkBot):
        return bot.probabilities(view) if bot.temperature else {bot.choose(view): 1.0}
    moves = set()
    for _ in range(16 * len(legal)):  # the chance of missing a move is about 1 in 10 million
        moves.add(bot.choose(view))
        if len(moves) == len(legal):
            break
    return dict.fromkeys(moves, 1 / len(moves))


def _value(worlds, seat, policy, perfect_when_open=False):
    """What `worlds` add to the seat's expectation. It could tell none apart before this move."""
    total, alike = 0.0, defaultdict(list)
    for world in worlds:
        if world.game.over:
            lead = world.game.scores[seat] - world.game.scores[1 - seat]
            total += world.chance * (-lead if world.game.rules.lowest_wins else lead)
        else:
            alike[world.game.view(seat)].append(world)
    value = functools.partial(_value, seat=seat, policy=policy, perfect_when_open=perfect_when_open)
    for view, group in alike.items():
        if view.on_turn or (perfect_when_open and not view.boneyard):
            total += (max if view.on_turn else min)(
                value([then for world in group for then in _after(world, move)])
                for move in group[0].game.legal_moves()
            )
        else:
            following = [
                then
                for world in group
                for move, chance in policy(world.game.view(1 - seat)).items()
                for then in _after(world, move, chance)
            ]
            total += value(following)
    return total


def _after(world, move, chance=1.0):
    """The worlds that `move` leads to: for a draw, one for each tile that could come."""
    game = world.game.copy()
    game.play(move)
    if move != Move.DRAW:
        yield World(game, world.deal, chance * world.chance)
        return
    view = world.game.view(0)
    chance *= world.chance / view.boneyard
    yield World(game, world.deal, chance)
    top = len(world.deal) - view.boneyard
    for place in range(top + 1, len(world.deal)):
        deal = list(world.deal)
        deal[top], deal[place] = deal[place], deal[top]
        game = Game(view.rules, 0, [deal])
        for each in (*view.moves, move):
            game.play(each)
        yield World(game, deal, chance)
