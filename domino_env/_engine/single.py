"""The calls that Python makes on every move of one game.

Each takes an array of one record, which Numba accepts twenty times faster than a lone record.
"""

from domino_env._engine.jit import compiled
from domino_env._engine.legal import list_legal, write_mask
from domino_env._engine.play import judge, play_for_rewards
from domino_env._engine.state import Buffer, Hand


@compiled
def judge_one(matches: Buffer, action: int) -> int:
    return judge(matches[0], action)


@compiled
def play_one(matches: Buffer, move: int, for_points: bool, rewards: Buffer) -> int:
    """Make a move that `judge_one` gave. Return how it ended the round, if it did."""
    play_for_rewards(matches[0], move, for_points, rewards)
    return int(matches[0].ending)


@compiled
def mask_one(tables: Buffer, hand: Hand, mask: Buffer) -> None:
    write_mask(tables[0], hand, mask)


@compiled
def list_one(tables: Buffer, hand: Hand, actions: Buffer) -> int:
    return list_legal(tables[0], hand, actions)
