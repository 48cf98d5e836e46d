"""The module's own game, and what can be read of any table."""

from domino_env._compiler.jit import compiled
from domino_env._engine.actions import action_count, action_of, move_of
from domino_env._engine.dealing import deal_round
from domino_env._engine.events import COLUMNS, FIGURES, TYPES, tell_deal
from domino_env._engine.hands import holds
from domino_env._engine.play import REFUSED, judge
from domino_env._engine.state import PLAYING, TRAINS
from runtime.entries import Entries, Wide
from runtime.shared import details, list_moves, make, matches, note, shared, start_match, tables

CALLS = Entries()
NONE = -1
# What the module holds, and so what it can be asked.
GAME, READING_MOVES, READING_SNAPSHOT, POSITION = range(4)

_TYPE, _SEAT, _TILE = map(COLUMNS.index, ("type", "seat", "tile"))
_DRAW = list(TYPES).index("draw")


@CALLS.add
def new_game(seed: Wide) -> None:
    """Start a match. A seed deals as it does in Python."""
    start_match(seed)
    _deal()


@CALLS.add
def next_round() -> int:
    """Deal, and give how many rounds are finished; or -1 in mid-round, or after the match."""
    if shared().match.over or shared().match.ending == PLAYING:
        return NONE
    _deal()
    return int(shared().match.rounds)


@CALLS.add
def turn() -> int:
    """The seat to move, or -1 once the round has ended."""
    return int(tables()[0].turn if shared().match.ending == PLAYING else NONE)


@CALLS.add
def legal_move(index: int) -> int:
    """The legal moves of the seat to move, from index 0 until -1."""
    count = list_moves() if has_move() else 0
    return int(shared().moves[index] if 0 <= index < count else NONE)


@CALLS.add
def play(move: int) -> int:
    """Make a move in the module's own game, and give it as recorded; or -1 if it is illegal."""
    table = tables()[0]
    action = action_of(table, move)
    if not 0 <= action < action_count(table.rules) or move_of(table, action) != move:
        return NONE
    made = judge(shared().match, move)
    if made == REFUSED or shared().stage != GAME:
        return NONE
    enter(GAME)
    make(made)
    note(made)
    return made


@CALLS.add
def tile(seat: int, index: int) -> int:
    """The seat's tiles, highest first, from index 0 until -1."""
    rules = tables()[0].rules
    for high in range(rules.max_pip if 0 <= seat < rules.players else -1, -1, -1):
        for low in range(high, -1, -1):
            if holds(shared().match.hands[seat], high, low):
                if index == 0:
                    return high << 4 | low
                index -= 1
    return NONE


@CALLS.add
def open_end(index: int) -> int:
    """The number on each open end, until -1. In trains: each seat's train, then the public one."""
    table = tables()[0]
    if table.rules.layout == TRAINS:
        return int(table.trains[index] if 0 <= index <= table.rules.players else NONE)
    for number in range(table.rules.numbers if index >= 0 else 0):
        index -= table.ends[number] + table.double_ends[number]
        if index < 0:
            return number
    return NONE


@CALLS.add
def marked(seat: int) -> int:
    """1 if the seat's train is marked, or else 0."""
    return int(tables()[0].marked >> seat & 1 if 0 <= seat < tables()[0].rules.players else NONE)


@CALLS.add
def boneyard() -> int:
    """How many tiles are face down."""
    return int(tables()[0].boneyard)


@CALLS.add
def score(side: int) -> int:
    """A side's points."""
    return int(tables()[0].scores[side] if 0 <= side < tables()[0].rules.sides else NONE)


@CALLS.add
def winner() -> int:
    """The side that won the match, or -1."""
    return int(shared().match.winner)


@CALLS.add
def event(seat: int, index: int, field: int) -> int:
    """A DOMINO_FIELD of an event of the last deal or move, as the seat saw it; or else -1."""
    if not (0 <= index < shared().event_count and 0 <= field <= FIGURES):
        return NONE
    row = shared().events[index]
    is_hidden = field == _TILE and row[_TYPE] == _DRAW and row[_SEAT] != seat
    return NONE if is_hidden else int(row[field])


@CALLS.add
def event_figure(index: int, place: int) -> int:
    """The event's list of figures, from place 0 until -1."""
    if not (0 <= index < shared().event_count and 0 <= place < shared().events[index, FIGURES]):
        return NONE
    return int(shared().events[index, FIGURES + 1 + place])


@compiled
def enter(stage: int) -> None:
    """Forget all that was worked out for the table as it stood."""
    shared().stage = stage
    shared().event_count = shared().verdict_count = 0


@compiled
def has_move() -> bool:
    """Whether a seat is to move, and its hand is known."""
    is_known = shared().stage == GAME or details()[0].seat == tables()[0].turn
    return bool(shared().match.ending == PLAYING and is_known)


@compiled
def _deal() -> None:
    enter(GAME)
    deal_round(shared().match)
    shared().past_count = 0
    shared().event_count = tell_deal(matches(), False, shared().events[:])
