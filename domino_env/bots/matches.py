"""`match_equity`, and the reward and the limit on a match's length that follow from it."""

import functools
import math
import threading
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from domino_env._compiler.jit import compiled
from domino_env._engine.positions import MAX_ROUND, most_points
from domino_env._engine.state import Buffer, new_matches
from domino_env._util.validation import listed, whole
from domino_env.bots.equity import (
    EQUITY,
    Equity,
    outlook,
    pay_chances,
    sample_rounds,
    write_chances,
)
from domino_env.errors import DominoError, InvalidRules
from domino_env.rules.rules import Rules, RulesLike, as_rules

MAX_LENGTH = 25_000  # rounds

_UNUSED = np.zeros(1, EQUITY)


def match_equity(rules: RulesLike, scores: Sequence[int], round: int = 0) -> list[float]:
    """Each side's chance against equal players, at these `scores` and after so many rounds.

    `round` matters only where the rules count rounds. Scores that have won give 1 and 0.
    """
    rules = as_rules(rules)
    if not rules.target:
        raise DominoError("these rules are a single round, and not a match: give them a target")
    given = listed(scores.tolist() if isinstance(scores, np.ndarray) else scores, "scores", 100)
    if len(given) != rules.sides:
        raise DominoError(f"scores must have one number for each of the {rules.sides} sides")
    tables, chances = new_matches(rules, 1)["table"], np.empty(rules.sides)
    most = most_points(tables)
    tables["scores"][0, : rules.sides] = [whole(score, "each score", 0, most) for score in given]
    write_chances(equity_of(rules), tables, whole(round, "round", 0, MAX_ROUND), chances)
    return list(chances.tolist())


def equity_of(rules: Rules) -> Equity:
    """This thread's equity for `rules`. A single round has no use for one."""
    return _sampled(rules, threading.get_ident()) if rules.target else _UNUSED


@functools.lru_cache(maxsize=64)
def _sampled(rules: Rules, thread: int) -> Equity:
    equity = np.zeros(1, EQUITY)
    sample_rounds(equity, new_matches(rules, 1)["table"])
    return equity


def match_length(rules: Rules) -> int:
    """Roughly how many rounds a game lasts between equals."""
    if rules.finish == "rounds" or not rules.target:
        return max(rules.target, 1)
    if rules.streak:  # they keep wiping the score until one wins so many rounds in a row
        return int(3 * 2 ** (rules.target - 1) - 2)
    gain = float(equity_of(rules)["spans"][0, 0, :, 0].mean())
    return math.ceil(rules.target / max(gain, 1e-9))


def check_match_length(rules: Rules) -> None:
    """Refuse to play whole matches that would take too long to finish."""
    if match_length(rules) > MAX_LENGTH:
        raise InvalidRules(
            f"a match to {rules.target} would last over {MAX_LENGTH:,} rounds under these rules: "
            f"lower target{', or leave out streak' * rules.streak}"
        )


class EquityLedger:
    """Turns the `win` reward into `equity`, which pays it in advance as each round ends.

    `paid` has what each seat of each match has been advanced. The match's end takes that back.
    """

    def __init__(self, rules: Rules, matches: Buffer) -> None:
        self._rules = rules
        self.paid = np.zeros((len(matches), rules.players), np.float32)
        self._rounds = matches["rounds"].copy()

    def open(self, matches: Buffer, rows: Buffer | int) -> None:
        """Start episodes in `rows` from where their matches stand. That counts as 0."""
        self.paid[rows], self._rounds[rows] = 0, matches["rounds"][rows]

    def settle(self, matches: Buffer, rewards: NDArray[np.float32]) -> None:
        """Add to `rewards`, by match and seat, what the rounds since the last call have changed."""
        _settle(equity_of(self._rules), matches, self._rounds, self.paid, rewards)


@compiled
def _settle(equity: Equity, matches: Buffer, rounds: Buffer, paid: Buffer, rewards: Buffer) -> None:
    for row in range(len(matches)):
        match = matches[row]
        if match.rounds != rounds[row]:
            rounds[row], rules = match.rounds, match.table.rules
            for seat in range(rules.players):
                rewards[row, seat] -= paid[row, seat]
                paid[row, seat] = 0
            if not match.over:
                chances = outlook(equity, match.banked[:], match.rounds).chances
                pay_chances(rules, chances, paid[row])
                for seat in range(rules.players):
                    rewards[row, seat] += paid[row, seat]
