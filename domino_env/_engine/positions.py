"""Whether a position is possible: its moves are replayed on a public table, and a deal must agree.

Each step takes an array of one table, as `single` explains, and returns any cause to refuse it.
"""

from domino_env._engine import causes
from domino_env._engine.causes import cause, under
from domino_env._engine.deals import NO_PLACES, Places, fill_places, find_places
from domino_env._engine.foresight import BLANK
from domino_env._engine.hands import add_tile, holds
from domino_env._engine.inference import places_for
from domino_env._engine.intrinsics import scratch_copy
from domino_env._engine.jit import compiled
from domino_env._engine.layouts.placing import live_numbers
from domino_env._engine.legal import is_legal, is_misplay, to_draw
from domino_env._engine.moves import DRAW, MISPLAY, PASS, read_play
from domino_env._engine.refusals import why_not
from domino_env._engine.state import CROSS, EXACTLY, Buffer, Hand, Table
from domino_env._engine.turns import clear_table, show_move

MAX_SCORE = MAX_ROUND = 1_000_000


@compiled
def most_points(tables: Buffer) -> int:
    """The highest score that a position may give."""
    rules = tables[0].rules
    return int(rules.target if rules.finish == EXACTLY and rules.target else MAX_SCORE)


@compiled
def set_table(tables: Buffer, rounds: int, leader: int, due: int, by_highest: bool) -> int:
    """Start the round that follows so many `rounds`, on a table that has its rules and scores."""
    table = tables[0]
    if due != leader and (by_highest or table.rules.layout != CROSS):
        return causes.NOBODY_SKIPPED
    if table.rules.engine and (by_highest or due != leader):
        return causes.ENGINE_LEADS
    table.round = rounds * table.rules.counts_rounds
    clear_table(table, leader, due, by_highest)
    return 0


@compiled
def replay(tables: Buffer, move: int) -> int:
    """Make a move of this layout, or its misplay, if some hand would allow it."""
    table, meant = tables[0], move % MISPLAY
    if _someone_is_out(table):
        return causes.ROUND_OVER
    # The kindest hand holds just the tile, and for a misplay also whatever else would fit.
    hand = scratch_copy(BLANK[0]).hands[0]
    if meant < DRAW:
        matched, left_open, _ = read_play(meant)
        reason = _why_not_held(table, table.turn, matched, left_open)
        if reason:
            return reason
        add_tile(hand, matched, left_open)
    for high in range(table.rules.numbers if move >= MISPLAY else 0):
        for low in range(high + 1):
            if not _why_not_held(table, table.turn, high, low):
                add_tile(hand, high, low)
    legal = is_legal(table, hand, meant)
    if move >= MISPLAY and (legal or not is_misplay(table, hand, meant)):
        return causes.CANNOT_MISPLAY
    if move < MISPLAY and not legal:
        return under(causes.NOT_POSSIBLE, why_not(table, hand, meant))
    show_move(table, move)
    return 0


@compiled
def take_hand(
    tables: Buffer, seat: int, tiles: Buffer, moves: Buffer, hand: Hand
) -> tuple[int, bool]:
    """Put the seat's `tiles`, coded as in a deal, in an empty `hand`, once `moves` are replayed.

    Return any cause, and whether the round has ended in every deal that agrees.
    """
    table = tables[0]
    if len(tiles) != table.hand_sizes[seat]:
        return cause(causes.HAND_SIZE, len(tiles), seat, table.hand_sizes[seat] + 0), False
    for tile in tiles:
        reason = _why_not_held(table, seat, tile >> 4 & 15, tile & 15)
        if reason:
            return under(causes.IN_HAND, reason), False
        add_tile(hand, tile >> 4 & 15, tile & 15)
    places, deal = scratch_copy(NO_PLACES[0]), scratch_copy(BLANK[0]).deal
    find_places(table, hand, seat, moves, places)
    if not fill_places(table.rules, places, deal):
        return causes.NO_DEAL, False
    if _someone_is_out(table):
        return 0, True
    if not len(moves) or to_draw(table) or _may_go_on(table, hand, places, deal):
        return 0, False
    # A block ends the round at once, except that one from the deal ends on the first pass.
    late = moves[-1] >= MISPLAY or (moves[-1] == PASS and len(moves) > 1)
    return causes.CLOSING_PASSES * late, True


@compiled
def _may_go_on(table: Table, hand: Hand, places: Places, deal: Buffer) -> bool:
    """Whether in some deal a tile that fits the table is in a hand."""
    rules, live = table.rules, live_numbers(table)
    in_hands = rules.tiles - rules.engine - table.boneyard
    for high in range(rules.numbers):
        for low in range(high + 1):
            if holds(table.placed, high, low) or not (live >> high | live >> low) & 1:
                continue
            tile = high << 4 | low
            count = places.counts[tile]
            while places.counts[tile] and places.lists[tile, places.counts[tile] - 1] >= in_hands:
                places.counts[tile] -= 1
            if holds(hand, high, low) or fill_places(rules, places, deal):
                return True
            places.counts[tile] = count
    return False


@compiled
def _why_not_held(table: Table, seat: int, first: int, second: int) -> int:
    if holds(table.placed, first, second):
        return cause(causes.ON_TABLE, first << 4 | second, 0, 0)
    if places_for(table, seat, first, second) <= 0:
        return cause(causes.RULED_OUT, first << 4 | second, seat, 0)
    return 0


@compiled
def _someone_is_out(table: Table) -> bool:
    fewest = table.hand_sizes[0]
    for seat in range(1, table.rules.players):
        fewest = min(fewest, table.hand_sizes[seat])
    return bool(fewest == 0)
