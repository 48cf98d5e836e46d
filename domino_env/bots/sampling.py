"""Dealing again what a seat cannot see, in every way that agrees with what it has seen."""

import functools

import numpy as np
from numpy.typing import NDArray

from domino_env._engine.hands import pack_deal, rank
from domino_env._engine.inference import TOP_RANK
from domino_env._engine.rng import streams
from domino_env._engine.state import MISPLAY, Buffer, new_matches
from domino_env._kernels.search.redealing import list_playable, redeal
from domino_env._live import LiveMatch
from domino_env._values import shown, whole
from domino_env.errors import InvalidPosition
from domino_env.game import Game, game_of
from domino_env.tiles import Tile, all_tiles
from domino_env.view import PlayerView, known_in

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
    return [game_of(LiveMatch.join(view.rules, match, list(view.moves))) for match in matches]


def sample_matches(view: PlayerView, count: int, stride: int, rng: Buffer) -> NDArray[np.void]:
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
        spread = _spread(allowed)
        places[packed], counts[packed] = np.argsort(~spread, kind="stable"), spread.sum(1)
        if redeal(matches, known_in(view)[0][0], moves, places, counts, stride, rng):
            return matches
    raise InvalidPosition(
        "no deal agrees with this position: check the hand, the lead, and each draw and pass"
    )


def actions_of(view: PlayerView) -> NDArray[np.int64]:
    """This round's moves, as the core numbers them."""
    actions = [move.to_action(view.rules) + MISPLAY * move.misplay for move in view.moves]
    return np.array(actions, np.int64)


def _allowed_places(view: PlayerView, actions: NDArray[np.int64]) -> list[int]:
    """For each tile of the set, a bit for each place in the deal where it may have lain."""
    rules, playable = view.rules, np.empty(len(actions), np.int64)
    list_playable(known_in(view)[0], actions, playable)
    dealt = [
        ((1 << rules.hand_size) - 1) << seat * rules.hand_size for seat in range(rules.players)
    ]
    taken, next_place = dealt.copy(), 1 << rules.players * rules.hand_size  # so far, by each seat
    lacking = [0] * (rules.max_pip + 1)  # by number: the places of seats that were stuck on it
    allowed = dict.fromkeys(all_tiles(rules.max_pip), (1 << rules.tile_count) - 1)
    unplayed = set(allowed)
    for move, seat, numbers in zip(view.moves, view.movers, playable.tolist(), strict=True):
        if tile := move.tile:
            allowed[tile] &= taken[seat] & ~(lacking[tile.high] | lacking[tile.low])
            if not move.misplay:
                unplayed.discard(tile)
        elif move.kind == "pass" or rules.draw == "forced":
            for number in range(len(lacking)):
                lacking[number] |= taken[seat] * (numbers >> number & 1)
        if move.kind == "draw":
            taken[seat] |= next_place
            next_place <<= 1

    hand, own = set(view.hand), taken[view.seat]
    for tile in unplayed:
        allowed[tile] &= (own if tile in hand else ~own) & ~(lacking[tile.high] | lacking[tile.low])
    for places, ceiling in zip(dealt, _highest_dealt(view), strict=True):
        for tile in _tiles_above(rules.max_pip, ceiling):
            allowed[tile] &= ~places
    return list(allowed.values())


@functools.cache
def _tiles_above(max_pip: int, ceiling: int) -> tuple[Tile, ...]:
    return tuple(tile for tile in all_tiles(max_pip) if rank(*tile) > ceiling)


def _highest_dealt(view: PlayerView) -> list[int]:
    """For each seat, a rank that the lead shows none of its dealt tiles to exceed."""
    players, lead_rank = view.rules.players, int(known_in(view)[0][0]["lead_rank"])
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


def _fill_places(allowed: list[int]) -> list[int] | None:
    """Any one way to give each place its own tile, by augmenting paths."""
    lying, filled, tried = [0] * len(allowed), 0, 0

    def put(tile: int) -> bool:
        nonlocal filled, tried
        while places := allowed[tile] & ~filled or allowed[tile] & ~tried:
            first = places & -places
            place, tried = first.bit_length() - 1, tried | first
            if not first & filled or put(lying[place]):
                lying[place], filled = tile, filled | first
                return True
        return False

    for tile in sorted(range(len(allowed)), key=lambda tile: allowed[tile].bit_count()):
        tried = 0
        if not put(tile):
            return None
    return lying


def _spread(masks: list[int]) -> NDArray[np.bool_]:
    """A square table with a row for each mask, and a column for each of its bits."""
    packed = b"".join(mask.to_bytes(len(masks) // 8 + 1, "little") for mask in masks)
    rows = np.frombuffer(packed, np.uint8).reshape(len(masks), -1)
    return np.unpackbits(rows, 1, len(masks), "little").view(np.bool_)
