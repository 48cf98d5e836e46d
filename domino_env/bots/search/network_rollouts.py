"""Sampled rounds, judged by how a network would have played them and would play them on."""

import math
from typing import Any, NamedTuple, TypeAlias

from domino_env._compiler.intrinsics import scratch_copy
from domino_env._compiler.jit import compilable, compiled
from domino_env._engine.determinisation import rewind
from domino_env._engine.legal import NO_MOVES, list_legal
from domino_env._engine.moves import MISPLAY
from domino_env._engine.play import play
from domino_env._engine.rng import extended, roll
from domino_env._engine.state import PLAYING, Buffer
from domino_env._engine.winning import keep_wins
from domino_env.bots.equity import Equity, estimate, value_to
from domino_env.bots.search.evaluator import IDLE, Evaluator, answer, key_of, place_of, start_afresh
from domino_env.bots.search.workspace import FEWEST_DEALS, Workspace
from domino_env.features.history import log_move

# Python's `OtherSides`, which answers for the other sides. With `None` the network does.
Model: TypeAlias = Any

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
    depth: int,
    budget: int,
    evaluator: Evaluator,
    model: Model = None,
) -> Trial:
    """Try each move in so many deals, or in as many as a `budget` of questions allows.

    The network plays every seat. After `depth` choices, its value at the mover's next stands for
    the rest. `work.returns` gets what the moves come to, a deal after another.
    """
    start_afresh(evaluator.lanes, evaluator.memo)
    started = choices = estimates = 0
    while True:
        if budget <= 0:
            deals = min(deals, max((started + tried - 1) // tried, FEWEST_DEALS))
        count, started, chosen, estimated = _play_on(
            work.deals[:deals], work.tried[:tried], work.equity, evaluator.reads_score > 0, depth,
            started, work.returns, _logs_of(model),
            evaluator.lanes, evaluator.matches, evaluator.memo, evaluator.waiting,
        )  # fmt: skip
        choices, estimates, budget = choices + chosen, estimates + estimated, budget - count
        if not count:
            return Trial(deals, choices, estimates)
        _ask(evaluator, model, count, evaluator.waiting[:0])


@compilable
def _ask(evaluator: Evaluator, model: Model, count: int, past: Buffer) -> None:
    if model is not None:
        count = model.answer(evaluator, count, past)
    if count:
        answer(evaluator, count, past)


@compilable
def _logs_of(model: Model) -> Buffer:
    if model is None:
        return None
    return model.logs


@compiled
def _play_on(
    deals: Buffer,
    moves: Buffer,
    equity: Equity,
    for_equity: bool,
    depth: int,
    started: int,
    returns: Buffer,
    logs: Buffer,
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
            elif match.ending != PLAYING:
                returns[lane.job], lane.job = value_to(seat, match, equity), IDLE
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
                        returns[lane.job] = estimate(table, slot.value, equity, for_equity)
                        lane.job, estimates = IDLE, estimates + 1
                        continue
                    move, choices = slot.move, choices + 1
                    lane.choices += 1
            if logs is not None:
                log_move(table, move, logs[index])
            lane.path = extended(lane.path, move)
            play(match, move)
    return count, started, choices, estimates


@compilable
def importance_sample(
    work: Workspace,
    deals: int,
    past: Buffer,
    skill: float,
    epsilon: float,
    budget: int,
    rng: Buffer,
    evaluator: Evaluator,
    model: Model = None,
) -> int:
    """Weigh deals by how well the network would have liked the others' `past` moves in them.

    `work.weights` gets the logs. It stops at a `budget` of questions: return how many it weighed.
    """
    start_afresh(evaluator.lanes, evaluator.memo)
    started, heaviest = 0, -math.inf
    while True:
        if budget <= 0:
            deals = started
        count, started, heaviest = _replay(
            work.deals[:deals], past, skill, epsilon, started, heaviest, rng, work.weights,
            evaluator.lanes, evaluator.matches, evaluator.memo, evaluator.waiting,
        )  # fmt: skip
        if not count:
            return deals
        _ask(evaluator, model, count, past)
        budget -= count


@compiled
def _replay(
    deals: Buffer,
    past: Buffer,
    skill: float,
    epsilon: float,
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
                liking = epsilon + (1 - epsilon) * math.exp(-skill * slot.shortfall)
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
def keep_weighty(deals: Buffer, weights: Buffer, rng: Buffer) -> int:
    """Put first the deals that are worth a rollout, with their `weights`, and count them."""
    kept, heaviest = 0, -math.inf
    for row in range(len(deals)):
        heaviest = max(heaviest, weights[row])
    for row in range(len(deals)):
        weight = _thinned(weights[row], heaviest, rng)
        if weight > -math.inf:
            deals[kept], weights[kept] = deals[row], weight
            kept += 1
    return kept
