"""The compiled loops over many matches: playing on for bots, and the fast path of a step."""

import numpy as np

from domino_env._compiler.intrinsics import copy_bytes, prefetch, scratch_copy
from domino_env._compiler.jit import compiled
from domino_env._engine.actions import (
    action_count,
    action_of,
    move_of,
    write_mask,
    write_mask_sized,
)
from domino_env._engine.dealing import deal_round, reset_match
from domino_env._engine.legal import NO_MOVES, can_play, list_legal
from domino_env._engine.moves import DRAW, MISPLAY, PASS
from domino_env._engine.play import REFUSED, judge, play_for_rewards
from domino_env._engine.state import BLOCKED, NOBODY, OUT, PLAYING, Buffer, Match
from domino_env.bots.heuristics import pick
from domino_env.features import v1
from domino_env.features.catalogue import clear
from domino_env.features.history import log_move
from domino_env.features.observers import write_rest
from domino_env.features.position import write_basics

# A seat has a strategy, or else Python is asked: on every turn, or only when there is a choice.
ASK_ALWAYS, ASK_CHOICES = -2, -1

_MOVES_A_CALL = 200_000

# What is counted for each seat. A blocked round counts once, for the seat that made its last move.
COUNTS = 6
DRAWS, FORCED_DRAWS, PASSES, OUTS, BLOCKS, BLOCKS_WON = range(COUNTS)
_NO_COUNTS = np.zeros(1, np.dtype([("counts", "i4", (1, COUNTS))]))


@compiled
def reset_rows(matches: Buffer, rows: Buffer) -> None:
    for row in rows:
        reset_match(matches[row])


@compiled
def deal_rows(matches: Buffer, rows: Buffer) -> None:
    for row in rows:
        deal_round(matches[row])


@compiled
def copy_matches(matches: Buffer, sources: Buffer, targets: Buffer, spare: Buffer) -> None:
    """All but their generators. They go by way of `spare`, since a source may be a target."""
    for index, row in enumerate(sources):
        spare[index] = matches[row]
    for index, row in enumerate(targets):
        spare[index].shuffler[0] = matches[row].shuffler[0]
        matches[row] = spare[index]


@compiled
def mask_rows(matches: Buffer, rows: Buffer, masks: Buffer) -> None:
    for index, row in enumerate(rows):
        table = matches[row].table
        write_mask(table, matches[row].hands[table.turn], masks[index])


@compiled
def judge_rows(matches: Buffer, rows: Buffer, actions: Buffer, moves: Buffer) -> int:
    """Fill `moves` with what `actions` come to. Return the index of a refused one, or `NOBODY`."""
    refused = NOBODY
    for index in range(len(rows) - 1, -1, -1):
        match, action = matches[rows[index]], actions[index]
        known = action < action_count(match.table.rules)  # rows may differ in their rules
        moves[index] = judge(match, move_of(match.table, action)) if known else REFUSED
        if moves[index] == REFUSED:
            refused = index
    return refused


@compiled
def play_rows(
    matches: Buffer,
    rows: Buffer,
    moves: Buffer,
    for_points: Buffer,
    rewards: Buffer,
    logs: Buffer,
    counts: Buffer,
    deal_on: bool,
) -> None:
    for index, row in enumerate(rows):
        move = moves[index]
        _play(matches[row], move, for_points[row], rewards[row], logs[row], counts[row], deal_on)


@compiled
def autoplay(
    matches: Buffer,
    rows: Buffer,
    strategies: Buffer,
    rng: Buffer,
    for_points: Buffer,
    rewards: Buffer,
    logs: Buffer,
    counts: Buffer,
    deal_on: bool,
    waiting: Buffer,
) -> bool:
    """Make every move that needs no Python. `waiting` gets the seat to ask, or `NOBODY`.

    Return whether it has only paused, so that Python can hear Ctrl-C.
    """
    left = _MOVES_A_CALL
    for row in rows:
        match, kept = matches[row], (rewards[row], logs[row], counts[row])
        left = _play_on(match, strategies[row], rng[row], for_points[row], kept, deal_on, left)
        if left < 0:
            return True
        waiting[row] = NOBODY if match.over else match.table.turn
    return False


@compiled
def step_alone(
    matches: Buffer,
    action: int,
    strategies: Buffer,
    rng: Buffer,
    for_points: bool,
    rewards: Buffer,
    log: Buffer,
) -> tuple[int, int, int, int]:
    """In the one match, take any `action` and then `autoplay`, up to the end of the round.

    Return where those moves start and stop in `log`, how the round ended, and the seat to move.
    If the action is refused, they stop at `REFUSED`.
    """
    match, counts = matches[0], scratch_copy(_NO_COUNTS[0]).counts[:0]
    table, first = match.table, match.table.moves + 0
    if action != NOBODY:
        move = judge(match, move_of(table, action))
        if move == REFUSED:
            return first, REFUSED, PLAYING, int(table.turn)
        _play(match, move, for_points, rewards, log, counts, False)
    _play_on(match, strategies, rng, for_points, (rewards, log, counts), False, _MOVES_A_CALL)
    return first, int(table.moves), int(match.ending), int(table.turn)


@compiled
def _play_on(
    match: Match,
    strategies: Buffer,
    rng: Buffer,
    for_points: bool,
    kept: tuple[Buffer, Buffer, Buffer],
    deal_on: bool,
    left: int,
) -> int:
    """Make at most so many moves as are `left`. Return how many then are, or -1."""
    table, legal, (rewards, log, counts) = match.table, scratch_copy(NO_MOVES[0]).moves, kept
    while not match.over and match.ending == PLAYING and strategies[table.turn] != ASK_ALWAYS:
        strategy, hand = strategies[table.turn], match.hands[table.turn]
        count = list_legal(table, hand, legal)
        if strategy == ASK_CHOICES and count > 1:
            break
        left -= 1
        if left < 0:
            break
        move = pick(strategy, table, hand, legal[:count], rng)
        _play(match, move, for_points, rewards, log, counts, deal_on)
    return left


@compiled
def _play(
    match: Match,
    move: int,
    for_points: bool,
    rewards: Buffer,
    log: Buffer,
    counts: Buffer,
    deal_on: bool,
) -> None:
    """Make a move. An empty `log` or `counts` is not wanted."""
    table = match.table
    seat = table.turn
    log_move(table, move, log)
    if len(counts) and move == DRAW:
        counts[seat, DRAWS] += 1
        counts[seat, FORCED_DRAWS] += not can_play(table, match.hands[seat])
    elif len(counts) and move == PASS and not table.chaining:
        counts[seat, PASSES] += 1
    play_for_rewards(match, move, for_points, rewards)
    if match.ending == PLAYING:
        return
    if len(counts):
        counts[seat, OUTS] += match.ending == OUT
        counts[seat, BLOCKS] += match.ending == BLOCKED
        if match.ending == BLOCKED and match.round_winner != NOBODY:
            counts[match.round_winner, BLOCKS_WON] += 1
    if deal_on and not match.over:
        deal_round(match)


@compiled
def fill_forced(matches: Buffer, rows: Buffer, actions: Buffer, choices: Buffer) -> int:
    """Give each row its first action. List the places of those that have others, and count them."""
    legal, count = scratch_copy(NO_MOVES[0]).moves, 0
    for place, row in enumerate(rows):
        table = matches[row].table
        choices[count] = place
        count += list_legal(table, matches[row].hands[table.turn], legal) > 1
        actions[place] = action_of(table, legal[0] + 0)
    return count


@compiled
def pick_rows(
    strategy: int, matches: Buffer, rows: Buffer, rng: Buffer, legal: Buffer, actions: Buffer
) -> None:
    """Fill `actions` with what `strategy` would play."""
    for index, row in enumerate(rows):
        table = matches[row].table
        hand = matches[row].hands[table.turn]
        move = pick(strategy, table, hand, legal[: list_legal(table, hand, legal)], rng[row])
        actions[index] = action_of(table, move)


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
            move = move_of(table, actions[row]) + MISPLAY * (not masks[row, actions[row]])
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
def show_rows(rows: Buffer, matches: Buffer, shown: tuple[Buffer, ...]) -> None:
    """The last stage of `step_all` by itself. It is `shown` the same arrays."""
    logs, offsets, observations, masks, copies, turns = shown
    for row in rows:
        _fetch(observations, row + 1, 0, 1)
        _show(matches[row], logs[row], offsets, observations[row], masks[row])
        turns[row] = matches[row].table.turn
        copy_bytes(masks[row], copies[row])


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
