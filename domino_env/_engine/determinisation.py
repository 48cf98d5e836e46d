"""The deals that agree with what a seat knows, and a random walk on which each is equally likely.

The places of a deal are the dealt hands, then the boneyard in order, then any engine that is set
aside. `deal_snapshot` has those of a snapshot. The places where each tile may have lain settle
nearly everything. Replaying the round settles the rest, such as who held the highest double.
"""

from typing import Any, TypeAlias

import numpy as np

from domino_env._compiler.intrinsics import scratch_copy
from domino_env._compiler.jit import compiled
from domino_env._engine.dealing import deal_snapshot, reset_match, start_round
from domino_env._engine.hands import DOUBLES_RANK, holds, rank, top_rank
from domino_env._engine.layouts import live_numbers
from domino_env._engine.legal import to_draw
from domino_env._engine.moves import DRAW, MISPLAY, read_play
from domino_env._engine.play import is_blocked, judge, play
from domino_env._engine.rng import roll
from domino_env._engine.state import (
    CROSS,
    FROM_HANDS,
    MAX_TILES,
    NOBODY,
    PLAYING,
    Buffer,
    Hand,
    Match,
    Options,
    Table,
)
from domino_env._engine.turns import (
    TOP_RANK,
    clear_table,
    engine_number,
    first_due,
    places_for,
    searcher,
    show_move,
    shows_stuck,
)
from domino_env.rules.options import MAX_PIP, MAX_PLAYERS

Places: TypeAlias = Any

_CODES = (MAX_PIP + 1) * 16  # tiles go by their code in a deal
_BONEYARD = MAX_PLAYERS  # as if it were a seat

# A tile may have lain in the first `counts[tile]` of `lists[tile]`, which are in order.
NO_PLACES = np.zeros(1, np.dtype([("counts", "i1", _CODES), ("lists", "i1", (_CODES, MAX_TILES))]))
# For each place: who has taken its tile so far, and a bit for each number that it cannot carry.
_TAKEN = np.zeros(1, np.dtype([("lacks", "i2", MAX_TILES), ("by", "i1", MAX_TILES)], align=True))
_PATH = np.zeros(
    1, np.dtype([(name, "u1", MAX_TILES + 1) for name in ("filled", "tried", "tiles", "places")])
)
_UNSEEN = np.zeros(1, np.dtype([("tiles", "u1", MAX_TILES)]))

_FIRST_DEAL_TRIES = 200_000
_NEXT_DEAL_TRIES = 200
_FEWEST_STIRS = 3
_WARM_UP = 8  # deals thrown away, so that the first one kept has forgotten where the walk began


@compiled
def determinise(
    matches: Buffer, tables: Buffer, hand: Hand, seat: int, moves: Buffer, stride: int, rng: Buffer
) -> bool:
    """Fill `matches` with rounds in which `moves` led to the one table, and left `seat` its `hand`.

    They are `stride` rotations apart. Return False if none can be found.
    """
    seen, places = tables[0], scratch_copy(NO_PLACES[0])
    find_places(seen, hand, seat, moves, places)
    matches[0].table.rules = seen.rules
    # A game with closing passes asks for one where ours would have ended the round.
    may_be_blocked = seen.is_snapshot and is_surely_blocked(seen, hand, places, matches[0].deal)
    if not fill_places(seen.rules, places, matches[0].deal):
        return False
    if not _find_first(matches, seen, moves, may_be_blocked, places, rng):
        return False
    unseen = scratch_copy(_UNSEEN[0]).tiles[:]
    unseen = unseen[: _list_unseen(seen, hand, unseen)]
    # Where little is hidden, too few rotations would start there by chance to move any of it.
    needs_aim = 0 < stride * (seen.boneyard or len(unseen)) < _FEWEST_STIRS * seen.rules.tiles
    for step in range(-_WARM_UP, len(matches)):
        row = max(step, 0)
        matches[row] = matches[max(step - 1, 0)]
        trial = scratch_copy(matches[row])
        for _ in range(_NEXT_DEAL_TRIES):
            for turn in range(stride):
                if needs_aim and turn & 1:
                    gap = _hidden_place(seen, unseen, places, rng)
                else:
                    gap = roll(rng, seen.rules.tiles + 0)
                _rotate(trial, gap, places, rng)
            if not _faults(trial, seen, moves, may_be_blocked):
                matches[row] = trial
                break
        matches[row].table = seen  # with its scores, and any limit on the next move
        if seen.leader == NOBODY:
            matches[row].table.due = roll(rng, seen.rules.players + 0)
    return True


@compiled
def rewind(match: Match, seen: Table) -> bool:
    """Go back to the start of the round, or to `seen` itself if it came from a snapshot.

    Return whether this deal could have begun so.
    """
    reset_match(match)
    match.rounds = seen.round
    if seen.is_snapshot:
        match.table = seen
        match.table.moves = 0
        deal_snapshot(match)
        return can_lead(seen, match.hands[seen.turn])
    match.table.rules.target = 0  # from these scores, it could be reached where it was not
    return bool(start_round(match, first_due(seen)) and match.table.leader == seen.leader)


@compiled
def can_lead(table: Table, hand: Hand) -> bool:
    """False if the round has yet to be opened, and this hand could not do it."""
    needs_double = table.bare and table.rules.layout == CROSS
    return bool(not needs_double or top_rank(table.rules, hand) > DOUBLES_RANK)


@compiled
def is_surely_blocked(table: Table, hand: Hand, places: Places, deal: Buffer) -> bool:
    """Whether nobody can draw, and in no deal is a tile that fits the table in a hand."""
    if table.bare or to_draw(table):
        return False
    rules, live, in_hands = table.rules, live_numbers(table), _first_face_down(table)
    for high in range(rules.numbers):
        for low in range(high + 1):
            if holds(table.placed, high, low) or not (live >> high | live >> low) & 1:
                continue
            tile = high << 4 | low
            count = places.counts[tile]
            while places.counts[tile] and places.lists[tile, places.counts[tile] - 1] >= in_hands:
                places.counts[tile] -= 1
            may_be_held = holds(hand, high, low) or fill_places(rules, places, deal)
            places.counts[tile] = count
            if may_be_held:
                return False
    return True


@compiled
def _find_first(
    matches: Buffer, seen: Table, moves: Buffer, may_be_blocked: bool, places: Places, rng: Buffer
) -> bool:
    """Rotate the first match's deal, never for the worse, until it replays to the end."""
    fewest = len(moves) + 2
    for _ in range(_FIRST_DEAL_TRIES):
        trial = scratch_copy(matches[0])
        _rotate(trial, roll(rng, seen.rules.tiles + 0), places, rng)
        faults = _faults(trial, seen, moves, may_be_blocked)
        if faults <= fewest:
            matches[0], fewest = trial, faults
        if not faults:
            return True
    return False


@compiled
def _faults(match: Match, seen: Table, moves: Buffer, may_be_blocked: bool) -> int:
    """Replay the round, and count the checks left when one fails.

    There is one for the lead, one for each move, and one that the round is not over.
    """
    if not rewind(match, seen):
        return len(moves) + 2
    if seen.is_snapshot:
        return int(not may_be_blocked and _has_plays(seen) and is_blocked(match))
    for index in range(len(moves)):
        if judge(match, moves[index] % MISPLAY) != moves[index]:
            return len(moves) + 1 - index
        play(match, moves[index])
    return int(match.ending != PLAYING)


@compiled
def _has_plays(table: Table) -> bool:
    """Whether any tile but an engine is on the table."""
    held = 0
    for seat in range(table.rules.players):
        held += table.hand_sizes[seat]
    return bool(held + table.boneyard + table.rules.engine < table.rules.tiles)


@compiled
def _list_unseen(seen: Table, hand: Hand, tiles: Buffer) -> int:
    count = 0
    for high in range(seen.rules.numbers):
        for low in range(high + 1):
            tiles[count] = high << 4 | low
            count += not (holds(hand, high, low) or holds(seen.placed, high, low))
    return count


@compiled
def _hidden_place(seen: Table, unseen: Buffer, places: Places, rng: Buffer) -> int:
    """A place in the boneyard or, if that is empty, one that an unseen tile may have had."""
    if seen.boneyard:
        return _first_face_down(seen) + roll(rng, seen.boneyard + 0)
    tile = unseen[roll(rng, len(unseen))]
    return int(places.lists[tile, roll(rng, places.counts[tile] + 0)])


@compiled
def _rotate(match: Match, gap: int, places: Places, rng: Buffer) -> None:
    """Lift the tile at `gap`, put it in any of its places, and go on with the tile that lay there,
    until one fills the gap. Undoing a rotation is exactly as likely as making it, so no deal is
    favoured, as long as the choice of `gap` does not depend on the deal."""
    size = match.table.rules.tiles + 0
    deal, before = match.deal, scratch_copy(match).deal
    tile = deal[gap]
    for _ in range(8 * size):
        place = places.lists[tile, roll(rng, places.counts[tile] + 0)]
        deal[place], tile = tile, deal[place]
        if place == gap:
            return
    for place in range(size):
        deal[place] = before[place]


@compiled
def find_places(seen: Table, hand: Hand, viewer: int, moves: Buffer, places: Places) -> None:
    """Fill a copy of `NO_PLACES`, for a `viewer` who holds `hand` after `moves` led to `seen`."""
    if seen.is_snapshot:
        _list_by_counts(seen, hand, viewer, places)
    else:
        _list_by_moves(seen, hand, viewer, moves, places)
    if seen.rules.engine:
        tile = engine_number(seen) * 0x11
        places.counts[tile], places.lists[tile, 0] = 1, _place_of_engine(seen)


@compiled
def _first_face_down(table: Table) -> int:
    """The place of the boneyard's next tile."""
    is_last = _place_of_engine(table) == table.rules.tiles - 1 and not table.searched
    return int(table.rules.tiles - table.boneyard - is_last)


@compiled
def _place_of_engine(table: Table) -> int:
    """It is past the deal's end if there is none. One place in a hand is as good as another."""
    rules = table.rules
    if rules.engine_from != FROM_HANDS or table.is_snapshot:
        return int(rules.tiles - rules.engine)
    if table.searched:
        return int(rules.players * rules.hand_size + table.searched - 1)
    return int(table.leader * rules.hand_size)


@compiled
def _list_by_counts(seen: Table, hand: Hand, viewer: int, places: Places) -> None:
    """A snapshot has no moves, so all that is known of the other hands is in `may_hold`."""
    rules, own_place, laid_place = seen.rules, 0, 0
    for seat in range(rules.players):
        own_place += seen.hand_sizes[seat] * (seat < viewer)
        laid_place += seen.hand_sizes[seat]
    for high in range(rules.numbers):
        for low in range(high + 1):
            tile, start = high << 4 | low, 0
            if holds(hand, high, low):
                _add_places(places, tile, own_place, 1)
                own_place += 1
            elif holds(seen.placed, high, low):
                _add_places(places, tile, laid_place, 1)
                laid_place += not (rules.engine and tile == engine_number(seen) * 0x11)
            else:
                for seat in range(rules.players):
                    count = places_for(seen, seat, high, low) * (seat != viewer)
                    _add_places(places, tile, start, count)
                    start += seen.hand_sizes[seat]
                _add_places(places, tile, _first_face_down(seen), seen.boneyard + 0)


@compiled
def _add_places(places: Places, tile: int, first: int, count: int) -> None:
    for place in range(first, first + count):
        places.lists[tile, places.counts[tile]] = place
        places.counts[tile] += 1


@compiled
def _list_by_moves(seen: Table, hand: Hand, viewer: int, moves: Buffer, places: Places) -> None:
    rules, ruled_out = seen.rules, places.lists  # the rows are flags, until they become lists
    taken, table = scratch_copy(_TAKEN[0]), scratch_copy(seen)
    clear_table(table, seen.leader + 0, seen.due + 0, seen.led_by_highest)
    size, dealt = rules.tiles + 0, rules.players * rules.hand_size
    for place in range(size):
        taken.by[place] = place // rules.hand_size if place < dealt else _BONEYARD
    for draw in range(seen.searched):
        taken.by[dealt + draw] = searcher(seen, draw)
    next_place, engine = dealt + seen.searched, _place_of_engine(seen)
    own_top = top_rank(rules, hand)
    for move in moves:
        seat = table.turn
        if move % MISPLAY < DRAW:
            matched, left_open, _ = read_play(move)
            _rule_out(ruled_out, matched, left_open, 1 << seat, taken, size)
            own_top = max(own_top, rank(matched, left_open) * (seat == viewer))
        for place in range(size if shows_stuck(table, move) else 0):
            taken.lacks[place] |= (table.open_ends | table.open_doubles) * (taken.by[place] == seat)
        if move == DRAW:
            taken.by[next_place] = seat
            next_place += 1
        show_move(table, move)

    for high in range(rules.numbers):
        for low in range(high + 1):
            if not holds(seen.placed, high, low):
                holders = 1 << viewer if holds(hand, high, low) else ~(1 << viewer)
                _rule_out(ruled_out, high, low, holders, taken, size)
            tile, count = high << 4 | low, 0
            for place in range(size):
                too_high = rank(high, low) > _highest_dealt(seen, viewer, own_top, place)
                if not (ruled_out[tile, place] or too_high or place == engine):
                    places.lists[tile, count] = place
                    count += 1
            places.counts[tile] = count


@compiled
def _rule_out(flags: Buffer, first: int, second: int, holders: int, taken: Any, size: int) -> None:
    """Flag the places that could not have given this tile to `holders`, a bit for each seat."""
    tile, numbers = max(first, second) << 4 | min(first, second), 1 << first | 1 << second
    for place in range(size):
        if taken.lacks[place] & numbers or not holders >> taken.by[place] & 1:
            flags[tile, place] = 1


@compiled
def _highest_dealt(seen: Table, viewer: int, own_top: int, place: int) -> int:
    """A rank that the lead shows the tile in `place` not to exceed."""
    players, hand_size = seen.rules.players, seen.rules.hand_size
    if place >= players * hand_size:
        return TOP_RANK
    if seen.led_by_highest:
        return int(min(seen.lead_rank, own_top) if seen.leader == viewer else seen.lead_rank)
    skipped = (place // hand_size - seen.due) % players < (seen.leader - seen.due) % players
    return int(seen.lead_rank if skipped else TOP_RANK)


@compiled
def fill_places(rules: Options, places: Places, deal: Buffer) -> bool:
    """Give each place of `deal` its own tile, in any one way. Return False if there is none."""
    path = scratch_copy(_PATH[0])
    for count in range(rules.tiles + 1):  # the tiles with the fewest places go first
        for high in range(rules.numbers):
            for tile in range(high << 4, (high << 4) + high + 1):
                if places.counts[tile] == count and not _put(tile, places, path, deal):
                    return False
    return True


@compiled
def _put(tile: int, places: Places, path: Any, deal: Buffer) -> bool:
    """Find room for `tile`, along an augmenting path: each tile on it moves up one place."""
    for place in range(MAX_TILES):
        path.tried[place] = False
    depth, path.tiles[0] = 0, tile
    while depth >= 0:
        place = _first_of(places, path.tiles[depth] + 0, path.filled)
        if place < 0:
            place = _first_of(places, path.tiles[depth] + 0, path.tried)
        if place < 0:
            depth -= 1
            continue
        path.places[depth], path.tried[place] = place, True
        if not path.filled[place]:
            path.filled[place] = True
            for step in range(depth + 1):
                deal[path.places[step]] = path.tiles[step]
            return True
        depth += 1
        path.tiles[depth] = deal[place]
    return False


@compiled
def _first_of(places: Places, tile: int, used: Buffer) -> int:
    """The first of the tile's places that is not `used`, or -1."""
    for index in range(places.counts[tile]):
        if not used[places.lists[tile, index]]:
            return int(places.lists[tile, index])
    return -1
