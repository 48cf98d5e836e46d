"""`line`: two ends, and doubles that do not branch."""

from domino_env._compiler.intrinsics import scale_and_add
from domino_env._compiler.jit import compiled
from domino_env._engine.state import Table


@compiled
def lay(table: Table, matched: int, left_open: int) -> None:
    # They are read next as a whole, which would have to wait for a write to a part.
    scale_and_add(table.ends, 1 << matched, 1, 1 if table.bare else -1)
    scale_and_add(table.ends, 1 << left_open, 1, 1)
