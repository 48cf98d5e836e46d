"""Playing matches on until they need an answer from Python."""

from domino_env._compiler.jit import compiled
from domino_env._engine.actions import action_count, action_of, move_of, write_mask
from domino_env._engine.dealing import deal_round, reset_match
from domino_env._engine.legal import can_play, list_legal
from domino_env._engine.moves import DRAW, PASS
from domino_env._engine.play import REFUSED, judge, play_for_rewards
from domino_env._engine.state import BLOCKED, NOBODY, OUT, PLAYING, Buffer, Match
from domino_env.bots.heuristics import pick
from domino_env.features.history import log_move

# A seat has a strategy, or else Python is asked: on every turn, or only when there is a choice.
ASK_ALWAYS, ASK_CHOICES = -2, -1

_MOVES_A_CALL = 200_000

# What is counted for each seat. A blocked round counts once, for the seat that made its last move.
COUNTS = 6
DRAWS, FORCED_DRAWS, PASSES, OUTS, BLOCKS, BLOCKS_WON = range(COUNTS)


@compiled
def reset_rows(matches: Buffer, rows: Buffer) -> None:
    for row in rows:
        reset_match(matches[row])


@compiled
def deal_rows(matches: Buffer, rows: Buffer) -> None:
    for row in rows:
        deal_round(matches[row])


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
    legal: Buffer,
    waiting: Buffer,
) -> bool:
    """Make every move that needs no Python. `waiting` gets the seat to ask, or `NOBODY`.

    Return whether it has only paused, so that Python can hear Ctrl-C.
    """
    moves = 0
    for row in rows:
        match = matches[row]
        table = match.table
        while not match.over and match.ending == PLAYING:
            strategy = strategies[row, table.turn]
            if strategy == ASK_ALWAYS:
                break
            hand = match.hands[table.turn]
            count = list_legal(table, hand, legal)
            if strategy == ASK_CHOICES and count > 1:
                break
            moves += 1
            if moves > _MOVES_A_CALL:
                return True
            move = pick(strategy, table, hand, legal[:count], rng[row])
            _play(match, move, for_points[row], rewards[row], logs[row], counts[row], deal_on)
        waiting[row] = NOBODY if match.over else table.turn
    return False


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
def pick_rows(
    strategy: int, matches: Buffer, rows: Buffer, rng: Buffer, legal: Buffer, actions: Buffer
) -> None:
    """Fill `actions` with what `strategy` would play."""
    for index, row in enumerate(rows):
        table = matches[row].table
        hand = matches[row].hands[table.turn]
        move = pick(strategy, table, hand, legal[: list_legal(table, hand, legal)], rng[row])
        actions[index] = action_of(table, move)
