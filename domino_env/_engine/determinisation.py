"""A random walk over the deals that agree with a view, on which each is equally likely.

The places that `_engine.hidden_tiles` lists for each tile settle nearly everything. Replaying the
round through the engine settles the rest, such as who held the highest double.
"""

from domino_env._compiler.intrinsics import scratch_copy
from domino_env._compiler.jit import compiled
from domino_env._engine.dealing import deal_snapshot, reset_match, start_round
from domino_env._engine.hidden_tiles import NO_PLACES, Places, fill_places, find_places
from domino_env._engine.moves import MISPLAY
from domino_env._engine.play import is_blocked, judge, play
from domino_env._engine.positions import has_plays
from domino_env._engine.rng import roll
from domino_env._engine.state import NOBODY, PLAYING, Buffer, Hand, Match, Table
from domino_env._engine.turns import first_due

_FIRST_DEAL_TRIES = 200_000
_NEXT_DEAL_TRIES = 200
_WARM_UP = 8  # deals thrown away, so that the first one kept has forgotten where the walk began


@compiled
def determinise(
    matches: Buffer, seen: Table, hand: Hand, seat: int, moves: Buffer, stride: int, rng: Buffer
) -> bool:
    """Fill `matches` with rounds in which `moves` led to `seen`, and left `seat` holding `hand`.

    They are `stride` rotations apart. Return False if none can be found.
    """
    places = scratch_copy(NO_PLACES[0])
    find_places(seen, hand, seat, moves, places)
    matches[0].table.rules = seen.rules
    if not fill_places(seen.rules, places, matches[0].deal):
        return False
    if not _find_first(matches, seen, moves, places, rng):
        return False
    for step in range(-_WARM_UP, len(matches)):
        row = max(step, 0)
        matches[row] = matches[max(step - 1, 0)]
        trial = scratch_copy(matches[row])
        for _ in range(_NEXT_DEAL_TRIES):
            for _ in range(stride):
                _rotate(trial, places, rng)
            if not _faults(trial, seen, moves):
                matches[row] = trial
                break
        if seen.leader == NOBODY:
            matches[row].table.due = roll(rng, seen.rules.players + 0)
        matches[row].table.rules.target = seen.rules.target
        for side in range(seen.rules.sides):
            matches[row].table.scores[side] = seen.scores[side]
    return True


@compiled
def rewind(match: Match, seen: Table) -> bool:
    """Go back to the start of the round, or to `seen` itself if it came from a snapshot.

    Return whether this deal could have led to that.
    """
    reset_match(match)
    match.rounds = seen.round
    if seen.is_snapshot:
        match.table = seen
        match.table.moves = 0
        deal_snapshot(match)
        return not (has_plays(seen) and is_blocked(match))
    match.table.rules.target = 0  # from these scores, it could be reached where it was not
    return bool(start_round(match, first_due(seen)) and match.table.leader == seen.leader)


@compiled
def _find_first(matches: Buffer, seen: Table, moves: Buffer, places: Places, rng: Buffer) -> bool:
    """Rotate the first match's deal, never for the worse, until it replays to the end."""
    fewest = len(moves) + 2
    for _ in range(_FIRST_DEAL_TRIES):
        trial = scratch_copy(matches[0])
        _rotate(trial, places, rng)
        faults = _faults(trial, seen, moves)
        if faults <= fewest:
            matches[0], fewest = trial, faults
        if not faults:
            return True
    return False


@compiled
def _faults(match: Match, seen: Table, moves: Buffer) -> int:
    """Replay the round, and count the checks left when one fails.

    There is one for the lead, one for each move, and one that the round is not over.
    """
    if not rewind(match, seen):
        return len(moves) + 2
    for index in range(len(moves)):
        if judge(match, moves[index] % MISPLAY) != moves[index]:
            return len(moves) + 1 - index
        play(match, moves[index])
    return int(match.ending != PLAYING)


@compiled
def _rotate(match: Match, places: Places, rng: Buffer) -> None:
    """Lift a tile, put it in any of its places, and go on with the tile that lay there, until one
    fills the gap. Undoing a rotation is exactly as likely as making it, so no deal is favoured."""
    size = match.table.rules.tiles + 0
    deal, before = match.deal, scratch_copy(match).deal
    gap = roll(rng, size)
    tile = deal[gap]
    for _ in range(8 * size):
        place = places.lists[tile, roll(rng, places.counts[tile] + 0)]
        deal[place], tile = tile, deal[place]
        if place == gap:
            return
    for place in range(size):
        deal[place] = before[place]
