"""`Known`: what the seats to move know, which is all that our bots are ever given."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from domino_env._compiler.intrinsics import scratch_copy
from domino_env._compiler.jit import compiled
from domino_env._engine.actions import write_mask
from domino_env._engine.legal import NO_MOVES, list_possible
from domino_env._engine.play import copy_known
from domino_env._engine.state import Buffer
from domino_env.features.history import resized
from domino_env.features.observers import Observer


class Known(NamedTuple):
    """A table, a hand and a mask for each row. All rows have a set that ends at `max_pip`."""

    max_pip: int
    tables: Buffer
    hands: Buffer
    masks: NDArray[np.int8]
    logs: Buffer = None  # of each row's latest moves, where a history is wanted

    @classmethod
    def in_rows(
        cls,
        matches: Buffer,
        rows: Buffer,
        max_pip: int,
        actions: int,
        logs: Buffer = None,
        moves: int = 0,
    ) -> Self:
        """Copies from some `rows` of `matches`, with at most so many `actions` and `moves`."""
        tables = np.empty(len(rows), matches.dtype["table"])
        hands = np.empty((len(rows), matches.dtype["hands"].shape[1]), np.int16)
        masks = np.zeros((len(rows), actions), np.int8)
        _copy_with_masks(matches, rows, tables, hands, masks)
        return cls(
            max_pip, tables, hands, masks, resized(matches, logs, rows, moves) if moves else None
        )

    def count_legal(self) -> int:
        """How many legal moves the rows have in all. Their `masks` may allow fewer."""
        return _count_legal(self.tables, self.hands)

    def observations(self, observer: Observer) -> NDArray[np.float32]:
        """What each seat sees."""
        return observer.of_tables(self.tables, self.hands, self.logs)


@compiled
def _count_legal(tables: Buffer, hands: Buffer) -> int:
    legal, count = scratch_copy(NO_MOVES[0]).moves, 0
    for row in range(len(tables)):
        count += list_possible(tables[row], hands[row], legal)
    return count


@compiled
def _copy_with_masks(
    matches: Buffer, rows: Buffer, tables: Buffer, hands: Buffer, masks: Buffer
) -> None:
    copy_known(matches, rows, tables, hands)
    for row in range(len(rows)):
        write_mask(tables[row], hands[row], masks[row])
