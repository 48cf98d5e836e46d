"""What some rows of an array of matches show, in new arrays. Rows and seats are trusted."""

import numpy as np
from numpy.typing import NDArray

from domino_env._engine.actions import write_mask
from domino_env._engine.jit import compiled
from domino_env._engine.observation.v1 import write_hidden
from domino_env._engine.state import Buffer
from domino_env._observations import Observer


def observe_seats(
    observer: Observer, matches: Buffer, rows: Buffer, seats: Buffer
) -> NDArray[np.float32]:
    """The observation of one seat in each of `rows`, on turn or off, over or not."""
    observations = np.empty((len(rows), observer.size), np.float32)
    observer.observe_rows(matches, rows, seats, observations)
    return observations


def masks_of(observer: Observer, matches: Buffer, rows: Buffer) -> NDArray[np.int8]:
    """The mask of the seat to move."""
    masks = np.zeros((len(rows), observer.actions), np.int8)
    mask_rows(matches, rows, masks)
    return masks


def states_of(observer: Observer, matches: Buffer, rows: Buffer) -> NDArray[np.float32]:
    """The observation of seat 0, and then all that it cannot see."""
    states = np.empty((len(rows), observer.size + observer.hidden_size), np.float32)
    states[:, : observer.size] = observe_seats(observer, matches, rows, np.zeros_like(rows))
    _reveal_rows(matches, rows, observer.size, states)
    return states


@compiled
def mask_rows(matches: Buffer, rows: Buffer, masks: Buffer) -> None:
    for index, row in enumerate(rows):
        table = matches[row].table
        write_mask(table, matches[row].hands[table.turn], masks[index])


@compiled
def _reveal_rows(matches: Buffer, rows: Buffer, start: int, states: Buffer) -> None:
    for index, row in enumerate(rows):
        match, hidden = matches[row], states[index][start:]
        write_hidden(match, 0, len(hidden) // match.table.rules.numbers**2, hidden)
