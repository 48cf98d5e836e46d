"""A player's information state as a tensor: equal just when it cannot tell two states apart."""

import numpy as np
from numpy.typing import NDArray

from domino_env.features.observers import observer_for
from domino_env.openspiel.round import ChanceRound, number_of
from domino_env.rules.rules import Rules

# What is recalled of each tile. A time is the move's number, from 1, over the tiles of the set.
_DEALT, _DRAWN_AT, _PLAYED_AT, _TURNED, _ON_DOUBLE, _TRAIN, _PLAYER = range(7)


def shapes(rules: Rules) -> dict[str, tuple[int, ...]]:
    """The tensor's parts, in order."""
    return {
        "observation": (observer_for(rules).size,),
        "player": (rules.players,),
        "progress": (3,),  # the tiles taken, the moves made, and whether a draw is under way
        "tiles": (rules.tile_count, _PLAYER + rules.players),
        "draws": (max(rules.tile_count - rules.players * rules.hand_size, 1),),  # when each was
    }


def write_recall(round: ChanceRound, player: int, parts: dict[str, NDArray[np.float32]]) -> None:
    """Fill `parts`, which start as zeros. Any move with no time among them was a pass."""
    rules, tiles = round.rules, parts["tiles"]
    view, dealt = round.game.view(player) if round.game else None, rules.players * rules.hand_size
    moves, unit = view.moves if view else (), 1 / rules.tile_count
    parts["player"][player] = 1
    parts["progress"][:] = len(round.taken) * unit, len(moves) * unit, round.drawing
    draws = [count * unit for count, move in enumerate(moves, 1) if move.kind == "draw"]
    parts["draws"][: len(draws)] = draws
    first_draw = len(round.taken) - len(draws)
    for place, (seat, tile) in enumerate(round.taken):
        if seat == player:
            # A tile drawn in search of the engine counts as dealt, the later the higher.
            early = _DEALT, 1 + max(place + 1 - dealt, 0) * unit
            column, value = early if place < first_draw else (_DRAWN_AT, draws[place - first_draw])
            tiles[number_of(tile), column] = value
    if view is None:
        return
    parts["observation"][:] = view.observation()
    for count, (move, mover) in enumerate(zip(moves, view.movers, strict=True), 1):
        if move.tile:
            row = tiles[number_of(move.tile)]
            row[_PLAYED_AT], row[_PLAYER + (mover - player) % rules.players] = count * unit, 1
            row[_TURNED], row[_ON_DOUBLE] = move.matched != move.tile.high, move.on_double
            if isinstance(move.train, int):
                row[_TRAIN] = (1 + (move.train - player) % rules.players) / rules.players
