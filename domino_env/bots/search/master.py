"""The bot `master`: the expert's policy, overruled by rollouts as the round nears its end.

The heuristic's rollouts are cheap, and go first. The expert's own are dear and far truer, so they
are kept for the last few tiles, where most of its mistakes are.
"""

from domino_env._compiler.jit import compilable, compiled
from domino_env._engine.legal import to_draw
from domino_env._engine.state import Buffer, Hand
from domino_env.bots.equity import unit_of_value
from domino_env.bots.search.evaluator import Evaluator, add_logits
from domino_env.bots.search.heuristic_rollouts import weigh_deals
from domino_env.bots.search.network_rollouts import (
    TO_THE_END,
    Model,
    importance_sample,
    keep_weighty,
    roll_out,
)
from domino_env.bots.search.plain import STRIDE, Style, add_leads, find_leads, overrule, shortlist
from domino_env.bots.search.workspace import Workspace, list_options, sample_deals

NEVER = -1
HEURISTIC_SKILL = 1.3
EPSILON = 0.04  # how likely a seat is to make a move that the network would not dream of


@compiled
def network_depth(tables: Buffer) -> int:
    """How deep the network's rollouts can afford to go: `TO_THE_END`, 0 choices, or `NEVER`."""
    table = tables[0]
    fewest, hidden = table.hand_sizes[table.turn] + 0, 0
    for seat in range(table.rules.players):
        fewest = min(fewest, table.hand_sizes[seat] + 0)
        hidden += table.hand_sizes[seat] * (seat != table.turn)
    if to_draw(table) <= 10 and hidden <= 12:
        return TO_THE_END
    return 0 if fewest <= 2 else NEVER


@compilable
def network_skill(moves: int) -> float:
    """The more `moves` there are to explain, the fewer deals would pass a strict test."""
    return 12 / max(moves, 20)


@compilable
def believe(
    tables: Buffer,
    past: Buffer,
    rng: Buffer,
    work: Workspace,
    deals: int,
    budget: int,
    evaluator: Evaluator,
    model: Model = None,
) -> int:
    """Weigh so many sampled deals: late in a round by the network, and before by the heuristic.

    The network gets a `budget` of questions. The deals that still count are put first, with the
    logs of their weights in `work.weights`. Return how many they are.
    """
    if network_depth(tables) == NEVER:
        weigh_deals(work.deals[:deals], past, HEURISTIC_SKILL, work.weights)
    else:
        skill = network_skill(len(past))
        deals = importance_sample(work, deals, past, skill, EPSILON, budget, rng, evaluator, model)
    return keep_weighty(work.deals[:deals], work.weights, rng)


_LATE_MARGIN = 15.0  # late in a round, even a logit this far behind may be the best move's


@compilable
def master(
    tables: Buffer,
    hand: Hand,
    past: Buffer,
    rng: Buffer,
    rollouts: int,
    work: Workspace,
    evaluator: Evaluator,
    model: Model = None,
) -> int:
    """Give each legal move a logit. The bot plays the one that `best_of` finds."""
    count = list_options(tables, hand, work.moves, work.scores)
    if count == 1:
        return count
    add_logits(tables, hand, work, count, evaluator)
    rules = tables[0]["rules"]
    doubt, depth = _doubt(tables), network_depth(tables)
    if depth == 0 and not evaluator.has_value:
        depth = NEVER
    # A larger set has longer rollouts, and dearer questions.
    budget = rollouts * 14 // max(int(rules["tiles"]), 28)
    reach = 0.3 if depth == NEVER else max(0.3, _LATE_MARGIN * doubt)
    style = Style(reach, doubt, 3.0, HEURISTIC_SKILL, 200)
    if not overrule(tables, hand, past, rng, max(budget, 1), work, count, style):
        return 0

    tried = shortlist(work, count, max(_LATE_MARGIN, 0.7 / doubt))
    if depth == NEVER or tried == 1 or budget < 2:
        return count
    if not sample_deals(tables, hand, past, STRIDE, rng, work.deals[:budget]):
        return 0
    kept = believe(tables, past, rng, work, budget, budget // 2, evaluator, model)
    deals = min(kept, len(work.returns) // tried)
    deals = roll_out(work, deals, tried, depth, budget // 3, evaluator, model).deals
    unit = unit_of_value(tables, work.equity)
    find_leads(work.returns, work.weights[:deals], unit, work.leads[:tried])
    add_leads(work, count, tried, 0.1 / deals + (0.001 if depth == TO_THE_END else 0.02))
    return count


@compiled
def _doubt(tables: Buffer) -> float:
    """The doubt in the heuristic's rollouts. The longer they are, the more its mistakes count."""
    table = tables[0]
    fewest = table.hand_sizes[0] + 0
    for seat in range(table.rules.players):
        fewest = min(fewest, table.hand_sizes[seat] + 0)
    return float(0.005 + 0.003 * fewest**2 + 0.001 * to_draw(table))
