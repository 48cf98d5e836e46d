"""Reading what the callers of many games at once pass in."""

from typing import Literal, cast, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from domino_env._engine.actions import move_of
from domino_env._engine.moves import decode
from domino_env._engine.state import Buffer, Match
from domino_env._util.validation import located, one_of
from domino_env.bots.matches import EquityLedger
from domino_env.errors import IllegalMove
from domino_env.game.refusals import refusal
from domino_env.rules.rules import Rules
from domino_env.rules.tiles import action_number

MAX_SIZE = 250_000

Reward = Literal["win", "equity", "points"]


def read_reward(reward: str) -> Reward:
    """Check the name of a reward."""
    return cast(Reward, one_of(reward, get_args(Reward), "reward"))


def is_for_points(reward: str) -> bool:
    """Check the name of a reward, and say whether it is `points`."""
    return read_reward(reward) == "points"


def ledger_for(reward: str, rules: Rules, matches: Buffer) -> EquityLedger | None:
    """What pays the `equity` reward, if that is wanted. In a single round it equals `win`."""
    wanted = read_reward(reward) == "equity" and rules.target > 0
    return EquityLedger(rules, matches) if wanted else None


def read_actions(actions: ArrayLike, size: int) -> NDArray[np.int64]:
    """A new array with one integer for each of `size` games, as the core takes them."""
    try:
        array = np.asarray(actions)
    except ValueError:
        raise IllegalMove(f"actions must be a flat list of {size} integers") from None
    if array.dtype.kind not in "iu":
        raise IllegalMove(f"actions must be integers, not {array.dtype}")
    if array.shape != (size,):
        raise IllegalMove(f"actions must have shape ({size},), one per game, not {array.shape}")
    return array.astype(np.int64)


def refuse_action(rules: Rules, match: Match, row: int, action: int) -> IllegalMove:
    """The error for an action that game `row` refused."""
    with located(f"game {row}", IllegalMove):
        action = action_number(int(action), rules)
    move = decode(rules.players, move_of(match["table"], action))
    error = refusal(rules, match, move)
    return IllegalMove(f"game {row}: {error}", code=error.code)
