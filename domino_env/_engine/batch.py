"""Loops over many matches, so that Python makes one call for a whole batch."""

from domino_env._engine.dealing import deal_round, reset_match
from domino_env._engine.intrinsics import prefetch
from domino_env._engine.jit import compiled
from domino_env._engine.legal import write_mask
from domino_env._engine.observation import observe
from domino_env._engine.play import REFUSED, judge, play_for_rewards
from domino_env._engine.state import NOBODY, PLAYING, Buffer, Match

_CACHE_LINE = 64


@compiled
def observe_mover(match: Match, observation: Buffer, mask: Buffer) -> None:
    """Write the observation and the mask of the seat to move."""
    table = match.table
    hand = match.hands[table.turn]
    observe(table, hand, table.turn, observation)
    write_mask(table, hand, mask)


@compiled
def judge_all(matches: Buffer, masks: Buffer, actions: Buffer) -> int:
    """Replace `actions` with the moves they come to, up to the first game that refuses its own.

    Return that game, or `NOBODY`. The `masks` spare most actions a trip to their match in memory.
    """
    for row in range(len(matches)):
        action = actions[row]
        if not 0 <= action < masks.shape[1]:
            return row
        if not masks[row, action]:
            move = judge(matches[row], action)
            if move == REFUSED:
                return row
            actions[row] = move
    return NOBODY


@compiled
def step_all(
    matches: Buffer,
    moves: Buffer,
    for_points: bool,
    rewards: Buffer,
    done: Buffer,
    observations: Buffer,
    masks: Buffer,
    turns: Buffer,
) -> None:
    """Play one move in each match, restart those that are over, and show each to its mover."""
    for row in range(len(matches)):
        match = matches[row]
        # A batch outgrows the cache. Memory is fetched while the rules run, a little at a time.
        _fetch(observations, row, 0, 2)
        if not match.over:
            play_for_rewards(match, moves[row], for_points, rewards[row])
        done[row] = match.over
        if match.over:
            reset_match(match)
            deal_round(match)
        elif match.ending != PLAYING:
            deal_round(match)
        _fetch(observations, row, 1, 2)
        observe_mover(match, observations[row], masks[row])
        turns[row] = match.table.turn
        _fetch(matches, row + 2, 0, 1)


@compiled
def _fetch(array: Buffer, row: int, part: int, parts: int) -> None:
    length = array.strides[0] // parts
    for byte in range(0, length, _CACHE_LINE):
        prefetch(array, row * array.strides[0] + part * length + byte)
