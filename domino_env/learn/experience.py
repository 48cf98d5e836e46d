"""The learner's decisions, kept as tables and hands: an observation is many times as large."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from domino_env._engine.state import Buffer
from domino_env.batch.runner import Rows
from domino_env.networks.known import Known

Columns = dict[str, NDArray[Any]]


class Experience:
    """Decisions made in games of one size, with a row in each column for each.

    Beside those of `columns_of` they are `actions`, `log_probs`, `advantages`, `returns`, the
    `spreads` of the advantages in the decision's own game, which may count in any unit, and the
    `weights`: how many decisions it stands for. There may be the `hidden` tiles too, and the
    probabilities that a teacher `taught`.
    """

    def __init__(self, max_pip: int, table: np.dtype[Any], columns: Columns) -> None:
        self._max_pip, self._table, self.columns = max_pip, table, columns

    def __len__(self) -> int:
        return len(self.columns["actions"])

    @property
    def known(self) -> Known:
        """What the seat knew at each."""
        tables, hands, masks = (self.columns[name] for name in ("tables", "hands", "masks"))
        return Known(
            self._max_pip, tables.view(self._table), hands, masks, self.columns.get("logs")
        )

    def take(self, rows: Rows) -> Self:
        """Some of the decisions."""
        columns = {name: column.take(rows, 0) for name, column in self.columns.items()}
        return type(self)(self._max_pip, self._table, columns)

    def after(self, earlier: Self, most: int) -> Self:
        """These decisions, behind as many of the latest `earlier` ones as make `most` in all."""
        start = max(len(earlier) + len(self) - most, 0)
        columns = {
            name: np.concatenate((earlier.columns[name][start:], column))
            for name, column in self.columns.items()
        }
        return type(self)(self._max_pip, self._table, columns)


def columns_of(known: Known) -> Columns:
    """Tables become plain bytes, which NumPy copies far faster than it does their fields."""
    tables: Buffer = known.tables.view(f"V{known.tables.itemsize}")
    logs = {} if known.logs is None else {"logs": known.logs}
    return {"tables": tables, "hands": known.hands, "masks": known.masks, **logs}
