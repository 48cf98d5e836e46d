"""How a practised player runs a train: keep a chain for your own, and shed the rest elsewhere."""

from domino_env._engine.chains import NO_CHAIN, PER_TILE, find_chain
from domino_env._engine.hands import remove_tile
from domino_env._engine.intrinsics import LANES, scratch_copy
from domino_env._engine.jit import compiled
from domino_env._engine.moves import DRAW, TRAIN, read_play
from domino_env._engine.state import Hand, Table

CHAINED_TILE = 1.0  # for each tile that the chain keeps
CHAINED_PIPS = 0.15  # these and the next are for as many pips as the set's highest number
SHED_PIPS = 0.45
OWN_TRAIN = 0.3
UNMARK = 1.0
DOUBLE_COVERED = 0.5
NOT_A_PLAY = -1000.0


@compiled
def merit_on_trains(table: Table, hand: Hand, move: int) -> float:
    """How good a legal `move` looks to the seat to move."""
    if move >= DRAW:
        return NOT_A_PLAY
    rules, seat = table.rules, table.turn
    matched, left_open, end = read_play(move)
    on_own = end == TRAIN + seat
    rest, chain = scratch_copy(NO_CHAIN[0]).tiles, scratch_copy(NO_CHAIN[0])
    for number in range(LANES):
        rest[number] = hand[number]
    remove_tile(rest, matched, left_open)
    find_chain(rest, left_open if on_own else table.trains[seat] & 15, chain)

    score = CHAINED_TILE * (chain.size // PER_TILE)
    score += CHAINED_PIPS * (chain.size % PER_TILE) / rules.max_pip
    shed = CHAINED_PIPS if table.first_turns else SHED_PIPS  # a first turn lays its whole chain
    score += shed * (matched + left_open or rules.double_blank) / rules.max_pip
    score += on_own * (OWN_TRAIN + UNMARK * (table.marked >> seat & 1))
    if matched == left_open and rest[matched] and not table.first_turns:
        score += DOUBLE_COVERED
    return float(score)
