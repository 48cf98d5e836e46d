"""The calls that Python makes on every move of one game.

Each takes an array of one record, which Numba accepts twenty times faster than a lone record.
"""

from domino_env._compiler.jit import compiled
from domino_env._engine.actions import action_of, move_of, write_mask
from domino_env._engine.dealing import deal_round, deal_snapshot, reset_match
from domino_env._engine.legal import list_legal
from domino_env._engine.play import REFUSED, judge, play_for_rewards
from domino_env._engine.state import Buffer, Hand


@compiled
def reset_one(matches: Buffer) -> None:
    reset_match(matches[0])


@compiled
def deal_one(matches: Buffer) -> None:
    deal_round(matches[0])


@compiled
def deal_snapshot_one(matches: Buffer) -> None:
    deal_snapshot(matches[0])


@compiled
def judge_one(matches: Buffer, move: int) -> int:
    return judge(matches[0], move)


@compiled
def play_one(matches: Buffer, move: int, for_points: bool, rewards: Buffer) -> tuple[int, int]:
    """Make a move if it is allowed. Return what it came to, and how the round ended, if it did."""
    move = judge(matches[0], move)
    if move != REFUSED:
        play_for_rewards(matches[0], move, for_points, rewards)
    return move, int(matches[0].ending)


@compiled
def step_one(matches: Buffer, action: int, for_points: bool, rewards: Buffer) -> tuple[int, int]:
    return play_one(matches, move_of(matches[0].table, action), for_points, rewards)


@compiled
def move_of_one(tables: Buffer, action: int) -> int:
    return move_of(tables[0], action)


@compiled
def action_of_one(tables: Buffer, move: int) -> int:
    return action_of(tables[0], move)


@compiled
def mask_one(tables: Buffer, hand: Hand, mask: Buffer) -> None:
    write_mask(tables[0], hand, mask)


@compiled
def list_one(tables: Buffer, hand: Hand, moves: Buffer) -> int:
    return list_legal(tables[0], hand, moves)


@compiled
def copy_known(matches: Buffer, rows: Buffer, tables: Buffer, hands: Buffer) -> None:
    """Copy out all that the seat to move knows, in each of `rows`."""
    for index, row in enumerate(rows):
        match = matches[row]
        tables[index] = match.table
        for number in range(hands.shape[1]):
            hands[index, number] = match.hands[match.table.turn, number]
