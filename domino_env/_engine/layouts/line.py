"""`line`: two ends, and doubles that do not branch."""

from domino_env._engine.jit import compiled
from domino_env._engine.state import Table


@compiled
def lay(table: Table, matched: int, left_open: int) -> None:
    table.ends[matched] += 1 if table.bare else -1
    table.ends[left_open] += 1
