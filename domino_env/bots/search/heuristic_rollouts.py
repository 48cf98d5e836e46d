"""Sampled rounds, judged by how the heuristic would have played them and would play them on."""

import math

from domino_env._compiler.intrinsics import scratch_copy
from domino_env._compiler.jit import compiled
from domino_env._engine.determinisation import rewind
from domino_env._engine.legal import NO_MOVES, list_legal
from domino_env._engine.moves import MISPLAY
from domino_env._engine.play import play
from domino_env._engine.state import PLAYING, Buffer, Hand, Match, Table
from domino_env.bots.equity import Equity, value_to
from domino_env.bots.heuristics import HEURISTIC, merit, pick

_EPSILON = 0.2  # the share of the others' choices that is put down to chance


@compiled
def roll_out(deals: Buffer, moves: Buffer, equity: Equity, rng: Buffer, returns: Buffer) -> None:
    """Try each move in each deal. `returns` gets what they come to, a deal after another."""
    legal = scratch_copy(NO_MOVES[0]).moves
    for row in range(len(deals)):
        for column in range(len(moves)):
            match = scratch_copy(deals[row])
            play(match, moves[column] + 0)
            finish_round(match, legal, rng)
            returns[row * len(moves) + column] = value_to(deals[row].table.turn, match, equity)


@compiled
def finish_round(match: Match, legal: Buffer, rng: Buffer) -> None:
    """Let the heuristic play every seat, each seeing only its own tiles."""
    table = match.table
    while match.ending == PLAYING:
        hand = match.hands[table.turn]
        count = list_legal(table, hand, legal)
        play(match, pick(HEURISTIC, table, hand, legal[:count], rng))


@compiled
def weigh_deals(deals: Buffer, past: Buffer, skill: float, weights: Buffer) -> None:
    """For each deal, the log of how likely the other seats were to choose the `past` moves."""
    legal = scratch_copy(NO_MOVES[0]).moves
    for row in range(len(deals)):
        match, seen = scratch_copy(deals[row]), deals[row].table
        rewind(match, seen)
        table = match.table
        weights[row] = 0.0
        for move in past:
            if table.turn != seen.turn and move < MISPLAY:
                hand = match.hands[table.turn]
                count = list_legal(table, hand, legal)
                if count > 1:
                    weights[row] += math.log(_chance_of(move, table, hand, legal[:count], skill))
            play(match, move)


@compiled
def _chance_of(move: int, table: Table, hand: Hand, legal: Buffer, skill: float) -> float:
    """How often a player makes `move`. The more `skill`, the more it agrees with the heuristic."""
    chosen = total = 0.0
    for option in legal:
        odds = math.exp(skill * merit(table, hand, int(option)))
        total += odds
        chosen += odds * (option == move)
    return (1 - _EPSILON) * chosen / total + _EPSILON / len(legal)
