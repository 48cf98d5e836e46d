"""The shared record, and the steps on it that both modules take."""

from typing import Any

import numpy as np

from domino_env._engine.dealing import reset_match
from domino_env._engine.jit import compiled
from domino_env._engine.legal import list_legal
from domino_env._engine.state import LARGE_MATCH, Buffer, Hand
from domino_env.export.memory import SHARED, SHARED_AT
from runtime.entries import Wide
from runtime.maths import first_stream
from runtime.pointers import fixed

_records = fixed(np.zeros(1, SHARED), SHARED_AT)
tables = fixed(np.zeros(1, LARGE_MATCH["table"]), SHARED_AT)  # the record starts with its table


@compiled
def shared() -> Any:
    return _records()[0]


@compiled
def position() -> tuple[Buffer, Hand, Buffer, Buffer]:
    """The first arguments of search: the table, the mover's hand, the moves and the generator."""
    record = shared()
    hand = record.match.hands[record.match.table.turn, :]
    return tables(), hand, record.past[: record.past_count], record.rng[:]


@compiled
def note(move: int) -> None:
    shared().past[shared().past_count] = move
    shared().past_count += 1


@compiled
def sow(seed: Wide) -> None:
    """Start the generator as Python does for a game or a bot with this seed."""
    shared().rng[0] = first_stream(seed)


@compiled
def start_match(seed: Wide) -> None:
    sow(seed)
    shared().match.shuffler[0] = shared().rng[0]
    reset_match(shared().match)


@compiled
def list_moves() -> int:
    """List the legal moves of the seat to move."""
    match = shared().match
    return list_legal(match.table, match.hands[match.table.turn], shared().moves)
