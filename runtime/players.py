"""Every kind of bot, as a score for each legal move of the seat to move in the shared record."""

import math

import numpy as np

from domino_env._compiler.intrinsics import scratch_copy
from domino_env._compiler.jit import compiled
from domino_env._engine.actions import action_count, action_of
from domino_env._engine.rng import roll
from domino_env._engine.state import Buffer, Options, Table
from domino_env.bots.equity import EQUITY
from domino_env.bots.heuristics import pick
from domino_env.bots.search import analysis
from domino_env.bots.search.evaluator import Evaluator, add_logits
from domino_env.bots.search.master import master
from domino_env.bots.search.plain import search
from domino_env.bots.search.workspace import (
    Workspace,
    best_of,
    list_options,
    mix_in_view,
    new_workspace,
)
from domino_env.export.memory import (
    FLAT,
    MASTER,
    SEARCH,
    STRATEGY,
    FlatNetwork,
    Head,
    largest_evaluator,
)
from domino_env.features import move_facts, v1, v2
from domino_env.features.observers import hide_score
from domino_env.networks.symmetric import Symmetric
from domino_env.rules.options import MAX_PLAYERS
from runtime.pointers import narrowed, reader, replaced
from runtime.shared import find_equity, position, shared, tables

# Only the types of these examples matter.
_WEIGHTS = {name: np.zeros(shape, np.float32) for name, shape in Symmetric().shapes().items()}
_HEAD = Head(np.zeros(2, np.int32), np.zeros(2, np.float32))
workspace_at = reader(new_workspace(MAX_PLAYERS, 1, np.zeros(1, EQUITY)))
_evaluator_at = reader(largest_evaluator(Symmetric().pack(_WEIGHTS), 1))
_flat_at = reader(FlatNetwork(1, 1, 1, _HEAD, _HEAD, np.zeros((2, 2), np.float32)))


@compiled
def weigh(kind: int, setting: int, workspace: int, network: int) -> int:
    """List the legal moves with their logits, and count them. It is 0 if no deal agrees."""
    work = with_equity(workspace) if kind in (SEARCH, MASTER) else workspace_at(workspace)
    if kind == SEARCH:
        count = search(*position(), setting, work)
    elif kind == MASTER:
        count = master(*position(), setting, work, evaluator_at(network))
    else:
        # Search does this itself. Without it, one seed would give every move the same luck.
        mix_in_view(*position()[1:])
        count = list_options(tables(), position()[1], work.moves, work.scores)
        if kind == STRATEGY:
            _single_out(setting, work, count)
        else:
            _ask_network(kind, setting, work, network, count)
    return publish(work, count)


@compiled
def analyse(workspace: int, network: int) -> int:
    """List the legal moves with their values and the intervals of their costs, and count them."""
    work = with_equity(workspace)
    return publish(work, analysis.analyse(*position(), work, evaluator_at(network)))


@compiled
def with_equity(workspace: int) -> Workspace:
    """The workspace at this address, with the one of its equities that is for the rules."""
    work = workspace_at(workspace)
    slot = find_equity(work.equity)
    return replaced(work, "equity", work.equity[slot : slot + 1])  # type: ignore[no-any-return]


@compiled
def uniform() -> float:
    """The generator's next number from 0 up to 1."""
    return roll(shared().rng[:], 1 << 24) / (1 << 24)


@compiled
def choice(count: int, temperature: float, sample: float) -> int:
    """The best move weighed. With a `temperature`, a `sample` from 0 up to 1 picks one instead."""
    moves, scores = shared().moves, shared().scores[:count]
    best, total = best_of(scores, count), 0.0
    for score in scores[: count if temperature else 0]:
        total += math.exp((score - scores[best]) / temperature)
    left = sample * total
    for index in range(count if temperature else 0):
        left -= math.exp((scores[index] - scores[best]) / temperature)
        if left < 0:
            return int(moves[index])
    return int(moves[best])


@compiled
def evaluator_at(network: int) -> Evaluator:
    """The symmetric network at this address, with memory in the shape of the game."""
    evaluator, rules = _evaluator_at(network), tables()[0].rules
    size = evaluator.at.values + (evaluator.at.rows + 2 * rules.numbers) * rules.numbers
    evaluator = replaced(evaluator, "numbers", rules.numbers)
    # An export has a bit there for a value in points, and the next for one in equity.
    for_equity = int(rules.target > 0 and evaluator.reads_score > 0)
    evaluator = replaced(evaluator, "has_value", evaluator.has_value >> for_equity & 1)
    evaluator = replaced(evaluator, "observations", narrowed(evaluator.observations, size))
    return replaced(evaluator, "logits", narrowed(evaluator.logits, action_count(rules)))  # type: ignore[no-any-return]


@compiled
def publish(work: Workspace, count: int) -> int:
    """Copy the results to the shared record."""
    for index in range(count):
        shared().moves[index], shared().scores[index] = work.moves[index], work.scores[index]
        shared().cost_lows[index] = work.cost_lows[index]
        shared().cost_highs[index] = work.cost_highs[index]
    return count


@compiled
def observation_size(rules: Options, version: int) -> int:
    values, rows = (v1.VALUES, v1.ROWS) if version == 1 else (v2.VALUES, v2.ROWS)
    facts = move_facts.FACTS * action_count(rules) * (version > 1)
    return int(values + (rows + 2 * rules.numbers) * rules.numbers + facts)


@compiled
def observe(seat: int, version: int) -> int:
    """Write what `seat` sees in the shared record, and return its size."""
    return _observe_at(tables()[0], seat, version)


@compiled
def _observe_at(table: Table, seat: int, version: int) -> int:
    hand = shared().match.hands[seat]
    seen = shared().observation[: observation_size(table.rules, version)]
    if version == 1:
        v1.observe(table, hand, seat, seen)
    else:
        v2.observe(table, hand, seat, seen)
    return len(seen)


@compiled
def _single_out(strategy: int, work: Workspace, count: int) -> None:
    for index in range(count):
        work.tried[index] = work.moves[index]
    move = pick(strategy, tables()[0], position()[1], work.tried[:count], shared().rng[:])
    for index in range(count):
        work.scores[index] = 0.0 if work.moves[index] == move else -math.inf


@compiled
def _ask_network(kind: int, takes_wins: int, work: Workspace, network: int, count: int) -> None:
    for index in range(0 if takes_wins else count):
        work.scores[index] = 0.0
    if kind != FLAT:
        evaluator = evaluator_at(network)
        add_logits(tables(), position()[1], work, count, evaluator)
        shared().value = evaluator.values[0]
        return
    flat, table = _flat_at(network), scratch_copy(tables()[0])
    if not flat.reads_score:
        hide_score(table)
    seen = shared().observation[: _observe_at(table, table.turn, flat.version)]
    shared().value = flat.space[_run_head(flat, flat.value, seen), 0]
    logits = flat.space[_run_head(flat, flat.policy, seen)]
    for index in range(count):
        work.scores[index] += logits[action_of(table, work.moves[index] + 0)]


@compiled
def _run_head(flat: FlatNetwork, head: Head, inputs: Buffer) -> int:
    """Return the row of the network's space that has the outputs."""
    weights = head.weights
    for layer, width in enumerate(head.widths):
        outputs = flat.space[layer & 1, :width]
        for column in range(width):
            outputs[column] = weights[len(inputs) * width + column]
        for row, value in enumerate(inputs):
            if layer:
                value = 1 - 2 / (math.exp(2.0 * value) + 1) if flat.uses_tanh else max(value, 0.0)
            for column in range(width if value else 0):
                outputs[column] += np.float32(value) * weights[row * width + column]
        inputs, weights = outputs, weights[(len(inputs) + 1) * width :]
    return len(head.widths) - 1 & 1
