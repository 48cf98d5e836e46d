"""The shared record, and the steps on it that both modules take."""

from typing import Any

import numpy as np

from domino_env._compiler.jit import compiled
from domino_env._engine import positions
from domino_env._engine.dealing import reset_match
from domino_env._engine.events import play_and_tell
from domino_env._engine.legal import list_legal
from domino_env._engine.positions import DETAILS, NO_DETAILS
from domino_env._engine.state import LARGE_MATCH, RULES, Buffer, Hand
from domino_env.bots.equity import sample_rounds
from domino_env.export.memory import SHARED, SHARED_AT
from runtime.entries import Wide
from runtime.maths import first_stream
from runtime.pointers import fixed


def address_of(field: str) -> int:
    """Where a field of the shared record lies."""
    record: Any = SHARED
    return int(SHARED_AT + record.fields[field][1])


_TABLE: Any = LARGE_MATCH["table"]
_records = fixed(np.zeros(1, SHARED), SHARED_AT)
matches = fixed(np.zeros(1, LARGE_MATCH), SHARED_AT)
tables = fixed(np.zeros(1, _TABLE), SHARED_AT)  # the record starts with its table
details = fixed(np.zeros(1, DETAILS), address_of("details"))
_rules_bytes = fixed(np.zeros(RULES.itemsize, np.uint8), SHARED_AT + _TABLE.fields["rules"][1])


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
def make(move: int) -> None:
    """Make a move that `judge` allows, and keep its events."""
    shared().event_count = play_and_tell(matches(), move, shared().events[:])


@compiled
def begin_position() -> None:
    """Forget the last position's details and moves."""
    details()[0], shared().past_count = NO_DETAILS[0], 0


@compiled
def take_position() -> Wide:
    """Read the position in `details` and `past`, and return any cause to refuse it."""
    record, given = shared(), details()[0]
    moves, hand = record.past[: record.past_count], record.match.hands[given.seat, :]
    if given.is_snapshot:
        record.past_count = 0
    return positions.take_position(tables(), details(), moves, record.log[:], hand)


@compiled
def set_seed(seed: Wide) -> None:
    """Start the generator as Python does for a game or a bot with this seed."""
    shared().rng[0] = first_stream(seed)


@compiled
def start_match(seed: Wide) -> None:
    set_seed(seed)
    shared().match.shuffler[0] = shared().rng[0]
    reset_match(shared().match)


@compiled
def list_moves() -> int:
    """List the legal moves of the seat to move."""
    match = shared().match
    return list_legal(match.table, match.hands[match.table.turn], shared().moves)


@compiled
def find_equity(equities: Buffer) -> int:
    """Which is that of the rules, if they are a match's. A new one replaces the longest unused."""
    if not tables()[0].rules.target:
        return 0
    rules, kept, uses = _rules_bytes(), shared().equity_rules, shared().equity_uses
    slot, latest, is_kept = 0, 0, False
    for each in range(len(equities)):
        is_same = True
        for index in range(len(rules)):
            is_same &= kept[each, index] == rules[index]
        if is_same or (not is_kept and uses[each] < uses[slot]):
            slot, is_kept = each, is_same
        latest = max(latest, uses[each])
    uses[slot] = latest + 1
    if not is_kept:
        for index in range(len(rules)):
            kept[slot, index] = rules[index]
        sample_rounds(equities[slot : slot + 1], tables())
    return slot
