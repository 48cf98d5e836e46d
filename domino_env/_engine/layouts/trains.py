"""`trains`: an end for each seat and a public one. Here a play may keep the turn."""

from domino_env._compiler.jit import compiled
from domino_env._engine.moves import TRAIN
from domino_env._engine.state import CHAIN, Table


@compiled
def lay(table: Table, matched: int, left_open: int, end: int) -> None:
    players = table.rules.players
    if table.bare:  # the engine
        for train in range(players + 1):
            table.trains[train] = matched
        table.ends[matched] = players + 1
        table.first_turns = players * (table.rules.first_turn == CHAIN)
        return
    train = end - TRAIN
    table.trains[train] = left_open
    table.ends[matched] -= 1
    table.ends[left_open] += 1
    if train == table.turn:
        table.marked &= ~(1 << train)
    table.chaining = table.first_turns > 0
    table.duty, table.duty_train = left_open, train
    table.duty_sides = matched == left_open and not table.chaining


@compiled
def keeps_turn(table: Table, matched: int, left_open: int) -> bool:
    """Whether the mover goes on, after laying this tile."""
    return bool(table.chaining or matched == left_open)


@compiled
def note_pass(table: Table) -> None:
    """Mark the mover's train, unless the pass only ends a chain."""
    table.marked |= (not table.chaining) << table.turn
    table.chaining = False


@compiled
def open_to_mover(table: Table) -> None:
    """Work out the trains that the seat to move may add to, and the numbers on their ends."""
    players, trains = table.rules.players, 1 << table.turn
    if table.duty_sides:
        trains = 1 << table.duty_train
    elif not table.first_turns:
        trains |= table.marked | 1 << players
    table.open_trains, table.open_ends = trains, 0
    for train in range(players + 1):
        table.open_ends |= (trains >> train & 1) << table.trains[train]
