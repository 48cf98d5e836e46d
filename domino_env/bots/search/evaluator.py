"""Asking a network about many sampled rounds at once, and never twice about the same position.

Rounds are played in lanes. A kernel takes each lane on until it waits for an answer, the network
answers all that wait, and so on. A memo keeps the answers, by the moves made and the mover's hand.
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np

from domino_env._compiler.jit import compilable, compiled
from domino_env._engine.actions import action_of, move_of
from domino_env._engine.moves import MISPLAY
from domino_env._engine.play import action_of_one, copy_known
from domino_env._engine.rng import extended
from domino_env._engine.state import Buffer, Hand, Match, match_dtype
from domino_env.bots.search.workspace import Workspace, best_of
from domino_env.features import v1
from domino_env.features.observers import copy_as_rounds
from domino_env.networks.forward import (
    INPUTS,
    MOVE_SIZE,
    Inputs,
    Layers,
    forward,
    new_space,
    read_tables_v1,
    read_tables_v2,
)

Lane: TypeAlias = Any

LANES = 64
IDLE = -1
_LANE = np.dtype([(name, "i8") for name in ("job", "path", "choices")] + [("weight", "f8")])
# `shortfall` is how far the logit of the move that was made lies below that of the best `move`.
_ANSWER = np.dtype([("key", "i8"), ("move", "i8"), ("value", "f4"), ("shortfall", "f4")])
_MEMO_BITS = 14


class Evaluator(NamedTuple):
    """A network for one game, and the memory that its use takes."""

    layers: Layers
    at: Inputs
    numbers: int
    reads_score: int  # 1 if it trained on equity. With 0 it sees each round as a single one
    has_value: int  # 0 if its value is in some other unit than `values.estimate` reads
    space: Buffer
    moves: Buffer  # a row for each legal move of the lanes that wait
    observations: Buffer  # these six have a row for each lane that waits
    tables: Buffer
    hands: Buffer
    logits: Buffer
    values: Buffer
    waiting: Buffer
    lanes: Buffer
    matches: Buffer  # one for each lane
    memo: Buffer


def new_evaluator(
    layers: Layers,
    version: int,
    reads_score: bool,
    players: int,
    numbers: int,
    size: int,
    actions: int,
) -> Evaluator:
    """An evaluator for a game whose observation has this `size`, less any facts about moves."""
    return Evaluator(
        layers,
        INPUTS[version],
        numbers,
        int(reads_score),
        1,
        new_space(layers, numbers, LANES),
        moves=np.empty((LANES * actions, MOVE_SIZE), np.float32),
        observations=np.empty((LANES, size), np.float32),
        tables=np.zeros(LANES, match_dtype(players)["table"]),
        hands=np.zeros((LANES, match_dtype(players)["hands"].shape[1]), np.int16),
        logits=np.empty((LANES, actions), np.float32),
        values=np.empty(LANES, np.float32),
        waiting=np.empty(LANES, np.int64),
        lanes=np.empty(LANES, _LANE),
        matches=np.zeros(LANES, match_dtype(players)),
        memo=np.empty(1 << _MEMO_BITS, _ANSWER),
    )


@compilable
def add_logits(
    tables: Buffer, hand: Hand, work: Workspace, count: int, evaluator: Evaluator
) -> None:
    """Add the network's logit to the score of each legal move."""
    _pose_one(tables, hand, evaluator.tables, evaluator.hands)
    _run(evaluator, 1)
    for index in range(count):
        work.scores[index] += evaluator.logits[0, action_of_one(tables, int(work.moves[index]))]


@compilable
def answer(evaluator: Evaluator, count: int, past: Buffer) -> None:
    """Put in the memo what the network says to so many waiting lanes."""
    matches, waiting = evaluator.matches, evaluator.waiting[:count]
    copy_known(matches, waiting, evaluator.tables, evaluator.hands)
    _run(evaluator, count)
    note_answers(
        matches, evaluator.lanes, waiting, past, evaluator.logits, evaluator.values, evaluator.memo
    )


@compilable
def _run(evaluator: Evaluator, count: int) -> None:
    seen, tables = evaluator.observations[:count], evaluator.tables[:count]
    if not evaluator.reads_score:
        copy_as_rounds(tables, tables)
    if evaluator.at.values == v1.VALUES:
        moves = evaluator.moves[: read_tables_v1(tables, evaluator.hands, seen, evaluator.moves)]
    else:
        moves = evaluator.moves[: read_tables_v2(tables, evaluator.hands, seen, evaluator.moves)]
    results = evaluator.logits, evaluator.values
    forward(
        evaluator.layers, evaluator.at, evaluator.numbers, seen, moves, evaluator.space, *results
    )


@compiled
def start_afresh(lanes: Buffer, memo: Buffer) -> None:
    for lane in range(len(lanes)):
        lanes[lane].job = IDLE
    for slot in range(len(memo)):
        memo[slot].key = 0


@compiled
def key_of(lane: Lane, match: Match) -> int:
    """What the memo knows a lane's position by. It is never 0."""
    key, hand = lane.path, match.hands[match.table.turn]
    for number in range(match.table.rules.numbers):
        key = extended(key, hand[number] + 0)
    return int(key | 1)


@compiled
def place_of(key: int) -> int:
    """Where in the memo a key's answer goes. It takes the place of any other."""
    return key >> 32 & (1 << _MEMO_BITS) - 1


@compiled
def _pose_one(source: Buffer, hand: Hand, tables: Buffer, hands: Buffer) -> None:
    tables[0] = source[0]
    for number in range(len(hand)):
        hands[0, number] = hand[number]


@compiled
def note_answers(
    matches: Buffer,
    lanes: Buffer,
    waiting: Buffer,
    past: Buffer,
    logits: Buffer,
    values: Buffer,
    memo: Buffer,
) -> None:
    for row, lane in enumerate(waiting):
        table, best = matches[lane].table, best_of(logits[row], logits.shape[1])
        key = key_of(lanes[lane], matches[lane])
        slot = memo[place_of(key)]
        slot.key, slot.move, slot.value = key, move_of(table, best), values[row]
        if table.moves < len(past):
            slot.shortfall = (
                logits[row, best] - logits[row, action_of(table, past[table.moves] % MISPLAY)]
            )
