"""Writing a whole observation.

`offsets` is an array of one `OFFSETS` record. `None` stands for version 1, whose offsets are
constants: Numba then compiles nothing that only other lists need.
"""

from domino_env._compiler.intrinsics import scratch_copy
from domino_env._compiler.jit import compiled
from domino_env._engine.actions import write_mask
from domino_env._engine.state import Buffer, Hand, Table
from domino_env.features import v1
from domino_env.features.catalogue import Offsets, clear
from domino_env.features.history import write_history
from domino_env.features.lookahead import NO_CHAIN
from domino_env.features.move_facts import write_facts
from domino_env.features.position import write_basics, write_extras


@compiled
def observe(table: Table, hand: Hand, seat: int, log: Buffer, offsets: Buffer, out: Buffer) -> None:
    """Write every entry of the observation of `seat`, which holds `hand`."""
    if offsets is None:
        v1.observe(table, hand, seat, out)
    else:
        numbers, players = table.rules.numbers & 15, table.rules.players & 15
        clear(out)
        write_basics(table, hand, seat, offsets[0], numbers, players, out)
        write_rest(table, hand, seat, log, offsets[0], out)


@compiled
def write_rest(table: Table, hand: Hand, seat: int, log: Buffer, at: Offsets, out: Buffer) -> None:
    """Write all that `write_basics` does not."""
    chain = scratch_copy(NO_CHAIN[0])
    write_extras(table, hand, seat, at, chain, out)
    write_history(table, seat, log, at, out)
    if at.actions and seat == table.turn:
        write_facts(table, hand, at, chain, out)


@compiled
def observe_one(
    tables: Buffer, hand: Hand, seat: int, log: Buffer, offsets: Buffer, out: Buffer, mask: Buffer
) -> None:
    """Unless `mask` is empty, `seat` is to move and gets that too."""
    observe(tables[0], hand, seat, log, offsets, out)
    if len(mask):
        write_mask(tables[0], hand, mask)


@compiled
def observe_tables(
    tables: Buffer, hands: Buffer, logs: Buffer, offsets: Buffer, out: Buffer
) -> None:
    for row in range(len(tables)):
        observe(tables[row], hands[row], tables[row].turn, logs[row], offsets, out[row])


@compiled
def observe_rows(
    matches: Buffer, logs: Buffer, rows: Buffer, seats: Buffer, offsets: Buffer, out: Buffer
) -> None:
    for index, row in enumerate(rows):
        match, seat = matches[row], seats[index]
        observe(match.table, match.hands[seat], seat, logs[row], offsets, out[index])
