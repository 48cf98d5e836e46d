"""What `master` and `analyse` read into the others' moves, as weights on sampled deals."""

from domino_env._compiler.jit import compilable, compiled
from domino_env._engine.legal import to_draw
from domino_env._engine.state import Buffer
from domino_env.bots.search.evaluator import Evaluator
from domino_env.bots.search.heuristic_rollouts import weigh_deals
from domino_env.bots.search.network_rollouts import TO_THE_END, importance_sample, keep_weighty
from domino_env.bots.search.workspace import Workspace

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
) -> int:
    """Weigh so many sampled deals: late in a round by the network, and before by the heuristic.

    The network gets a `budget` of questions. The deals that still count are put first, with the
    logs of their weights in `work.weights`. Return how many they are.
    """
    if network_depth(tables) == NEVER:
        weigh_deals(work.deals[:deals], past, HEURISTIC_SKILL, work.weights)
    else:
        skill = network_skill(len(past))
        deals = importance_sample(work, deals, past, skill, EPSILON, budget, rng, evaluator)
    return keep_weighty(work.deals[:deals], work.weights, rng)
