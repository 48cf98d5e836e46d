"""Sampled rounds, judged by how a network would have played them and would play them on."""

import math
from typing import NamedTuple

from domino_env._engine.dealing import deal_round
from domino_env._engine.intrinsics import scratch_copy
from domino_env._engine.jit import compiled
from domino_env._engine.legal import list_legal
from domino_env._engine.moves import MISPLAY
from domino_env._engine.play import play
from domino_env._engine.rng import roll
from domino_env._engine.state import PLAYING, Buffer, Match
from domino_env._engine.winning import keep_wins
from domino_env._kernels.search.adviser import (
    IDLE,
    Adviser,
    answer,
    extended,
    key_of,
    place_of,
    start_afresh,
)
from domino_env._kernels.search.redealing import rewind
from domino_env._kernels.search.workspace import FEWEST_DEALS, Workspace, compilable
from domino_env._kernels.search.worth import unit_of, worth_to
from domino_env._kernels.strategies import NO_MOVES

TO_THE_END = 1 << 30


class Trial(NamedTuple):
    """What rollouts by the network came to."""

    deals: int  # how many were played
    choices: int  # how many moves the network chose in them
    estimates: int  # how many ended in its value, and not in a result


@compilable
def roll_out(
    work: Workspace,
    deals: int,
    tried: int,
    for_win: bool,
    depth: int,
    budget: int,
    adviser: Adviser,
) -> Trial:
    """Try each move in so many deals, or in as many as a `budget` of questions allows.

    The network plays every seat. After `depth` choices, its value at the mover's next stands for
    the rest. `work.worths` gets what the moves come to, a deal after another.
    """
    start_afresh(adviser.lanes, adviser.memo)
    started = choices = estimates = 0
    while True:
        if budget <= 0:
            deals = min(deals, max((started + tried - 1) // tried, FEWEST_DEALS))
        count, started, chosen, estimated = _play_on(
            work.deals[:deals], work.tried[:tried], for_win, depth, started, work.worths,
            adviser.lanes, adviser.matches, adviser.memo, adviser.waiting,
        )  # fmt: skip
        choices, estimates, budget = choices + chosen, estimates + estimated, budget - count
        if not count:
            return Trial(deals, choices, estimates)
        answer(adviser, count, adviser.waiting[:0])


@compiled
def _play_on(
    deals: Buffer,
    moves: Buffer,
    for_win: bool,
    depth: int,
    started: int,
    worths: Buffer,
    lanes: Buffer,
    matches: Buffer,
    memo: Buffer,
    waiting: Buffer,
) -> tuple[int, int, int, int]:
    """Return how many lanes wait, how many rollouts have `started`, and what a `Trial` adds up."""
    legal, seat = scratch_copy(NO_MOVES[0]).moves, deals[0].table.turn
    count = choices = estimates = 0
    for index in range(len(lanes)):
        lane, match = lanes[index], matches[index]
        table = match.table
        while lane.job != IDLE or started < len(deals) * len(moves):
            if lane.job == IDLE:
                matches[index] = deals[started // len(moves)]
                lane.job, lane.path, lane.choices = started, 0, 0
                move, started = moves[started % len(moves)] + 0, started + 1
            elif match.over or match.ending != PLAYING:
                if match.over or depth == TO_THE_END:
                    worths[lane.job], lane.job = worth_to(seat, match, for_win), IDLE
                else:  # the network's values are best compared only with each other
                    lane.path = extended(lane.path, lane.job)
                    # Each round gets a deal of its own, or one that scores nothing would recur.
                    deal = lane.job // len(moves)
                    match.shuffler[0] = deal + ((match.rounds - deals[deal].rounds - 1) << 32)
                    deal_round(match)
                continue
            else:
                hand = match.hands[table.turn]
                options = list_legal(table, hand, legal)
                is_open = options > 1 and keep_wins(table, hand, legal[:options]) == options
                move = legal[0] + 0
                if is_open:
                    key = key_of(lane, match)
                    slot = memo[place_of(key)]
                    if slot.key != key:
                        waiting[count], count = index, count + 1
                        break
                    if table.turn == seat and lane.choices >= depth:
                        worths[lane.job], lane.job = _estimate(match, slot.value, for_win), IDLE
                        estimates += 1
                        continue
                    move, choices = slot.move, choices + 1
                    lane.choices += 1
            lane.path = extended(lane.path, move)
            play(match, move)
    return count, started, choices, estimates


@compiled
def _estimate(match: Match, value: float, for_win: bool) -> float:
    """The worth to the seat to move that the network's `value` stands for."""
    if for_win:
        return max(min(value, 1.0), -1 / (match.table.rules.sides - 1))
    return worth_to(match.table.turn, match, False) + value * unit_of(match.table.rules)


@compilable
def sift_deals(
    work: Workspace,
    deals: int,
    past: Buffer,
    skill: float,
    whim: float,
    budget: int,
    rng: Buffer,
    adviser: Adviser,
) -> int:
    """Weigh deals by how well the network would have liked the others' `past` moves in them.

    It stops at a `budget` of questions. The deals that still count are put first, with the logs
    of their weights in `work.weights`. Return how many they are.
    """
    start_afresh(adviser.lanes, adviser.memo)
    started, heaviest = 0, -math.inf
    while True:
        if budget <= 0:
            deals = started
        count, started, heaviest = _replay(
            work.deals[:deals], past, skill, whim, started, heaviest, rng, work.weights,
            adviser.lanes, adviser.matches, adviser.memo, adviser.waiting,
        )  # fmt: skip
        if not count:
            return _keep_weighty(work.deals[:deals], work.weights, heaviest, rng)
        answer(adviser, count, past)
        budget -= count


@compiled
def _replay(
    deals: Buffer,
    past: Buffer,
    skill: float,
    whim: float,
    started: int,
    heaviest: float,
    rng: Buffer,
    weights: Buffer,
    lanes: Buffer,
    matches: Buffer,
    memo: Buffer,
    waiting: Buffer,
) -> tuple[int, int, float]:
    """Return how many lanes wait, how many deals have `started`, and the `heaviest` weight yet."""
    legal, seen, count = scratch_copy(NO_MOVES[0]).moves, deals[0].table, 0
    for index in range(len(lanes)):
        lane, match = lanes[index], matches[index]
        table = match.table
        while lane.job != IDLE or started < len(deals):
            if lane.job == IDLE:
                matches[index] = deals[started]
                rewind(match, seen)
                lane.job, lane.path, lane.weight, started = started, 0, 0.0, started + 1
            if table.moves == len(past) or lane.weight == -math.inf:
                weights[lane.job], lane.job = lane.weight, IDLE
                heaviest = max(heaviest, lane.weight)
                continue
            move = past[table.moves]
            is_hint = table.turn != seen.turn and move < MISPLAY
            if is_hint and list_legal(table, match.hands[table.turn], legal) > 1:
                key = key_of(lane, match)
                slot = memo[place_of(key)]
                if slot.key != key:
                    waiting[count], count = index, count + 1
                    break
                liking = whim + (1 - whim) * math.exp(-skill * slot.shortfall)
                lane.weight = _thinned(lane.weight + math.log(liking), heaviest, rng)
            lane.path = extended(lane.path, move)
            play(match, move)
    return count, started, heaviest


@compiled
def _thinned(weight: float, heaviest: float, rng: Buffer) -> float:
    """Russian roulette: of the deals that are too light, a few go on with all their weight."""
    least = heaviest - 1.0
    if weight >= least:
        return weight
    return least if roll(rng, 1 << 24) < (1 << 24) * math.exp(weight - least) else -math.inf


@compiled
def _keep_weighty(deals: Buffer, weights: Buffer, heaviest: float, rng: Buffer) -> int:
    kept = 0
    for row in range(len(deals)):
        weight = _thinned(weights[row], heaviest, rng)
        if weight > -math.inf:
            deals[kept], weights[kept] = deals[row], weight
            kept += 1
    return kept
