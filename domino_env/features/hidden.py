"""What a seat cannot see: labels for its beliefs, and the input of an all-seeing critic."""

import numpy as np
from numpy.typing import NDArray

from domino_env._compiler.intrinsics import write_bits
from domino_env._compiler.jit import compiled
from domino_env._engine.dealing import dealt_tile
from domino_env._engine.hands import unseen_in_suit
from domino_env._engine.state import Buffer, Match


def hidden_planes(
    matches: Buffer, rows: Buffer, seats: Buffer, players: int, max_pip: int
) -> NDArray[np.float32]:
    """For one seat in each of `rows`: the other hands clockwise, and last the tiles in no hand."""
    planes = np.empty((len(rows), players * (max_pip + 1) ** 2), np.float32)
    _write_planes(matches, rows, seats, planes)
    return planes.reshape(len(rows), players, max_pip + 1, max_pip + 1)


@compiled
def reveal_rows(matches: Buffer, rows: Buffer, start: int, states: Buffer) -> None:
    """Fill each row from `start` on with the hands that seat 0 cannot see, and the boneyard.

    A tile that is drawn after n others has 1 / (1 + n).
    """
    for index, row in enumerate(rows):
        match, out = matches[row], states[index][start:]
        rules, waiting = match.table.rules, match.table.boneyard
        last = _write_hands(match, 0, out)
        for wait in range(waiting):
            tile = dealt_tile(match, rules.tiles - rules.engine - waiting + wait)
            out[last + (tile >> 4) * rules.numbers + (tile & 15)] = 1 / (1 + wait)
            out[last + (tile & 15) * rules.numbers + (tile >> 4)] = 1 / (1 + wait)


@compiled
def _write_planes(matches: Buffer, rows: Buffer, seats: Buffer, planes: Buffer) -> None:
    for index, row in enumerate(rows):
        match, out = matches[row], planes[index]
        rules, last = match.table.rules, _write_hands(match, seats[index], out)
        for number in range(rules.numbers):
            rest = -1
            for seat in range(rules.players):
                rest &= unseen_in_suit(match.table, match.hands[seat], number)
            write_bits(out, last + number * rules.numbers, rules.numbers, rest)


@compiled
def _write_hands(match: Match, observer: int, out: Buffer) -> int:
    """Clear `out`, and give each other hand a plane. Return where the last plane starts."""
    players, numbers = match.table.rules.players, match.table.rules.numbers
    for index in range(len(out)):
        out[index] = 0
    for plane in range(players - 1):
        hand = match.hands[(observer + 1 + plane) % players]
        for number in range(numbers):
            write_bits(out, (plane * numbers + number) * numbers, numbers, hand[number])
    return int(len(out) - numbers * numbers)
