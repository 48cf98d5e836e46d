"""The bot `master`: the expert's policy, overruled by rollouts as the round nears its end.

The heuristic's rollouts are cheap, and go first. The expert's own are dear and far truer, so they
are kept for the last few tiles, where most of its mistakes are.
"""

from domino_env._engine.jit import compiled
from domino_env._engine.legal import to_draw
from domino_env._engine.state import Buffer, Hand
from domino_env._kernels.search.adviser import Adviser, add_logits
from domino_env._kernels.search.expert_rollouts import TO_THE_END, roll_out, sift_deals
from domino_env._kernels.search.plain import (
    STRIDE,
    Style,
    add_leads,
    find_leads,
    overrule,
    shortlist,
    unit_of_worth,
)
from domino_env._kernels.search.workspace import Workspace, compilable, list_options, sample_deals

_NEVER = -1
_WHIM = 0.04  # how likely a seat is to make a move that the expert would not dream of
_LATE_MARGIN = 15.0  # late in a round, even a logit this far behind may be the best move's


@compilable
def master(
    tables: Buffer,
    hand: Hand,
    past: Buffer,
    rng: Buffer,
    rollouts: int,
    work: Workspace,
    adviser: Adviser,
) -> int:
    """Give each legal move a logit. The bot plays the one that `best_of` finds."""
    count = list_options(tables, hand, work.moves, work.scores)
    if count == 1:
        return count
    add_logits(tables, hand, work, count, adviser)
    rules = tables[0]["rules"]
    for_win, (doubt, depth) = bool(rules["target"]), _size_up(tables)
    # A larger set has longer rollouts, and dearer questions.
    budget = rollouts * 14 // max(int(rules["tiles"]), 28)
    reach = 0.3 if depth == _NEVER else max(0.3, _LATE_MARGIN * doubt)
    style = Style(reach, doubt, 3.0, 1.3, 200, for_win)
    if not overrule(tables, hand, past, rng, max(budget, 1), work, count, style):
        return 0

    tried = shortlist(work, count, max(_LATE_MARGIN, 0.7 / doubt))
    if depth == _NEVER or tried == 1 or budget < 2:
        return count
    if not sample_deals(tables, hand, past, STRIDE, rng, work.deals[:budget]):
        return 0
    # The more moves there are to explain, the fewer deals would pass a strict test.
    skill = 12 / max(len(past), 20)
    kept = sift_deals(work, budget, past, skill, _WHIM, budget // 2, rng, adviser)
    deals = min(kept, len(work.worths) // tried)
    deals = roll_out(work, deals, tried, for_win, depth, budget // 3, adviser).deals
    unit = unit_of_worth(tables, for_win)
    find_leads(work.worths, work.weights[:deals], unit, work.leads[:tried])
    add_leads(work, count, tried, 0.1 / deals + (0.001 if depth == TO_THE_END else 0.02))
    return count


@compiled
def _size_up(tables: Buffer) -> tuple[float, int]:
    """The doubt in the heuristic's rollouts, and how deep the expert's are to go, if at all."""
    table = tables[0]
    fewest, hidden = table.hand_sizes[table.turn] + 0, 0
    for seat in range(table.rules.players):
        fewest = min(fewest, table.hand_sizes[seat] + 0)
        hidden += table.hand_sizes[seat] * (seat != table.turn)
    # The longer a rollout, the more the heuristic's mistakes count.
    doubt = 0.005 + 0.003 * fewest**2 + 0.001 * to_draw(table)
    if to_draw(table) <= 10 and hidden <= 12:
        return doubt, TO_THE_END
    return doubt, 0 if fewest <= 2 else _NEVER
