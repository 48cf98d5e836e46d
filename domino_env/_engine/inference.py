"""What a seat's moves tell everyone about its hand.

`may_hold[seat, n]` is how many of the seat's tiles could carry the number n. Being stuck rules
the open numbers out of every tile held then, but not out of those drawn later. So older tiles are
always the more restricted, and the count also says which tiles it means: the newest ones.
The extra entry `ABOVE_LEAD` does the same for the tiles that the lead ruled out of the deal.
"""

from domino_env._compiler.intrinsics import EVERY_LANE, LANES, at_least, scale_and_add
from domino_env._compiler.jit import compiled
from domino_env._engine.hands import DOUBLES_RANK, rank
from domino_env._engine.state import CROSS, Table

ABOVE_LEAD = LANES - 1
TOP_RANK = 2 * DOUBLES_RANK


@compiled
def note_deal(table: Table) -> None:
    rules = table.rules
    for seat in range(rules.players):
        scale_and_add(table.may_hold[seat], EVERY_LANE, 0, table.hand_sizes[seat])
    table.lead_rank = TOP_RANK
    seat = table.due + 0
    while seat != table.leader:  # skipped in a cross game, for want of a double
        table.lead_rank = DOUBLES_RANK
        table.may_hold[seat, ABOVE_LEAD] = 0
        seat = (seat + 1) % rules.players


@compiled
def note_stuck(table: Table) -> None:
    scale_and_add(table.may_hold[table.turn], table.open_ends | table.open_doubles, 0, 0)


@compiled
def note_draw(table: Table) -> None:
    scale_and_add(table.may_hold[table.turn], EVERY_LANE, 1, 1)


@compiled
def note_play(table: Table, matched: int, left_open: int) -> None:
    seat = table.turn
    # Striking off the oldest tile that this one could have been keeps every count true.
    oldest = places_for(table, seat, matched, left_open)
    scale_and_add(table.may_hold[seat], at_least(table.may_hold[seat], oldest), 1, -1)
    table.matched[seat, matched] += 1
    table.left_open[seat, left_open] += 1
    table.last_matched[seat] = matched
    table.last_left_open[seat] = left_open
    if (
        table.bare
        and table.led_by_highest
        and table.rules.layout != CROSS
        and not table.is_snapshot
    ):
        table.lead_rank = rank(matched, left_open)
        for other in range(table.rules.players):
            table.may_hold[other, ABOVE_LEAD] = 0


@compiled
def places_for(table: Table, seat: int, first: int, second: int) -> int:
    """How many of the seat's tiles could be this one. None, if it has shown that it lacks it."""
    places = min(table.may_hold[seat, first], table.may_hold[seat, second]) + 0
    if rank(first, second) > table.lead_rank:
        places = min(places, table.may_hold[seat, ABOVE_LEAD])
    return int(places)
