"""Asking a network about many sampled rounds at once, and never twice about the same position.

Rounds are played in lanes. A kernel takes each lane on until it waits for an answer, the network
answers all that wait, and so on. A memo keeps the answers, by the moves made and the mover's hand.
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np

from domino_env._engine.actions import action_of, move_of, write_mask
from domino_env._engine.jit import compiled
from domino_env._engine.moves import MISPLAY
from domino_env._engine.observation import v1, v2
from domino_env._engine.single import action_of_one, mask_one
from domino_env._engine.state import Buffer, Hand, Match, match_dtype
from domino_env._kernels.network.forward import INPUTS, Inputs, Layers, forward, new_space
from domino_env._kernels.search.workspace import Workspace, best_of, compilable

Lane: TypeAlias = Any

LANES = 64
IDLE = -1
_LANE = np.dtype([(name, "i8") for name in ("job", "path", "choices")] + [("weight", "f8")])
# `shortfall` is how far the logit of the move that was made lies below that of the best `move`.
_ANSWER = np.dtype([("key", "i8"), ("move", "i8"), ("value", "f4"), ("shortfall", "f4")])
_MEMO_BITS = 14
_SCRAMBLE = 0x2545F4914F6CDD1D


class Adviser(NamedTuple):
    """A network for one game, and the memory that its use takes."""

    layers: Layers
    at: Inputs
    numbers: int
    space: Buffer
    observations: Buffer  # these six have a row for each lane that waits
    masks: Buffer
    logits: Buffer
    values: Buffer
    waiting: Buffer
    seats: Buffer
    lanes: Buffer
    matches: Buffer  # one for each lane
    memo: Buffer


def new_adviser(
    layers: Layers, version: int, players: int, numbers: int, size: int, actions: int
) -> Adviser:
    """An adviser for a game whose observation has this `size`."""
    return Adviser(
        layers,
        INPUTS[version],
        numbers,
        new_space(layers, numbers, LANES),
        observations=np.empty((LANES, size), np.float32),
        masks=np.empty((LANES, actions), np.int8),
        logits=np.empty((LANES, actions), np.float32),
        values=np.empty(LANES, np.float32),
        waiting=np.empty(LANES, np.int64),
        seats=np.empty(LANES, np.int64),
        lanes=np.empty(LANES, _LANE),
        matches=np.zeros(LANES, match_dtype(players)),
        memo=np.empty(1 << _MEMO_BITS, _ANSWER),
    )


@compilable
def add_logits(tables: Buffer, hand: Hand, work: Workspace, count: int, adviser: Adviser) -> None:
    """Add the network's logit to the score of each legal move."""
    seat, seen = int(tables[0]["turn"]), adviser.observations[0]
    if adviser.at.values == v1.VALUES:
        v1.observe_one(tables, hand, seat, seen)
    else:
        v2.observe_one(tables, hand, seat, seen)
    mask_one(tables, hand, adviser.masks[0])
    _run(adviser, 1)
    for index in range(count):
        work.scores[index] += adviser.logits[0, action_of_one(tables, int(work.moves[index]))]


@compilable
def answer(adviser: Adviser, count: int, past: Buffer) -> None:
    """Put in the memo what the network says to so many waiting lanes."""
    matches, waiting, seats = adviser.matches, adviser.waiting[:count], adviser.seats
    _pose(matches, waiting, seats, adviser.masks)
    if adviser.at.values == v1.VALUES:
        v1.observe_rows(matches, waiting, seats, adviser.observations)
    else:
        v2.observe_rows(matches, waiting, seats, adviser.observations)
    _run(adviser, count)
    _note(matches, adviser.lanes, waiting, past, adviser.logits, adviser.values, adviser.memo)


@compilable
def _run(adviser: Adviser, count: int) -> None:
    seen, masks = adviser.observations[:count], adviser.masks[:count]
    forward(
        adviser.layers,
        adviser.at,
        adviser.numbers,
        seen,
        masks,
        adviser.space,
        adviser.logits,
        adviser.values,
    )


@compiled
def start_afresh(lanes: Buffer, memo: Buffer) -> None:
    for lane in range(len(lanes)):
        lanes[lane].job = IDLE
    for slot in range(len(memo)):
        memo[slot].key = 0


@compiled
def extended(path: int, word: int) -> int:
    """A hash of what the hash `path` stands for, and then `word`."""
    mixed = (path + word + 1) * _SCRAMBLE
    return mixed ^ mixed >> 29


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
def _pose(matches: Buffer, waiting: Buffer, seats: Buffer, masks: Buffer) -> None:
    for row, lane in enumerate(waiting):
        table = matches[lane].table
        seats[row] = table.turn
        write_mask(table, matches[lane].hands[table.turn], masks[row])


@compiled
def _note(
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
