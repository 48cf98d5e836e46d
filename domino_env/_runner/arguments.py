"""Reading what the callers of many games at once pass in."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from domino_env._engine.actions import move_of
from domino_env._engine.moves import decode
from domino_env._engine.state import Match
from domino_env._refusals import refusal
from domino_env._values import located, one_of
from domino_env.errors import IllegalMove
from domino_env.rules import Rules
from domino_env.tiles import action_number

MAX_SIZE = 250_000

Reward = Literal["win", "points"]


def is_for_points(reward: str) -> bool:
    """Check the name of a reward, and say whether it is `points`."""
    return one_of(reward, ("win", "points"), "reward") == "points"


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
    return IllegalMove(f"game {row}: {refusal(rules, match, move)}")
