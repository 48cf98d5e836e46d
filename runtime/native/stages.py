"""Whether the module holds a game of its own or a position, and what it can then be asked."""

from domino_env._compiler.jit import compiled
from domino_env._engine.state import PLAYING
from runtime.shared import allow_all, shared, tables

NONE = -1
GAME, READING_MOVES, READING_SNAPSHOT, POSITION = range(4)


@compiled
def enter(stage: int) -> None:
    """Forget all that was worked out for the table as it stood."""
    shared().draft.stage = stage
    shared().event_count = shared().verdict_count = 0
    allow_all(True)


@compiled
def has_move() -> bool:
    """Whether a seat is to move, and its hand is known."""
    is_known = shared().draft.stage == GAME or shared().draft.seat == tables()[0].turn
    return bool(shared().match.ending == PLAYING and is_known)
