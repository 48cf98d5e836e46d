"""One move in one match, hidden tiles and scores included."""

from domino_env._engine.hands import add_tile, remove_tile
from domino_env._engine.jit import compiled
from domino_env._engine.layout import sum_of_ends
from domino_env._engine.legal import can_play, draw_action, is_legal, is_misplay, is_play, read_play
from domino_env._engine.scoring import end_round, pay, side_of
from domino_env._engine.state import (
    AT_ONCE,
    BLOCKED,
    MISPLAY,
    NO_DRAW,
    NOBODY,
    OUT,
    PLAYING,
    TARGET,
    Buffer,
    Match,
)
from domino_env._engine.turns import show_move

REFUSED = -1


@compiled
def judge(match: Match, action: int) -> int:
    """What an action in the action space comes to: itself, its misplay, or `REFUSED`."""
    table = match.table
    hand = match.hands[table.turn]
    if match.ending != PLAYING:
        return REFUSED
    if is_legal(table, hand, action):
        return action
    return action + MISPLAY if is_misplay(table, hand, action) else REFUSED


@compiled
def play(match: Match, action: int) -> int:
    """Make a move that `judge` allows, and return its fives. A round that ends is not redealt."""
    table = match.table
    rules, seat = table.rules, table.turn
    if action == draw_action(rules):
        tile = match.deal[rules.tiles - table.boneyard]
        add_tile(match.hands[seat], tile >> 4, tile & 15)
    show_move(table, action)

    fives, ending = 0, PLAYING
    if action < MISPLAY and is_play(rules, action):
        matched, left_open, _ = read_play(rules, action)
        remove_tile(match.hands[seat], matched, left_open)
        if table.hand_sizes[seat] == 0:
            ending = OUT
        total = sum_of_ends(table) if rules.fives else 0
        if total and total % 5 == 0:
            fives, side = total, side_of(rules, seat)
            table.scores[side] += fives
            if rules.finish == AT_ONCE and 0 < rules.target <= table.scores[side]:
                ending = TARGET
    if ending == PLAYING and _is_blocked(match):
        ending = BLOCKED
    if ending != PLAYING:
        end_round(match, ending, seat)
    return fives


@compiled
def play_for_rewards(match: Match, action: int, for_points: bool, rewards: Buffer) -> None:
    """Play, and add to each seat's reward what the move paid it, in points or for the win."""
    rules, seat = match.table.rules, match.table.turn
    fives = play(match, action)
    if not for_points:
        if match.winner != NOBODY:
            pay(rules, match.winner + 0, 1.0, rewards)
        return
    if fives:
        pay(rules, side_of(rules, seat), float(fives), rewards)
    if match.ending != PLAYING and match.award:
        pay(rules, side_of(rules, match.round_winner + 0), float(match.award), rewards)


@compiled
def _is_blocked(match: Match) -> bool:
    table = match.table
    if table.boneyard and table.rules.draw != NO_DRAW:
        return False
    someone_can = False
    for seat in range(table.rules.players):
        someone_can |= can_play(table, match.hands[seat])
    return not someone_can
