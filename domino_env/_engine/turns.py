"""The public side of a round: what each move does to the table, whoever is watching."""

from domino_env._engine.inference import note_deal, note_draw, note_play, note_stuck
from domino_env._engine.intrinsics import LANES
from domino_env._engine.jit import compiled
from domino_env._engine.layout import place
from domino_env._engine.legal import draw_action, is_play, read_play
from domino_env._engine.state import FORCED_DRAW, MISPLAY, NOBODY, SEATS, Table


@compiled
def clear_table(table: Table, leader: int, due: int, led_by_highest: bool) -> None:
    """Set the table for a new round, keeping only the rules and the scores."""
    rules = table.rules
    table.turn = table.leader = leader
    table.due = due
    table.led_by_highest = led_by_highest
    table.boneyard = rules.tiles - rules.players * rules.hand_size
    table.moves = table.misplayed = table.opening = 0
    table.open_ends = table.open_doubles = table.duty = table.duty_sides = 0
    table.spinner = NOBODY
    table.tips_open = False
    for number in range(LANES):
        table.placed[number] = table.ends[number] = table.double_ends[number] = 0
    for seat in range(SEATS):
        table.hand_sizes[seat] = rules.hand_size if seat < rules.players else 0
        table.drew[seat] = 0
        table.passed[seat] = False
        table.last_matched[seat] = table.last_left_open[seat] = NOBODY
        for number in range(LANES):
            table.may_hold[seat, number] = 0
            table.matched[seat, number] = table.left_open[seat, number] = 0
    note_deal(table)


@compiled
def show_move(table: Table, action: int) -> None:
    """Apply a legal move, or a misplay, as everyone at the table sees it."""
    rules, seat = table.rules, table.turn
    drawing = action == draw_action(rules)
    if action >= MISPLAY:
        table.misplayed |= 1 << seat
        table.passed[seat] = True
    elif is_play(rules, action):
        matched, left_open, on_double = read_play(rules, action)
        note_play(table, matched, left_open)
        place(table, matched, left_open, on_double)
        table.hand_sizes[seat] -= 1
        table.misplayed = 0
    elif drawing:
        if rules.draw == FORCED_DRAW:
            note_stuck(table)
        note_draw(table)
        table.hand_sizes[seat] += 1
        table.boneyard -= 1
        table.drew[seat] += 1
    else:
        note_stuck(table)
        table.passed[seat] = True
    table.moves += 1
    if not drawing:
        table.turn = seat + 1 if seat + 1 < rules.players else 0
        table.drew[table.turn] = 0
        table.passed[table.turn] = False
