"""One move in one match, hidden tiles and scores included."""

from domino_env._compiler.intrinsics import at_least
from domino_env._compiler.jit import compiled
from domino_env._engine.actions import action_of, move_of, write_mask
from domino_env._engine.dealing import (
    deal_round,
    deal_snapshot,
    dealt_tile,
    due_to_lead,
    reset_match,
    start_round,
)
from domino_env._engine.hands import add_tile, remove_tile
from domino_env._engine.layouts import live_numbers, points_for, sum_of_ends
from domino_env._engine.legal import (
    is_allowed,
    is_misplay,
    is_possible,
    list_legal,
    must_cover,
    to_draw,
)
from domino_env._engine.moves import DRAW, MISPLAY, PASS, entry_of, read_play
from domino_env._engine.scoring import end_round, pay, score, side_of, standing, wins_at_once
from domino_env._engine.state import BLOCKED, NOBODY, OUT, PLAYING, TARGET, Buffer, Hand, Match
from domino_env._engine.turns import show_move

REFUSED = -1


@compiled
def judge(match: Match, move: int) -> int:
    """What a move of this layout comes to: itself, its misplay, or `REFUSED`."""
    table = match.table
    hand = match.hands[table.turn]
    if match.ending != PLAYING:
        return REFUSED
    if is_possible(table, hand, move):
        return move if is_allowed(table, move) else REFUSED
    return move + MISPLAY if is_misplay(table, hand, move) else REFUSED


@compiled
def play(match: Match, move: int) -> tuple[int, int]:
    """Make a move that `judge` allows. A round that ends is not redealt.

    Return a side, and the points that it scored in play.
    """
    table = match.table
    rules, seat = table.rules, table.turn
    if move == DRAW:
        tile = dealt_tile(match, rules.tiles - rules.engine - table.boneyard)
        add_tile(match.hands[seat], tile >> 4, tile & 15)
    show_move(table, move)

    side, points, ending = side_of(rules, seat), 0, PLAYING
    if move < DRAW:
        matched, left_open, _ = read_play(move)
        remove_tile(match.hands[seat], matched, left_open)
        if table.hand_sizes[seat] == 0 and not must_cover(table):
            ending = OUT
        if rules.fives:
            points = score(table, side, points_for(rules, sum_of_ends(table)))
            if points and wins_at_once(table, side):
                ending = TARGET
    elif move == PASS and table.passes == rules.players - 1 and not table.misplayed:
        side = side_of(rules, table.turn)  # the turn is back with the seat that laid the last tile
        points = score(table, side, rules.pass_bonus + 0)
    if ending == PLAYING and is_blocked(match):
        ending = BLOCKED
    if ending != PLAYING:
        end_round(match, ending, seat, move)
    return side, points


@compiled
def play_for_rewards(match: Match, move: int, for_points: bool, rewards: Buffer) -> None:
    """Play, and add to each seat's reward what the move paid it, in points or for the win."""
    rules = match.table.rules
    side, points = play(match, move)
    if not for_points:
        if match.winner != NOBODY:
            pay(rules, match.winner + 0, 1.0, rewards)
        return
    if points:
        pay(rules, side, float(points), rewards)
    for side in range(rules.sides if match.ending != PLAYING else 0):
        if match.gains[side]:
            pay(rules, side, float(standing(rules, match.gains[side])), rewards)


@compiled
def is_blocked(match: Match) -> bool:
    """Whether nobody can play or draw."""
    table = match.table
    if to_draw(table):
        return False
    live = live_numbers(table)
    if at_least(match.hands[table.turn], 1) & live:  # as is usual
        return False
    held = 0
    for seat in range(table.rules.players):
        held |= at_least(match.hands[seat], 1)
    return not held & live


# The calls that Python makes on every move of one game.
#
# Each takes an array of one record, which Numba accepts twenty times faster than a lone record.


@compiled
def reset_one(matches: Buffer) -> None:
    reset_match(matches[0])


@compiled
def deal_one(matches: Buffer) -> None:
    deal_round(matches[0])


@compiled
def due_one(matches: Buffer) -> int:
    return due_to_lead(matches[0])


@compiled
def start_one(matches: Buffer, due: int) -> bool:
    return start_round(matches[0], due)


@compiled
def deal_snapshot_one(matches: Buffer) -> None:
    deal_snapshot(matches[0])


@compiled
def judge_one(matches: Buffer, move: int) -> int:
    return judge(matches[0], move)


@compiled
def play_one(matches: Buffer, move: int, for_points: bool, rewards: Buffer) -> tuple[int, int]:
    """Make a move. Return its entry in the log, or `REFUSED`, and any ending of the round."""
    move = judge(matches[0], move)
    if move == REFUSED:
        return REFUSED, PLAYING
    entry = entry_of(matches[0].table, move)
    play_for_rewards(matches[0], move, for_points, rewards)
    return entry, int(matches[0].ending)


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
