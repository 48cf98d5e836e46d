"""The bot `master`: search, with the expert's policy as its prior."""

from domino_env._engine.state import Buffer, Hand
from domino_env._kernels.search.adviser import Adviser, add_logits
from domino_env._kernels.search.plain import Style, overrule
from domino_env._kernels.search.workspace import Workspace, compilable, list_options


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
    # The longer a rollout, the more the heuristic's mistakes count.
    doubt = 0.005 * fewest_tiles(tables) ** 2
    style = Style(0.3, doubt, 4.0, 1.3, bool(tables[0]["rules"]["target"]))
    return overrule(tables, hand, past, rng, rollouts, work, count, style)


@compilable
def fewest_tiles(tables: Buffer) -> int:
    table = tables[0]
    fewest = int(table["hand_sizes"][0])
    for seat in range(table["rules"]["players"]):
        fewest = min(fewest, int(table["hand_sizes"][seat]))
    return fewest
