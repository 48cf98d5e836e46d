"""Loops over many matches, so that Python makes one call for a whole batch."""

from domino_env._engine.actions import move_of, write_mask
from domino_env._engine.dealing import deal_round, reset_match
from domino_env._engine.intrinsics import prefetch
from domino_env._engine.jit import compiled
from domino_env._engine.moves import MISPLAY
from domino_env._engine.observation import v1
from domino_env._engine.play import REFUSED, judge, play_for_rewards
from domino_env._engine.state import NOBODY, PLAYING, Buffer

_CACHE_LINE = 64


@compiled
def first_refused(matches: Buffer, masks: Buffer, actions: Buffer) -> int:
    """The first game that refuses its action, or `NOBODY`.

    The `masks` spare most actions a trip to their match in memory.
    """
    for row in range(len(matches)):
        action = actions[row]
        if not 0 <= action < masks.shape[1]:
            return row
        if not masks[row, action]:
            match = matches[row]
            if judge(match, move_of(match.table, action)) == REFUSED:
                return row
    return NOBODY


@compiled
def step_all(
    matches: Buffer,
    actions: Buffer,
    for_points: bool,
    rewards: Buffer,
    done: Buffer,
    observations: Buffer,
    masks: Buffer,
    turns: Buffer,
) -> None:
    """Take one action in each match, restart those that are over, and show each to its mover.

    `observations` are version 1, which is quick enough to gain from being written in the same pass.
    With no columns, they are left out.
    """
    for row in range(len(matches)):
        match = matches[row]
        table = match.table
        # A batch outgrows the cache. Memory is fetched while the rules run, a little at a time.
        _fetch(observations, row, 0, 2)
        if not match.over:
            move = move_of(table, actions[row]) + MISPLAY * (not masks[row, actions[row]])
            play_for_rewards(match, move, for_points, rewards[row])
        done[row] = match.over
        if match.over:
            reset_match(match)
        if done[row] or match.ending != PLAYING:
            deal_round(match)
        _fetch(observations, row, 1, 2)
        hand = match.hands[table.turn]
        if observations.shape[1]:
            v1.observe(table, hand, table.turn, observations[row])
        write_mask(table, hand, masks[row])
        turns[row] = table.turn
        _fetch(matches, row + 2, 0, 1)


@compiled
def _fetch(array: Buffer, row: int, part: int, parts: int) -> None:
    length = array.strides[0] // parts
    for byte in range(0, length, _CACHE_LINE):
        prefetch(array, row * array.strides[0] + part * length + byte)
