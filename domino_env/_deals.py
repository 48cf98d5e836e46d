"""Which deals agree with what a seat knows: where each tile may have lain, and one way that fits.

The places of a deal are the dealt hands, then the boneyard in order, then any engine.
"""

import functools

from domino_env._engine.hands import rank
from domino_env._engine.inference import TOP_RANK
from domino_env._engine.retracing import History
from domino_env._engine.state import Table
from domino_env._engine.turns import engine_number
from domino_env.rules import Rules
from domino_env.tiles import Move, Tile, all_tiles


def allowed_places(
    rules: Rules,
    table: Table,
    viewer: int,
    hand: tuple[Tile, ...],
    moves: tuple[Move, ...],
    history: History,
) -> dict[Tile, int]:
    """For each tile of the set, a bit for each place where it may have lain."""
    size, movers = rules.hand_size, history.movers.tolist()
    dealt = [((1 << size) - 1) << seat * size for seat in range(rules.players)]
    taken, next_place = dealt.copy(), 1 << rules.players * size  # so far, by each seat
    lacking = [0] * (rules.max_pip + 1)  # by number: the places of seats that were stuck on it
    allowed = dict.fromkeys(all_tiles(rules.max_pip), (1 << rules.tile_count - rules.engine) - 1)
    unplayed, own_tiles = set(allowed), list(hand)
    if rules.engine:
        engine = Tile(*[engine_number(table)] * 2)
        allowed[engine] = 1 << rules.tile_count - 1
        unplayed.remove(engine)
    for move, seat, lacked in zip(moves, movers, history.lacked.tolist(), strict=True):
        if tile := move.tile:
            allowed[tile] &= taken[seat] & ~(lacking[tile.high] | lacking[tile.low])
            own_tiles += [tile] * (seat == viewer)
            if not move.misplay:
                unplayed.discard(tile)
        for number in range(lacked.bit_length()):
            lacking[number] |= taken[seat] * (lacked >> number & 1)
        if move.kind == "draw":
            taken[seat] |= next_place
            next_place <<= 1

    own = taken[viewer]
    for tile in unplayed:
        allowed[tile] &= (own if tile in hand else ~own) & ~(lacking[tile.high] | lacking[tile.low])
    for places, ceiling in zip(dealt, _highest_dealt(table, viewer, own_tiles), strict=True):
        for tile in _tiles_above(rules.max_pip, ceiling):
            allowed[tile] &= ~places
    return allowed


def fill_places(allowed: list[int]) -> list[int] | None:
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


def _highest_dealt(table: Table, viewer: int, own_tiles: list[Tile]) -> list[int]:
    """For each seat, a rank that the lead shows none of its dealt tiles to exceed."""
    players, lead_rank = int(table["rules"]["players"]), int(table["lead_rank"])
    leader, due = int(table["leader"]), int(table["due"])
    if not table["led_by_highest"]:
        skipped = (leader - due) % players
        return [
            lead_rank if (seat - due) % players < skipped else TOP_RANK for seat in range(players)
        ]
    if leader == viewer:
        lead_rank = min(lead_rank, max(rank(*tile) for tile in own_tiles))
    return [lead_rank] * players


@functools.cache
def _tiles_above(max_pip: int, ceiling: int) -> tuple[Tile, ...]:
    return tuple(tile for tile in all_tiles(max_pip) if rank(*tile) > ceiling)
