"""Working out how good each decision was, and which are worth learning from."""

import numpy as np
from numpy.typing import NDArray

from domino_env._compiler.jit import compiled
from domino_env._engine.state import Buffer
from domino_env.batch.runner import Rows
from domino_env.networks.symmetric import Floats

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
