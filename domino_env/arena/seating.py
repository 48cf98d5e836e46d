"""Who sits where, and whose games are set against whose."""

import itertools
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from domino_env.errors import DominoError
from domino_env.rules import Rules

# A table is the bot in each seat, by rotation. Every deal is played once in each rotation.
Table = NDArray[np.int64]
Sides = NDArray[np.bool_]


@dataclass(frozen=True)
class Contest:
    """A bot against an opponent at one table, or against all the other sides there."""

    table: int
    bot: int
    opponent: int | None
    ours: Sides
    theirs: Sides

    @property
    def rivals(self) -> int:
        """How many sides the bot is measured against in one game."""
        return int(self.theirs[0].sum())


def seat_pairs(bots: int, rules: Rules) -> tuple[list[Table], list[Contest]]:
    """A table for each pair: one side for the first bot, and the others for the second."""
    tables: list[Table] = []
    contests = []
    for bot, opponent in itertools.combinations(range(bots), 2):
        seats = [opponent if rules.side_of(seat) else bot for seat in range(rules.players)]
        table = _rotations(seats, rules.sides)
        ours = sides_of(bot, table, rules)
        contests.append(Contest(len(tables), bot, opponent, ours, ~ours))
        tables.append(table)
    return tables, contests


def seat_lineup(bots: int, rules: Rules) -> tuple[list[Table], list[Contest]]:
    """One table for all the bots, in their order. Partners have no contest with each other."""
    if bots != rules.players:
        raise DominoError(
            f"a lineup takes one bot for each seat, but there are {bots} bots and "
            f"{rules.players} seats: change the bots or the number of players"
        )
    table = _rotations(list(range(bots)), bots)
    sides = [sides_of(bot, table, rules) for bot in range(bots)]
    pairs = [
        Contest(0, bot, opponent, sides[bot], sides[opponent])
        for bot, opponent in itertools.combinations(range(bots), 2)
        if rules.side_of(bot) != rules.side_of(opponent)
    ]
    return [table], pairs + [Contest(0, bot, None, ours, ~ours) for bot, ours in enumerate(sides)]


def sides_of(bot: int, table: Table, rules: Rules) -> Sides:
    """By rotation and side, whether `bot` plays for it."""
    return np.asarray((table == bot).reshape(len(table), -1, rules.sides).any(1))


def _rotations(seats: list[int], count: int) -> Table:
    return np.array([np.roll(seats, step) for step in range(count)])
