"""Best play with every tile face up: each seat gets the most that it can for its own side.

Numba cannot cache a function that calls itself, so the line being tried is a stack of forks.
"""

import math
from typing import Any, TypeAlias

import numpy as np

from domino_env._engine.jit import compiled
from domino_env._engine.legal import list_legal
from domino_env._engine.play import play
from domino_env._engine.scoring import pay, side_of
from domino_env._engine.state import MAX_ACTIONS, PENALTY, PLAYING, Buffer, Match
from domino_env._kernels.search.rollouts import finish_round
from domino_env._kernels.strategies import HEURISTIC, pick

Fork: TypeAlias = Any


def new_line(match: Match, length: int) -> Buffer:
    """Room for so many positions in which a seat has a choice. The first is `match`."""
    seats = len(match["hands"])
    fields = [
        ("match", match.dtype),
        ("worth", "f8", seats),  # to each seat, of the best move so far
        ("assured", "f8", seats),  # to each side, by some other choice along this line
        ("best", "i8"),
        ("tried", "i8"),
        ("count", "i8"),
        ("moves", "i2", MAX_ACTIONS),
    ]
    line = np.zeros(length, np.dtype(fields, align=True))
    line["match"][0] = match
    return line


@compiled
def solve(
    line: Buffer, horizon: int, win_bonus: float, budget: int, rng: Buffer
) -> tuple[int, bool]:
    """Find the `best` of the first fork's moves. Of equal ones, it is the earliest.

    The heuristic finishes any line with more forks than `horizon`. Return what is left of a
    `budget` of moves, below 0 if that was not enough, and whether the answer is exact.
    """
    depth, exact = 0, True
    _enter(line[0])
    for side in range(len(line[0].assured)):
        line[0].assured[side] = -math.inf
    while budget >= 0:
        fork = line[depth]
        if fork.tried == fork.count or _is_refuted(fork):
            if depth == 0:
                break
            depth -= 1
            _report(fork, line[depth])
            continue
        branch = line[depth + 1]
        _branch_off(fork, branch)
        if branch.match.ending == PLAYING and depth + 1 < horizon:
            _try_likeliest_first(branch, rng)
            depth += 1
        else:
            exact = exact and branch.match.ending != PLAYING
            finish_round(branch.match, branch.moves, rng)
            _count_up(branch, win_bonus)
            _report(branch, fork)
        budget -= branch.match.table.moves - fork.match.table.moves
    return budget, exact


@compiled
def _enter(fork: Fork) -> None:
    fork.tried = 0
    fork.worth[fork.match.table.turn] = -math.inf


@compiled
def _branch_off(fork: Fork, branch: Fork) -> None:
    """Take the fork's next move, and play on to the next choice or to the end of the round."""
    branch.match = fork.match
    match = branch.match
    play(match, fork.moves[fork.tried] + 0)
    fork.tried += 1
    while match.ending == PLAYING:
        branch.count = list_legal(match.table, match.hands[match.table.turn], branch.moves)
        if branch.count > 1:
            break
        play(match, branch.moves[0] + 0)
    _enter(branch)
    for side in range(len(fork.assured)):
        branch.assured[side] = fork.assured[side]


@compiled
def _try_likeliest_first(fork: Fork, rng: Buffer) -> None:
    table, moves = fork.match.table, fork.moves
    likeliest = pick(HEURISTIC, table, fork.match.hands[table.turn], moves[: fork.count], rng)
    for index in range(fork.count):
        if moves[index] == likeliest:
            moves[0], moves[index] = likeliest, moves[0]


@compiled
def _is_refuted(fork: Fork) -> bool:
    """Alpha-beta: with two sides, the other side would not let play come here."""
    rules, seat = fork.match.table.rules, fork.match.table.turn
    return bool(rules.sides == 2 and fork.worth[seat] >= -fork.assured[1 - side_of(rules, seat)])


@compiled
def _count_up(leaf: Fork, win_bonus: float) -> None:
    table = leaf.match.table
    sign = -1 if table.rules.count == PENALTY else 1
    for seat in range(len(leaf.worth)):
        leaf.worth[seat] = 0.0
    for side in range(table.rules.sides):
        points = sign * table.scores[side] + win_bonus * (side == leaf.match.winner)
        pay(table.rules, side, points, leaf.worth)


@compiled
def _report(branch: Fork, fork: Fork) -> None:
    """Keep the move just tried, if its branch is the best yet for the seat that chooses."""
    seat = fork.match.table.turn
    if branch.worth[seat] > fork.worth[seat]:
        fork.best = fork.moves[fork.tried - 1]
        for each in range(len(fork.worth)):
            fork.worth[each] = branch.worth[each]
        side = side_of(fork.match.table.rules, seat)
        fork.assured[side] = max(fork.assured[side], fork.worth[seat])
