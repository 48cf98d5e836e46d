"""The public side of a round: what each move does to the table, whoever is watching.

Moves also tell everyone about a hand. `may_hold[seat, n]` is how many of the seat's tiles could
carry the number n. Being stuck rules the open numbers out of every tile held then, but not out of
those drawn later. So older tiles are always the more restricted, and the count also says which
tiles it means: the newest ones. The extra entry `ABOVE_LEAD` does the same for the tiles that the
lead ruled out of the deal.
"""

from domino_env._compiler.intrinsics import EVERY_LANE, LANES, at_least, scale_and_add
from domino_env._compiler.jit import compiled
from domino_env._engine.hands import DOUBLES_RANK, rank
from domino_env._engine.layouts import keeps_turn, note_pass, open_to_mover, place
from domino_env._engine.moves import DRAW, MISPLAY, PASS, PLAIN, make_play, read_play
from domino_env._engine.state import CROSS, FORCED_DRAW, FROM_HANDS, NOBODY, TRAINS, Table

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
    note_choice(table, seat, matched, left_open)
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
def note_choice(table: Table, seat: int, matched: int, left_open: int) -> None:
    table.matched[seat, matched] += 1
    table.left_open[seat, left_open] += 1
    table.last_matched[seat] = matched
    table.last_left_open[seat] = left_open


@compiled
def places_for(table: Table, seat: int, first: int, second: int) -> int:
    """How many of the seat's tiles could be this one. None, if it has shown that it lacks it."""
    places = min(table.may_hold[seat, first], table.may_hold[seat, second]) + 0
    if rank(first, second) > table.lead_rank:
        places = min(places, table.may_hold[seat, ABOVE_LEAD])
    return int(places)


@compiled
def engine_number(table: Table) -> int:
    """The double that starts this round, if the rules have an engine."""
    return int(table.rules.max_pip - table.round % table.rules.numbers)


@compiled
def searcher(table: Table, draw: int) -> int:
    """The seat that made this draw, counted from 0, in search of the engine."""
    return int((table.leader - (table.searched - 1 - draw)) % table.rules.players)


@compiled
def first_due(table: Table) -> int:
    """A seat for `start_round`, with which the round's deal would begin as it did."""
    if table.searched:
        return searcher(table, 0)
    return int(NOBODY if table.led_by_highest else table.due)


@compiled
def clear_table(table: Table, leader: int, due: int, led_by_highest: bool) -> None:
    """Set the table for a new round, keeping the rules, the round, the scores and `searched`."""
    rules = table.rules
    table.turn = table.leader = leader
    table.due = due
    table.led_by_highest = led_by_highest
    table.boneyard = rules.tiles - rules.engine - rules.players * rules.hand_size
    table.bare = True
    table.chaining = table.is_snapshot = table.is_limited = False
    table.moves = table.misplayed = table.passes = table.opening = 0
    table.open_ends = table.open_doubles = table.duty = table.duty_sides = table.readings = 0
    table.spinners = table.tips_open = table.marked = table.first_turns = 0
    for number in range(LANES):
        table.placed[number] = table.ends[number] = table.double_ends[number] = 0
    for seat in range(rules.players):
        table.hand_sizes[seat] = rules.hand_size
        table.drew[seat] = 0
        table.passed[seat] = False
        table.last_matched[seat] = table.last_left_open[seat] = NOBODY
        for number in range(LANES):
            table.matched[seat, number] = table.left_open[seat, number] = 0
    if rules.engine_from == FROM_HANDS:
        for draw in range(table.searched):
            table.hand_sizes[searcher(table, draw)] += 1
        table.hand_sizes[leader] -= 1
        table.boneyard += 1 - table.searched
    note_deal(table)
    if rules.engine:
        number = engine_number(table)
        place(table, make_play(number, number, PLAIN))
    if rules.layout == TRAINS:
        open_to_mover(table)


@compiled
def shows_stuck(table: Table, move: int) -> bool:
    """Whether a legal `move` tells everyone that the mover holds no tile that it could play."""
    if move == DRAW:
        return bool(table.rules.draw == FORCED_DRAW)
    return move == PASS and not table.chaining


@compiled
def show_move(table: Table, move: int) -> None:
    """Apply a legal move, or a misplay, as everyone at the table sees it."""
    rules, seat = table.rules, table.turn
    on_trains, goes_on = rules.layout == TRAINS, False
    if move < DRAW:
        matched, left_open, _ = read_play(move)
        note_play(table, matched, left_open)
        place(table, move)
        table.hand_sizes[seat] -= 1
        table.misplayed = table.passes = 0
        if on_trains and keeps_turn(table, matched, left_open):
            goes_on, table.drew[seat] = True, 0
    elif move >= MISPLAY:
        table.misplayed |= 1 << seat
        table.passed[seat] = True
    else:
        if shows_stuck(table, move):
            note_stuck(table)
        if move == DRAW:
            note_draw(table)
            table.hand_sizes[seat] += 1
            table.boneyard -= 1
            table.drew[seat] += 1
            goes_on = True
        else:
            table.passed[seat] = not table.chaining
            table.passes = min(table.passes + 1, rules.players)
            if on_trains:
                note_pass(table)
    table.moves += 1
    table.is_limited = False
    if not goes_on:
        table.turn = seat + 1 if seat + 1 < rules.players else 0
        table.drew[table.turn] = 0
        table.passed[table.turn] = False
        table.first_turns = max(table.first_turns - 1, 0)
    if on_trains:
        open_to_mover(table)
