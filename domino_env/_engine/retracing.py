"""Going over a round's moves again, for what the table does not remember."""

from typing import NamedTuple

import numpy as np

from domino_env._compiler.intrinsics import scratch_copy
from domino_env._compiler.jit import compiled
from domino_env._engine.actions import action_of
from domino_env._engine.moves import MISPLAY, encode_made
from domino_env._engine.state import Buffer
from domino_env._engine.turns import clear_table, show_move, shows_stuck
from domino_env.rules.rules import Rules
from domino_env.rules.tiles import Move


class History(NamedTuple):
    """A round's `moves` as the engine has them, and beside each what everyone saw."""

    moves: Buffer
    actions: Buffer
    movers: Buffer
    lacked: Buffer
    """A bit for each number that the move showed its seat to lack."""


def history_of(rules: Rules, tables: Buffer, moves: tuple[Move, ...]) -> History:
    """The history of the one table, which `moves` led to. With a snapshot's, they follow it."""
    history = History(*np.empty((len(History._fields), len(moves)), np.int64))
    history.moves[:] = [encode_made(rules, move) for move in moves]
    _retrace(tables, *history)
    return history


@compiled
def _retrace(
    tables: Buffer, moves: Buffer, actions: Buffer, movers: Buffer, lacked: Buffer
) -> None:
    table = scratch_copy(tables[0])
    if not table.is_snapshot:
        clear_table(table, table.leader + 0, table.due + 0, table.led_by_highest)
    for index, move in enumerate(moves):
        actions[index], movers[index] = action_of(table, move % MISPLAY), table.turn
        lacked[index] = (table.open_ends | table.open_doubles) * shows_stuck(table, move)
        show_move(table, move)
