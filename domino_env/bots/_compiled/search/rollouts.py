"""Sampled rounds, judged by how the heuristic would have played them and would play them on."""

import math

from domino_env._core.jit import compiled
from domino_env._core.legal import list_legal
from domino_env._core.play import play
from domino_env._core.state import MISPLAY, PLAYING, Buffer, Match, Table
from domino_env.bots._compiled.heuristic import merit
from domino_env.bots._compiled.scratch import scratch_copy
from domino_env.bots._compiled.search.redealing import rewind
from domino_env.bots._compiled.strategies import HEURISTIC, pick


@compiled
def roll_out(
    matches: Buffer, actions: Buffer, legal: Buffer, dice: Buffer, scores: Buffer, winners: Buffer
) -> None:
    """Try each action in each match. Note the scores after the round, and any match winner."""
    for row in range(len(matches)):
        for column in range(len(actions)):
            match = scratch_copy(matches[row])
            play(match, actions[column])
            finish_round(match, legal, dice)
            winners[row, column] = match.winner
            for side in range(match.table.rules.sides):
                scores[row, column, side] = match.table.scores[side]


@compiled
def finish_round(match: Match, legal: Buffer, dice: Buffer) -> None:
    """Let the heuristic play every seat, each seeing only its own tiles."""
    table = match.table
    while match.ending == PLAYING:
        hand = match.hands[table.turn]
        count = list_legal(table, hand, legal)
        play(match, pick(HEURISTIC, table, hand, legal[:count], dice))


@compiled
def weigh_deals(
    matches: Buffer,
    seen: Table,
    moves: Buffer,
    legal: Buffer,
    sharp: float,
    slip: float,
    out: Buffer,
) -> None:
    """The log of how likely the other seats were to choose `moves`, with each match's deal."""
    for row in range(len(matches)):
        match = scratch_copy(matches[row])
        rewind(match, seen)
        table = match.table
        out[row] = 0.0
        for move in moves:
            hand = match.hands[table.turn]
            count = list_legal(table, hand, legal)
            if table.turn != seen.turn and move < MISPLAY and count > 1:
                chosen = total = 0.0
                for index in range(count):
                    odds = math.exp(sharp * max(merit(table, hand, int(legal[index])), -100.0))
                    total += odds
                    chosen += odds * (legal[index] == move)
                out[row] += math.log((1 - slip) * chosen / total + slip / count)
            play(match, move)
