"""The loops of a `BatchGame`, so that Python makes one call for all of its matches."""

from domino_env._engine.actions import move_of, write_mask_sized
from domino_env._engine.dealing import deal_round, reset_match
from domino_env._engine.intrinsics import copy_bytes, prefetch
from domino_env._engine.jit import compiled
from domino_env._engine.legal import list_legal
from domino_env._engine.moves import MISPLAY
from domino_env._engine.observation import v1
from domino_env._engine.play import REFUSED, judge, play_for_rewards
from domino_env._engine.state import NOBODY, OUT, PLAYING, Buffer, Match, Table

_CACHE_LINE = 64
_DOUBLE_SIX = 7  # numbers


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
    start: int,
    stop: int,
    for_points: bool,
    now: int,
    matches: Buffer,
    actions: Buffer,
    rewards: Buffer,
    done: Buffer,
    observations: Buffer,
    masks: Buffer,
    copies: Buffer,
    turns: Buffer,
    starts: Buffer,
    shufflers: Buffer,
) -> None:
    """The plain step in one pass: play, restart what is over, and show version 1 to each mover.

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
            play_for_rewards(match, move, for_points, rewards[row])
        done[row] = match.over
        if match.over:
            starts[row], shufflers[row] = now, match.shuffler[0]
            reset_match(match)
        if done[row] or match.ending != PLAYING:
            deal_round(match)
        _fetch(observations, row, 1, 2)
        # Code for a known size is shorter, so the commonest sizes each get a copy of their own.
        numbers, players = table.rules.numbers & 15, table.rules.players & 7
        if numbers != _DOUBLE_SIX:
            _show(match, numbers, players, observations[row], masks[row])
        elif players != 2:
            _show(match, _DOUBLE_SIX, players, observations[row], masks[row])
        else:
            _show(match, _DOUBLE_SIX, 2, observations[row], masks[row])
        turns[row] = table.turn
        _fetch(matches, row + 2, 0, 1)
    copy_bytes(masks[start:stop], copies[start:stop])


@compiled
def play_on(
    matches: Buffer,
    rows: Buffer,
    actions: Buffer,
    masks: Buffer,
    stacked: Buffer,
    skip_forced: bool,
    for_points: bool,
    rewards: Buffer,
    legal: Buffer,
) -> None:
    """Take `actions`, if there are any, and go on to each row's next decision or its match's end.

    A `stacked` row also stops between rounds, because its deals come from Python.
    """
    for row in rows:
        match = matches[row]
        table = match.table
        move = _judged(table, masks[row], actions[row]) if len(actions) else REFUSED
        while True:
            if move != REFUSED:
                play_for_rewards(match, move, for_points, rewards[row])
            if match.over or (match.ending != PLAYING and stacked[row]):
                break
            if match.ending != PLAYING:
                deal_round(match)
            if not skip_forced or list_legal(table, match.hands[table.turn], legal) > 1:
                break
            move = legal[0]


@compiled
def reset_rows(matches: Buffer, rows: Buffer) -> None:
    """Leave new matches waiting for a deal, as if a round had just ended."""
    for row in rows:
        reset_match(matches[row])
        matches[row].ending = OUT


@compiled
def _show(match: Match, numbers: int, players: int, observation: Buffer, mask: Buffer) -> None:
    table, hand = match.table, match.hands[match.table.turn]
    write_mask_sized(table, hand, numbers, mask)
    v1.observe_sized(table, hand, table.turn, numbers, players, observation)


@compiled
def _judged(table: Table, mask: Buffer, action: int) -> int:
    """The move that an action comes to, once `first_refused` has let it through."""
    return move_of(table, action) + MISPLAY * (not mask[action])


@compiled
def _fetch(array: Buffer, row: int, part: int, parts: int) -> None:
    length = array.strides[0] // parts
    for byte in range(0, length, _CACHE_LINE):
        prefetch(array, row * array.strides[0] + part * length + byte)
