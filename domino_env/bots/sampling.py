"""Dealing again what a seat cannot see, in every way that agrees with what it has seen."""

import numpy as np
from numpy.typing import NDArray

from domino_env._core.chance import streams
from domino_env._core.hands import pack_deal, rank
from domino_env._core.inference import TOP_RANK
from domino_env._core.state import MISPLAY, Buffer, new_matches
from domino_env._core.turns import clear_table, show_move
from domino_env._values import shown, whole
from domino_env.bots._compiled.search.redealing import redeal
from domino_env.errors import InvalidPosition
from domino_env.game import Game
from domino_env.tiles import all_tiles
from domino_env.view import PlayerView

MAX_GAMES = 100_000
_STRIDE = 64  # a rotation moves about half of the tiles, so this many leave no trace of a deal


def sample_games(view: PlayerView, count: int = 1, seed: int | None = None) -> list[Game]:
    """Games in which the seat would have exactly this view. Every such deal is equally likely.

    Each starts with the view's round, at the view's scores, and can be played on to the end.
    If no deal agrees with the view, `InvalidPosition` is raised.
    """
    if not isinstance(view, PlayerView):
        raise InvalidPosition(f"expected a PlayerView, such as game.view(0), not {shown(view)}")
    count = whole(count, "count", 1, MAX_GAMES)
    generators = streams(seed, 1 + count)
    matches = sample_matches(view, count, _STRIDE, generators[:1])
    matches["shuffler"][:, 0] = generators[1:]
    blank, games = Game(view.rules, seed=0), []
    for match in matches:
        game = blank.copy()
        game._matches[0] = match
        game._rounds = [(match["deal"][: view.rules.tile_count].copy(), list(view.moves))]
        games.append(game)
    return games


def sample_matches(view: PlayerView, count: int, stride: int, dice: Buffer) -> NDArray[np.void]:
    """The same as the core's records. A shorter `stride` is faster, but leaves neighbours alike."""
    if view.over:
        raise InvalidPosition("the game is over, so there is no round to sample")
    tiles, moves = all_tiles(view.rules.max_pip), actions_of(view)
    allowed = _allowed_places(view, moves)
    matches = new_matches(view.rules, count)
    if order := _fill_places(allowed):
        packed = pack_deal(list(tiles))
        matches["deal"][0, : len(tiles)] = packed[order]
        places, counts = np.zeros((256, len(tiles)), np.uint8), np.zeros(256, np.int64)
        places[packed], counts[packed] = np.argsort(~allowed, kind="stable"), allowed.sum(1)
        if redeal(matches, view._table, moves, places, counts, stride, dice):
            return matches
    raise InvalidPosition(
        "no deal agrees with this position: check the hand, the lead, and each draw and pass"
    )


def actions_of(view: PlayerView) -> NDArray[np.int64]:
    """This round's moves, as the core numbers them."""
    actions = [move.to_action(view.rules) + MISPLAY * move.misplay for move in view.moves]
    return np.array(actions, np.int64)


def _allowed_places(view: PlayerView, actions: NDArray[np.int64]) -> NDArray[np.bool_]:
    """For each tile of the set, the places in the deal where it may have lain."""
    rules, tiles = view.rules, all_tiles(view.rules.max_pip)
    halves = np.array([1 << tile.high | 1 << tile.low for tile in tiles])
    unplayed = np.ones(len(tiles), np.bool_)
    allowed = np.ones((len(tiles), len(tiles)), np.bool_)
    taken = rules.players * rules.hand_size
    owners = np.full(len(tiles), -1)  # the seat that has taken each place so far
    owners[:taken] = np.arange(taken) // rules.hand_size

    table = new_matches(rules, 1)[0]["table"]
    clear_table(table, view.leader, view.due, view.lead == "highest")
    for move, seat, action in zip(view.moves, view.movers, actions.tolist(), strict=True):
        if tile := move.tile:
            index = tiles.index(tile)
            allowed[index] &= owners == seat
            unplayed[index] = move.misplay
        elif move.kind == "pass" or rules.draw == "forced":
            fitting = (halves & (table["open_ends"] | table["open_doubles"])) != 0
            allowed[fitting & unplayed] &= owners != seat
        if move.kind == "draw":
            owners[taken] = seat
            taken += 1
        show_move(table, action)

    held = np.array([tile in view.hand for tile in tiles])
    allowed[held] &= owners == view.seat
    allowed[unplayed & ~held] &= owners != view.seat
    ranks = np.array([rank(*tile) for tile in tiles])
    for seat, ceiling in enumerate(_highest_dealt(view)):
        allowed[ranks > ceiling, seat * rules.hand_size : (seat + 1) * rules.hand_size] = False
    return allowed


def _highest_dealt(view: PlayerView) -> list[int]:
    """For each seat, a rank that the lead shows none of its dealt tiles to exceed."""
    players, lead_rank = view.rules.players, int(view._table["lead_rank"])
    if view.lead == "free":
        skipped = (view.leader - view.due) % players
        return [
            lead_rank if (seat - view.due) % players < skipped else TOP_RANK
            for seat in range(players)
        ]
    if view.leader == view.seat:
        moves = zip(view.moves, view.movers, strict=True)
        played = [move.tile for move, seat in moves if move.tile and seat == view.seat]
        lead_rank = min(lead_rank, max(rank(*tile) for tile in (*view.hand, *played)))
    return [lead_rank] * players


def _fill_places(allowed: NDArray[np.bool_]) -> list[int] | None:
    """Any one way to give each place its own tile, by augmenting paths."""
    choices = [places.nonzero()[0].tolist() for places in allowed]
    lying: dict[int, int] = {}

    def put(tile: int, tried: set[int]) -> bool:
        for place in sorted(choices[tile], key=lying.__contains__):
            if place not in tried:
                tried.add(place)
                if place not in lying or put(lying[place], tried):
                    lying[place] = tile
                    return True
        return False

    tightest_first = sorted(range(len(choices)), key=lambda tile: len(choices[tile]))
    if all(put(tile, set()) for tile in tightest_first):
        return [lying[place] for place in range(len(choices))]
    return None
