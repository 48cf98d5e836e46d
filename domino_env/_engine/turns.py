"""The public side of a round: what each move does to the table, whoever is watching."""

from domino_env._compiler.intrinsics import LANES
from domino_env._compiler.jit import compiled
from domino_env._engine.inference import note_deal, note_draw, note_play, note_stuck
from domino_env._engine.layouts import trains
from domino_env._engine.layouts.placing import place
from domino_env._engine.moves import DRAW, MISPLAY, PASS, PLAIN, make_play, read_play
from domino_env._engine.state import FORCED_DRAW, FROM_HANDS, NOBODY, TRAINS, Table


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
    table.bare, table.chaining, table.is_snapshot = True, False, False
    table.moves = table.misplayed = table.passes = table.opening = 0
    table.open_ends = table.open_doubles = table.duty = table.duty_sides = 0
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
        trains.open_to_mover(table)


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
        if on_trains and trains.keeps_turn(table, matched, left_open):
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
                trains.note_pass(table)
    table.moves += 1
    if not goes_on:
        table.turn = seat + 1 if seat + 1 < rules.players else 0
        table.drew[table.turn] = 0
        table.passed[table.turn] = False
        table.first_turns = max(table.first_turns - 1, 0)
    if on_trains:
        trains.open_to_mover(table)
