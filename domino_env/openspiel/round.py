"""A round in which the caller picks each tile as it is dealt or drawn. The engine plays it.

A player's recall of it is a tensor, which is equal just when it cannot tell two states apart.
"""

import copy
import functools
import math
from collections.abc import Iterable
from typing import Self

import numpy as np
from numpy.typing import NDArray

from domino_env._engine.hands import unpack_deal
from domino_env._util.validation import short_repr
from domino_env.errors import DominoError, IllegalMove
from domino_env.features.observers import observer_for
from domino_env.game.game import Game, live_match
from domino_env.game.sampling import sample_games
from domino_env.game.view import PlayerView
from domino_env.rules.rules import Rules
from domino_env.rules.tiles import Move, Tile, all_tiles

# What is recalled of each tile. A time is the move's number, from 1, over the tiles of the set.
_DEALT, _DRAWN_AT, _PLAYED_AT, _TURNED, _ON_DOUBLE, _TRAIN, _PLAYER = range(7)


class ChanceRound:
    """`taken` has each tile dealt or drawn, with its seat. `game` is `None` during the deal."""

    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self.taken: tuple[tuple[int, Tile], ...] = ()
        self.game: Game | None = None
        self.drawing = False  # the seat to move has chosen to draw, and waits for its tile

    @property
    def needs_tile(self) -> bool:
        """Whether chance moves next."""
        return self.game is None or self.drawing

    @property
    def started(self) -> Game:
        """The game, for callers that need the deal to be over."""
        if self.game is None:
            raise DominoError("the tiles are still being dealt: apply a chance outcome first")
        return self.game

    def chances(self) -> dict[Tile, float]:
        """Each tile that could come next, from the blank up, with its chance."""
        face_down = self._face_down()
        plain = self._chance_to_stand(face_down)
        odds = {tile: 1.0 if tile.is_double else plain for tile in face_down}
        total = sum(odds.values())
        return {tile: each / total for tile, each in odds.items() if each}

    def give(self, tile: Tile) -> None:
        """Deal `tile`, or make it the one that is drawn."""
        rules = self.rules
        if tile not in self.chances():
            raise IllegalMove(f"{tile} cannot come next: choose one of chance_outcomes()")
        if self.game is None:
            place, dealt = len(self.taken), rules.players * rules.hand_size
            seat = place // rules.hand_size if place < dealt else (place - dealt) % rules.players
            self.taken += ((seat, tile),)
            # An engine that is not set aside is drawn for, until it turns up.
            if place + 1 >= dealt and any_view(rules).engine not in self._face_down():
                self.game = Game(rules, 0, [self._deal()])
        else:
            self.taken += ((self.game.turn, tile),)
            live_match(self.game).restack(self._deal())
            self.game.play(Move.DRAW)
            self.drawing = False

    def act(self, action: int) -> None:
        """Take a legal action. A draw waits for `give`."""
        live = live_match(self.started)
        if action not in self.legal_actions():
            raise IllegalMove(f"action {short_repr(action)} is not one of legal_actions()")
        if action == Move.DRAW.to_action(self.rules):
            self.drawing = True
        else:
            live.step(action, np.zeros(self.rules.players, np.float32), False)

    def legal_actions(self) -> list[int]:
        """Those of the seat to move, in order."""
        live = live_match(self.started)
        return [] if live.over else live.mask(live.turn).nonzero()[0].tolist()

    def resample(self, seat: int, rng: np.random.Generator) -> list[Tile]:
        """Tiles to give in place of those taken, such that `seat` would have seen the same."""
        view = self.started.view(seat)
        own = {place: tile for place, (taker, tile) in enumerate(self.taken) if taker == seat}
        dealt = list(own)[: self.rules.hand_size]
        top = _top_double(own[place] for place in dealt)
        while True:
            (sample,) = sample_games(view, 1, int(rng.integers(2**63)))
            deal = unpack_deal(live_match(sample).rounds[0].deal)
            deal.sort(key=lambda tile: tile == _set_aside(self.rules))
            # A view forgets which of its tiles were drawn. In a cross, the highest double that
            # the seat was dealt limits the other hands, so the sample must agree about it.
            if self.rules.layout != "cross" or _top_double(deal[at] for at in dealt) == top:
                return [own.get(place, deal[place]) for place in range(len(self.taken))]

    def _face_down(self) -> list[Tile]:
        gone = {tile for _, tile in self.taken} | {_set_aside(self.rules)}
        return [tile for tile in all_tiles(self.rules.max_pip) if tile not in gone]

    def _deal(self) -> list[Tile]:
        """The whole set, with the tiles taken so far first, and any engine last."""
        taken, engine = [tile for _, tile in self.taken], _set_aside(self.rules)
        return taken + self._face_down() + ([engine] if engine else [])

    def _chance_to_stand(self, face_down: list[Tile]) -> float:
        """The chance that the deal is not void, if the next tile is no double.

        Dealing again would make the tree endless, so void deals get no chance in the first place.
        """
        rules = self.rules
        if rules.layout != "cross" or rules.engine or any(tile.is_double for _, tile in self.taken):
            return 1.0
        later, others = rules.players * rules.hand_size - len(self.taken) - 1, len(face_down) - 1
        plain = max(others - (rules.max_pip + 1), 0)
        return 1 - math.comb(plain, later) / math.comb(others, later)

    def __deepcopy__(self, memo: object) -> Self:
        twin = copy.copy(self)  # all but the game is immutable
        twin.game = copy.copy(self.game)
        return twin


def number_of(tile: Tile) -> int:
    """A tile's place in the set, counted from the blank."""
    return tile.high * (tile.high + 1) // 2 + tile.low


def _set_aside(rules: Rules) -> Tile | None:
    return any_view(rules).engine if rules.engine_from == "aside" else None


def _top_double(tiles: Iterable[Tile]) -> Tile | None:
    return max((tile for tile in tiles if tile.is_double), default=None)


@functools.lru_cache(maxsize=256)
def any_view(rules: Rules) -> PlayerView:
    """The start of a first round, for what does not depend on the deal."""
    return Game(rules, 0).view(0)


def recall_shapes(rules: Rules) -> dict[str, tuple[int, ...]]:
    """The parts of the tensor of a player's information state, in order."""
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
