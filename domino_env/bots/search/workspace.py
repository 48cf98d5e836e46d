"""The memory that search works in, and the steps that every entry point begins with."""

import math
from typing import NamedTuple

import numpy as np

from domino_env._compiler.intrinsics import LANES, scratch_copy
from domino_env._compiler.jit import compilable, compiled
from domino_env._engine.actions import action_count, move_of
from domino_env._engine.determinisation import determinise
from domino_env._engine.legal import NO_MOVES, is_legal, list_legal, to_draw
from domino_env._engine.rng import extended
from domino_env._engine.state import MAX_ACTIONS, Buffer, Hand, match_dtype
from domino_env._engine.winning import keep_wins
from domino_env.bots.equity import Equity
from domino_env.bots.search.endgame import new_line

FEWEST_DEALS = 16  # the tiles count as known if this many deals, or more, all agree


class Workspace(NamedTuple):
    """But for `equity`, what was in it before never matters."""

    moves: Buffer  # the legal ones, in the order of their actions
    scores: Buffer  # for each, a logit from a bot, or a value from an analysis
    cost_lows: Buffer  # and from an analysis, the interval of how far it is behind the best
    cost_highs: Buffer
    tried: Buffer  # the moves that are being compared
    leads: Buffer  # and how far each is ahead of their mean
    deals: Buffer
    weights: Buffer  # one for each deal
    returns: Buffer  # one for each rollout
    line: Buffer  # the solver's
    equity: Equity  # that of the rules, if they are a match's


def new_workspace(players: int, rollouts: int, equity: Equity) -> Workspace:
    """Room for so many rollouts, at a table of this size."""
    match, deals = match_dtype(players), max(rollouts // 2, FEWEST_DEALS)
    moves, tried = np.empty((2, MAX_ACTIONS), np.int16)
    scores, cost_lows, cost_highs, leads = np.empty((4, MAX_ACTIONS))
    returns = np.empty(max(rollouts, FEWEST_DEALS * MAX_ACTIONS))
    by_deal = np.zeros(deals, match), np.empty(deals)
    return Workspace(
        moves,
        scores,
        cost_lows,
        cost_highs,
        tried,
        leads,
        *by_deal,
        returns,
        new_line(match),
        equity,
    )


@compiled
def list_options(tables: Buffer, hand: Hand, moves: Buffer, scores: Buffer) -> int:
    """List the moves to choose among. Each scores 0, or minus infinity if it declines a win."""
    table, wanted, count = tables[0], scratch_copy(NO_MOVES[0]).moves, 0
    kept = keep_wins(table, hand, wanted[: list_legal(table, hand, wanted)])
    for action in range(action_count(table.rules)):
        move = move_of(table, action)
        if is_legal(table, hand, move):
            moves[count], scores[count] = move, -math.inf
            for index in range(kept):
                if wanted[index] == move:
                    scores[count] = 0.0
            count += 1
    return count


@compilable
def best_of(scores: Buffer, count: int) -> int:
    """Which of the first so many scores is the highest. Of equal ones, it is the earliest."""
    best = 0
    for index in range(count):
        if scores[index] > scores[best]:
            best = index
    return best


@compiled
def mix_in_view(hand: Hand, past: Buffer, rng: Buffer) -> None:
    """Stir the hand and the moves into `rng`, so that one seed gives each position its own luck."""
    mixed = 0
    for number in range(LANES):
        mixed = extended(mixed, hand[number] + 0)
    for move in past:
        mixed = extended(mixed, move)
    rng[0] += np.uint64(mixed)


@compilable
def sample_deals(
    tables: Buffer, hand: Hand, past: Buffer, stride: int, rng: Buffer, deals: Buffer
) -> bool:
    """`determinise` for the seat to move."""
    return determinise(deals, tables, hand, int(tables[0]["turn"]), past, stride, rng)


@compiled
def order_matters(tables: Buffer) -> bool:
    """Whether there are tiles left to draw in an order that nobody can know."""
    return bool(to_draw(tables[0]) and tables[0].boneyard > 1)


@compiled
def have_same_hands(deals: Buffer) -> bool:
    for row in range(1, len(deals)):
        for seat in range(deals[0].table.rules.players):
            for number in range(LANES):
                if deals[row].hands[seat, number] != deals[0].hands[seat, number]:
                    return False
    return True
