"""The fast paths of a `BatchGame`, which keeps each game's mask and observation up to date."""

from domino_env._compiler.intrinsics import copy_bytes, prefetch, scratch_copy
from domino_env._compiler.jit import compiled
from domino_env._engine.actions import move_of, write_mask_sized
from domino_env._engine.dealing import deal_round, reset_match
from domino_env._engine.moves import MISPLAY
from domino_env._engine.play import REFUSED, judge, play_for_rewards
from domino_env._engine.state import NOBODY, PLAYING, Buffer, Match, Table
from domino_env.features import v1
from domino_env.features.catalogue import clear
from domino_env.features.history import log_move
from domino_env.features.position import write_basics
from domino_env.features.writing import write_rest

_CACHE_LINE = 64
_DOUBLE_SIX, _DOUBLE_NINE = 7, 10  # numbers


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
def judge_all(matches: Buffer, masks: Buffer, actions: Buffer, moves: Buffer) -> None:
    """Fill `moves` with what `actions` come to, once `first_refused` has let them through."""
    for row in range(len(matches)):
        moves[row] = _judged(matches[row].table, masks[row], actions[row])


@compiled
def step_all(
    start: int,
    stop: int,
    for_points: bool,
    now: int,
    matches: Buffer,
    actions: Buffer,
    rewards: Buffer,
    done: Buffer,
    logs: Buffer,
    offsets: Buffer,
    observations: Buffer,
    masks: Buffer,
    copies: Buffer,
    turns: Buffer,
    starts: Buffer,
    shufflers: Buffer,
) -> None:
    """A runner's stages in one pass: play, restart what is over, and show each mover its view.

    `copies` get the masks too. A match that restarts leaves `now` in `starts`, and its generator
    in `shufflers`.
    """
    for row in range(max(start, 0), stop):
        match = matches[row]
        table = match.table
        # A batch outgrows the cache. Memory is fetched while the rules run, a little at a time.
        _fetch(observations, row, 0, 2)
        prefetch(masks, (row + 2) * masks.strides[0])
        if not match.over:
            move = _judged(table, masks[row], actions[row])
            log_move(table, move, logs[row])
            play_for_rewards(match, move, for_points, rewards[row])
        done[row] = match.over
        if match.over:
            starts[row], shufflers[row] = now, match.shuffler[0]
            reset_match(match)
        if done[row] or match.ending != PLAYING:
            deal_round(match)
        _fetch(observations, row, 1, 2)
        _show(match, logs[row], offsets, observations[row], masks[row])
        turns[row] = table.turn
        _fetch(matches, row + 2, 0, 1)
    copy_bytes(masks[start:stop], copies[start:stop])


@compiled
def show_all(
    start: int,
    stop: int,
    matches: Buffer,
    logs: Buffer,
    offsets: Buffer,
    observations: Buffer,
    masks: Buffer,
    copies: Buffer,
    turns: Buffer,
) -> None:
    """The last stage of `step_all` by itself."""
    for row in range(max(start, 0), stop):
        _fetch(observations, row + 1, 0, 1)
        _show(matches[row], logs[row], offsets, observations[row], masks[row])
        turns[row] = matches[row].table.turn
    copy_bytes(masks[start:stop], copies[start:stop])


@compiled
def _judged(table: Table, mask: Buffer, action: int) -> int:
    return move_of(table, action) + MISPLAY * (not mask[action])


@compiled
def _show(match: Match, log: Buffer, offsets: Buffer, observation: Buffer, mask: Buffer) -> None:
    # Code for a known size is shorter, so the commonest sizes each get a copy of their own.
    table = match.table
    numbers, players = table.rules.numbers & 15, table.rules.players & 15
    if numbers == _DOUBLE_NINE and offsets is None:
        _show_sized(match, _DOUBLE_NINE, players, offsets, observation, mask)
    elif numbers != _DOUBLE_SIX:
        _show_sized(match, numbers, players, offsets, observation, mask)
    elif players != 2:
        _show_sized(match, _DOUBLE_SIX, players, offsets, observation, mask)
    else:
        _show_sized(match, _DOUBLE_SIX, 2, offsets, observation, mask)
    if offsets is not None:
        write_rest(table, match.hands[table.turn], table.turn, log, offsets[0], observation)


@compiled
def _show_sized(
    match: Match, numbers: int, players: int, offsets: Buffer, observation: Buffer, mask: Buffer
) -> None:
    table, hand = match.table, match.hands[match.table.turn]
    write_mask_sized(table, hand, numbers, mask)
    if offsets is None:
        v1.observe_sized(table, hand, table.turn, numbers, players, observation)
    else:
        at = scratch_copy(offsets[0])  # so that no write to the observation could change it
        clear(observation)
        write_basics(table, hand, table.turn, at, numbers, players, observation)


@compiled
def _fetch(array: Buffer, row: int, part: int, parts: int) -> None:
    length = array.strides[0] // parts
    for byte in range(0, length, _CACHE_LINE):
        prefetch(array, row * array.strides[0] + part * length + byte)
