"""`Appraiser`: what the scores at a learner's tables are worth, which it learns to raise."""

from collections.abc import Sequence

import numpy as np

from domino_env._compiler.jit import compiled
from domino_env._engine.state import Buffer
from domino_env.bots.equity import Equity, appraise, final_values
from domino_env.bots.matches import equity_of
from domino_env.rules.options import MAX_PLAYERS
from domino_env.rules.rules import Rules


class Appraiser:
    """By table and seat: the worth of the scores, and the `units` in which a value counts.

    A single round is worth its net points, and a match its equity.
    """

    def __init__(self, rules: Sequence[Rules]) -> None:
        seats = max(each.players for each in rules)
        self.by_seat, self.units = np.zeros((2, len(rules), seats), np.float32)
        # The scores and the rounds that each table was last appraised at.
        self._known = np.full((len(rules), MAX_PLAYERS + 1), -1)
        rows: dict[Rules | None, list[int]] = {}
        for row, each in enumerate(rules):
            rows.setdefault(each if each.target else None, []).append(row)
        self._kinds = [(equity_of(rules[each[0]]), np.array(each)) for each in rows.values()]

    def update(self, matches: Buffer) -> None:
        """Take in the scores as they now stand."""
        for equity, rows in self._kinds:
            _appraise_rows(equity, matches, rows, self._known, self.by_seat, self.units)


@compiled
def _appraise_rows(
    equity: Equity, matches: Buffer, rows: Buffer, known: Buffer, returns: Buffer, units: Buffer
) -> None:
    for row in rows:
        match, table = matches[row], matches[row].table
        stage = 2 * match.rounds + match.over
        changed, known[row, -1] = known[row, -1] != stage, stage
        for side in range(table.rules.sides):
            changed |= known[row, side] != table.scores[side]
            known[row, side] = table.scores[side]
        if changed and match.over:
            final_values(match, equity, returns[row])
        elif changed:
            for seat in range(table.rules.players):
                returns[row, seat], units[row, seat] = appraise(table, seat, equity, True)
