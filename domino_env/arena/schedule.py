"""Who sits where, and whose games are set against whose."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from domino_env.errors import DominoError
from domino_env.rules.rules import Rules, name_of_game

# A table is the bot in each seat, by rotation. Every deal is played once in each rotation.
Rotations = NDArray[np.int64]
Sides = NDArray[np.bool_]  # by rotation and side


@dataclass(frozen=True)
class Contest:
    """An entrant against an opponent at one table, or against all the other sides there."""

    table: int
    entrant: int
    opponent: int | None
    ours: Sides
    theirs: Sides

    @property
    def rivals(self) -> int:
        """How many sides the entrant is measured against in one game."""
        return int(self.theirs[0].sum())


@dataclass(frozen=True)
class Schedule:
    """The plan of a comparison. An entrant is a bot, or in a lineup of teams a partnership."""

    entrants: list[str]
    tables: list[Rotations]
    contests: list[Contest]

    def entrant_of(self, bots: NDArray[np.int64]) -> NDArray[np.int64]:
        """The entrant that each of `bots` plays for."""
        return bots % len(self.entrants)


def seat_pairs(names: Sequence[str], rules: Rules) -> Schedule:
    """A table for each pair: one side for the first bot, and the others for the second."""
    seating = Schedule(list(names), [], [])
    for index, (bot, opponent) in enumerate(itertools.combinations(range(len(names)), 2)):
        seats = [opponent if rules.side_of(seat) else bot for seat in range(rules.players)]
        table = _rotations(seats, rules.sides)
        ours = table[:, : rules.sides] == bot
        seating.tables.append(table)
        seating.contests.append(Contest(index, bot, opponent, ours, ~ours))
    return seating


def seat_lineup(names: Sequence[str], rules: Rules) -> Schedule:
    """One table for all the bots, in their order."""
    if len(names) != rules.players:
        raise DominoError(
            f"a lineup takes one bot for each seat, but there are {len(names)} bots and "
            f"{rules.players} seats: change the bots or the number of players"
        )
    entrants = range(rules.sides)
    table = _rotations(range(rules.players), rules.players)
    sides = [table[:, : rules.sides] % rules.sides == entrant for entrant in entrants]
    contests = [
        Contest(0, entrant, opponent, sides[entrant], sides[opponent])
        for entrant, opponent in itertools.combinations(entrants, 2)
    ]
    if rules.sides > 2:
        contests += [Contest(0, entrant, None, ours, ~ours) for entrant, ours in enumerate(sides)]
    return Schedule(
        [" & ".join(names[side :: rules.sides]) for side in entrants], [table], contests
    )


def seat_partners(names: Sequence[str], rules: Rules) -> Schedule:
    """A table for each pair of bots as partners, itself included. The last bot opposes them all."""
    if not rules.teams:
        raise DominoError(
            f"cross-play needs partners, and {name_of_game(rules)} has no teams: name a game "
            "that has, such as block-partnership or dominican"
        )
    seating, opponent = Schedule(list(names), [], []), len(names) - 1
    pairs = itertools.combinations_with_replacement(range(opponent), 2)
    for index, (bot, partner) in enumerate(pairs):
        table = _rotations([bot, opponent, partner, opponent], rules.players)
        ours = table[:, : rules.sides] != opponent
        seating.tables.append(table)
        seating.contests.append(Contest(index, bot, opponent, ours, ~ours))
    return seating


def _rotations(seats: Sequence[int], count: int) -> Rotations:
    return np.array([np.roll(seats, step) for step in range(count)])
