"""The learner's decisions: how they are kept, how good each was, and which to learn from."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from domino_env._compiler.jit import compiled
from domino_env._engine.state import Buffer
from domino_env.bots.protocol import Rows
from domino_env.networks.network import Known
from domino_env.networks.symmetric import Floats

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

    @property
    def shape(self) -> tuple[object, ...]:
        """Decisions that share it can be joined. Tables for many players are larger records."""
        return self._max_pip, self._table, *(each.shape[1:] for each in self.columns.values())

    def take(self, rows: Rows) -> Self:
        """Some of the decisions."""
        return self._of(lambda name: self.columns[name].take(rows, 0))

    def part(self, start: int, stop: int | None = None) -> Self:
        """A run of the decisions, which shares their memory."""
        return self._of(lambda name: self.columns[name][start:stop])

    def joined(self, *later: Self) -> Self:
        """These decisions, and then the `later` ones."""
        if not later:
            return self
        return self._of(lambda name: np.concatenate([e.columns[name] for e in (self, *later)]))

    def _of(self, column: Callable[[str], NDArray[Any]]) -> Self:
        return type(self)(self._max_pip, self._table, {name: column(name) for name in self.columns})


def columns_of(known: Known) -> Columns:
    """Tables become plain bytes, which NumPy copies far faster than it does their fields."""
    tables: Buffer = known.tables.view(f"V{known.tables.itemsize}")
    logs = {} if known.logs is None else {"logs": known.logs}
    return {"tables": tables, "hands": known.hands, "masks": known.masks, **logs}


_VALUE_GRADIENT, _LEAST_GRADIENT = 0.2, 0.03  # beside the policy's, for an advantage of 1


def estimate_advantages(
    seats: Rows, values: Floats, rewards: Floats, ends: NDArray[np.bool_], gae_lambda: float
) -> tuple[Floats, NDArray[np.bool_]]:
    """Generalised advantages along each seat's own decisions. Arrays are (step, table).

    `rewards` also has a column for each seat: a decision earns all that its seat is paid until that
    seat next decides. A seat's last decision in an unfinished episode has no known outcome yet.
    """
    advantages, known = np.zeros(seats.shape, np.float32), np.zeros(seats.shape, np.bool_)
    to_come, seen = np.zeros(rewards.shape[1:]), np.zeros(rewards.shape[1:], np.bool_)
    _estimate(seats, values, rewards, ends, gae_lambda, to_come, seen, advantages, known)
    return advantages, known


def chances_of_use(advantages: Floats, log_probs: Floats, share: float) -> Floats:
    """How likely each decision is to be learnt from, so that about `share` of them are.

    Learning costs three times what playing does, and a move that was sure to be chosen, or that
    turned out as expected, teaches little. So the chance follows the size of the gradient.
    Weighting each by 1 over its chance keeps the gradient unbiased.
    """
    if share == 1 or not len(advantages):
        return np.ones_like(advantages)
    sizes = np.nan_to_num(np.abs(advantages), nan=1, posinf=1)
    doubts = np.nan_to_num(np.expm1(log_probs))  # learning must meet a NaN, to report it
    sizes = sizes * np.hypot(doubts, _VALUE_GRADIENT) + _LEAST_GRADIENT
    return np.asarray(np.minimum(sizes * (share / sizes.mean()), 1), np.float32)


@compiled
def _estimate(
    seats: Buffer,
    values: Buffer,
    rewards: Buffer,
    ends: Buffer,
    gae_lambda: float,
    to_come: Buffer,
    seen: Buffer,
    advantages: Buffer,
    known: Buffer,
) -> None:
    for step in range(len(seats) - 1, -1, -1):
        for table in range(seats.shape[1]):
            for seat in range(rewards.shape[2]):
                if ends[step, table]:
                    to_come[table, seat], seen[table, seat] = 0, True
                to_come[table, seat] += rewards[step, table, seat]
            mover, value = seats[step, table], values[step, table]
            known[step, table] = seen[table, mover]
            advantages[step, table] = (to_come[table, mover] - value) * seen[table, mover]
            to_come[table, mover] = value + gae_lambda * advantages[step, table]
            seen[table, mover] = True
