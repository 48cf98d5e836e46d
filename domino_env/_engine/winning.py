"""Whether a play wins the match at once, as far as the seat that makes it can be sure."""

from domino_env._compiler.intrinsics import LANES, at_least, blank_holder, lowest_bit, scratch_copy
from domino_env._compiler.jit import compiled
from domino_env._engine.actions import action_of, keep_masked
from domino_env._engine.hands import add_tile, unseen_in_suit
from domino_env._engine.layouts import live_numbers, place, points_for, sum_of_ends
from domino_env._engine.legal import NO_MOVES, list_legal, must_cover, to_draw
from domino_env._engine.moves import DRAW
from domino_env._engine.scoring import end_round, score, side_of, wins_at_once
from domino_env._engine.state import (
    BLOCKED,
    LARGE_MATCH,
    OUT,
    PENALTY,
    SMALL_MATCH,
    Buffer,
    Hand,
    Table,
)

blank_match_for = blank_holder(SMALL_MATCH, LARGE_MATCH)
_HEAVIEST = 100  # a double blank may count this much


@compiled
def may_win(tables: Buffer) -> bool:
    """Whether `mask_wins` has anything to look for. Asking first puts off compiling that."""
    found = False
    for row in range(len(tables)):
        found |= _may_win(tables[row])
    return found


@compiled
def _may_win(table: Table) -> bool:
    """A single round is played for points, so no play wins it."""
    may_end = table.rules.fives or table.hand_sizes[table.turn] == 1 or not to_draw(table)
    return bool(table.rules.target and may_end)


@compiled
def keep_wins(table: Table, hand: Hand, legal: Buffer) -> int:
    """If any `legal` moves win the match, put them first. Return how many are worth a thought."""
    wins = 0
    if _may_win(table):
        for index in range(len(legal)):
            if legal[index] < DRAW and _wins(table, hand, legal[index] + 0):
                legal[wins], legal[index] = legal[index], legal[wins]
                wins += 1
    return wins or len(legal)


@compiled
def mask_wins(tables: Buffer, hands: Buffer, masks: Buffer) -> None:
    """Where a row's mask has plays that win its match, clear it of all other moves."""
    legal = scratch_copy(NO_MOVES[0]).moves
    for row in range(len(tables)):
        table = tables[row]
        count = list_legal(table, hands[row], legal) if _may_win(table) else 0
        count = keep_masked(table, masks[row], legal[:count])
        for index in range(keep_wins(table, hands[row], legal[:count]), count):
            masks[row, action_of(table, legal[index] + 0)] = 0


@compiled
def _wins(table: Table, hand: Hand, play: int) -> bool:
    rules, after, points = table.rules, scratch_copy(table), 0
    place(after, play)
    if rules.fives:
        points = score(after, side_of(rules, table.turn), points_for(rules, sum_of_ends(after)))
    return has_won(after, hand, play, points)


@compiled
def has_won(after: Table, hand: Hand, play: int, points: int) -> bool:
    """Whether `play`, placed on the table `after` for `points`, wins whatever the others hold.

    `hand` still has its tile.
    """
    rules, seat = after.rules, after.turn
    if points and wins_at_once(after, side_of(rules, seat)):
        return True
    goes_out = after.hand_sizes[seat] == 1 and not must_cover(after)
    if not goes_out and not (rules.target and _is_locked(after, hand)):
        return False
    # A heavy partner can lose a block, and a light one can leave the score short of the target.
    for heavy_partner in range(1 + rules.teams):
        if not _wins_by_ending(after, hand, play, OUT if goes_out else BLOCKED, heavy_partner):
            return False
    return True


@compiled
def _is_locked(after: Table, hand: Hand) -> bool:
    """Whether nobody can draw, and nobody can hold a tile that fits."""
    live, suits = live_numbers(after), 0
    for other in range(after.rules.players):
        suits |= at_least(after.may_hold[other], 1) * (other != after.turn)
    while live:
        number = lowest_bit(live)
        if hand[number] & ~after.placed[number]:
            return False
        if suits >> number & 1 and unseen_in_suit(after, hand, number) & suits:
            return False
        live &= live - 1
    return not to_draw(after)


@compiled
def _wins_by_ending(after: Table, hand: Hand, play: int, ending: int, heavy_partner: int) -> bool:
    """Score the round with each opponent holding the lightest tiles that it could."""
    match, seat = blank_match_for(after), after.turn
    table, rules = match.table, after.rules
    table.rules, table.leader, match.rounds = rules, after.leader, after.round
    table.due = (seat + 1) % rules.players  # an unknown leader is taken to win any tie from us
    for number in range(LANES):
        table.ends[number] = after.ends[number]
        match.hands[seat, number] = hand[number] & ~after.placed[number]
    for other in range(rules.players):
        table.scores[other] = after.scores[other]
        table.hand_sizes[other] = after.hand_sizes[other] - (other == seat)
        if other != seat:
            heaviest = heavy_partner > 0 and other == seat ^ 2
            _take_extremes(after, hand, other, heaviest, match.hands[other])
    end_round(match, ending, seat, play)
    side = side_of(rules, seat)
    # Otherwise the round's winner could gain more than it does here.
    has_round = match.round_winner >= 0 and side_of(rules, match.round_winner + 0) == side
    return bool(match.winner == side and (has_round or rules.count == PENALTY))


@compiled
def _take_extremes(table: Table, own: Hand, seat: int, heaviest: bool, hand: Hand) -> None:
    """Fill `hand` with the lightest tiles that `seat` could hold, or with the heaviest."""
    rules, count = table.rules, table.hand_sizes[seat] + 0
    suits = at_least(table.may_hold[seat], 1)
    for step in range(_HEAVIEST + 1):
        pips = _HEAVIEST - step if heaviest else step
        for high in range(rules.numbers if count else 0):
            low = pips - (high or rules.double_blank)
            lows = unseen_in_suit(table, own, high) & suits * (suits >> high & 1)
            if count and 0 <= low <= high and lows >> low & 1:
                add_tile(hand, high, low)
                count -= 1
