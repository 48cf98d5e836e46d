"""Best play with every tile face up: each seat gets the most that it can for its own side.

Numba cannot cache a function that calls itself, so the line being tried is a stack of forks.
"""

import math
from typing import Any, TypeAlias

import numpy as np

from domino_env._compiler.jit import compiled
from domino_env._engine.legal import list_legal
from domino_env._engine.play import play
from domino_env._engine.scoring import side_of
from domino_env._engine.state import MAX_ACTIONS, MAX_TILES, PLAYING, Buffer
from domino_env.bots.equity import Equity, final_values
from domino_env.bots.heuristics import HEURISTIC, pick
from domino_env.bots.search.heuristic_rollouts import finish_round

Fork: TypeAlias = Any

HORIZONS = np.array([1, 2, 4, 6, 8, 12, MAX_TILES])


def new_line(match: np.dtype[np.void]) -> Buffer:
    """Room for a line of positions in which a seat has a choice, each with such a `match`."""
    seats = match["hands"].shape[0]
    fields = [
        ("match", match),
        ("value", "f8", seats),  # to each seat, of the best move so far
        ("assured", "f8", seats),  # to each side, by some other choice along this line
        ("best", "i8"),
        ("tried", "i8"),
        ("count", "i8"),
        ("moves", "i2", MAX_ACTIONS),
    ]
    return np.zeros(MAX_TILES + 1, np.dtype(fields, align=True))


@compiled
def solve(
    line: Buffer, deals: Buffer, moves: Buffer, equity: Equity, budget: int, rng: Buffer
) -> tuple[int, float, bool]:
    """The best of `moves` in the first of `deals`, its worth, and whether that is exact.

    Of equal moves it is the earliest. It looks as far ahead as a `budget` of moves allows.
    """
    root = line[0]
    root.match, root.count = deals[0], len(moves)
    for index in range(len(moves)):
        root.moves[index] = moves[index]
    best, value = int(moves[0]), 0.0
    for horizon in HORIZONS:
        budget, exact = _look_ahead(line, horizon, equity, budget, rng)
        if budget >= 0:
            best, value = root.best, root.value[root.match.table.turn]
        if exact or budget < 0:
            break
    return best, value, exact and budget >= 0


@compiled
def _look_ahead(
    line: Buffer, horizon: int, equity: Equity, budget: int, rng: Buffer
) -> tuple[int, bool]:
    """Find the first fork's `best`. The heuristic finishes a line of more forks than `horizon`.

    Return what is left of `budget`, below 0 if it was not enough, and whether the answer is exact.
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
            final_values(branch.match, equity, branch.value)
            _report(branch, fork)
        budget -= branch.match.table.moves - fork.match.table.moves
    return budget, exact


@compiled
def _enter(fork: Fork) -> None:
    fork.tried = 0
    fork.value[fork.match.table.turn] = -math.inf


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
    return bool(rules.sides == 2 and fork.value[seat] >= -fork.assured[1 - side_of(rules, seat)])


@compiled
def _report(branch: Fork, fork: Fork) -> None:
    """Keep the move just tried, if its branch is the best yet for the seat that chooses."""
    seat = fork.match.table.turn
    if branch.value[seat] > fork.value[seat]:
        fork.best = fork.moves[fork.tried - 1]
        for each in range(len(fork.value)):
            fork.value[each] = branch.value[each]
        side = side_of(fork.match.table.rules, seat)
        fork.assured[side] = max(fork.assured[side], fork.value[seat])
